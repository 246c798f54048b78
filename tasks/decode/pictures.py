"""Turns decoded frames into pictures as a player shows them: upright, in the right shape and colours."""

from functools import cache

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter

from mvsum.tasks.decode.container import Container

Size = tuple[int, int]

_EXACT = Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
_UNSPECIFIED = 2
_PQ, _HLG = 16, 18
_HD_ROWS = 720
_COMB_LEVEL = 6
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)
_WHITE_NITS = 203
"""The brightness of white paper in HDR video (ITU-R BT.2408)."""
_KNEE = 0.6
"""Linear light above this is compressed to fit."""

cv2.setNumThreads(1)  # each worker has one core


class Painter:
    """Converts the frames of one file, reusing its scaler."""

    def __init__(self, container: Container | None = None) -> None:
        self._container = container
        self._scaler = VideoReformatter()
        self._packer = VideoReformatter()

    def size(self, frame: av.VideoFrame) -> Size:
        """The displayed width and height."""
        aspect = self._container and (
            self._container.stream.sample_aspect_ratio or self._container.codec.sample_aspect_ratio
        )
        is_plausible = aspect and 0.1 < aspect < 10
        width = max(1, round(frame.width * aspect)) if is_plausible else frame.width  # type: ignore[operator]
        return (frame.height, width) if _orientation(frame)[0] else (width, frame.height)

    def rgb(self, frame: av.VideoFrame, size: Size | None = None) -> np.ndarray:
        """(height, width, 3) RGB, of the displayed size unless `size` is given."""
        transposes, flips_rows, flips_columns = _orientation(frame)
        width, height = (size or self.size(frame))[:: -1 if transposes else 1]
        if frame.interlaced_frame and 2 * height > frame.height > 2:
            picture = resized(_deinterlaced(self._scaled_rgb(frame, width, frame.height)), (width, height))
        else:
            picture = self._scaled_rgb(frame, width, height)
        if transposes:
            picture = cv2.transpose(picture)
        if flips_rows or flips_columns:
            picture = cv2.flip(picture, -1 if flips_rows and flips_columns else int(flips_columns))
        return np.ascontiguousarray(picture)

    def yuv(self, frame: av.VideoFrame, size: Size | None = None) -> np.ndarray:
        """Limited-range BT.709 yuv420p planes, (height * 3 / 2, width)."""
        width, height = size or self.size(frame)
        is_plain = not (frame.interlaced_frame or frame.color_trc in (_PQ, _HLG) or any(_orientation(frame)))
        # The scaler changes the matrix by way of RGB anyway, and does not for grey or palette input.
        if not is_plain or not frame.format.name.startswith("yuv"):
            return self.packed(self.rgb(frame, (width, height)))
        return self._scaler.reformat(
            frame,
            width,
            height,
            "yuv420p",
            src_colorspace=_assumed_matrix(frame),
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            interpolation=Interpolation.AREA if width < frame.width else Interpolation.BICUBIC,
            threads=1,
        ).to_ndarray()

    def packed(self, rgb: np.ndarray) -> np.ndarray:
        """An RGB picture in the layout of `yuv`."""
        return self._packer.reformat(
            av.VideoFrame.from_ndarray(rgb, format="rgb24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        ).to_ndarray()

    def _scaled_rgb(self, frame: av.VideoFrame, width: int, height: int) -> np.ndarray:
        is_hdr = frame.color_trc in (_PQ, _HLG)
        method = Interpolation.AREA if width < frame.width else Interpolation.BICUBIC
        picture = self._scaler.reformat(
            frame,
            width,
            height,
            "rgb48le" if is_hdr else "rgb24",
            src_colorspace=_assumed_matrix(frame),
            interpolation=method | _EXACT,
            threads=1,
        ).to_ndarray()
        return _tone_mapped(picture, frame.color_trc) if is_hdr else picture


def resized(picture: np.ndarray, size: Size) -> np.ndarray:
    method = cv2.INTER_AREA if size[0] <= picture.shape[1] else cv2.INTER_CUBIC
    return cv2.resize(picture, size, interpolation=method)


def to_sample(rgb: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb)


def _assumed_matrix(frame: av.VideoFrame) -> Colorspace | None:
    """Like players, take untagged HD video for BT.709. None leaves the frame's own tag in force."""
    if frame.format.is_rgb or frame.colorspace in (1, 4, 5, 6, 7, 9):
        return None
    is_hd = min(frame.width, frame.height) >= _HD_ROWS
    return Colorspace.ITU709 if is_hd and frame.colorspace == _UNSPECIFIED else Colorspace.ITU601


def _orientation(frame: av.VideoFrame) -> tuple[bool, bool, bool]:
    """Whether to transpose, then flip top to bottom, then flip left to right."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, False, False
    # The matrix takes (x, y) to (a x + c y, b x + d y).
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    return (True, b < 0, c < 0) if abs(b) > abs(a) else (False, d < 0, a < 0)


def _deinterlaced(picture: np.ndarray) -> np.ndarray:
    """Where several rows in a row alternate, keep the even ones. Still detail is left alone."""
    inner, above, below = picture[1:-1], picture[:-2], picture[2:]
    clamped = np.clip(inner, np.minimum(above, below), np.maximum(above, below))
    stands_out = (cv2.absdiff(inner, clamped).max(axis=2) > _COMB_LEVEL).view(np.uint8)
    combed = cv2.dilate(cv2.erode(stands_out, np.ones((5, 2), np.uint8)), np.ones((9, 7), np.uint8))
    combed[1::2] = 0
    picture = picture.copy()
    np.copyto(picture[1:-1], clamped, where=combed.view(bool)[..., None])
    return picture


def _tone_mapped(picture: np.ndarray, transfer: int) -> np.ndarray:
    """16-bit BT.2020 HDR as 8-bit BT.709."""
    light = cv2.transform(_light_table(transfer)[picture], _BT2020_TO_BT709)
    return _display_table()[np.clip(light * 4096, 0, 2**16 - 1).astype(np.uint16)]


@cache
def _light_table(transfer: int) -> np.ndarray:
    """Linear light for each 16-bit code, with white at 1 (ITU-R BT.2100)."""
    signal = np.linspace(0, 1, 2**16)
    if transfer == _PQ:
        power = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (
            1 / 0.1593017578
        )
    else:
        high = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1000 * np.where(signal <= 0.5, signal**2 / 3, high) ** 1.2
    return (nits / _WHITE_NITS).astype(np.float32)


@cache
def _display_table() -> np.ndarray:
    """The 8-bit code for linear light in steps of 1/4096."""
    light = np.arange(2**16) / 4096
    excess = np.maximum(light - _KNEE, 0)
    fitted = np.minimum(light, _KNEE) + (1 - _KNEE) * excess / (excess + 1 - _KNEE)
    return np.round(255 * fitted ** (1 / 2.2)).astype(np.uint8)
