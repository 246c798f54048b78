"""What the parts share: times, cameras, scope and errors."""
