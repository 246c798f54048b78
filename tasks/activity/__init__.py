"""What is active in one view: the subjects in each sample, against a background that follows the light."""
