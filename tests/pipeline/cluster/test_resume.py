"""On the embedded cluster: whatever happened before, a run does only what is left and ends right."""

import resource
import shutil

import pytest
from kills import summary_of
from servers import ended, kill, run_mvsum, start_mvsum, until

import mvsum
from mvsum.cluster.jobs import list_jobs
from mvsum.storage import Store
from mvsum.synthetic.network import make_network


def analyze(footage, store, **options):
    return mvsum.analyze(footage, store=store, workers=1, progress=False, **options)


def records(store):
    store = Store.open(store)
    kinds = ("units", "sights", "glances", "analyses")
    return {kind: store.headers(kind, store.keys(kind)) for kind in kinds}


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    """Six different files of 40 s."""
    folder = tmp_path_factory.mktemp("parts")
    return make_network(folder, cameras=6, seconds=40, events=4, size=(192, 108), rate=3).files


def test_only_new_and_changed_files_are_decoded(parts, saboteur, tmp_path):
    footage, store = tmp_path / "footage", tmp_path / "store"

    def decoded_after(changes):
        for name, part in changes.items():
            (footage / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(parts[part], footage / name)
        saboteur.reset()
        analyze(footage, store)
        return saboteur.decoded()

    assert decoded_after({"door/a.mp4": 0, "yard/a.mp4": 1}) == ["door/a.mp4", "yard/a.mp4"]
    assert decoded_after({}) == []
    assert decoded_after({"door/b.mp4": 2, "gate/a.mp4": 3}) == ["door/b.mp4", "gate/a.mp4"]
    assert decoded_after({"yard/a.mp4": 4}) == ["yard/a.mp4"]
    analyze(footage, tmp_path / "fresh")
    assert summary_of(store) == summary_of(tmp_path / "fresh")


def test_a_setting_reruns_only_the_stages_that_depend_on_it(parts, tmp_path):
    def rerun_by(settings):
        before = records(tmp_path)
        analyze(parts[:2], tmp_path, settings=settings)
        return [kind for kind, written in records(tmp_path).items() if written != before[kind]]

    analyze(parts[:2], tmp_path)
    assert rerun_by({"selection.mu": 7}) == ["analyses"]
    assert rerun_by({"shots.window_seconds": 7}) == ["glances", "analyses"]
    assert rerun_by({"activity.level": 14}) == ["sights", "glances", "analyses"]
    assert rerun_by({"decode.width": 160}) == ["units", "sights", "glances", "analyses"]


def test_a_file_that_crashes_the_decoder_is_the_only_problem(tmp_path, saboteur):
    # Ten-second files share a unit, so the crash first takes its neighbours with it.
    videos = make_network(tmp_path, cameras=4, seconds=10, events=0, size=(192, 108), rate=3).files
    folder = tmp_path / "recordings/2026-03-14/09/door"
    folder.mkdir(parents=True)
    for second, video in zip(range(0, 40, 10), videos, strict=True):
        shutil.copy(video, folder / f"00.{second:02}.mp4")
    saboteur.order("crash", "00.10.mp4")

    analysis = analyze(tmp_path / "recordings", tmp_path / "store")
    assert [problem.file for problem in analysis.problems] == [str(folder / "00.10.mp4")]
    assert analysis.cameras[0].seconds == pytest.approx(30, abs=0.5)
    [job] = list_jobs(tmp_path / "store")
    assert run_mvsum("jobs", "wait", job.id, "--store", tmp_path / "store").returncode == 3

    saboteur.reset()
    assert analyze(tmp_path / "recordings", tmp_path / "store").problems == ()


@pytest.mark.parametrize("order", ["crash-close", "fail-close"])
def test_a_file_that_fails_the_second_decode_is_followed_in_its_samples(parts, saboteur, tmp_path, order):
    seen = next(k for k in analyze(parts[:2], tmp_path / "fresh").summarize().keyframes if k.subjects)
    saboteur.order(order, seen.file)
    analysis = analyze(parts[:2], tmp_path / "store")
    [problem] = analysis.problems
    assert problem.file == seen.file and "one small frame a second" in problem.message
    views = [view for k in analysis.summarize().keyframes for view in (k, *k.other_views)]
    assert any(v.camera == seen.camera and v.start < seen.end and v.end > seen.start for v in views)

    saboteur.reset()
    analyze(parts[:2], tmp_path / "store")
    assert saboteur.decoded() == [] and summary_of(tmp_path / "store") == summary_of(tmp_path / "fresh")


def test_a_full_disk_is_one_line_and_the_same_command_finishes(small_network, expected, tmp_path):
    command = ["analyze", small_network, "--store", tmp_path, "--workers", 1]
    # Writes fail part of the way through a file, as they do on a full disk.
    full = run_mvsum(*command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)))
    assert full.returncode == 1 and f"{tmp_path}: cannot write to the store" in full.stderr.splitlines()[-1]
    assert [job.state for job in list_jobs(tmp_path)] == ["failed"]
    with pytest.raises(mvsum.MvsumError, match="no analysis"):
        mvsum.open(tmp_path)
    assert run_mvsum(*command).returncode == 0 and summary_of(tmp_path) == expected


def test_after_a_kill_only_unfinished_units_are_decoded(small_network, expected, saboteur, tmp_path):
    saboteur.order("hold", "cam2.mp4")
    client = start_mvsum("analyze", small_network, "--store", tmp_path, "--workers", 3, env=saboteur.env)
    saboteur.await_decoding("cam2.mp4")
    until(lambda: len(records(tmp_path)["units"]) == 4)
    kill(client)
    ended(client)
    saboteur.reset()
    analyze(small_network, tmp_path)
    assert saboteur.decoded() == ["footage/cam2.mp4"] * 2 and summary_of(tmp_path) == expected


def test_two_jobs_on_one_store_both_end_right(small_network, expected, saboteur, tmp_path):
    saboteur.order("hold", ".mp4")
    command = ["analyze", small_network, "--store", tmp_path, "--workers", 1]
    clients = [start_mvsum(*command, env=saboteur.env) for _ in range(2)]
    until(lambda: len(saboteur.decoded()) == 2)
    assert [job.state for job in list_jobs(tmp_path)] == ["running"] * 2
    refusal = run_mvsum("prune", tmp_path, "--before", "60s")
    saboteur.order("hold")
    assert [ended(client).returncode for client in clients] == [0, 0] and summary_of(tmp_path) == expected
    assert refusal.returncode == 1 and "is running" in refusal.stderr
