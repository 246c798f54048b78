"""What summary.json holds, and its schema."""
