"""The order in which events are shown."""
