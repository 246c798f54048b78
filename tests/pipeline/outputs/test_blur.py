"""No sharp pixel outside the selected subjects is anywhere in a blurred folder."""

import base64
import io
import re
import shutil

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from handmade import make_yard
from passers import COLOURS, Passer, coloured, make_street, rgb_frames, window
from PIL import Image

from mvsum.cli import clip, summarize
from mvsum.model.errors import MvsumError
from mvsum.render import synopsis
from mvsum.render.canvas import Canvas

SELECTED = Passer("red", (2, 8), cameras=(0, 1))
BYSTANDER = Passer("blue", (2, 8), left=0.85, to=0.15, top=0.6, cameras=(1, 0))
"""It passes in front, and covers part of the other in the keyframe."""


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    return make_street(tmp_path_factory.mktemp("street"), [[SELECTED], [BYSTANDER]], 12)


@pytest.fixture(autouse=True)
def no_lettering(monkeypatch):
    """Labels are sharp, and are drawn on pictures that are blurred already."""
    draw = Canvas.draw
    monkeypatch.setattr(Canvas, "draw", lambda *given: draw(*given[:3], Image.new("L", (2, 0))))
    monkeypatch.setattr("mvsum.render.sheet.label", lambda *_: Image.new("L", (2, 2)))
    monkeypatch.setattr(synopsis, "tags", lambda *_: ())


def pictures_in(out):
    """Each picture in the folder, and each frame of its videos. No file may be of an unknown kind."""
    for path in sorted(path for path in out.rglob("*") if path.is_file()):
        name = path.relative_to(out).as_posix()
        if path.suffix == ".jpg":
            yield name, np.asarray(Image.open(path))
        elif path.suffix == ".mp4":
            yield from ((name, picture) for _, picture in rgb_frames(path))
        else:
            assert "base64" not in path.read_text(), name


def sharp(picture):
    """Where the luma has grain, as all of the footage does. A lone straight edge is none."""
    luma = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32)
    return np.abs(cv2.Sobel(luma, cv2.CV_32F, 1, 1)) > 45


def leaks(picture):
    """The sharp pixels that are not the selected subject's, and the subject's that are."""
    red, grain = np.abs(picture.astype(int) - COLOURS["red"]).max(axis=2) < 70, sharp(picture)
    near = cv2.dilate(red.view(np.uint8), np.ones((9, 9), np.uint8)) > 0
    # The corners of tiles, against black.
    frame = cv2.dilate((picture.max(axis=2) < 40).view(np.uint8), np.ones((7, 7), np.uint8)) > 0
    return int((grain & ~near & ~frame).sum() + (grain & coloured(picture, "blue")).sum()), int(
        (grain & red).sum()
    )


@pytest.mark.parametrize("layout", ["single", "mosaic", "synopsis"])
def test_only_the_selected_subject_is_sharp_where_all_was_before(street, tmp_path, layout):
    street.summarize(length="20s", layout=layout).save(tmp_path)
    assert all(leaks(picture)[0] for name, picture in pictures_in(tmp_path))
    assert street.summarize(length="20s", layout=layout, colour="red").save(tmp_path, blur=True).blurred
    kept = {}
    for name, picture in pictures_in(tmp_path):
        leaked, own = leaks(picture)
        assert not leaked, name
        kept[name] = max(kept.get(name, 0), own)
    folders = ["closeups", "contact-sheet.jpg", "keyframes", "skim.mp4", "thumbnails", "views"]
    assert [name.split("/")[0] for name, own in kept.items() if own > 20] == folders


def test_the_stores_frames_are_blurred_by_their_own_time(tmp_path):
    analysis = make_street(tmp_path, [[SELECTED], [BYSTANDER]], 12)
    for video in tmp_path.glob("*.mp4"):
        video.unlink()
    summary = analysis.summarize(length="8s", start=2.5, end=4.9, colour="red")
    assert summary.save(tmp_path / "out", blur=True).keyframes[0].degraded
    found = np.array([leaks(picture) for _, picture in pictures_in(tmp_path / "out")])
    assert not found[:, 0].any() and found[:, 1].all()


@pytest.mark.parametrize("layout", ["single", "synopsis"])
def test_a_companion_who_does_not_match_is_blurred(tmp_path, layout):
    analysis = make_street(tmp_path, [[SELECTED, Passer("blue", (2, 8), 0.1, 0.9, top=0.65)]], 12)
    analysis.summarize(length="6s", layout=layout, colour="red").save(tmp_path / "out", blur=True)
    found = np.array([leaks(picture) for _, picture in pictures_in(tmp_path / "out")])
    assert not found[:, 0].any() and found[:, 1].min() > 20


def test_another_selected_subject_does_not_cut_into_a_keyframes_own(street, tmp_path):
    keyframe = street.summarize().save(tmp_path, blur=True).keyframes[0]
    picture = np.asarray(Image.open(tmp_path / keyframe.image))
    grain, own = sharp(picture), window(keyframe.box, picture.shape)
    assert (grain & coloured(picture, "blue"))[own].sum() > 20
    grain[window(keyframe.box, picture.shape, margin=4)] = False
    assert not grain.any()


@pytest.mark.parametrize("options", [{"start": 9}, {"start": 9, "keyframes": 3}])
def test_pictures_of_no_subject_are_blurred_all_over(street, tmp_path, options):
    summary = street.summarize(**options).save(tmp_path, blur=True)
    found = [leaks(picture) for _, picture in pictures_in(tmp_path)]
    assert len(found) >= 2 and not np.any(found)
    assert any("3 keyframes" in note for note in summary.notes) == ("keyframes" in options)


def test_an_analysis_without_tracks_is_blurred_all_over_and_says_so(tmp_path):
    summary = make_yard(tmp_path).summarize(keyframes=2).save(tmp_path / "out", blur=True)
    assert "followed no subjects" in summary.notes[0]
    for keyframe in summary.keyframes:
        picture = np.asarray(Image.open(tmp_path / "out" / keyframe.image)).astype(int)
        assert np.abs(np.diff(picture, axis=1)).max() < 20


def test_a_blurred_summary_stays_so_in_a_notebook_and_when_saved_again(street, tmp_path):
    saved = street.summarize(colour="red").save(tmp_path / "first", blur=True)
    [jpeg] = re.findall(r'base64,([^"]+)', saved._repr_html_())
    leaked, own = leaks(np.asarray(Image.open(io.BytesIO(base64.b64decode(jpeg)))))
    assert own and not leaked
    saved.save(tmp_path / "second")
    assert not any(leaks(picture)[0] for _, picture in pictures_in(tmp_path / "second"))


@pytest.mark.parametrize("left", ["edited", "clip", "store"])
def test_a_folder_that_would_keep_something_sharp_is_refused(street, tmp_path, left):
    street.summarize(keyframes=4).save(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    if left == "edited":
        Image.open(tmp_path / "keyframes/004.jpg").rotate(1).save(tmp_path / "keyframes/004.jpg")
    elif left == "clip":
        street.clip(start=1, end=2, out=tmp_path / "clips")
    else:
        shutil.copytree(street.result.store.url, tmp_path / "kept.zarr")
    before = (tmp_path / "summary.json").read_bytes()
    with pytest.raises(MvsumError, match=r"(004\.jpg|\.mp4|kept\.zarr): this would stay sharp"):
        street.summarize().save(tmp_path, blur=True)
    assert (tmp_path / "summary.json").read_bytes() == before


def test_summarize_takes_the_option_and_clip_does_not(street, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    arguments = [street.result.store.url, "--blur", "--from", "9s", "--to", "11s", "--out", str(tmp_path)]
    assert CliRunner().invoke(clip.command, arguments).exit_code == 2
    assert CliRunner().invoke(summarize.command, arguments, catch_exceptions=False).exit_code == 0
    assert [leaks(picture) for _, picture in pictures_in(tmp_path)] == [(0, 0)] * 2
