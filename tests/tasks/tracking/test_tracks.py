"""From made-up detections to tracks. Sizes are in pixels of a 480x270 frame."""

import numpy as np
import pytest
from segments import BLUE, RATE, RED, SIZE, blend, clothes
from switches import on_and_off

from mvsum.tasks.boxes import sides
from mvsum.tasks.detection.detect import Detections
from mvsum.tasks.tables import concatenate, groups, take
from mvsum.tasks.tracking.judging import Judged, find_tracks
from mvsum.tasks.tracking.sights import sights_of
from mvsum.tasks.tracking.tables import SURE
from mvsum.tasks.tracking.tracks import gather_tracks

SOLID = {"strength": 5.0, "sharpness": 0.8, "through": 0.0, "motion": 0.6, "unrest": 0.0}


def blob(start, end, x, to, y=150, size=(20, 50), grows=1, looks=RED, flow=np.nan, **measures):
    """Something whose centre goes from `x` to `to`. Unless told otherwise, it is like a person."""
    time = np.arange(round(start * RATE), round(end * RATE)) / RATE
    count, way = len(time), (time - start) / (end - start)
    centre, half = np.column_stack([x + (to - x) * way, np.full(count, y)]), np.outer(grows**way, size) / 2
    return Detections(
        time=time,
        seconds=np.full(count, 1 / RATE),
        recording=np.zeros(count, np.int32),
        box=np.hstack([centre - half, centre + half]),
        area=3 * half.prod(axis=1),
        is_hole=np.zeros(count, bool),
        flow=np.tile([flow, 0 * flow], (count, 1)),
        monochrome=np.zeros(count, bool),
        looks=np.tile((looks * 255).astype(np.uint8), (count, 1)),
        **{name: np.full(count, value) for name, value in (SOLID | measures).items()},
    )


def together(*blobs):
    found = concatenate(blobs)
    return take(found, np.argsort(found.time, kind="stable"))


def subjects(*blobs):
    return sum(track.score >= SURE for track in find_tracks(together(*blobs), SIZE, {0: np.inf}))


def gathered(*stretches):
    sights = [sights_of(found, find_tracks(found, SIZE, {0: np.inf}), SIZE) for found in stretches]
    return gather_tracks(sights, 0, SIZE, 1.0, 1.0)


def test_a_walker_is_one_track_with_its_span_heading_and_pace():
    tracks, boxes = gathered(blob(2, 10, 40, 440))
    assert (*tracks.start, *tracks.end, len(boxes.start)) == pytest.approx((2, 10, 8 * RATE))
    assert (*tracks.heading[0], *tracks.pace) == pytest.approx((400 / 480, 0, 1), abs=0.05)


def test_a_walker_stays_one_across_the_seam_between_stretches():
    assert len(gathered(blob(0, 4, 40, 240), blob(4, 8, 240, 440))[0].start) == 1


@pytest.mark.parametrize("frames", [0, 1])
def test_no_detection_or_one_is_no_subject(frames):
    assert not (gathered(take(blob(0, 4, 40, 240), slice(frames)))[0].score >= SURE).any()


def test_two_who_cross_keep_their_own_tracks():
    tracks, _ = gathered(together(blob(0, 8, 40, 440), blob(0, 8, 440, 40, y=160, looks=BLUE)))
    assert sorted(tracks.heading[:, 0].round().tolist()) == [-1, 1]


def test_one_who_comes_out_in_other_clothes_is_another():
    pair = blob(0, 3, 100, 190, size=(10, 28)), blob(4, 7, 220, 310, size=(10, 28), looks=BLUE)
    assert on_and_off("SAME_LOOKS", lambda: subjects(*pair)) == (2, 1)


def test_a_track_that_passes_to_someone_else_is_cut():
    pair = blob(0, 4, 40, 240), blob(4, 8, 240, 440, looks=blend(RED, BLUE, 0.8))
    passer = blob(0, 8, 440, 40, y=175, looks=BLUE)
    assert on_and_off("OTHER_LOOKS", lambda: subjects(*pair, passer)) == (3, 2)


def test_one_whose_looks_change_with_nobody_near_stays_one():
    assert subjects(blob(0, 4, 40, 240), blob(4, 8, 240, 440, looks=blend(RED, BLUE, 0.8))) == 1


def test_one_who_passes_behind_a_pillar_stays_one():
    assert on_and_off("JOIN_NATS", lambda: subjects(blob(0, 3, 40, 190), blob(4, 8, 240, 440))) == (1, 2)


def test_one_who_passes_behind_a_van_stays_one():
    halves = blob(0, 4, 40, 160), blob(8, 12, 280, 400)
    assert on_and_off("UNSEEN_SECONDS", lambda: subjects(*halves)) == (1, 2)


def test_a_subject_who_comes_out_in_other_light_is_more_often_rejoined():
    lights = [blend(RED, BLUE, share) for share in np.linspace(0.2, 0.6, 12)]
    walks = [(blob(0, 2, 100, 200), blob(4, 6, 300, 400, looks=looks)) for looks in lights]
    on, off = on_and_off("SURE_JOIN_NATS", lambda: sum(subjects(*walk) for walk in walks))
    assert on < off


def test_the_next_to_enter_is_less_often_taken_for_the_one_who_left():
    others = [blend(RED, BLUE, share) for share in np.linspace(0.2, 0.6, 12)]
    walks = [(blob(0, 2, 380, 480), blob(8, 10, 472, 372, looks=looks)) for looks in others]
    on, off = on_and_off("EDGE_NATS", lambda: sum(subjects(*walk) for walk in walks))
    assert on > off


def test_one_who_rests_until_part_of_the_background_stays_one():
    rests = [blob(start, start + 2, 240, 240, motion=0.0) for start in (4, 198)]
    found = together(blob(0, 4, 40, 240), *rests, blob(200, 204, 240, 440))
    walks = [Judged(np.flatnonzero(own), 0.9) for own in (found.time < 4, found.time >= 200)]

    def tracks():
        return len(gather_tracks([sights_of(found, walks, SIZE)], 0, SIZE, 1.0, 1.0)[0].start)

    assert on_and_off("REST_SECONDS", tracks) == (1, 2)


def test_two_who_make_one_blob_for_a_while_each_keep_their_own_track():
    apart = [
        blob(start, start + 3, x + lead, x + lead + 120, size=(26, 60), looks=looks)
        for start, x in ((0, 20), (8, 340))
        for lead, looks in ((0, RED), (40, BLUE))
    ]
    found = together(*apart, blob(3, 8, 160, 360, size=(66, 60), looks=blend(RED, BLUE, 0.3)))

    def widest_of_each():
        return sorted(round(sides(found.box[t.rows])[:, 0].max()) for t in find_tracks(found, SIZE, {}))

    assert on_and_off("GROUP_PART", widest_of_each) == ([26, 26], [26, 66])


def test_an_insect_is_gone_too_soon():
    assert on_and_off("BRIEFEST_SECONDS", lambda: subjects(blob(0, 0.34, 100, 150, size=(24, 24)))) == (0, 1)


def test_what_goes_nowhere_is_no_subject():
    assert on_and_off("TRAVEL", lambda: subjects(blob(0, 8, 200, 203))) == (0, 1)


def test_one_who_comes_straight_at_the_lens_travels():
    assert on_and_off("APPROACH", lambda: subjects(blob(0, 6, 240, 240, grows=3))) == (1, 0)


def test_a_raindrop_that_slides_among_many_is_no_subject():
    drops = [blob(0, 3, x, x, y, (12, 12)) for x in range(40, 440, 40) for y in (40, 240)]
    sliding = blob(0, 3, 200, 250, size=(12, 12))
    assert subjects(sliding) == 1
    assert on_and_off("CLUTTER_TRAVEL", lambda: subjects(sliding, *drops)) == (0, 1)


def test_a_wave_is_no_subject():
    wave = blob(0, 1.5, 200, 240, size=(20, 12), unrest=0.5)
    assert on_and_off("UNREST_TRAVEL", lambda: subjects(wave)) == (0, 1)


def test_a_figure_that_is_glimpsed_in_a_crowd_is_one_of_it():
    crowd = [blob(0, 8, x, x + 200, y, (14, 36)) for x in (30, 230) for y in (30, 90, 230)]
    glimpsed = blob(3, 4.5, 200, 235, 160, (12, 32), looks=BLUE, unrest=0.6)
    assert on_and_off("CROWD", lambda: subjects(*crowd, glimpsed)) == (7, 6)


def test_a_beam_has_no_outline():
    assert on_and_off("SHARP_OUTLINE", lambda: subjects(blob(0, 5, 40, 290, sharpness=0.04))) == (0, 1)


def test_the_ground_shows_through_a_patch_of_light():
    assert on_and_off("SHOWS_THROUGH", lambda: subjects(blob(0, 5, 40, 290, through=0.9))) == (0, 1)


def test_a_wisp_is_too_faint():
    assert on_and_off("FAINTEST", lambda: subjects(blob(0, 5, 40, 290, strength=1.0))) == (0, 1)


def test_a_thread_is_too_thin():
    assert on_and_off("THINNEST_PIXELS", lambda: subjects(blob(0, 5, 40, 140, size=(2, 60)))) == (0, 1)


def test_a_shadow_on_the_ground_is_too_flat():
    assert on_and_off("FLATTEST", lambda: subjects(blob(0, 5, 60, 310, size=(90, 10)))) == (0, 1)


def test_a_bag_that_strays_from_its_owner_for_a_moment_is_no_subject():
    owner = blob(0, 12, 40, 400, size=(40, 100))
    bag = [blob(*span, y=170, size=(14, 14), looks=BLUE) for span in ((0, 9, 50, 320), (9, 12, 320, 455))]
    assert on_and_off("OWN_SHARE", lambda: subjects(owner, *bag)) == (1, 2)


def test_people_in_file_are_several():
    on, off = on_and_off("IN_FILE_SLIP", lambda: subjects(blob(0, 10, 200, 280, size=(120, 150), flow=6.0)))
    assert on > 2 and off == 1


@pytest.mark.parametrize("seed", range(8))
def test_in_any_throng_a_detection_is_in_one_track_at_most_and_a_track_has_one_box_a_frame(seed):
    rng = np.random.default_rng(seed)
    found = together(
        *(
            blob(start, start + rng.uniform(1, 9), *rng.uniform(20, 460, 2), y, (y / 7, y / 3), looks=looks)
            for start, y, looks in (
                (rng.uniform(0, 20), rng.uniform(90, 200), clothes(rng)) for _ in range(14)
            )
        )
    )
    found = take(found, rng.random(len(found.time)) > 0.15)
    rows = np.concatenate([track.rows for track in find_tracks(found, SIZE, {0: np.inf})])
    assert len(set(rows)) == len(rows) > len(found.time) / 2
    tracks, boxes = gathered(take(found, found.time < 12), take(found, found.time >= 12))
    assert all((np.diff(boxes.start[own]) > 0).all() for own in groups(boxes.track))
    assert ((tracks.start <= tracks.time) & (tracks.time < tracks.end)).all()
