"""What a recognizer may call a subject."""

KINDS = ("other", "person", "vehicle", "animal")
"""The `kind` of a row of `recognitions` is an index into these."""
