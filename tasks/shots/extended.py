"""The default detector, which tells cuts from motion and flashes, and finds short shots and blends."""

import numpy as np

from mvsum.tasks.shots import tensor
from mvsum.tasks.shots.blends import BlendFinder
from mvsum.tasks.shots.drift import Change, Detector
from mvsum.tasks.shots.match import HEIGHT, WIDTH, thumbnail
from mvsum.tasks.shots.settings import ShotSettings
from mvsum.tasks.shots.stream import Stream
from mvsum.tasks.shots.views import judge_sample

_NEVER_FITS_LEVELS = 20.0  # or fast motion would hide a cut
_NEIGHBOURS = 3  # steps on each side of a cut that show how much mismatch motion alone makes
_RETURNED = 0.6  # a flash is over when the mismatch falls to this share of its first
_UNRELATED = 0.5  # the mismatch of two shots; a blank frame's is 1, and the next shot is no return


class _Extended(Detector):
    frame_size = (WIDTH, HEIGHT)
    block_frames = 192
    _longest_batch, _untested_frames = 32, 1
    _sweeps, _iterations = 1, 2
    prepare = staticmethod(thumbnail)

    def _drifts(self, cores: np.ndarray, errors: np.ndarray, stored_error: float) -> list[float]:
        """Two shots can have the same error, but hardly the same core."""
        return np.hypot(errors[:-1] - errors[1:], np.sqrt(tensor.energies(cores[1:] - cores[:-1]))).tolist()

    def _fits(self, drift: float) -> bool:
        """This drift is a distance, and a small one is no sign of change."""
        mean, allowed = self._usual_drift()
        return drift < min(mean + allowed, _NEVER_FITS_LEVELS)


class ExtendedOnSamples(_Extended):
    def _judge(self, number: int, drift: float) -> Change | None:
        return judge_sample(self._stream, number, self._persist, min_mismatch=self._settings.min_mismatch)


class ExtendedOnFrames(_Extended):
    def __init__(self, stream: Stream, settings: ShotSettings) -> None:
        super().__init__(stream, settings)
        self._blends = BlendFinder(stream, settings)
        self.history_frames = max(self._blends.frames_needed, _NEIGHBOURS + 1)

    def advance(self, stop: float) -> None:
        super().advance(stop)
        self._blends.advance(len(self.errors), self.changes)

    def boundaries(self) -> list[Change]:
        return self._blends.join(self.changes)

    def _judge(self, number: int, drift: float) -> Change | None:
        """A cut brings more new texture than the motion around it does, and the old does not return."""
        stream, persist, min_mismatch = self._stream, self._persist, self._settings.min_mismatch
        if number < persist:  # a camera's exposure is still settling, and no earlier frame shows that
            min_mismatch *= 2
        new = stream.mismatch(number - 1, number)
        if new < min_mismatch:
            return None
        steps = range(max(number - _NEIGHBOURS, 1), number + _NEIGHBOURS + 1)
        around = sorted(
            stream.mismatch(step - 1, step) for step in steps if step != number and stream.has(step)
        )
        # The largest may be another cut or a flash's end. Repeated frames rule out the median.
        motion = around[-2] if len(around) > 1 else 0.0
        if new - motion < min_mismatch:
            return None
        for later in range(number + 1, number + persist):  # equation 31
            if stream.has(later) and stream.mismatch(number - 1, later) < _RETURNED * min(new, _UNRELATED):
                return Change(number, later, "flash")
        return Change(number, number, "cut")
