"""The detector as published."""

import numpy as np

from mvsum.tasks.shots.drift import Change, Detector

_HARD_LEVELS = 3.0  # the paper's hard boundaries are those whose drift exceeds a threshold


class Published(Detector):
    frame_size = (64, 48)
    block_frames = history_frames = _longest_batch = 1
    _untested_frames = None
    _sweeps = _iterations = 10

    def _drifts(self, cores: np.ndarray, errors: np.ndarray, stored_error: float) -> list[float]:
        return (np.insert(errors[1:], 0, stored_error)[:-1] - errors[1:]).tolist()  # equation 29

    def _fits(self, drift: float) -> bool:
        mean, allowed = self._usual_drift()
        return abs(drift - mean) <= allowed  # equations 28 and 30

    def _judge(self, number: int, drift: float) -> Change:
        """Equation 31: a shot begins if G frames in a row do not fit. Fewer are spurious.

        The model, its statistics and the error compared with stay as they are meanwhile. Otherwise
        only the first of the G differences would be large.
        """
        _, errors = self._fit(self._stream.stack(number, number + self._persist))
        for ahead, error in enumerate(errors[1:].tolist(), 1):
            if self._fits(self.errors[-1] - error):
                return Change(number, number + ahead, "flash")
        if len(errors) < self._persist:  # the stream has ended
            return Change(number, number + len(errors) - 1, "flash")
        return Change(number, number, "cut" if abs(drift) > _HARD_LEVELS else "gradual")
