"""Recognition through the user's own functions. tests/models has the pretrained ones."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from blocks import film, find_blocks, mean_colour
from click.testing import CliRunner
from one_cluster import one_cluster

import mvsum
from mvsum.cli.analyze import command
from mvsum.model.kinds import KINDS
from mvsum.query.subjects import UNKNOWN, Subjects
from mvsum.stages import recognizer

# One alone, two who touch all the way, and one that the detector does not know.
CROSSINGS = [("car", 1, 0), ("dog", 9, 0), ("person", 9, 24), ("unknown", 17, 0)]


class Stages(list):
    def update(self, stage, done, total):
        self.append(stage)

    def note(self, line):
        pass


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    return film(tmp_path_factory.mktemp("blocks") / "recordings/yard.mp4", CROSSINGS)


@pytest.fixture(scope="module")
def analyze(footage):
    with one_cluster() as client:

        def run(source=footage, store=footage.parents[1] / "store", **options):
            run.stages = Stages()
            return mvsum.analyze(source, store, client=client, progress=run.stages, **options).result

        yield run


def named(result):
    """The kind and label of each subject."""
    found = Subjects.of(result, result.tracks)
    kinds = [None if kind == UNKNOWN else KINDS[kind] for kind in found.kind]
    return sorted(
        zip(kinds, (bytes(label).rstrip(b"\0").decode() for label in found.label), strict=True), key=str
    )


def test_subjects_are_named_and_split_and_none_is_lost(analyze):
    plain = analyze()
    assert named(plain) == [(None, "")] * 3 and not plain.columns("recognitions")
    result = analyze(detector=find_blocks, describe=mean_colour)
    assert named(result) == [("animal", "dog"), ("other", ""), ("person", "person"), ("vehicle", "car")]
    assert not {"decode", "track"} & set(analyze.stages)
    table = result.columns("recognitions")
    assert table["track"].tolist() == result.tracks.id.tolist()
    assert table["descriptor"].dtype == np.float16 and table["label"].shape[1] == 32
    assert table["descriptor"][table["kind"] == KINDS.index("animal")][0].argmax() == 2  # it is blue, in RGB


def test_only_the_function_that_changed_runs_again(analyze):
    def ran(**functions):
        result = analyze(**functions)
        return result, {"recognize", "describe"} & set(analyze.stages)

    def all_of(label):
        return lambda picture: [(box, label, score) for box, _, score in find_blocks(picture)]

    analyze(detector=find_blocks, describe=mean_colour)
    assert ran(detector=find_blocks, describe=mean_colour)[1] == set()
    result, stages = ran(detector=find_blocks, describe=lambda crop: [*mean_colour(crop), 1])
    assert stages == {"describe"} and result.columns("recognitions")["descriptor"].shape[1] == 4
    assert ("animal", "cat") in named(ran(detector=all_of("cat"))[0])
    assert ("other", "ü" * 16) in named(ran(detector=all_of("ü" * 20))[0])


def test_a_describer_alone_claims_no_kind(analyze):
    result = analyze(describe=mean_colour)
    assert named(result) == [(None, "")] * 3 and result.columns("recognitions")["descriptor"].shape[1] == 3


def test_footage_without_subjects(analyze, tmp_path):
    empty = film(tmp_path / "empty.mp4", [], seconds=10)
    assert named(analyze(empty, detector=find_blocks, describe=mean_colour)) == []


def test_a_period_spans_analyses_with_different_describers(analyze, footage, tmp_path):
    for hour, describe in (10, mean_colour), (11, None):
        shutil.copy(footage, path := tmp_path / f"yard_20260314_{hour}0000.mp4")
        analyze(path, tmp_path / "store", detector=find_blocks, describe=describe, timezone="UTC")
    both = mvsum.open(tmp_path / "store").summarize(start="2026-03-14 09:00", kind="animal")
    assert len(both.keyframes) == 2


def test_a_file_that_fails_is_named_and_tried_again(analyze, footage, tmp_path):
    copy = Path(shutil.copy2(footage, tmp_path))

    def remove_file(picture, folder=str(tmp_path / "x")):
        Path(folder).with_name("yard.mp4").unlink(missing_ok=True)
        return find_blocks(picture)

    result = analyze(copy, tmp_path / "store", detector=remove_file, describe=mean_colour)
    assert [problem.file for problem in result.overview.problems] == [str(copy)]
    assert "not recognized" in result.overview.problems[0].message and len(named(result)) == 3
    shutil.copy2(footage, tmp_path)
    result = analyze(copy, tmp_path / "store", detector=find_blocks, describe=mean_colour)
    assert not result.overview.problems and len(named(result)) == 4


@pytest.mark.parametrize(
    ("functions", "message"),
    [
        ({"detector": lambda picture: 1 / 0}, "detector= failed on a worker: ZeroDivisionError"),
        ({"detector": lambda picture: [(0, 0, 5, 5)]}, r"must return a list of .* \[\(0, 0, 5, 5\)\]"),
        ({"detector": lambda picture: [((0, 0, 5, 5), "dog", 90)]}, "score from 0 to 1"),
        ({"detector": lambda picture: [((0, 0, 5, 5), "dog", 1, "pet")]}, "one of other, person"),
        ({"describe": lambda crop: [1, float("nan")]}, "finite numbers"),
        ({"describe": lambda crop: np.ones(2 + int(crop[..., 0].mean()))}, "as many numbers"),
        ({"detector": "yolo.pt"}, "must be a function"),
        ({"detector": find_blocks, "method": "paper"}, "ranks frames"),
        ({"model": "some/model"}, "--model needs --recognize"),
    ],
)
def test_a_mistake_is_one_line(analyze, functions, message):
    with pytest.raises(mvsum.MvsumError, match=message) as raised:
        analyze(**functions)
    assert "\n" not in str(raised.value)


def test_without_the_extra_nothing_starts(footage, tmp_path, monkeypatch):
    monkeypatch.setattr(recognizer, "find_spec", lambda name: None)
    done = CliRunner().invoke(command, [str(footage), "--store", str(tmp_path / "store"), "--recognize"])
    assert "mvsum[recognize]" in str(done.exception) and not (tmp_path / "store").exists()


def test_the_docs_detector_runs_from_a_script(footage, tmp_path):
    page = (Path(__file__).parents[2] / "docs/recognition.md").read_text(encoding="utf-8")
    [example] = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    shutil.copytree(footage.parent, tmp_path / "recordings")
    (tmp_path / "script.py").write_text(
        f"{example}import json; print(json.dumps(analysis.summarize().to_json()))"
    )
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    kinds = [one["kind"] for keyframe in json.loads(done.stdout)["keyframes"] for one in keyframe["subjects"]]
    assert sorted(kinds) == ["other", "other", "person"]
