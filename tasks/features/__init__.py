"""Descriptors of frames and subjects."""
