"""What kind of camera took the samples, whether it was blind, and where to look closely."""

from types import SimpleNamespace

import numpy as np
import pytest
from drawn import noisy, place, with_figure
from switches import on_and_off

from mvsum.model.cameras import Camera
from mvsum.settings import Settings
from mvsum.stages import watching
from mvsum.tasks.detection.glance import glance, lasting_outages, worth_a_look
from mvsum.tasks.detection.outage import Outage
from mvsum.tasks.detection.views import MOVING

SIZE = (128, 72)
EMPTY, BLACK = place(size=SIZE), np.full((*SIZE[::-1], 3), (16, 128, 128), np.uint8)


def glanced(pictures):
    """At one a second."""
    count, watched = len(pictures), np.ones(pictures[0].shape[:2], bool)
    return glance(np.array(pictures), np.ones(count), np.zeros(count, int), watched, 12.0)


def film(*lengths):
    return noisy([place(shot, SIZE) for shot, seconds in enumerate(lengths) for _ in range(seconds)])


def is_edited(pictures):
    return bool((glanced(pictures).view == MOVING).all())


def outages(pictures):
    first, last, cause = lasting_outages(glanced(pictures), np.ones(len(pictures)), np.zeros(len(pictures)))
    return list(zip(first.tolist(), last.tolist(), cause.tolist(), strict=True))


def test_a_logo_does_not_make_a_film_one_view():
    pictures = film(*[3] * 8)
    pictures[:, 12:36, :32] = place(99, (32, 24))
    assert on_and_off("IN_PLACE", lambda: is_edited(pictures)) == (True, False)


def test_short_shots_from_a_tripod_are_no_patrol():
    assert on_and_off("HOLD_SECONDS", lambda: is_edited(film(*[3] * 8))) == (True, False)


def test_one_long_shot_does_not_make_a_film_a_fixed_camera():
    assert on_and_off("FIXED_SHARE", lambda: is_edited(film(*[3] * 7, 16, *[3] * 7))) == (True, False)


def test_a_patrol_has_a_view_for_each_stop():
    view = glanced(np.concatenate([film(16, 16)] * 2)).view
    assert MOVING not in view and view[0] != view[16]
    assert view.tolist() == ([view[0]] * 16 + [view[16]] * 16) * 2


def test_a_lens_that_is_hidden_for_a_moment_is_not_reported():
    pictures = noisy([*[EMPTY] * 15, *[BLACK] * 3, *[EMPTY] * 15])
    assert on_and_off("BLIND_SECONDS", lambda: outages(pictures)) == ([], [(15, 17, Outage.BLANK)])


def test_a_covered_frozen_or_turned_camera_is_reported():
    live = noisy([EMPTY] * 30)
    assert outages([*live, *[BLACK] * 40, *live]) == [(30, 69, Outage.BLANK)]
    assert outages([*live, *[live[-1]] * 40, *live]) == [(30, 69, Outage.FROZEN)]
    assert outages(film(30, 30)) == [(30, 30, Outage.MOVED)]


def test_only_the_time_around_a_passer_is_examined():
    pictures = [*[EMPTY] * 20, *(with_figure(EMPTY, left) for left in range(10, 110, 20)), *[EMPTY] * 20]
    look = worth_a_look(glanced(noisy(pictures)), np.zeros(45), np.zeros(45, bool))
    assert look[20:25].all() and not look[:15].any() and not look[30:].any()


def test_clips_of_a_trap_are_separate_visits_and_examined_though_the_animal_keeps_still(monkeypatch):
    time, seen = np.arange(20.0), glanced(noisy([with_figure(EMPTY, 50)] * 20))
    clips = [SimpleNamespace(seconds=10)] * 2
    line = SimpleNamespace(time=time, end=time + 1, clip=np.repeat([0, 1], 10), clips=clips, size=SIZE)
    monkeypatch.setattr(
        watching, "plan_stretches", lambda *_: [SimpleNamespace(first_sample=0, times=time, key="")]
    )
    monkeypatch.setattr(watching, "digest", lambda *_: "")

    def visits_and_seconds_examined():
        [work] = watching.plan_camera(0, Camera("trap", ()), line, Settings()).work
        return len(set(work.recording)), worth_a_look(seen, work.recording, np.isfinite(work.triggered)).sum()

    assert on_and_off("TRIGGERED_SECONDS", visits_and_seconds_examined) == ((2, 20), (1, 0))


@pytest.mark.parametrize("size", [(2, 2), (7, 5), (33, 17), (128, 2), (3, 127)])
@pytest.mark.parametrize("count", [1, 2, 5])
def test_a_few_samples_of_any_size_show_one_quiet_view(size, count):
    seen = glanced([place(size=size)] * count)
    assert len(seen.view) == count and len(set(seen.view)) == 1 and not seen.change.any()
