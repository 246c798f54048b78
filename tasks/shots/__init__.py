"""Tensor shot detection."""

from mvsum.tasks.shots.detect import detect_shots

__all__ = ["detect_shots"]
