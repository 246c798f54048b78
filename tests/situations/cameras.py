"""Cameras that move, go blind, have an odd shape or record only now and then."""

from datetime import datetime, timedelta
from fractions import Fraction
from functools import partial

import cv2
import numpy as np
from PIL import ExifTags, Image

from mvsum.synthetic.overlay import Overlay
from situations import figures
from situations.expectation import Situation, situation
from situations.take import Take

DAWN = datetime(2025, 6, 2, 6, 0)


@situation
def patrol(folder, seed):
    """It holds three presets in turn and comes back. Someone passes during two of the holds."""
    take = Take(seed, 60)
    hold, pan = take.between(9.5, 10.5), take.between(1.5, 2.5)
    times = [number * (hold + pan) + part for number in range(5) for part in (0, hold)]
    presets = np.repeat(take.either(0, 0.5, 1, 0.5, 0), 2)
    take.look_around(lambda time: np.interp(time, times, presets))
    for number in (take.rng.integers(1, 3), take.rng.integers(3, 5)):
        take.cross(times[2 * number] + take.between(1.5, 2.5), 6)
    return Situation(folder, take.film(folder / "dome.mp4"))


def _going_blind(seed, **options):
    """A take in which someone passes, and the time after that at which it goes blind."""
    take = Take(seed, 56, **options)
    take.cross(take.between(4, 8))
    return take, take.between(20, 25)


@situation
def covered_lens(folder, seed):
    """A cloth is drawn down over it, and lets a glow through."""
    take, onset = _going_blind(seed)
    glow = cv2.resize(
        cv2.resize(take.scene.paint(), (3, 2), interpolation=cv2.INTER_AREA), take.scenario.size
    )
    cloth = (glow * take.between(0.1, 0.35) * take.rng.uniform(0.7, 1, 3)).astype(np.uint8)

    def cover(picture, time):
        rows = np.linspace(0, 1, len(picture))[:, None, None]
        hidden = (5 * (1.2 * (time - onset) - rows)).clip(0, 1)
        picture[:] = cloth if hidden.min() == 1 else picture * (1 - hidden) + cloth * hidden

    take.overlays.append(Overlay(cover, [(onset, np.inf)]))
    return Situation(folder, take.film(folder / "yard.mp4"), blind_from=onset)


@situation
def black_lens(folder, seed):
    take, onset = _going_blind(seed)
    take.overlays.append(Overlay(lambda picture, _: picture.fill(0), [(onset, np.inf)]))
    return Situation(folder, take.film(folder / "yard.mp4"), blind_from=onset)


@situation
def frozen_picture(folder, seed):
    """The recorder repeats one frame: the noise, the leaves and the burnt-in clock all stop."""
    take, onset = _going_blind(seed, clock=True, foliage=True)
    frames, last = list(take.frames()), int(onset * take.scenario.rate)
    frames[last:] = [frames[last]] * (len(frames) - last)
    return Situation(folder, take.film(folder / "yard.mp4", frames), blind_from=onset)


@situation
def knocked_aside(folder, seed):
    """Within half a second it swings and rolls to another view, and stays there."""
    take, onset = _going_blind(seed)
    pans, roll = take.either(0, take.between(0.6, 1)), take.between(12, 25) * take.rng.choice([-1, 1])
    take.look_around(lambda time: np.interp(time, (onset, onset + 0.5), pans))
    size = take.scenario.size

    def tilt(picture, time):
        done = min(1, 2 * (time - onset))
        motion = cv2.getRotationMatrix2D((size[0] / 2, 0.7 * size[1]), roll * done, 1 + 0.5 * done)
        picture[:] = cv2.warpAffine(picture, motion, size, borderMode=cv2.BORDER_REFLECT)

    take.overlays.append(Overlay(tilt, [(onset, np.inf)]))
    return Situation(folder, take.film(folder / "yard.mp4"), blind_from=onset)


@situation
def wide_and_tall(folder, seed):
    """A 32:9 and a 9:16 camera, each with one walker of about 30 pixels' height."""
    events = []
    for view, (name, size, seconds) in enumerate((("wide", (576, 162), 14), ("tall", (180, 320), 7))):
        take = Take(seed, 32, view, size=size)
        take.cross(take.between(3, 5) + 17 * view, seconds, take.between(27, 34) / size[1])
        events += take.film(folder / f"{name}.mp4")
    return Situation(folder, events)


@situation
def main_and_sub_stream(folder, seed):
    """One camera recorded twice, the second time small and squeezed to 4:3. Keyframes are the first's."""
    take = Take(seed).two_walkers()
    pictures = (cv2.cvtColor(planes, cv2.COLOR_YUV2RGB_I420) for planes in take.frames())
    small = (cv2.resize(picture, (192, 144), interpolation=cv2.INTER_AREA) for picture in pictures)
    planes = (cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420) for picture in small)
    take.film(folder / "door_sub.mp4", planes, size=(192, 144))
    return Situation(folder, take.film(folder / "door.mp4"), overlapping=True)


def _triggers(seed, seconds, rate, strides):
    """A take for each stride, in changing light: an animal goes that far, or with None there is none."""
    for part, index in enumerate(np.random.default_rng(seed).permutation(len(strides)).tolist()):
        take = Take(seed, seconds, part=part, rate=rate)
        if (stride := strides[index]) is not None:
            start = take.between(0.15, 0.85 - stride)
            draw = partial(figures.animal, figures.COATS[take.rng.integers(len(figures.COATS))])
            size = take.between(0.17, 0.26), take.between(0.72, 0.92)
            take.figure(
                f"animal {part}",
                draw,
                figures.ANIMAL,
                [0, seconds],
                take.either(start, start + stride),
                *size,
            )
        yield part, take.dim(take.between(0.72, 1))


def _trail_clips(folder, seed, name):
    """Six clips. Animals cross in two and graze in three, in view throughout; one is empty."""
    takes = _triggers(seed, 8, 5, (0.6, 0.5, 0.0, 0.01, 0.02, None))
    return Situation(
        folder, [event for part, take in takes for event in take.film(folder / "trail" / name(part))]
    )


@situation
def trail_clips_timed(folder, seed):
    return _trail_clips(
        folder, seed, lambda part: f"{DAWN + timedelta(minutes=131 * part):%Y%m%d_%H%M%S}.mp4"
    )


@situation
def trail_clips_numbered(folder, seed):
    return _trail_clips(folder, seed, lambda part: f"DCIM/100MEDIA/IMG_{part + 1:04d}.MP4")


@situation
def photo_bursts(folder, seed):
    """Eight bursts of three photographs, over an hour apart by their EXIF times. Five hold an animal."""
    (card := folder / "trail/DCIM/100MEDIA").mkdir(parents=True, exist_ok=True)
    events = []
    for part, take in _triggers(seed, 3, 1, (0.3, 0.25, 0.2, 0.15, 0.1, None, None, None)):
        names = [f"IMG_{3 * part + shot + 1:04d}.JPG" for shot in range(3)]
        for shot, planes in enumerate(take.frames()):
            exif, taken = Image.Exif(), DAWN + timedelta(minutes=83 * part, seconds=shot)
            exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{taken:%Y:%m:%d %H:%M:%S}"
            Image.fromarray(cv2.cvtColor(planes, cv2.COLOR_YUV2RGB_I420)).save(
                card / names[shot], exif=exif, quality=85
            )
        events += take.events(lambda shot, names=names: (names[shot], 0.0))
    return Situation(folder, events)


def _lapse(seed):
    """Half an hour at a frame in 15 s. Five people are in one to three frames each."""
    take = Take(seed, 1800, rate=Fraction(1, 15), gop_seconds=150, drift=True)
    for number, frames in enumerate(take.rng.permutation([1, 1, 2, 2, 3]).tolist()):
        first = 15 * int(take.rng.integers(22 * number + 6, 22 * number + 18))
        places = take.either(take.between(0.1, 0.3), take.between(0.7, 0.9))
        take.walk([first - 5, first + 15 * frames - 10], places, take.between(0.2, 0.32))
    return take


@situation
def time_lapse(folder, seed):
    return Situation(folder, _lapse(seed).film(folder / "site.mp4"))


@situation
def time_lapse_fast(folder, seed):
    """The same frames in a file that plays at ten a second."""
    events = _lapse(seed).film(folder / "site.mp4", rate=10, gop_seconds=1)
    return Situation(folder, events, {"decode.shortest_event_seconds": 0.1})
