"""Cuts, told from fast motion and flashes."""

from mvsum.tasks.shots.drift import Change
from mvsum.tasks.shots.stream import Stream

NEIGHBOURS = 3  # steps on each side of a cut that show how much mismatch motion alone makes
_RETURNED = 0.6  # a flash is over when the mismatch falls to this share of its first
_UNRELATED = 0.5  # the mismatch of two shots; a blank frame's is 1, and the next shot is no return


def judge_cut(stream: Stream, number: int, persist: int, *, min_mismatch: float) -> Change | None:
    """A cut brings more new texture than the motion around it does, and the old does not return."""
    if number < persist:  # a camera's exposure is still settling, and no earlier frame shows that
        min_mismatch *= 2
    new = stream.mismatch(number - 1, number)
    if new < min_mismatch:
        return None
    steps = range(max(number - NEIGHBOURS, 1), number + NEIGHBOURS + 1)
    around = sorted(stream.mismatch(step - 1, step) for step in steps if step != number and stream.has(step))
    # The largest may be another cut or a flash's end. Repeated frames rule out the median.
    motion = around[-2] if len(around) > 1 else 0.0
    if new - motion < min_mismatch:
        return None
    for later in range(number + 1, number + persist):  # equation 31
        if stream.has(later) and stream.mismatch(number - 1, later) < _RETURNED * min(new, _UNRELATED):
            return Change(number, later, "flash")
    return Change(number, number, "cut")
