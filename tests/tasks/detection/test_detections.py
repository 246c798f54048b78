"""What differs from the background, in drawn frames."""

import numpy as np
import pytest
from drawn import noisy, place, with_figure
from switches import on_and_off

from mvsum.tasks.boxes import sides
from mvsum.tasks.detection.blobs import find_blobs
from mvsum.tasks.detection.detect import DetectionSettings, close_size, detect
from mvsum.tasks.detection.foreground import SURE
from mvsum.tasks.detection.frames import Frame

EMPTY = place()


def detected(pictures, only=None, seconds=0.5):
    """In all the pictures, or in `only` that one."""
    frames = [
        Frame(pixels, n * seconds, seconds, n * seconds, (n * seconds,) * 2, is_examined=only in (None, n))
        for n, pixels in enumerate(noisy(pictures))
    ]
    return detect(frames, np.ones(pictures[0].shape[:2], bool), DetectionSettings().level)


def amid_empty(picture, empty=EMPTY):
    return detected([*[empty] * 10, picture, *[empty] * 10], only=10)


def figures(*boxes):
    weight = np.zeros((100, 100), np.uint8)
    for left, top, right, bottom in boxes:
        weight[top:bottom, left:right] = SURE
    return len(list(find_blobs(weight)))


def test_a_walker_is_outlined_in_each_frame_and_nothing_else_is():
    lefts = range(10, 140, 10)
    found = detected([*[EMPTY] * 6, *(with_figure(EMPTY, left) for left in lefts), *[EMPTY] * 6])
    assert found.box == pytest.approx(np.array([(left, 30, left + 14, 70) for left in lefts]), abs=2)


def test_one_who_waits_does_not_become_background():
    pictures = [*[EMPTY] * 50, *[with_figure(EMPTY, 70)] * 24, *[EMPTY] * 50]
    assert on_and_off("BACKGROUND_SECONDS", lambda: len(detected(pictures, only=62).time)) == (1, 0)


def test_a_room_under_another_lamp_is_not_full_of_things():
    pictures = [*[place(light=170)] * 40, *[place(1, light=50, contrast=20)] * 12]
    on, off = on_and_off("LIGHT_STEP", lambda: len(detected(pictures, only=46).time))
    assert on == 0 < off


def test_one_who_left_after_a_long_stay_leaves_no_ghost():
    pictures = [*[with_figure(EMPTY, 70)] * 30, *[EMPTY] * 12]
    assert on_and_off("GHOST", lambda: (~detected(pictures, only=36).is_hole).sum()) == (0, 1)


def test_a_branch_that_sways_is_nothing_new():
    calm, blown = (with_figure(EMPTY, left, size=(4, 40)) for left in (70, 71))
    on, off = on_and_off("SWAY_PIXELS", lambda: len(amid_empty(blown, calm).time))
    assert on == 0 < off


def test_a_shadow_is_left_out_of_the_box():
    picture = with_figure(EMPTY, 50)
    picture[60:70, 64:104, 0] = picture[60:70, 64:104, 0] * 0.72
    on, off = on_and_off("SHADOW_SHARE", lambda: sides(amid_empty(picture).box)[:, 0].max())
    assert on < 20 and off > 40


def test_two_who_hold_hands_are_two_figures():
    pair = (20, 20, 36, 80), (36, 45, 44, 52), (44, 20, 60, 80)
    assert on_and_off("VALLEY", lambda: figures(*pair)) == (2, 1)


def test_a_belt_of_the_colour_of_the_wall_cuts_nobody_in_two():
    assert on_and_off("STACK_GAP", lambda: figures((20, 10, 40, 45), (20, 52, 40, 90))) == (1, 2)


@pytest.mark.parametrize("source", [(1, 1), (2, 2), (17, 15), (33, 1001), (4001, 9), (641, 359)])
def test_a_source_of_any_size_is_examined(source):
    width, height = size = close_size(*source, 10_000)
    empty = place(size=size)
    found = amid_empty(with_figure(empty, width // 2 - 4, height // 2 - 4, (8, 8)), empty)
    assert found.box == pytest.approx(
        np.array([[width / 2, height / 2] * 2]) + np.array([-4, -4, 4, 4]), abs=2
    )
