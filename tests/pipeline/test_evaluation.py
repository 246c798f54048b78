import json
from itertools import permutations

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import mvsum
from mvsum.cli.evaluate import command
from mvsum.evaluation.boundaries import Transition, read_boundaries, score_boundaries
from mvsum.evaluation.events import Event, Span, evaluate_events, read_events, score_events
from mvsum.evaluation.keyframes import evaluate_keyframes
from mvsum.evaluation.scores import Score
from mvsum.model.errors import MvsumError
from mvsum.synthetic.network import make_network

HEADER = "event,camera,start,end\n"
LABELS = HEADER + "1,door,10,20.5\n1,yard,11,21\n2,yard,90,1234.5\n"
EVENTS = [(Span("door", 10, 20.5), Span("yard", 11, 21)), (Span("yard", 90, 1234.5),)]


def write(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def view(camera, time, *others):
    return {"camera": camera, "time": time, "other_views": list(others)}


def summary(folder, *keyframes):
    document = {"cameras": [{"name": "door"}, {"name": "yard"}], "keyframes": keyframes}
    return write(folder / "summary.json", json.dumps(document))


def pictures(folder, *colours):
    folder.mkdir()
    for number, colour in enumerate(colours):
        Image.new("RGB", (8, 8), colour).save(folder / f"{number}.png")
    return folder


def run(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)


def test_repeats_and_wrong_views_count_against_a_summary(tmp_path):
    first = view("door", 15, view("yard", 15), view("yard", 16), view("yard", 95), view("door", 12))
    path = summary(tmp_path, first, view("door", 16), view("door", 95, view("yard", 95)))
    report = evaluate_events(path, write(tmp_path / "events.csv", LABELS))
    assert report.events == Score(hits=1, found=3, expected=2)
    assert (report.events.precision, report.events.recall, report.events.f) == (1 / 3, 0.5, 0.4)
    assert report.other_views == Score(hits=1, found=5, expected=1)
    assert (report.missed, report.surplus) == (("2",), (2, 3))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.integers(0, 9), max_size=4), st.lists(st.tuples(*[st.integers(0, 5)] * 2), max_size=4))
def test_hits_are_the_best_of_all_pairings(times, spans):
    events = [Event("", (Span("door", start, start + length),)) for start, length in spans]
    best = max(
        sum(start <= time <= start + length for time, (start, length) in zip(order, spans, strict=False))
        for order in permutations(times + [-1] * (4 - len(times)))
    )
    assert score_events([("door", time) for time in times], events).hits == best


def test_silence_is_right_only_when_nothing_happened():
    assert score_events([], []).f == 1
    assert score_events([("door", 1)], []).f == 0
    assert score_events([], [Event("1", EVENTS[0])]).f == 0


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + LABELS.replace("\n", "\r\n"),
        LABELS.replace("\n", "\r"),
        "sep=;\n" + LABELS.replace(",", ";").replace(".", ","),
        "Car park, March\n\n" + LABELS.replace(",", "\t") + "\t\t\t\n",
        LABELS.replace(",", " , ").replace("1 , yard", "01 , yard"),
        LABELS.replace("1234.5", '"1,234.5"').replace(",90,", ",9.00E+01,"),
        "Camera,Notes,Event ID,Start (s),End time\n"
        'door,"a, b",1,0:10,20.5s\nyard,,2,1:30,0:20:34.5\nyard,,1,11,21',
    ],
)
def test_events_as_people_save_them(tmp_path, text):
    assert [event.spans for event in read_events(write(tmp_path / "events.csv", text))] == EVENTS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no header row"),
        ("event,camera,start_frame,end_frame\n1,door,1,2", "no header row"),
        ("event,camera,start,end,start\n", "two columns called start"),
        (LABELS.encode("utf-16"), "not UTF-8"),
        (HEADER + "1,door,10,5,20,5", "line 2: it has more values"),
        (HEADER + "1,door,1,2\n,yard,1,2", "line 3: event is empty"),
        (HEADER + "1,door,nan,2", "cannot read the start 'nan'"),
        (HEADER + '1,door,"1,234",2000', "ambiguous; write 1.234 or 1234"),
        (HEADER + "1,door,9,2", "is before the start"),
        (HEADER + "1,dor,1,2", "no camera called 'dor'; did you mean 'door'"),
    ],
)
def test_bad_labels_name_the_file_and_the_cause(tmp_path, content, cause):
    with pytest.raises(MvsumError, match=rf"events\.csv.*{cause}"):
        evaluate_events(summary(tmp_path), write(tmp_path / "events.csv", content))


def test_swapped_and_missing_files_are_named(tmp_path):
    labels = write(tmp_path / "events.csv", LABELS)
    with pytest.raises(MvsumError, match=r"events\.csv is not a summary"):
        evaluate_events(labels, labels)
    with pytest.raises(MvsumError, match=r"cannot read .*summary\.json"):
        evaluate_events(tmp_path, labels)


def test_the_events_command_takes_a_folder_and_any_case_of_camera(tmp_path):
    summary(tmp_path, view("door", 15, view("yard", 15)))
    labels = write(tmp_path / "events.csv", LABELS.replace("door", "Door"))
    assert json.loads(run("events", tmp_path, labels, "--json").output)["events"]["f"] == pytest.approx(2 / 3)
    assert "missed events  2" in run("events", tmp_path, labels).output


def test_a_real_summary_in_memory_saved_and_beside_baselines(tmp_path):
    truth = make_network(tmp_path / "footage", cameras=2, seconds=30, events=2, rate=5)
    truth.write_csv(labels := tmp_path / "events.csv")
    made = mvsum.analyze(tmp_path / "footage", store=tmp_path / "store", workers=1).summarize(keyframes=3)
    made.save(tmp_path / "out")
    report = evaluate_events(made, labels)
    assert report.events == Score(hits=2, found=3, expected=2)
    assert evaluate_events(tmp_path / "out", labels) == report
    printed = json.loads(
        run("events", tmp_path / "out", labels, "--baselines", tmp_path / "store", "--json").output
    )
    assert printed["baselines"]["even"]["found"] == printed["baselines"]["ConcateSparse"]["found"] == 3


@pytest.mark.parametrize(
    ("frames", "hits"), [([8], 1), ([7], 0), ([12, 32], 2), ([33], 0), ([22, 25], 1), ([], 0)]
)
def test_a_boundary_is_hit_once_within_two_frames(frames, hits):
    assert score_boundaries(frames, [Transition(10, 10), Transition(20, 30)]) == Score(hits, len(frames), 2)


@pytest.mark.parametrize("row", ["1.5,2", "1.000,2000", "5,4", "-1,3"])
def test_frames_must_be_whole_and_in_order(tmp_path, row):
    with pytest.raises(MvsumError, match=r"cuts\.csv, line 2"):
        read_boundaries(write(tmp_path / "cuts.csv", f"first_frame,last_frame\n{row}"))


def test_the_boundaries_command_pools_clips(tmp_path):
    shots = write(tmp_path / "shots.json", '{"boundaries": [{"frame": 98, "time": 4.09, "kind": "cut"}]}')
    one = write(tmp_path / "one.csv", "first_frame,last_frame,kind\n98,98,cut\n")
    other = write(tmp_path / "other.csv", "First frame;Last frame\n5;9\n20;20\n")
    assert json.loads(run("boundaries", shots, one, shots, other, "--json").output)["f"] == pytest.approx(0.4)
    assert run("boundaries", shots).exit_code == 2


def test_cus_matches_pictures_by_hue_and_each_once(tmp_path):
    ours = pictures(tmp_path / "ours", "red", "darkred", "blue")
    users = [pictures(tmp_path / "a", "red", "lime"), pictures(tmp_path / "b", "navy")]
    report = evaluate_keyframes(ours, users)
    assert [(one.cus_accuracy, one.cus_error) for one in report.users] == [(0.5, 1), (1, 2)]
    assert run("keyframes", ours, *users).output.endswith("CUSa 0.75  CUSe 1.50  F 0.45\n")


def test_cus_of_an_output_folder_takes_only_the_listed_pictures(tmp_path):
    pictures(tmp_path / "keyframes", "red", "blue")
    summary(tmp_path, view("door", 1) | {"image": "keyframes/0.png"})
    assert evaluate_keyframes(tmp_path, pictures(tmp_path / "user", "red")).f == 1


def test_an_empty_folder_or_a_broken_picture_is_named(tmp_path):
    ours = pictures(tmp_path / "ours", "red")
    with pytest.raises(MvsumError, match="empty holds neither pictures"):
        evaluate_keyframes(ours, pictures(tmp_path / "empty"))
    with pytest.raises(MvsumError, match=r"cannot read the picture .*1\.jpg"):
        evaluate_keyframes(ours, write(tmp_path / "broken" / "1.jpg", "text").parent)
