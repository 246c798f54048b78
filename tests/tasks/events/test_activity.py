"""Activity and sightings on small drawn scenes: what is an event in one view, and what is not."""

import cv2
import numpy as np
import pytest

from mvsum.tasks.activity.background import middle
from mvsum.tasks.activity.detect import ActivitySettings, detect_activity
from mvsum.tasks.events.sightings import Kind, find_sightings

HEIGHT, WIDTH = 108, 192
RED, BLUE = (200, 30, 30), (30, 50, 190)


def scene(seed=0):
    rng = np.random.default_rng(seed)
    picture = cv2.resize(rng.uniform(90, 170, (5, 8, 3)), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    for _ in range(12):
        x, y = rng.integers(0, WIDTH - 20), rng.integers(0, HEIGHT - 15)
        picture[y : y + rng.integers(5, 25), x : x + rng.integers(5, 30)] += rng.uniform(-40, 40)
    return picture + rng.normal(0, 3, (HEIGHT, WIDTH, 1))


def empty(count):
    return np.repeat(scene()[None], count, axis=0)


def person(frame, x, height=30, colour=RED, feet=85):
    left, right = max(0, int(x)), max(0, int(x) + max(3, height // 3))
    frame[max(0, feet - height) : feet - height // 2, left:right] = colour
    frame[feet - height // 2 : feet, left:right] = (25, 25, 35)


def walk(frames, start, stop, first_x=10, last_x=170, **looks):
    for frame, x in zip(frames[start:stop], np.linspace(first_x, last_x, stop - start), strict=True):
        person(frame, x, **looks)


def sightings(frames, cuts=(), watched=None):
    noise = np.random.default_rng(1).standard_normal((*frames.shape[:3], 1), np.float32)
    rgb = np.clip(frames + noise, 0, 255).astype(np.uint8)
    samples = np.stack([cv2.cvtColor(frame, cv2.COLOR_RGB2YCrCb) for frame in rgb])
    times = np.arange(len(frames), dtype=float)
    watched = np.ones((HEIGHT, WIDTH), bool) if watched is None else watched
    activity = detect_activity(samples, times, np.isin(times, cuts), watched, ActivitySettings())
    return find_sightings(activity, times, times + 1, camera=0)


def events(frames, **options):
    """First and last sample of each."""
    found = sightings(frames, **options)
    spans = zip(found.start, found.end, found.kind, strict=True)
    return [(int(np.ceil(start)), int(np.ceil(end)) - 1) for start, end, kind in spans if kind <= Kind.SCENE]


def test_the_sorting_network_gives_the_median():
    for count in (1, 3, 9, 21):
        stack = np.random.default_rng(count).integers(0, 256, (count, 40), np.uint8)
        assert np.array_equal(middle(stack), np.median(stack, axis=0))


def drift(frames):
    frames *= np.linspace(1.2, 0.5, len(frames))[:, None, None, None]


def exposure(frames):
    frames[20:24] *= 1.5
    frames[45:] = 255 * (frames[45:] / 255) ** 1.5


def lamp(frames):
    frames[25:40] *= 1 + 0.6 * np.exp(-np.square((np.arange(WIDTH) - 60) / 45))[:, None]


def infrared(frames):
    frames[30:] = (frames[30:] @ [0.6, 0.1, 0.1])[..., None]


def clock(frames):
    for second, frame in enumerate(frames, 30):
        text = np.zeros((HEIGHT, WIDTH), np.uint8)
        cv2.putText(text, f"09:{second // 60:02}:{second % 60:02}", (4, 8), 0, 0.25, 255)
        frame += (255 - frame) * text[..., None] / 255


def foliage(frames):
    leaves = cv2.resize(np.random.default_rng(2).uniform(20, 160, (10, 14)), (44, 30))[..., None] * [
        0.4,
        1,
        0.3,
    ]
    for second, frame in enumerate(frames):
        shift = 2 + round(2 * np.sin(2.1 * second))
        frame[10:40, 130:170] = leaves[:, shift : shift + 40]


def rain(frames):
    rng = np.random.default_rng(3)
    for frame in frames:
        for x, y in rng.integers(0, (WIDTH, HEIGHT), (90, 2)):
            frame[y : y + 5, x] += rng.uniform(10, 35)


def sunlit_wall(frames):
    frames[:, 10:35, 20:45] += np.interp(np.arange(len(frames)), [10, 22, 34], [0, 40, 0])[
        :, None, None, None
    ] * np.random.default_rng(4).uniform(0.5, 1.5, (25, 25, 1))


@pytest.mark.parametrize("nuisance", [drift, exposure, lamp, sunlit_wall, infrared, clock, foliage, rain])
def test_a_nuisance_is_no_event_and_hides_none(nuisance):
    quiet, visited = empty(70), empty(70)
    walk(visited, 50, 57)
    nuisance(quiet)
    nuisance(visited)
    assert events(quiet) == []
    assert events(visited) == [(50, 56)]


def test_a_small_person_at_night_and_one_seen_once_are_events():
    frames = empty(50)
    walk(frames, 10, 16, 40, 80, height=10)
    person(frames[30], 100, height=20)
    assert events(frames * 0.4) == [(10, 15), (30, 30)]


@pytest.mark.parametrize("seconds", [20, 100])
def test_a_visit_is_one_event_however_long_the_visitor_stands(seconds):
    frames = empty(seconds + 40)
    walk(frames, 10, 15, 5, 75)
    walk(frames, 15, 15 + seconds, 90, 90)
    walk(frames, 15 + seconds, 20 + seconds, 105, 175)
    assert events(frames) == [(10, 19 + seconds)]


def test_someone_there_for_most_of_the_footage_from_its_start_is_not_background():
    frames = empty(40)
    walk(frames, 0, 25, 90, 90)
    walk(frames, 25, 29, 105, 175)
    assert events(frames) == [(0, 28)]


def test_a_parked_thing_does_not_swallow_those_who_pass_it():
    frames = empty(110)
    walk(frames, 10, 15, 5, 75, feet=50)
    walk(frames, 15, 110, 90, 90, feet=50)
    walk(frames, 60, 67, colour=BLUE, feet=100)
    assert events(frames) == [(10, 14), (60, 66)]


def test_someone_close_to_the_lens_is_one_event():
    frames = empty(60)
    walk(frames, 30, 35, -20, 150, height=150, feet=108)
    assert events(frames) == [(30, 34)]


def test_an_ignored_region_has_no_events():
    frames, watched = empty(40), np.ones((HEIGHT, WIDTH), bool)
    walk(frames, 5, 12, feet=45)
    walk(frames, 25, 32, feet=100)
    watched[:54] = False
    assert events(frames, watched=watched) == [(25, 31)]


def test_the_best_frame_shows_the_subject_largest_while_whole():
    frames = empty(30)
    for second, (x, height) in enumerate([(20, 15), (50, 22), (80, 30), (110, 40), (140, 50), (185, 70)], 10):
        person(frames[second], x, height, feet=95)
    found = sightings(frames)
    [best] = np.flatnonzero(found.kind == Kind.PRESENCE)
    assert found.time[best, 0] == 14
    assert found.box[best, 0] == pytest.approx([140 / WIDTH, 45 / HEIGHT, 156 / WIDTH, 95 / HEIGHT], abs=0.02)


def test_each_shot_of_edited_video_is_a_scene():
    frames = np.concatenate([np.repeat(scene(seed)[None], 6, axis=0) for seed in range(4)])
    assert events(frames, cuts=[6, 12, 18]) == [(0, 5), (6, 11), (12, 17), (18, 23)]


def test_a_view_that_is_never_empty_is_cut_into_a_sensible_number_of_pieces():
    frames, rng = empty(100), np.random.default_rng(5)
    for start in range(0, 91, 3):
        ends = rng.permutation([5, 175])
        walk(
            frames,
            start,
            start + 10,
            *ends,
            height=20,
            colour=rng.uniform(0, 255, 3),
            feet=rng.integers(30, 105),
        )
    assert 5 <= len(events(frames)) <= 12
