"""The skim holds just the frames that summary.json names, for as long as was asked."""

import itertools
import json
import math
import shutil

import av
import numpy as np
import pytest
from handmade import PER_CAMERA, YARD, Cam, make_analysis, make_yard, number_at
from hypothesis import given, settings
from hypothesis import strategies as st
from numbered import read_number

from mvsum.render.canvas import arrange
from mvsum.render.lettering import brief_names, label


def decode(path):
    with av.open(str(path)) as container:
        pictures = [(frame.time, frame.to_ndarray(format="gray")) for frame in container.decode(video=0)]
        stream = container.streams.video[0]
        return pictures, float(stream.duration * stream.time_base)


def within(tile, size):
    """The part of a tile that a picture of this size fills."""
    scale = min(tile.shape[1] / size[0], tile.shape[0] / size[1])
    top, left = round((tile.shape[0] - size[1] * scale) / 2), round((tile.shape[1] - size[0] * scale) / 2)
    return tile[top : tile.shape[0] - top, left : tile.shape[1] - left]


def named_frames(cams, excerpt):
    """The time in the skim, number and size of each frame that an excerpt names."""
    index, cam = next((i, cam) for i, cam in enumerate(cams) if cam.name == excerpt["camera"])
    first, last = (math.ceil(excerpt[edge] * cam.rate - 1e-4) for edge in ("start", "end"))
    for n in range(first, last):
        time = excerpt["skim_time"] + (n / cam.rate - excerpt["start"] if n > first else 0)
        yield time, PER_CAMERA * index + n, cam.size


def check_frames(out, cams, width=None):
    skim = json.loads((out / "summary.json").read_text())["skim"]
    named = [f for chapter in skim["chapters"] for e in chapter["excerpts"] for f in named_frames(cams, e)]
    pictures, seconds = decode(out / skim["video"])
    assert [time for time, _ in pictures] == pytest.approx([time for time, *_ in named], abs=1e-3)
    found = [
        read_number(within(p[:, :width], size)) for (_, p), (*_, size) in zip(pictures, named, strict=True)
    ]
    assert found == [number for _, number, _ in named]
    assert seconds == pytest.approx(skim["seconds"], abs=1e-3)
    return pictures, seconds


@pytest.mark.parametrize("seconds", [0.5, 5, 13.3, 40])
def test_a_skim_holds_just_the_named_frames_for_the_length_asked(yard, tmp_path, seconds):
    yard.summarize(length=seconds).save(tmp_path)
    assert check_frames(tmp_path, YARD)[1] == pytest.approx(seconds, abs=0.01)


def test_a_skim_is_not_padded_to_length(yard, tmp_path):
    summary = yard.summarize(length="10m").save(tmp_path)
    spans = [[(e.camera, e.start, e.end) for e in chapter.excerpts] for chapter in summary.skim.chapters]
    assert spans == [
        [("door", 1, 12)],
        [("door", 14, 20), ("door", 20, 26)],
        [("shed", 28, 33)],
        [("door", 35, 40), ("door", 50, 59)],
        [("gate", 39, 53)],
    ]
    assert check_frames(tmp_path, YARD)[1] == pytest.approx(56)
    assert summary.notes == ("The skim lasts 56.0 s, not 600.0 s: there is no more to show.",)


def test_a_short_skim_takes_the_top_events_around_their_keyframes(yard):
    summary = yard.summarize(length="5s")
    excerpts = [(e.camera, e.start, e.end) for chapter in summary.skim.chapters for e in chapter.excerpts]
    assert excerpts == [("door", 17.75, 20), ("door", 20, 20.25), ("gate", 43.75, 46.25)]
    assert summary.keyframes == yard.summarize(keyframes=2).keyframes
    assert summary.notes == ("The skim has room for 2 of 5 events, the highest ranked.",)


def test_further_scenes_fill_a_skim_but_empty_views_and_repeats_do_not(tmp_path):
    events = [[(0, 2, 0, 5), (1, 2, 0, 5)], [(0, 22, 20, 25)]]
    extras = [[(1, 3, 0, 5)], [(0, 12, 10, 15)], [(0, 45, 30, 60)], [(0, 17, 15, 18)]]
    edited, fixed = (
        make_analysis(
            tmp_path / str(n), [Cam("a"), Cam("b")], events, extras, with_video=False, scenes=scenes
        )
        for n, scenes in enumerate([(0, 1, 2, 3, 5), ()])
    )
    assert [keyframe.time for keyframe in edited.summarize(length="12s").keyframes] == [2, 22]
    longer = edited.summarize(length="16s")
    assert [(keyframe.time, keyframe.is_event) for keyframe in longer.keyframes][2:] == [(12, False)]
    assert (longer.skim.seconds, longer.notes) == (pytest.approx(16), ())
    assert edited.summarize(length="100%").skim.seconds == 23
    assert fixed.summarize(length="100%").skim.seconds == 13


def test_a_share_is_of_the_time_that_any_selected_camera_covers(yard):
    assert yard.summarize(length="10%").skim.seconds == pytest.approx(7)
    assert yard.summarize(length="10%", cameras=["door"]).skim.seconds == pytest.approx(6)


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """Sixty events that overlap on two cameras, whose footage has gaps."""
    random = np.random.default_rng(1)
    cams = [Cam(name, files=((0, 100), (100, 200), (203, 300), (340, 400))) for name in "ab"]
    times = random.choice(np.r_[10:200, 203:300, 340:390], 60, replace=False)
    events = [[(random.integers(2), t, t - random.uniform(0, 8), t + random.uniform(0.2, 8))] for t in times]
    return make_analysis(tmp_path_factory.mktemp("crowded"), cams, events, with_video=False)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.floats(0.2, 500), st.floats(0, 150), st.floats(60, 300))
def test_any_edit_is_exact_ordered_and_free_of_repeats(crowded, seconds, start, period):
    selection = {"start": start, "end": start + period}
    summary = crowded.summarize(length=seconds, **selection)
    most = crowded.summarize(length="1h", **selection).skim.seconds
    assert summary.skim.seconds == pytest.approx(min(seconds, most), abs=0.01)
    chapters = summary.skim.chapters
    assert [c.excerpts[0].start for c in chapters] == sorted(c.excerpts[0].start for c in chapters)
    spans = sorted((e.camera, e.start, e.end) for chapter in chapters for e in chapter.excerpts)
    assert all(a[0] != b[0] or a[2] <= b[1] for a, b in itertools.pairwise(spans))
    assert all(start - 1e-6 <= low < high <= start + period + 1e-6 for _, low, high in spans)
    assert sorted(rank for chapter in chapters for rank in chapter.ranks) == [
        k.rank for k in summary.keyframes
    ]
    for chapter in chapters:
        for keyframe in (summary.keyframes[rank - 1] for rank in chapter.ranks):
            assert any(
                e.camera == keyframe.camera and e.start <= keyframe.time < e.end for e in chapter.excerpts
            )


def test_a_skim_is_browser_h264_with_chapters(yard, tmp_path):
    summary = yard.summarize(length="12s").save(tmp_path)
    with av.open(str(tmp_path / "skim.mp4")) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.colorspace, codec.color_range) == ("h264", "yuv420p", 1, 1)
        chapters = [
            (c["metadata"]["title"], float(c["start"] * c["time_base"])) for c in container.chapters()
        ]
        keys = [float(p.pts * p.time_base) for p in container.demux(video=0) if p.is_keyframe]
    assert chapters[0] == ("door, 2026-03-14 12:00:03", 0)
    assert chapters == [(c.title, pytest.approx(c.skim_time, abs=2e-3)) for c in summary.skim.chapters]
    assert all(min(abs(key - chapter.skim_time) for key in keys) < 1e-3 for chapter in summary.skim.chapters)
    data = (tmp_path / "skim.mp4").read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")


def test_a_mosaic_shows_the_same_moment_from_other_views(yard, tmp_path):
    summary = yard.summarize(length="2s", layout="mosaic").save(tmp_path)
    pictures, _ = check_frames(tmp_path, YARD, width=320)
    assert [(e.camera, e.start) for e in summary.skim.chapters[0].beside] == [("gate", 15), ("shed", 18)]
    for time, picture in pictures:
        gate, shed = np.split(picture[:, 320:], 2)
        # Only the upper half of a tile this small is clear of its label, so eight bits are compared.
        assert read_number(within(gate, YARD[1].size)) % 256 == number_at(YARD, "gate", 15 + time) % 256
        assert read_number(within(shed, YARD[2].size)) % 256 == number_at(YARD, "shed", 18 + time) % 256


def test_the_picture_has_the_commonest_shape_and_a_bounded_size():
    assert arrange([(640, 360), (2160, 3840), (1280, 720)], 0)[0].size == (1280, 720)
    assert arrange([(640, 480), (352, 288), (640, 480)], 0)[0].size == (640, 480)
    assert arrange([(1080, 1920)], 0)[0].size == (720, 1280)


def test_an_image_sequence_makes_a_skim_and_names_its_pictures(tmp_path):
    cams = [Cam("lapse", files=((0, 12),), rate=2, size=(161, 97), is_sequence=True)]
    analysis = make_analysis(tmp_path, cams, [[(0, 5, 3, 9)]])
    summary = analysis.summarize(length="4s").save(tmp_path / "out")
    assert summary.keyframes[0].file == str(tmp_path / "view0-0" / "0010.png")
    check_frames(tmp_path / "out", cams)


def test_a_span_between_two_frames_shows_the_one_on_display(tmp_path):
    analysis = make_analysis(tmp_path, [Cam("slow", files=((0, 20),), rate=0.25)], [[(0, 6, 5, 7)]])
    analysis.summarize(length="2s").save(tmp_path / "out")
    pictures, seconds = decode(tmp_path / "out" / "skim.mp4")
    assert ([read_number(picture) for _, picture in pictures], seconds) == ([1], 2)


def test_a_skim_of_lost_sources_comes_from_the_store(tmp_path):
    analysis = make_yard(tmp_path)
    shutil.move(tmp_path / "view0-0.mp4", tmp_path / "elsewhere.mp4")
    summary = analysis.summarize(length="4s", cameras="door", start=14, end=30).save(tmp_path / "out")
    pictures, seconds = decode(tmp_path / "out" / "skim.mp4")
    assert [read_number(picture) for _, picture in pictures] == [170, 180, 190, *range(200, 210)]
    assert seconds == 4
    assert "3.0 s of video in the skim" in summary.notes[0]


def test_long_names_that_begin_alike_get_different_labels():
    names = [f"Warehouse north building, floor {floor}, loading dock {n}" for floor in "AB" for n in (1, 2)]
    briefs = brief_names([*names, "Gate"])
    assert briefs == ["…A, …dock 1", "…A, …dock 2", "…B, …dock 1", "…B, …dock 2", "Gate"]
    labels = [label(name, 1, "0:01", 14, 200, brief) for name, brief in zip(names, briefs, strict=False)]
    assert len({picture.tobytes() for picture in labels}) == 4
    assert label(names[0], 1, "0:01", 14, 900, briefs[0]) == label(names[0], 1, "0:01", 14, 900)


@given(st.lists(st.lists(st.sampled_from(["north ", "gate-", "1", "A_", "門"])).map("".join), unique=True))
@settings(derandomize=True, deadline=None)
def test_brief_names_stay_distinct(names):
    assert len(set(brief_names(names))) == len(names)


def test_any_name_makes_a_label_and_a_chapter(tmp_path):
    names = ["Tür %{pts}:\\'", "大门\n🚪\u202e", "x" * 500]
    cams = [Cam(name, files=((0, 4),)) for name in names]
    analysis = make_analysis(tmp_path, cams, [[(n, 2, 1, 3)] for n in range(3)])
    analysis.summarize(length="6s").save(tmp_path / "out")
    with av.open(str(tmp_path / "out" / "skim.mp4")) as container:
        assert [c["metadata"]["title"] for c in container.chapters()] == [f"{name}, 0:01" for name in names]
    pictures, _ = decode(tmp_path / "out" / "skim.mp4")
    corners = {picture[-17:, :70].max() for _, picture in pictures}
    assert min(corners) > 150, "dark cells lie there, so only lettering is bright"


def test_names_that_no_font_has_still_differ_and_long_ones_fit():
    first, second = (
        label(name, n, "0:01", 14, 300) for n, name in enumerate(["\U00013000", "\U00013001"], 1)
    )
    assert first.tobytes() != second.tobytes()
    assert label("x" * 500, 1, "0:01", 14, 300).width <= 300
