"""What is in each frame of one view that is not its background."""
