from datetime import datetime

import numpy as np
import pytest
from trees import file_counts, file_names, frigate_names, plant, utc

from mvsum.inputs.regions import mask
from mvsum.inputs.scan import scan
from mvsum.model.cameras import Area
from mvsum.model.errors import MvsumError


def network(folder, text, **options):
    (folder / "site.toml").write_text(text, encoding="utf-8", newline="")
    return scan(folder / "site.toml", **options)


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_full_file(tmp_path, saved):
    plant(
        tmp_path, "d/2.MP4", "d/10.mp4", "d/x.avi", "y[1]/a[M][0@0].dav", "y1/aM0.dav", "p/1.png", "p/2.png"
    )
    text = """
        timezone = "Europe/Berlin"
        [cameras."Front door"]
        files = ["d/x.avi", 'd\\*.mp4']
        start = 2026-03-14T09:00:00
        ignore = [0, 0, 0.5, 0.25]
        [cameras.yard]
        files = "y[1]/*[M][0@0].dav"
        start = "2026-03-14 08:01Z"
        offset = "-1.5s"
        include = [[[0, 0], [1, 0], [1, 1]], [0, 0.5, 0.5, 1]]
        [cameras.lapse]
        files = "p"
        image_rate = 0.5
        [settings]
        decode.shortest_event_seconds = 2
    """
    found = network(tmp_path, saved(text))
    assert file_names(found) == {
        "Front door": ["x.avi", "2.MP4", "10.mp4"],
        "yard": ["a[M][0@0].dav"],
        "lapse": ["p"],
    }
    door, yard, lapse = found.network.cameras
    assert [clip.start for clip in door.clips] == [utc("2026-03-14 08:00"), None, None]
    assert [(c.shift_seconds, c.shift_is_given) for c in (door, yard)] == [(0, False), (58.5, True)]
    assert door.ignore == (((0, 0), (0.5, 0), (0.5, 0.25), (0, 0.25)),)
    assert [len(region) for region in yard.include] == [3, 4]
    assert (lapse.clips[0].source.rate, lapse.clips[0].seconds) == (0.5, 4)
    assert found.network.timezone == "Europe/Berlin"
    assert found.network.settings == {"decode.shortest_event_seconds": 2}


def test_cameras_found_in_inputs_are_renamed_and_corrected(tmp_path):
    plant(tmp_path, *(f"nvr/ch0{c}_20260314090{m}00.mp4" for c in (1, 2, 3) for m in (0, 5)))
    text = """
        inputs = "nvr"
        timezone = "UTC"
        cameras.door = { recorded_as = "ch02", start = 2026-03-14T09:00:10 }
        cameras.ch03.timezone = "UTC+1"
    """
    starts = {
        c.name: [x.start - utc("2026-03-14 09:00") for x in c.clips]
        for c in network(tmp_path, text).network.cameras
    }
    assert starts == {"door": [10, 310], "ch03": [-3600, -3300], "ch01": [0, 300]}


def test_a_pattern_extends_the_table(tmp_path):
    plant(
        tmp_path, "a/14.03.26/0900.mkv", "a/15.03.26/0900.mkv", "b-1773478800.mp4", "ch01_20260314090000.mp4"
    )
    text = 'inputs = "."\ntimezone = "UTC"\npatterns = ["{camera}/%d.%m.%y/%H%M.mkv", "{camera}-%s"]'
    found = network(tmp_path, text)
    assert file_counts(found) == {"a": 2, "b": 1, "ch01": 1}
    assert {camera.origin for camera in found.network.cameras} == {utc("2026-03-14 09:00")}


@pytest.mark.parametrize("files", ["recordings", "recordings/*/*/gate", "**/gate/*.mp4"])
def test_one_camera_of_an_archive_is_still_narrowed_by_folder(tmp_path, files):
    plant(tmp_path, *frigate_names(["door", "gate"], datetime(2026, 3, 1), 10, step_seconds=86400))
    found = network(
        tmp_path, f'cameras.gate.files = "{files}"', start="2026-03-08", end="2026-03-09", timezone="UTC"
    )
    (clip,) = found.network.cameras[0].clips
    assert clip.source.path.endswith("2026-03-08/00/gate/00.00.mp4")
    assert found.pruned_folders >= 6


def test_overlaps_hold_both_ways_and_name_only_chosen_cameras(tmp_path):
    plant(tmp_path, "a.mp4", "b.mp4", "c.mp4", "d.mp4", "e.mp4")
    text = 'inputs = "."\n[cameras]\na.overlaps = ["B", "c"]\nb.overlaps = "e"\nd.overlaps = []'

    def overlaps(**options):
        return {c.name: c.overlaps for c in network(tmp_path, text, **options).network.cameras}

    assert overlaps() == {"a": ("b", "c"), "b": ("a", "e"), "c": None, "d": (), "e": None}
    assert overlaps(cameras="a,c") == {"a": ("c",), "c": None}


def test_a_named_camera_stays_though_its_folders_are_not_listed(tmp_path):
    plant(tmp_path, *frigate_names(["door"], datetime(2026, 3, 1), 9, step_seconds=86400))
    plant(tmp_path, *frigate_names(["gate"], datetime(2026, 3, 4), 1))
    found = network(tmp_path, 'inputs = "recordings"\n[cameras.gate]', start="2026-03-09", timezone="UTC")
    assert file_counts(found) == {"gate": 0, "door": 1}
    assert "gate" in "".join(found.describe()) and found.to_json()["cameras"][0]["seconds"] == 0


def test_named_regions(tmp_path):
    plant(tmp_path, "a.mp4", "b.mp4")
    text = 'inputs = "."\n[regions]\ntop = [0, 0, 1, 0.5]\nporch.B = [[0, 0], [1, 0], [1, 1]]'
    assert network(tmp_path, text, cameras="a").network.regions == {
        "top": (Area(((0, 0), (1, 0), (1, 0.5), (0, 0.5))),),
        "porch": (Area(((0, 0), (1, 0), (1, 1)), "b"),),
    }


DOOR = '[cameras.door]\nfiles = "a.mp4"\n'
MISTAKES = {
    'timzone = "UTC"\n' + DOOR: "timzone: unknown key; did you mean 'timezone'",
    'timezone = "Europe/Berln"\n' + DOOR: "timezone: .*Europe/Berlin",
    DOOR + "ofset = 1": "cameras.door.ofset: .*'offset'",
    DOOR + 'inputs = "."': "cameras.door.inputs: .*top of the file",
    DOOR + 'offset = "soon"': "cameras.door.offset: expected seconds",
    DOOR + 'offset = ""': "cameras.door.offset: expected seconds",
    DOOR + "offset = nan": "cameras.door.offset: expected seconds",
    DOOR + "start = 09:00:00": "cameras.door.start: expected a date and time",
    DOOR + 'start = "yesterday"': "cameras.door.start: expected a date and time",
    DOOR + 'start = "01/02/2026 09:00"': "cameras.door.start: .*day and month",
    DOOR + 'timezone = "Europe/Berlin"\nstart = 2026-10-25T02:30:00': "cameras.door.start: .*twice",
    DOOR + "ignore = [0, 0, 640, 40]": "cameras.door.ignore: 640 is not a fraction",
    DOOR + "ignore = [0.5, 0.5, 0.2, 0.2]": "cameras.door.ignore: .*left, top, right, bottom",
    DOOR + "ignore = [[0, 0], [1, 1]]": "cameras.door.ignore: .*corners",
    DOOR + "ignore = [0, 0, 1, 1]": "cameras.door: .*nothing to watch",
    DOOR + "image_rate = 0": "cameras.door.image_rate: ",
    DOOR + "[settings]\ndecode.widht = 100": "settings.decode.widht: .*decode.width",
    DOOR + "[settings.decode]\nwidth = -1": "settings.decode.width: ",
    DOOR + 'overlaps = ["dor"]': "cameras.door.overlaps: .*did you mean 'door'",
    DOOR + 'overlaps = ["door"]': "cameras.door.overlaps: .*itself",
    DOOR + 'overlaps = "b"\n[cameras.b]\nfiles = "a.mp4"\noverlaps = []': "cameras.door.overlaps: .*none",
    DOOR + "[regions]\nporch.dor = [0, 0, 1, 1]": "regions.porch: .*did you mean 'door'",
    DOOR + "[regions]\nporch = []": "regions.porch: .*empty",
    DOOR + DOOR: "not valid TOML.*line 3",
    '[[cameras]]\nname = "door"': r"cameras: .*\[cameras.door\]",
    '[cameras.cam.1]\nfiles = "a.mp4"': r'cameras: .*\[cameras."cam.1"\]',
    '[cameras.door]\nfiles = "d\\new.mp4"': "cameras.door.files: .*backslash",
    '[cameras.door]\nfiles = "gone.mp4"': "cameras.door.files: .*gone.mp4: no such file",
    '[cameras.door]\nfiles = "*.avi"': "cameras.door.files: .*no video matches",
    '[cameras.door]\nfiles = "nvr"': r"cameras.door.files: .*several cameras at once \(ch01, ch02\)",
    '[cameras.door]\nfiles = ["a.mp4", "nvr/ch01*"]': "cameras.door: .*a.mp4 gives no time",
    '[cameras.door]\nfiles = "a.mp4"\nrecorded_as = "ch01"': "cameras.door.files: .*'ch01'",
    'inputs = "nvr"\n[cameras.ch1]': "cameras.ch1: .*did you mean 'ch01'",
    'inputs = "."\npatterns = "{camra}_%s"': "patterns: .*'{camera}'",
    'inputs = "."\npatterns = "%Y%m%d_%H%S"': "patterns: .*lacks %M",
    'inputs = "."\npatterns = "{camera}_%s"': "patterns: .*fits no file",
    "[cameras.door]": "cameras.door: it has no files",
    "": "it names no footage",
}


@pytest.mark.parametrize("text", MISTAKES)
def test_a_mistake_is_one_line_with_its_file_and_key(tmp_path, text):
    plant(tmp_path, "a.mp4", "nvr/ch01_20260314090000.mp4", "nvr/ch02_20260314090000.mp4")
    with pytest.raises(MvsumError, match=f"site.toml: {MISTAKES[text]}") as error:
        network(tmp_path, text)
    assert "\n" not in str(error.value)


def test_masks():
    left, top = ((0, 0), (0.5, 0), (0.5, 1), (0, 1)), ((0, 0), (1, 0), (1, 0.25), (0, 0.25))
    expected = np.zeros((4, 8), bool)
    expected[1:, :4] = True
    assert np.array_equal(mask([left], [top], 4, 8), expected)
    assert mask([], [], 4, 8).all()
    assert mask([((0, 0), (1, 0), (0, 1))], [], 108, 192).mean() == pytest.approx(0.5, abs=0.01)
