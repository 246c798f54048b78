import json

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import mvsum
from mvsum.cli.evaluate import command
from mvsum.evaluation.boxes import Labelled, Placed, read_boxes
from mvsum.evaluation.scores import Score
from mvsum.evaluation.subjects import Agreement, score_subjects
from mvsum.evaluation.summaries import Shown

LEFT, MIDDLE, RIGHT = (0.1, 0.2, 0.2, 0.6), (0.4, 0.2, 0.5, 0.6), (0.7, 0.2, 0.8, 0.6)
HEADER = "subject,camera,time,left,top,right,bottom\n"
BOXES = HEADER + (
    "1,door,10,0.1,0.2,0.2,0.6\n1,Yard,11,0.7,0.2,0.8,0.6\n2,door,10,0.4,0.2,0.5,0.6\n"
    "3,door,20,0.4,0.2,0.5,0.6\n4,yard,30,0.1,0.2,0.2,0.6\n"
)
SUBJECTS = "subject,kind,colour,required\n1,person,navy,1\n2,car,red,1\n3,person,,0\n4,,,1\n"
SEQINFO = "[Sequence]\nname=door\nframeRate=10\nseqLength=600\nimWidth=1000\nimHeight=500\n"
MOT = "101,7,101,101,100,200,1,1,0.9\n101,8,401,101,100,200,0,7,1\n301,9,1,1,50,50,1,1,1\n"


def folder_with(folder, keyframes=(), cameras=("door", "yard"), **files):
    listed = [{"name": name, "seconds": 60, "width": 1000, "height": 500} for name in cameras]
    (folder / "summary.json").write_text(json.dumps({"cameras": listed, "keyframes": keyframes}))
    names = {"boxes": "a.boxes.csv", "subjects": "a.subjects.csv", "mot": "gt/gt.txt", "info": "seqinfo.ini"}
    (folder / "gt").mkdir()
    for name, text in files.items():
        (folder / names[name]).write_text(text)
    return folder


def keyframe(camera, time, box=None, subjects=()):
    return {"camera": camera, "time": time, "box": box, "subjects": subjects}


def test_each_required_subject_counts_once(tmp_path):
    pair = [
        {"box": LEFT, "kind": None, "colour": "blue"},
        {"box": MIDDLE, "kind": "vehicle", "colour": "grey"},
    ]
    keyframes = [
        keyframe("door", 20, MIDDLE),  # not required, twice
        keyframe("door", 20.1, MIDDLE),
        keyframe("door", 10, RIGHT, pair),
        keyframe("yard", 11, RIGHT),  # a repeat
        keyframe("yard", 30),  # no outline
    ]
    folder_with(tmp_path, keyframes, boxes=BOXES, subjects=SUBJECTS)
    report = mvsum.evaluate_subjects(tmp_path, tmp_path / "a.boxes.csv")
    assert report.subjects == Score(hits=2, found=4, expected=3)
    assert (report.ranks, report.missed, report.surplus) == ({"1": 3, "2": 3}, ("4",), (4, 5))
    assert (report.kinds, report.colours) == (Agreement(1, 1), Agreement(1, 2))
    arguments = ["subjects", str(tmp_path), str(tmp_path / "a.boxes.csv")]
    assert json.loads(CliRunner().invoke(command, [*arguments, "--json"]).output) == report.to_json()
    assert "1 (rank 3), 2 (rank 3)" in CliRunner().invoke(command, arguments).output


@pytest.mark.parametrize(
    ("time", "box", "hit"),
    [
        (10.21, LEFT, ["a"]),
        (10.22, LEFT, []),
        (10, (0.1, 0.2, 0.2, 0.32), ["a"]),
        (10, (0.1, 0.2, 0.2, 0.31), []),
        (10, (0.13, 0.2, 0.23, 0.6), ["b"]),
        (10, (0.1, 0.2, 0.1, 0.2), []),
    ],
)
def test_an_outline_hits_what_it_overlaps_most_at_that_moment(time, box, hit):
    labels = {"a": LEFT, "b": (0.14, 0.2, 0.24, 0.6)}
    subjects = [Labelled(name, (Placed("door", 10, own),)) for name, own in labels.items()]
    assert list(score_subjects([Shown("door", time, box=box)], subjects).ranks) == hit


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.integers(0, 7)), st.lists(st.booleans(), max_size=5))
def test_the_score_counts_distinct_required_subjects(times, required):
    subjects = [Labelled(str(n), (Placed("door", n, LEFT),), flag) for n, flag in enumerate(required)]
    wanted = {n for n, flag in enumerate(required) if flag}
    counted = [time for time in times if time in wanted or time >= len(required)]
    score = score_subjects([Shown("door", time, box=LEFT) for time in times], subjects).subjects
    assert score == Score(len(wanted & set(times)), len(counted), len(wanted))


def test_labels_as_a_spreadsheet_saves_them(tmp_path):
    boxes = "Boxes\nSubject ID;Camera;Time (s);Left;Top;Right;Bottom\n01;door;1,5;0,1;20%;0,2;0,6\n;;;;;;\n"
    folder_with(tmp_path, boxes=boxes, subjects="Subject;Color;Required\n1,0;Red;TRUE\n")
    [subject] = read_boxes(tmp_path / "a.boxes.csv")
    assert (subject.boxes, subject.required, subject.colour) == ((Placed("door", 1.5, LEFT),), True, "red")


@pytest.mark.parametrize(
    ("boxes", "subjects", "cause"),
    [
        (BOXES + "4,door,1,10,20,30,40\n", SUBJECTS, "line 7: the left '10' is not a fraction"),
        (BOXES + "4,door,1,nan,0,1,1\n", SUBJECTS, "line 7: the left 'nan'"),
        (BOXES + "4,door,1,0.5,0.5,0.1,0.2\n", SUBJECTS, "line 7: the box ends before"),
        (BOXES + "5,door,1,0,0,1,1\n", SUBJECTS, "line 7: subject 5 has no row"),
        (BOXES + "4,dor,1,0,0,1,1\n", SUBJECTS, "did you mean 'door'"),
        (BOXES, SUBJECTS + "5,,,1\n", "line 6: subject 5 is required, but has no box"),
        (BOXES, SUBJECTS + "4,,,0\n", "line 6: subject 4 was described differently"),
        (BOXES, SUBJECTS + "5,,,maybe\n", "line 6: required must be 1 or 0"),
    ],
    ids=range(8),
)
def test_mistakes_in_labels_are_named(tmp_path, boxes, subjects, cause):
    folder_with(tmp_path, boxes=boxes, subjects=subjects)
    with pytest.raises(mvsum.MvsumError, match=cause):
        mvsum.evaluate_subjects(tmp_path, tmp_path / "a.boxes.csv")


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({"mot": MOT, "info": SEQINFO}, {}),
        ({"mot": MOT.replace(",", " ")}, {"camera": "Door", "rate": 10}),
        ({"mot": "frame,id\n" + MOT, "info": SEQINFO.replace("=10\n", "=30\n")}, {"rate": 10}),
    ],
)
def test_mot_labels(tmp_path, files, options):
    folder_with(tmp_path, [keyframe("door", 10, LEFT), keyframe("door", 10, MIDDLE)], **files)
    report = mvsum.evaluate_subjects(tmp_path, tmp_path / "gt/gt.txt", **options)
    assert (report.subjects, report.ranks, report.optional) == (Score(1, 1, 2), {"7": 1}, ("8",))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"mot": MOT}, "give the rate with --rate"),
        ({"mot": MOT, "info": SEQINFO.replace("=10\n", "=30\n")}, "lasts 20.0 s, but door lasts 60.0 s"),
        ({"mot": MOT, "info": "frameRate=10"}, r"cannot read .*seqinfo\.ini"),
        ({"mot": MOT + "5,1,2\n", "info": SEQINFO}, "line 4: expected frame"),
        ({"mot": "1,-1,5,5,9,9,0.8\n", "info": SEQINFO}, "line 1: expected a whole frame"),
    ],
)
def test_mot_labels_that_cannot_be_placed_are_refused(tmp_path, files, cause):
    folder_with(tmp_path, cameras=["door"], **files)
    with pytest.raises(mvsum.MvsumError, match=cause):
        mvsum.evaluate_subjects(tmp_path, tmp_path / "gt/gt.txt")
