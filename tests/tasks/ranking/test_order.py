"""From made-up tracks to the ranking."""

from dataclasses import replace
from functools import partial

import av
import numpy as np
import pytest
from drawn import place, with_figure
from segments import BLUE, RED, Stay, blend, clothes, event_f, make_stays, ranking_of, related_of

import mvsum
from mvsum.graph import UNCONVERGED
from mvsum.model.cameras import Camera
from mvsum.settings import Settings, build
from mvsum.stages import ordering
from mvsum.tasks.ranking.order import Solvers, find_order, windows
from mvsum.tasks.solvers.proximity import distances, gaussian

ONE_STEP = [{"embedding.max_iterations": 1}, {"selection.max_iterations": 1}]


def order_of(count, settings, seed=0):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(count, 3)).round(seed % 3)  # some coincide
    solvers = Solvers(settings.embedding, settings.selection, settings.ranking.without)
    return find_order(gaussian(distances(points, points), 1.0), rng.uniform(0.3, 1, count), solvers)


def is_whole(order):
    count = len(order.place)
    return (
        np.allclose(np.sort(order.place) * count, np.arange(count) + 0.5)
        and np.isfinite(order.position).all()
    )


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("trait", ["size", "pace", "stay", "path"])
def test_the_unusual_one_is_among_the_first_three_of_forty(trait, seed):
    rng, stays = np.random.default_rng(seed), []
    for start in np.arange(40) * 100.0:
        way = np.array([(0.1, 0.7), (0.9, 0.7)])[:: rng.choice([1, -1])]
        stays.append(Stay(0, start, start + rng.uniform(7, 9), clothes(rng), way, rng.uniform(0.23, 0.27)))
    usual = stays[17]
    stays[17] = {
        "size": replace(usual, height=0.11, way=((0.3, 0.7), (0.65, 0.7))),
        "pace": replace(usual, end=usual.start + 3),
        "stay": replace(usual, end=usual.start + 70),
        "path": replace(usual, way=((0.1, 0.7), (0.5, 0.7), (0.1, 0.7))),
    }[trait]
    assert usual.start in ranking_of(related_of(stays)).start[:3]


def test_each_kind_comes_before_a_second_of_any():
    rng = np.random.default_rng(0)
    kinds = [RED] * 12 + [BLUE] * 12 + [clothes(rng)] * 12
    stays = [Stay(0, 100 * n, 100 * n + 8, blend(looks, clothes(rng), 0.1)) for n, looks in enumerate(kinds)]
    assert set(ranking_of(related_of(stays)).start[:3] // 1200) == {0, 1, 2}


def test_three_views_are_one_item_led_by_the_largest_and_the_doubtful_follow_it():
    stays = [Stay(camera, 10, 16, RED, height=height) for camera, height in enumerate([0.2, 0.4, 0.1])]
    cameras = [Camera(name, (), overlaps=("a", "b", "c")) for name in "abc"]
    ranking = ranking_of(related_of([*stays, Stay(2, 30, 40, BLUE, height=0.6, score=0.3)], cameras))
    assert (
        ranking.camera[ranking.item == 0].tolist() == ranking.camera[ranking.is_event].tolist() == [1, 0, 2]
    )
    assert ranking.start[ranking.item == 1].tolist() == [30]


@pytest.mark.parametrize("count", range(3))
@pytest.mark.parametrize("score", [0.3, 0.9])
def test_no_track_or_a_few_are_ranked(count, score):
    stays = [Stay(0, 20 * n, 20 * n + 5, RED, score=score) for n in range(count)]
    ranking = ranking_of(related_of(stays, [Camera("busy", ()), Camera("quiet", ())]))
    assert ranking.item.tolist() == list(range(count))
    assert ranking.is_event.tolist() == [score > 0.5] * count


def test_every_event_comes_once_and_before_any_repeat_however_many_windows_there_are(monkeypatch):
    monkeypatch.setattr(ordering, "windows", partial(windows, most=20))
    stays, events = make_stays(8, 500)
    related = related_of(stays)
    ranking = ranking_of(related)
    heads = np.unique(ranking.item[ranking.is_event], return_index=True)[1]
    assert len(heads) > 40 and sorted(ranking.event[heads]) == sorted(set(related.tracks.event))
    assert (np.diff(ranking.item) >= 0).all() and (np.diff(ranking.is_event.astype(int)) <= 0).all()
    assert event_f(ranking, events) >= 0.95


@pytest.mark.parametrize("without", ["nothing", "mm", "fista"])
@pytest.mark.parametrize(("seed", "count"), list(enumerate([1, 2, 3, 9, 20, 40])))
def test_the_order_is_a_permutation(without, seed, count):
    assert is_whole(order_of(count, build(overrides={"ranking.without": without}), seed))


@pytest.mark.parametrize("overrides", ONE_STEP)
def test_a_solver_that_runs_out_of_steps_says_so_and_still_gives_a_whole_order(overrides):
    order = order_of(20, build(overrides=overrides))
    assert is_whole(order) and not order.converged and order_of(20, Settings()).converged


def test_the_summary_notes_a_solver_that_ran_out_of_steps(tmp_path):
    empty = place()
    with av.open(str(tmp_path / "yard.mp4"), "w") as container:
        stream = container.add_stream("libx264", 5, {"preset": "ultrafast"}, width=160, height=92)
        for step in (6, 8, 10):
            for picture in [*[empty] * 30, *(with_figure(empty, x) for x in range(0, 150, step))]:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())
    settings = ONE_STEP[1] | {"activity.pixels": 160 * 92}
    analysis = mvsum.analyze(
        tmp_path / "yard.mp4", tmp_path / "store", settings=settings, workers=1, progress=False
    )
    summary = analysis.summarize()
    assert len(summary.keyframes) == 3 and UNCONVERGED in summary.notes
