"""From the tracks of all views to subjects and events."""
