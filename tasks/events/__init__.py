"""From each view's activity to events: sightings, clock offsets, proximities and the ranking."""
