"""Cut a frame's foreground into one piece for each subject, as far as shapes can tell."""

from collections.abc import Iterator

import cv2
import numpy as np

from mvsum.tasks import rules
from mvsum.tasks.boxes import areas, intersections
from mvsum.tasks.detection.foreground import SURE

SMALLEST_PIXELS = 10
MOST_BLOBS = 150
"""The heaviest are kept. Only rain, snow and foliage make more."""
_JOIN = np.ones((5, 3), np.uint8)

Window = tuple[slice, slice]


def find_blobs(weight: np.ndarray) -> Iterator[tuple[Window, np.ndarray]]:
    """Each figure in a frame's `foreground`, as its box and its mask within that."""
    x0, y0, width, height = cv2.boundingRect(weight)
    if not width:
        return
    weight = cv2.copyMakeBorder(weight[y0 : y0 + height, x0 : x0 + width], 2, 2, 2, 2, cv2.BORDER_CONSTANT)
    closed = cv2.morphologyEx(weight, cv2.MORPH_CLOSE, _JOIN, borderValue=0)[2:-2, 2:-2]
    count, labels, stats, _ = cv2.connectedComponentsWithStats(closed)
    sizes, sure = stats[:, cv2.CC_STAT_AREA], np.bincount(labels[weight[2:-2, 2:-2] == SURE], minlength=count)
    kept = np.flatnonzero((sizes >= SMALLEST_PIXELS) & (sure > np.maximum(2, 0.1 * sizes)))
    kept = kept[np.argsort(-sure[kept], kind="stable")[:MOST_BLOBS]]
    boxes = np.hstack([stats[kept, :2], stats[kept, :2] + stats[kept, 2:4]])
    body_of, bodies = np.zeros(count, np.uint8), _bodies(boxes, sure[kept])
    body_of[kept] = bodies + 1
    for body in np.flatnonzero(bodies == np.arange(len(bodies))):
        left, top, right, bottom = boxes[body].tolist()
        own = body_of.take(np.asarray(labels[top:bottom, left:right], np.int32)) == body + 1
        heavy = own * np.square(closed[top:bottom, left:right])
        for first, last in _side_by_side(own, 0, right - left):
            (y, y_end), (x, x_end) = (_bulk(heavy[:, first:last].sum(axis=axis)) for axis in (1, 0))
            rows, columns = slice(y0 + top + y, y0 + top + y_end), x0 + left + first
            yield (rows, slice(columns + x, columns + x_end)), own[y:y_end, first + x : first + x_end]


def _bulk(masses: np.ndarray) -> tuple[int, int]:
    """The range of lines that is left without the wisps at either end."""
    total = np.cumsum(masses)
    first, last = np.searchsorted(total, [0.008 * total[-1], 0.992 * total[-1]]).tolist()
    return first, last + 1


def _bodies(boxes: np.ndarray, masses: np.ndarray) -> np.ndarray:
    """For each box, heaviest first, the box whose body it is part of. That one grows in place to hold it."""
    bodies = np.arange(len(boxes))
    for part in range(1, len(boxes)):
        box, whole = boxes[part], boxes[:part]
        across, down = (np.minimum(whole[:, 2:], box[2:]) - np.maximum(whole[:, :2], box[:2])).T
        if across.max() <= 0:
            continue
        widths, heights = (whole[:, 2:] - whole[:, :2]).T
        stacked = (across >= 0.6 * np.minimum(widths, box[2] - box[0])) & (
            masses[part] >= 0.04 * masses[:part]
        )
        stacked &= -down <= rules.STACK_GAP * (heights + box[3] - box[1])
        inside = intersections(whole, box) > 0.6 * areas(box)
        if (joins := (stacked | inside) & (bodies[:part] == np.arange(part))).any():
            bodies[part] = body = np.argmax(np.where(joins, down, -np.inf))
            boxes[body] = *np.minimum(boxes[body, :2], box[:2]), *np.maximum(boxes[body, 2:], box[2:])
    return bodies


def _side_by_side(mask: np.ndarray, first: int, last: int) -> list[tuple[int, int]]:
    """The columns of each upright figure in a blob: it is cut where it is much lower than on both sides."""
    part = mask[:, first:last]
    height, width = part.shape
    if width < 8 or height < 12:
        return [(first, last)]
    counts, tops = part.sum(axis=0), part.argmax(axis=0)
    spans = height - part[::-1].argmax(axis=0) - tops
    profile = cv2.blur(np.where(counts > 0, (counts + spans) / 2, 0)[None], (1 + 2 * (height // 40), 1))[0]
    before, after = np.maximum.accumulate(profile), np.maximum.accumulate(profile[::-1])[::-1]
    lower, columns = np.minimum(before, after), np.arange(width)
    fits = (
        (lower >= max(0.35 * profile.max(), 10))
        & (columns >= 0.2 * before)
        & (width - columns >= 0.2 * after)
    )
    # Between two people the outline dips from above. Between an animal's legs it rises from below.
    tops = np.where(counts > 0, tops, height)
    heads = np.maximum(np.minimum.accumulate(tops), np.minimum.accumulate(tops[::-1])[::-1])
    fits &= cv2.dilate((tops - heads > 0.1 * lower).view(np.uint8), np.ones((5, 1), np.uint8)).ravel() > 0
    depth = np.where(fits, profile / (lower + 1e-6), np.inf)
    cut = int(depth.argmin())
    if depth[cut] > rules.VALLEY:
        return [(first, last)]
    figures = _side_by_side(mask, first, first + cut) + _side_by_side(mask, first + cut, last)
    upright = [b - a < 0.66 * profile[a - first : b - first].max() for a, b in figures]
    return figures if np.mean(upright) > 0.5 or depth[cut] < 0.15 else [(first, last)]
