"""Whether two frames show the same thing, allowing for motion and for a change of light.

The drift test says that a frame no longer fits the model, but not why. Each block of one frame is
sought nearby in the other: after motion or a change of light most are found, and after a cut they
are not.
"""

from functools import cache

import numpy as np

from mvsum.tasks.shots import tensor

HEIGHT, WIDTH = 24, 32  # of the thumbnails that are compared
_BLOCK = 8
_REACH = 4  # how far a block is sought, in thumbnail pixels: an eighth of the width
# Variances in squared grey levels: that of noise, and that at which a block counts for half.
_NOISE_VARIANCE = 0.25
_FAINT_VARIANCE = 25.0
_BAR_LEVELS = 6.0  # nothing in a black bar is brighter


@cache
def _averaging(size: int, target: int) -> np.ndarray:
    """The (size, target) matrix that resamples an axis by area."""
    edges = np.linspace(0, size, target + 1)
    covered = np.clip(edges - np.arange(size)[:, None], 0, 1)
    return (np.diff(covered, axis=1) * target / size).astype(np.float32)


def thumbnail(frame: np.ndarray) -> np.ndarray:
    """A tensor with its first two modes, which are taken for space, averaged to HEIGHT and WIDTH."""
    frame = np.atleast_2d(np.asarray(frame, np.float32))
    if frame.shape[:2] == (HEIGHT, WIDTH):
        return frame
    return tensor.project(
        frame[None], (_averaging(frame.shape[0], HEIGHT), _averaging(frame.shape[1], WIDTH))
    )[0]


def bars(first: np.ndarray, second: np.ndarray) -> tuple[int, int]:
    """The rows and the columns to trim from each side of two thumbnails, to be rid of black bars.

    The edge of a bar is strong texture that outlasts every cut.
    """
    if max(first.flat[0], first.flat[-1], second.flat[0], second.flat[-1]) > _BAR_LEVELS:
        return 0, 0
    brightest = np.maximum(first, second)
    rows = brightest.reshape(HEIGHT, -1).max(axis=1)
    columns = brightest.max(axis=0).reshape(WIDTH, -1).max(axis=1)
    return _bar(rows > _BAR_LEVELS), _bar(columns > _BAR_LEVELS)


def _bar(lit: np.ndarray) -> int:
    dark = min(int(lit.argmax()), int(lit[::-1].argmax()))
    return min(dark + 1, (len(lit) - _BLOCK) // 2) if dark else 0  # one more line is part bar


_ROWS = np.arange(-_REACH, HEIGHT + _REACH).clip(0, HEIGHT - 1)
_COLUMNS = np.arange(-_REACH, WIDTH + _REACH).clip(0, WIDTH - 1)
# For each left edge, the pixels of a strip one block wide. The picture's edge is repeated outwards.
_STRIPS = _ROWS[:, None] * WIDTH + np.lib.stride_tricks.sliding_window_view(_COLUMNS, _BLOCK)[:, None]


def _around_blocks(array: np.ndarray, *run: int) -> np.ndarray:
    """A view (column, row, dx, dy, *run) of what lies within reach of each block in an (x, y, ...) array."""
    grid = (WIDTH // _BLOCK, HEIGHT // _BLOCK, 2 * _REACH + 1, 2 * _REACH + 1)
    x, y = array.strides[:2]
    strides = (x * _BLOCK, y * _BLOCK, x, y) + (array.itemsize,) * len(run)
    return np.ndarray((*grid, *run), array.dtype, array, strides=strides)


def _patch_averaging(pixels: np.ndarray) -> np.ndarray:
    """The matrix that averages an axis over each run of one block's length in `pixels`."""
    one_hot = np.eye(pixels.max() + 1, dtype=np.float32)[:, pixels]
    return np.lib.stride_tricks.sliding_window_view(one_hot, _BLOCK, axis=1).mean(axis=2)


_OVER_ROWS, _OVER_COLUMNS = _patch_averaging(_ROWS), _patch_averaging(_COLUMNS)


class Texture:
    """A thumbnail's blocks, and its patches at every position, ready to be correlated."""

    def __init__(self, picture: np.ndarray, trim: tuple[int, int] = (0, 0)) -> None:
        picture = thumbnail(picture[trim[0] : HEIGHT - trim[0], trim[1] : WIDTH - trim[1]])
        pixels = picture.reshape(HEIGHT * WIDTH, -1) - np.float32(128)  # for precision
        channels = pixels.shape[1]
        length = _BLOCK**2 * channels
        planes = np.ascontiguousarray(pixels.T).reshape(channels, HEIGHT, WIDTH)
        means = _OVER_ROWS.T @ planes @ _OVER_COLUMNS
        squares = _OVER_ROWS.T @ (planes**2).sum(axis=0) @ _OVER_COLUMNS
        variances = np.maximum((squares - (means**2).sum(axis=0)).T, 0, order="C") / channels
        # A patch is one run of memory within its strip, so overlapping patches need no copies.
        self._patches = _around_blocks(pixels.take(_STRIPS, axis=0), length)
        self._deviations = _around_blocks(np.sqrt(variances + _NOISE_VARIANCE))
        grid, still = np.s_[_REACH::_BLOCK, _REACH::_BLOCK], np.s_[:, :, _REACH, _REACH, None, None]
        blocks = (
            self._patches[still] - means.T[grid].take(np.arange(length) % channels, axis=2)[:, :, None, None]
        )
        self._blocks = blocks / (length * self._deviations[still][..., None])
        self.weights = (variances[grid] / (variances[grid] + _FAINT_VARIANCE)).ravel()

    def found_in(self, other: "Texture") -> np.ndarray:
        """Each block's best correlation with a patch of `other` within reach."""
        return (np.vecdot(self._blocks, other._patches) / other._deviations).max(axis=(2, 3)).ravel()


def mismatch(first: Texture, second: Texture) -> float:
    """The share of two frames' texture that the other lacks: near 0 within a shot, near 0.5 across a cut."""
    lacking = first.weights @ (1 - first.found_in(second)) + second.weights @ (1 - second.found_in(first))
    return float(lacking / (first.weights.sum() + second.weights.sum() + 1e-6))
