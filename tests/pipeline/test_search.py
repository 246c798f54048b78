"""Searches of analyses whose subjects are known exactly."""

import csv
import io
import json
import re
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas
import pytest
from click.testing import CliRunner
from handmade import NOON, YARD, YARD_EVENTS, YARD_EXTRAS, Cam, Who, make_analysis, make_yard, subject_id
from hypothesis import given, settings
from hypothesis import strategies as st

import mvsum
from mvsum.cli.main import commands
from mvsum.model.cameras import Area, Problem
from mvsum.prune import prune
from mvsum.synthetic.network import make_network

RED, BLUE, GREEN, WHITE, GREY = (200, 30, 30), (30, 60, 190), (30, 150, 50), (235,) * 3, (120,) * 3
LEFT, RIGHT = (0.05, 0.2, 0.25, 0.8), (0.7, 0.3, 0.9, 0.9)
CAST = {
    "red": (0, 0, Who(RED, BLUE, LEFT, (0.6, 0), kind="person", label="man")),
    "dog": (0, 1, Who(WHITE, box=RIGHT, spans={2: (21, 23)}, kind="animal", label="dog")),
    "car": (1, 0, Who(BLUE, box=RIGHT, heading=(-0.1, 0), kind="vehicle", label="car")),
    "green": (2, 0, Who(GREEN, box=LEFT, kind="person")),
    "night": (3, 0, Who(GREY, box=RIGHT, monochrome=True, kind="person")),
    "red again": (4, 0, Who((180, 45, 40), BLUE, LEFT, kind="person")),
}
IDS = {name: f"s{subject_id(event, number):012x}" for name, (event, number, _) in CAST.items()}
NAMES = {id: name for name, id in IDS.items()}
SUBJECTS = [[who for event, _, who in CAST.values() if event == number] for number in range(5)]
PORCH = ((0.5, 0.85), (1.0, 0.85), (1.0, 1.0), (0.5, 1.0))
REGIONS = {"Porch": (Area(PORCH, "shed"),), "ground": (Area(PORCH),)}


@pytest.fixture(scope="module")
def yard(tmp_path_factory):
    return make_yard(tmp_path_factory.mktemp("yard"), subjects=SUBJECTS, regions=REGIONS)


def listed(table):
    return [NAMES[row["id"]] for row in table]


def outlined(summary):
    views = [view for keyframe in summary.keyframes for view in (keyframe, *keyframe.other_views)]
    assert all(view.subjects for view in views)
    return {NAMES[subject.id] for view in views for subject in view.subjects}


def run(*arguments):
    return CliRunner().invoke(commands, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"colour": "red"}, ["red", "red again"]),
        ({"colour": " Navy, WHITE"}, ["dog", "car"]),
        ({"colour": "yellow"}, []),
        ({"kind": "People"}, ["green", "red", "night", "red again"]),
        ({"kind": ["animal", "vehicle"], "cameras": "gate"}, ["car"]),
        ({"kind": "person", "colour": "red", "start": "30s"}, ["red again"]),
        ({"region": "porch"}, ["dog", "night", "car"]),
        ({"region": "ground", "cameras": "gate"}, ["car"]),
        ({"region": "0.5, 0, 1, 1", "kind": "person"}, ["red", "night"]),
        ({"region": [0.5, 0, 1, 1], "kind": "person", "end": "17s"}, []),
        ({"region": "0.451,0,0.4511,1"}, ["red"]),
        ({"region": "0,0,1,0.4"}, []),
        ({"longer_than": "10s"}, ["red again", "car"]),
        ({"longer_than": timedelta(seconds=10), "end": "50s"}, ["red again"]),
        ({"longer_than": 8, "cameras": "shed"}, []),
    ],
    ids=str,
)
def test_tables_and_summaries_hold_the_matches_and_nobody_else(yard, filters, expected):
    table = yard.search(**filters)
    assert listed(table) == expected
    for request in ({}, {"keyframes": 50}, {"length": "60s", "layout": "mosaic"}):
        summary = yard.summarize(**request, **filters)
        assert outlined(summary) == set(expected)
        assert summary.event_count == len(summary.keyframes) == len({row["event"] for row in table})
        assert summary.notes[0].startswith("Search (") and f": {len(expected)} of " in summary.notes[0]


CHOICES = {
    "kind": ["person", "animal,vehicle"],
    "colour": ["red", "blue,white,green"],
    "region": ["ground", "0,0,0.3,1", "0.4,0,0.6,1"],
    "longer_than": [1, 5, 9.5],
    "like": [IDS["car"], IDS["night"]],
}
PERIODS = st.tuples(st.integers(0, 28), st.integers(8, 40)).map(
    lambda p: {"start": p[0], "end": p[0] + p[1] + 24}
)


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.fixed_dictionaries({}, optional={k: st.sampled_from(v) for k, v in CHOICES.items()}), PERIODS)
def test_filters_together_find_what_each_finds_alone(yard, filters, period):
    expected = set(listed(yard.search(**period)))
    for name, value in filters.items():
        expected &= set(listed(yard.search(**{name: value}, **period)))
    table, summary = yard.search(**filters, **period), yard.summarize(**filters, **period)
    assert set(listed(table)) == expected
    assert {keyframe.id for keyframe in summary.keyframes} == {row["event"] for row in table}


def test_a_match_is_shown_where_and_when_it_matches(yard):
    [keyframe] = yard.summarize(kind="animal").keyframes
    assert (keyframe.camera, keyframe.start, keyframe.end, keyframe.other_views) == ("shed", 21, 23, ())
    [dog] = keyframe.subjects
    assert (dog.kind, dog.label, dog.score, dog.colour, dog.box) == ("animal", "dog", 0.8, "white", RIGHT)
    search = {"region": "0.65,0,1,1", "colour": "red"}
    for box in yard.summarize(**search).keyframes[0].box, yard.search(**search)[0]["box"]:
        assert box[0] + box[2] >= 1.3


@pytest.mark.parametrize("colour", ["green", "pink"])
def test_no_file_tells_of_what_a_search_left_out(yard, tmp_path, colour):
    run("summarize", yard.result.store.url, "--out", tmp_path, "--color", colour, "--length", "1m")
    page = (tmp_path / "index.html").read_text(encoding="utf-8")
    count = int(colour == "green")
    assert set(re.findall(r"\b[se](a0[0-9a-f]{10})", page)) == ({IDS["green"][1:]} if count else set())
    data = json.loads(re.search(r'id="data"[^>]*>(.*?)</script>', page, re.DOTALL)[1])
    activity = np.array([lane["activity"] for lane in data["lanes"]])
    assert activity[0, :11].any() == count and not activity[0, 11:].any() and not activity[1:].any()
    assert len(data["points"]) == len(list(tmp_path.glob("keyframes/*"))) == count
    assert not list(tmp_path.glob("views/*"))
    if count:
        [[excerpt]] = [chapter["excerpts"] for chapter in data["summary"]["skim"]["chapters"]]
        assert (excerpt["camera"], excerpt["start"], excerpt["end"]) == ("door", 1, 12)


def test_a_filter_that_cannot_be_answered_says_so(yard, tmp_path):
    assert "the colour of 1 subject is not known" in yard.search(colour="grey").notes[1]
    assert len(yard.search(colour="blue", kind="vehicle").notes) == 1
    with pytest.raises(mvsum.MvsumError, match=r"cannot search by colour.*infrared"):
        yard.summarize(colour="red", cameras="shed", start="25s", end="35s")
    with pytest.raises(mvsum.MvsumError, match="is in shed, and in none of the selected"):
        yard.search(region="porch", cameras="door")
    with pytest.raises(mvsum.MvsumError, match="--recognize"):
        make_yard(tmp_path / "plain", subjects=True, with_video=False).summarize(kind="person")
    with pytest.raises(mvsum.MvsumError, match="followed no subjects"):
        make_yard(tmp_path / "old", with_video=False).summarize(longer_than=1)
    filmed = make_yard(
        tmp_path / "filmed", subjects=[[Who()], [], [], [], []], with_video=False, scenes=[1, 2, 3, 4]
    )
    assert "no subjects were followed in 4 events" in filmed.search(colour="red").notes[1]
    with pytest.raises(mvsum.MvsumError, match="cannot search: no subjects were followed in 2 events"):
        filmed.search(colour="red", start="35s")


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"kind": "ghost"}, "choose from other, person"),
        ({"colour": ""}, "no colour ''"),
        ({"colour": 3}, "no colour '3'"),
        ({"region": "porhc"}, "did you mean 'Porch'"),
        ({"region": "0,0,1"}, "cannot read the region"),
        ({"region": "0,5,0,1,1"}, "cannot read the region"),
        ({"region": "10 10 200 300"}, "divide pixels"),
        ({"region": (0.5, 0, 0.2, 1)}, "is empty"),
        ({"region": (0, 0, np.nan, 1)}, "fractions"),
        ({"longer_than": "5%"}, "cannot read the stay"),
        ({"longer_than": -1}, "cannot read the stay"),
        ({"like": "s123"}, "has the ID 's123'"),
        ({"like": ""}, "has the ID ''"),
    ],
    ids=str,
)
def test_mistakes_are_named(yard, filters, message):
    with pytest.raises(mvsum.MvsumError, match=message):
        yard.search(**filters)


def test_a_mistyped_filter_costs_no_analysis(tmp_path):
    with pytest.raises(mvsum.UsageError, match="no colour 'rde'"):
        run("summarize", tmp_path, "--out", tmp_path / "out", "--colour", "rde")
    assert not any(tmp_path.iterdir())


def test_a_quiet_analysis_finds_nobody(tmp_path):
    quiet = make_analysis(tmp_path, YARD, [], with_video=False, subjects=True)
    assert quiet.subjects == quiet.events == quiet.tracks == [] and quiet.embedding.shape == (0, 2)
    assert quiet.summarize(5, colour="red", region="0,0,1,1").keyframes == ()
    assert [row["subjects"] for row in quiet.search(per_file=True)] == [0] * 5


def test_look_alikes_come_first_as_candidates(yard, tmp_path):
    table = yard.search(like=IDS["red again"].upper())
    assert listed(table)[:2] == ["red again", "red"] and len(table) == 6 and "candidates" in table.notes[1]
    assert table[0]["resemblance"] == 1 > table[1]["resemblance"] > table[2]["resemblance"] + 0.2
    assert listed(yard.search(like=IDS["red again"], cameras="gate")) == ["red", "car"]
    assert listed(yard.search(like=table[1]["event"]))[:3] == ["red", "dog", "red again"]
    summary = yard.summarize(like=IDS["red again"]).save(tmp_path, progress=False)
    assert [keyframe.id for keyframe in summary.keyframes] == list(
        dict.fromkeys(row["event"] for row in table)
    )
    page = (tmp_path / "index.html").read_text(encoding="utf-8")
    looks = np.array(json.loads(re.search(r'"looks":(\[.*?\]\])', page)[1]))
    assert np.linalg.norm(looks - looks[0], axis=1).argsort()[1] == 1 and '"order":"rank"' in page


def one_by_one(folder, whos):
    """Each is (camera, Who)."""
    cams = [Cam(name, files=((0, 2 * len(whos)),), origin=NOON) for name in ("door", "gate")]
    events = [[(camera, 2 * n, 2 * n, 2 * n + 1)] for n, (camera, _) in enumerate(whos)]
    return make_analysis(folder, cams, events, with_video=False, subjects=[[who] for _, who in whos])


def nearest(analysis, number, **selection):
    found = analysis.search(like=f"s{subject_id(number):012x}", **selection)
    return [row["id"] for row in analysis.subjects].index(found[0]["id"])


def test_a_cameras_own_cast_is_no_resemblance(tmp_path):
    """The second camera shows everyone's grey legs as blue, like those of one stranger in the first."""
    tops = [RED, GREEN, WHITE, (220, 200, 30)] * 5
    door = [(0, Who(top, GREY)) for top in tops] + [(0, Who(RED, BLUE))]
    analysis = one_by_one(tmp_path, door + [(1, Who(top, BLUE)) for top in tops])
    assert nearest(analysis, len(door), cameras="door") == 0


def test_infrared_is_compared_by_light_and_dark(tmp_path):
    day = [(0, Who((230, 220, 120), (20, 20, 70))), (0, Who((20, 20, 70), (230, 220, 120))), (0, Who(WHITE))]
    night = [
        (1, Who((40,) * 3, (160,) * 3, monochrome=True)),
        (1, Who((160,) * 3, (40,) * 3, monochrome=True)),
    ]
    analysis = one_by_one(tmp_path, day + night)
    assert [nearest(analysis, n, cameras="door") for n in (3, 4)] == [1, 0]
    assert [nearest(analysis, n, cameras="gate") for n in (0, 1)] == [4, 3]


def test_a_recognizers_descriptors_replace_colours(tmp_path):
    whos = [(0, RED, (1, 0)), (1, RED, (0, 1)), (1, BLUE, (1, 0.1))]
    analysis = one_by_one(tmp_path, [(c, Who(colour, kind="person", descriptor=d)) for c, colour, d in whos])
    assert nearest(analysis, 0, cameras="gate") == 2


def test_those_whom_a_recognizer_could_not_describe_are_not_alike(tmp_path):
    whos = [(0, Who(kind="person", descriptor=d)) for d in [(0, 0), (0, 0), (1, 0), (1, 0.2)]]
    table = one_by_one(tmp_path, whos).search(like=f"s{subject_id(0):012x}")
    assert [row["resemblance"] for row in table] == [1, 0, 0, 0]


def test_colours_get_their_names(tmp_path):
    swatches = {
        "black": [(15, 15, 18), (45, 45, 50)],
        "grey": [(100, 100, 105), (170, 170, 172)],
        "white": [(215, 215, 220), (250, 250, 245)],
        "red": [(220, 20, 30), (120, 15, 25)],
        "orange": [(245, 130, 20)],
        "yellow": [(240, 220, 40)],
        "green": [(40, 180, 60), (30, 70, 35), (0, 128, 128)],
        "blue": [(20, 30, 80), (30, 90, 220), (135, 190, 235)],
        "purple": [(110, 30, 150)],
        "pink": [(255, 105, 180)],
        "brown": [(110, 70, 35)],
    }
    names, colours = zip(*((name, colour) for name, own in swatches.items() for colour in own), strict=True)
    analysis = one_by_one(tmp_path, [(0, Who(colour, legs=(20, 20, 40))) for colour in colours])
    assert tuple(row["colour"] for row in analysis.subjects) == names


def test_a_subjects_row(yard):
    row = yard.subjects[1]
    assert row | {"file": Path(row["file"]).name} == {
        "id": IDS["red"],
        "event": "e" + IDS["red"][1:],
        "kind": "person",
        "label": "man",
        "score": 0.8,
        "colour": "red",
        "cameras": ["door", "gate", "shed"],
        "camera": "door",
        "start": 15,
        "end": 25,
        "wall_start": "2026-03-14T12:00:15+00:00",
        "wall_end": "2026-03-14T12:00:25+00:00",
        "stay": 10,
        "direction": "right",
        "pace": 0.1,
        "time": 20,
        "file": "view0-1.mp4",
        "file_time": 0,
        "box": [0.3658, 0.2, 0.5658, 0.8],
    }
    [cut] = yard.search(colour="red", cameras="door", end="17s")
    assert (cut["cameras"], cut["end"], cut["stay"], cut["time"]) == (["door"], 17, 2, 16.5)
    assert [row["direction"] for row in yard.search(kind="animal")] == [None]


def test_the_tables_agree_with_each_other_in_pandas(yard):
    events, subjects, tracks = map(pandas.DataFrame, (yard.events, yard.subjects, yard.tracks))
    assert events.id.tolist() == [keyframe.id for keyframe in yard.summarize().keyframes]
    assert dict(zip(events.id, map(set, events.subjects), strict=True)) == dict(
        subjects.groupby("event").id.agg(set)
    )
    assert dict(tracks.groupby("subject").camera.agg(set)) == dict(subjects.set_index("id").cameras.map(set))
    assert yard.embedding.shape == (5, 2) and np.isfinite(yard.embedding).all()


def test_any_subjects_id_gives_its_clips(yard, tmp_path):
    assert [clip.camera for clip in yard.clip(IDS["dog"], out=tmp_path).clips] == ["door", "gate", "shed"]


def test_a_pruned_store_is_searched_as_before(tmp_path):
    store = make_yard(tmp_path, subjects=SUBJECTS[:5], with_video=False, regions=REGIONS).result.store
    prune(store, "2026-03-14 12:00:28+00:00")
    assert listed(mvsum.open(store.url).search(region="porch")) == ["night", "car"]


def test_every_file_has_a_row(tmp_path):
    cams = [Cam("trap", files=((0, 10), (10, 20), (20, 30))), Cam("photos", ((0, 3),), 1, is_sequence=True)]
    events = [[(0, 5, 4, 10)], [(0, 22, 21, 25)], [(1, 1, 1, 2)]]
    problems = [Problem(str(tmp_path / "bad.mp4"), "it is empty")]
    whos = [[Who(RED), Who(BLUE)], [], [Who(BLUE)]]
    analysis = make_analysis(tmp_path, cams, events, problems=problems, subjects=whos, scenes=[1])
    result = run("subjects", analysis.result.store.url, "--per-file", "--json")
    names = "file", "subjects", "events", "colours", "problem"
    assert [tuple(row[name] for name in names) for row in json.loads(result.stdout)] == [
        ("view0-0.mp4", 2, 1, ["red", "blue"], None),
        ("view0-1.mp4", 0, 0, [], None),
        ("view0-2.mp4", 0, 1, [], None),
        ("view1-0/0000.png", 0, 0, [], None),
        ("view1-0/0001.png", 1, 1, ["blue"], None),
        ("view1-0/0002.png", 0, 0, [], None),
        ("bad.mp4", None, None, None, "it is empty"),
    ]
    assert result.exit_code == 3 and "bad.mp4: it is empty" in result.stderr
    assert [row["subjects"] for row in analysis.search(per_file=True, colour="red", cameras="trap")] == [
        1,
        0,
        0,
    ]


def test_the_command_prints_text_json_and_csv(tmp_path):
    name = '=1+1;"Tür"\x1b'
    cams = [Cam(name, origin=NOON), *YARD[1:]]
    analysis = make_analysis(tmp_path, cams, YARD_EVENTS, YARD_EXTRAS, with_video=False, subjects=SUBJECTS)
    command = "subjects", analysis.result.store.url, "--colour", "green"
    text = run(*command)
    assert [re.split("  +", line) for line in text.stdout.splitlines()] == [
        ["id", "event", "kind", "score", "colour", "cameras", "start", "stay", "pace"],
        [
            IDS["green"],
            "e" + IDS["green"][1:],
            "person",
            "0.80",
            "green",
            name[:-1] + r"\x1b",
            "2026-03-14 12:00:02",
            "9.0 s",
            "0.00",
        ],
    ]
    assert "Search (colour green): 1 of 6 subjects." in text.stderr
    assert json.loads(run(*command, "--json", "--full-paths").stdout) == analysis.search(colour="green")
    [row] = csv.DictReader(io.StringIO(run(*command, "--csv").stdout_bytes.decode("utf-8-sig")))
    assert (row["camera"], row["cameras"], row["file"], row["label"]) == (
        f"'{name}",
        f"'{name}",
        "view0-0.mp4",
        "",
    )
    assert json.loads(run(*command, "--json", "--kind", "animal").stdout) == []
    assert list(pandas.read_csv(io.BytesIO(run(*command, "--csv", "--kind=animal").stdout_bytes))) == list(
        row
    )


def test_the_docs_search_runs(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs/search.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    make_network(tmp_path / "in", cameras=1, seconds=40, events=2, rate=5)
    Path("site.toml").write_text('inputs = ["in"]\n[regions]\nporch = [0, 0.3, 1, 1]\n')
    mvsum.analyze("site.toml", "site.zarr", workers=1, progress=False)
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert len(names["visitors"]) == 2 and names["visitors"][0]["id"] in capsys.readouterr().out
    assert len(json.loads(Path("alike/summary.json").read_text())["keyframes"]) == 2
