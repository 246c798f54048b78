"""The skim's picture: tiles and their labels, composed in the encoder's own YUV 4:2:0 planes."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import av
import numpy as np
from PIL import Image

from mvsum.model.scope import Scope
from mvsum.query.cuts import Cut

Size = tuple[int, int]

LARGEST = (1280, 720)
"""The main view's long and short sides at most."""
SMALLEST_WIDTH = 320
"""Leaves room for a label."""
_BLACK, _WHITE, _NEUTRAL = 16, 235, 128
_LABEL_SHADE = 0.3
"""How much of the picture shows through behind a label."""


def even(pixels: float) -> int:
    return max(2 * round(pixels / 2), 2)


def fitted(size: Size, room: Size) -> Size:
    """The largest even size of the same aspect within `room`."""
    scale = min(room[0] / size[0], room[1] / size[1])
    return even(size[0] * scale), even(size[1] * scale)


@dataclass(frozen=True)
class Tile:
    left: int
    top: int
    size: Size

    @property
    def text_pixels(self) -> int:
        return max(round(math.sqrt(self.size[0] * self.size[1]) / 32), 12)


def arrange(sizes: Sequence[Size], beside: int) -> list[Tile]:
    """A tile for the main view, then `beside` more to its right.

    It has the commonest shape among `sizes`, and is just large enough for any of them at full size.
    """
    aspect = statistics.mode(width / height for width, height in sorted(sizes, key=math.prod, reverse=True))
    height = max(max(size[1], size[0] / aspect) for size in sizes)
    width = height * aspect
    shrink = min(LARGEST[0] / max(width, height), LARGEST[1] / min(width, height))
    scale = min(shrink, max(SMALLEST_WIDTH / width, 1.0))
    width, height = even(width * scale), even(height * scale)
    rows = min(max(beside, 2), 4)
    small = max(width // rows // 2 * 2, 2), max(height // rows // 2 * 2, 2)
    others = (Tile(width + n // rows * small[0], n % rows * small[1], small) for n in range(beside))
    return [Tile(0, 0, (width, height)), *others]


def skim_tiles(scope: Scope, cuts: Sequence[Cut]) -> list[Tile]:
    cameras = [scope.camera(cut.main[0].piece.camera) for cut in cuts]
    return arrange(
        [(camera.width, camera.height) for camera in cameras], max(len(cut.beside) for cut in cuts)
    )


def picture_size(scope: Scope, cut: Cut, tile: Tile) -> Size:
    camera = scope.camera(cut.main[0].piece.camera)
    return fitted((camera.width, camera.height), tile.size)


def centred(tiles: Sequence[Tile]) -> Tile:
    """The main tile in the middle of the picture, for when nothing is beside it."""
    spare = max(tile.left + tile.size[0] for tile in tiles) - tiles[0].size[0]
    return Tile(spare // 4 * 2, 0, tiles[0].size)


def to_yuv(rgb: np.ndarray) -> np.ndarray:
    frame = av.VideoFrame.from_ndarray(rgb, format="rgb24")
    return frame.reformat(format="yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG").to_ndarray()


def to_rgb(yuv: np.ndarray) -> np.ndarray:
    frame = av.VideoFrame.from_ndarray(yuv, format="yuv420p")
    return frame.reformat(format="rgb24", src_colorspace="ITU709", threads=1).to_ndarray()


def planes(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Views of the luma, (H, W), and the chroma, (2, H/2, W/2)."""
    height, width = picture.shape[0] * 2 // 3, picture.shape[1]
    return picture[:height], picture[height:].reshape(2, height // 2, width // 2)


class Canvas:
    """One black frame, large enough for the tiles."""

    def __init__(self, tiles: Sequence[Tile]) -> None:
        self.width = max(tile.left + tile.size[0] for tile in tiles)
        self.height = max(tile.top + tile.size[1] for tile in tiles)
        self.pixels = np.full((self.height * 3 // 2, self.width), _NEUTRAL, np.uint8)
        self._luma, self._chroma = planes(self.pixels)
        self._luma[:] = _BLACK

    def _area(self, left: int, top: int, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
        return (
            self._luma[top : top + height, left : left + width],
            self._chroma[:, top // 2 : (top + height + 1) // 2, left // 2 : (left + width + 1) // 2],
        )

    def draw(self, tile: Tile, picture: np.ndarray, label: Image.Image) -> None:
        """Centre the picture in the tile, with the label in the tile's lower left corner."""
        luma, chroma = planes(np.ascontiguousarray(picture))
        left = tile.left + (tile.size[0] - luma.shape[1]) // 4 * 2
        top = tile.top + (tile.size[1] - luma.shape[0]) // 4 * 2
        under_luma, under_chroma = self._area(left, top, *luma.shape)
        under_luma[:], under_chroma[:] = luma, chroma
        ink = np.asarray(label, np.float32)[: tile.size[1], : tile.size[0]] / 255
        under_luma, under_chroma = self._area(tile.left, tile.top + tile.size[1] - len(ink), *ink.shape)
        shaded = _BLACK + (under_luma.astype(np.float32) - _BLACK) * _LABEL_SHADE
        under_luma[:] = shaded + (_WHITE - shaded) * ink
        under_chroma[:] = _NEUTRAL
