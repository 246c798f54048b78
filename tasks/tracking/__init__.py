"""From one view's detections to tracks, and which of them are subjects."""
