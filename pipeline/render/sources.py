"""Frames from the source files where those are still as analyzed, and from the store where not."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from mvsum.inputs.stamps import stamp_of
from mvsum.model.result import PlacedClip
from mvsum.model.scope import Scope
from mvsum.model.wording import counted
from mvsum.query.picks import Frame, locate
from mvsum.render.blur import Blur, obscured
from mvsum.stages.fingerprints import fingerprint
from mvsum.tasks.decode.frames import frames_at
from mvsum.tasks.decode.source import DecodeError

if TYPE_CHECKING:
    from mvsum.query.contents import Contents

THREADS = min(os.cpu_count() or 1, 8)
READ_ERRORS = (DecodeError, PermissionError, FileNotFoundError)
"""Faults of one file. A failure of the storage itself ends the save instead."""
_MOST_NAMED = 3


class Sources:
    """Reads pictures for one summary, and remembers which files failed it."""

    def __init__(self, scope: Scope, blur: Blur | None = None) -> None:
        self.scope, self.blur = scope, blur
        self._unchanged: dict[tuple[str, str], bool] = {}
        self._faults: dict[str, str] = {}
        self.damaged: set[str] = set()
        """Files with a damaged stretch inside the skim."""

    @classmethod
    def of(cls, summary: "Contents") -> "Sources":
        return cls(summary.scope, Blur(summary.scope.result, summary.picks) if summary.blurred else None)

    def is_usable(self, clip: PlacedClip) -> bool:
        """Whether the file is the one that was analyzed. Another's frames would show something else."""
        key = clip.source.path, clip.stamp + clip.fingerprint
        if key not in self._unchanged:
            stamp = stamp_of(clip.source)
            is_same = stamp == clip.stamp
            with suppress(*READ_ERRORS):  # reading its frames will name the cause
                is_same = is_same and (not clip.fingerprint or fingerprint(clip.source) == clip.fingerprint)
            if not is_same:
                self._faults[clip.source.path] = "is gone" if stamp is None else "has changed"
            self._unchanged[key] = is_same
        return self._unchanged[key]

    def failed(self, clip: PlacedClip, error: Exception) -> None:
        self._faults[clip.source.path] = f"cannot be read ({error})"

    def stored(self, camera: int, sample: int) -> Image.Image:
        """The store's small copy of a frame, stretched back to the camera's aspect."""
        frame = self.scope.result.stored_frame(camera, sample)
        height, width = frame.shape[:2]
        ycbcr = np.ascontiguousarray(frame[..., [0, 2, 1]])
        picture = Image.frombytes("YCbCr", (width, height), ycbcr.tobytes()).convert("RGB")
        analyzed = self.scope.camera(camera)
        scale = min(max(width / analyzed.width, height / analyzed.height), 1.0)
        size = max(round(analyzed.width * scale), 1), max(round(analyzed.height * scale), 1)
        return picture.resize(size, Image.Resampling.LANCZOS)

    def pictures(self, frames: Sequence[Frame]) -> Iterator[tuple[Image.Image, bool]]:
        """For ascending frames of one clip: each picture, and whether it is the store's copy."""
        for frame, (picture, is_stored) in zip(frames, self.unblurred(frames), strict=True):
            if self.blur is None:
                yield picture, is_stored
                continue
            shown = sample_frame(self.scope, frame.camera, frame.sample) if is_stored else frame
            clearing = self.blur.of_frame(frame, shown.time)
            yield Image.fromarray(obscured(np.asarray(picture), clearing)), is_stored

    def unblurred(self, frames: Sequence[Frame]) -> Iterator[tuple[Image.Image, bool]]:
        """The same as they were recorded, to learn a background from."""
        clip, done = locate(self.scope, frames[0])[0], 0
        if self.is_usable(clip):
            times = [locate(self.scope, frame)[1] for frame in frames]
            try:
                for rgb in frames_at(clip.source, times, clip.seekable):
                    done += 1
                    yield Image.fromarray(rgb), False
            except READ_ERRORS as error:
                self.failed(clip, error)
        for frame in frames[done:]:
            yield self.stored(frame.camera, frame.sample), True

    def notes(self, degraded: str) -> list[str]:
        """Lines on what had to come from the store, and why, and on what the skim lacks."""
        lines = []
        if self._faults:
            causes = _some([f"{path} {fault}" for path, fault in self._faults.items()])
            lines.append(f"The store's small frames stand in for {degraded}: {causes}.")
        if self.damaged:
            lines.append(f"The skim holds a frame where its source is damaged: {_some(list(self.damaged))}.")
        return lines


def sample_frame(scope: Scope, camera: int, sample: int) -> Frame:
    time = float(scope.result.footage(camera).samples.time[sample])
    return Frame(camera, sample, time, time, time)


def _some(phrases: list[str]) -> str:
    named = sorted(phrases)[:_MOST_NAMED]
    more = [f"and {counted(len(phrases) - _MOST_NAMED, 'more file')}"] if len(phrases) > _MOST_NAMED else []
    return "; ".join(named + more)
