"""Imported by a worker's process as it starts, so that its first task does not wait for these."""

from mvsum.stages import decoding, ordering, placing, segmenting

__all__ = ["decoding", "ordering", "placing", "segmenting"]
