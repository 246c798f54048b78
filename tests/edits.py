"""Shots with texture at several scales, and the edits between them. Clips are (n, 48, 64, 3) floats."""

import cv2
import numpy as np

HEIGHT, WIDTH = 48, 64


def scenery(seed, width=WIDTH):
    random = np.random.default_rng(seed)
    picture = np.full((HEIGHT, width, 3), random.uniform(90, 150, 3))
    for cell, contrast in ((16, 30), (6, 22), (3, 12)):
        grid = (HEIGHT // cell + 1, width // cell + 1)
        coarse = random.standard_normal((*grid, 1)) + 0.4 * random.standard_normal((*grid, 3))
        picture += contrast * cv2.resize(coarse, (width, HEIGHT), interpolation=cv2.INTER_CUBIC)
    return picture.clip(0, 255).astype(np.float32)


def shot(seed, count, speed=0.0):
    """A noisy view that pans `speed` pixels a frame, which may also be given for each frame."""
    lefts = np.cumsum(np.broadcast_to(speed, count))
    wide = scenery(seed, WIDTH + int(lefts[-1]) + 1)
    frames = [
        cv2.getRectSubPix(wide, (WIDTH, HEIGHT), (left + (WIDTH - 1) / 2, (HEIGHT - 1) / 2)) for left in lefts
    ]
    return frames + np.random.default_rng(seed).standard_normal((count, HEIGHT, WIDTH, 3), np.float32)


def transition(first, second, count, kind):
    """The two shots, overlapping by `count` frames of a dissolve, a fade through black or a wipe."""
    done = np.arange(1, count + 1).reshape(-1, 1, 1, 1) / (count + 1)
    old, new = {
        "dissolve": (1 - done, done),
        "fade": ((1 - 2.4 * done).clip(0), (2.4 * done - 1.4).clip(0)),
        "wipe": (across := np.arange(WIDTH)[:, None] >= done * WIDTH, ~across),
    }[kind]
    return np.concatenate([first[:-count], old * first[-count:] + new * second[:count], second[count:]])


def as_bytes(clip):
    return np.asarray(clip).clip(0, 255).round().astype(np.uint8)
