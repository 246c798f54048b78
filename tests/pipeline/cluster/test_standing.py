"""Jobs on `dask scheduler` and `dask worker` processes, with mutual TLS."""

import json
import random
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor

import dask
import pytest
from chores import name_unless_on, square, worker_name
from kills import summary_of, trials
from servers import (
    DaskCluster,
    Saboteur,
    ended,
    free_ports,
    kill,
    run_mvsum,
    s3_client,
    s3_server,
    start_mvsum,
    until,
)

import mvsum
from mvsum.cluster import ledger, preflight, runner
from mvsum.cluster.jobs import cancel_job, job_status, list_jobs, wait_for_job
from mvsum.model.cameras import Camera, Clip, Network
from mvsum.model.errors import MvsumError, UsageError
from mvsum.model.progress import Silent
from mvsum.storage import Store
from mvsum.tasks.decode.source import Source

IMPATIENT = {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "1s"}


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3")) as env:
        yield env


@pytest.fixture(scope="module")
def standing(tmp_path_factory, s3):
    saboteur = Saboteur(tmp_path_factory.mktemp("saboteur"))
    with DaskCluster(tmp_path_factory.mktemp("cluster"), {**s3, **saboteur.env}) as cluster:
        cluster.saboteur = saboteur
        yield cluster


@pytest.fixture
def cluster(standing):
    standing.saboteur.reset()
    yield standing
    standing.saboteur.reset()


def submit_held(cluster, footage, store):
    """A detached job that is stuck in the middle of decoding, its client gone."""
    cluster.saboteur.order("hold", "cam1.mp4")
    with cluster.client() as client:
        job = mvsum.submit(footage, store, client=client, progress=False)
    cluster.saboteur.await_decoding("cam1.mp4")
    return job


def test_a_detached_job_ends_with_its_client_gone(cluster, small_network, expected, tmp_path):
    cluster.ensure(2).saboteur.order("hold", "cam1.mp4")
    options = ["--store", tmp_path, "--scheduler", cluster.address, "--detach"]
    job = run_mvsum("analyze", small_network, *options, env=cluster.client_env).stdout.strip()
    until(lambda: job_status(job, tmp_path).stage == "decode")
    line = run_mvsum("jobs", "status", job, "--store", tmp_path).stdout
    assert line.startswith(f"{job}  running") and "decode" in line and line.endswith("/6\n")
    with pytest.raises(MvsumError, match="still running"):
        wait_for_job(job, tmp_path, timeout=0)

    cluster.saboteur.reset()
    assert run_mvsum("jobs", "wait", job, "--store", tmp_path).returncode == 0
    [listed] = json.loads(run_mvsum("jobs", "list", "--store", tmp_path, "--json").stdout)
    assert (listed["id"], listed["state"]) == (job, "done") and summary_of(tmp_path) == expected
    with pytest.raises(UsageError, match="has no job"):
        job_status(job[:-1], tmp_path)


@pytest.mark.parametrize("scheme", ["tcp:", "tls:"])
def test_a_client_with_no_certificate_is_refused(cluster, small_network, tmp_path, scheme):
    address = cluster.ensure(2).address.replace("tls:", scheme)
    refused = run_mvsum("analyze", small_network, "--store", tmp_path, "--scheduler", address, env=IMPATIENT)
    assert refused.returncode == 1 and "cannot connect to the scheduler" in refused.stderr.splitlines()[-1]
    assert cluster.saboteur.decoded() == []


def test_the_scheduler_itself_demands_a_certificate(cluster):
    context = ssl.create_default_context(cafile=cluster.secrets / "ca.crt")
    port = int(cluster.ensure(2).address.rpartition(":")[2])
    with context.wrap_socket(socket.socket(), server_hostname="127.0.0.1") as tls, pytest.raises(OSError):
        tls.connect(("127.0.0.1", port))
        if not tls.recv(1):  # an accepted client is sent Dask's handshake
            raise ConnectionError


def test_footage_and_store_on_s3_give_the_summary_on_disk(cluster, s3, small_network, expected, tmp_path):
    bucket = s3_client(s3)
    for video in small_network.glob("*.mp4"):
        bucket.put_file(str(video), f"test/footage/{video.name}")
    store, env = "s3://test/store.zarr", cluster.ensure(2).client_env
    options = ["--store", store, "--scheduler", cluster.address, "--detach"]
    runs = [run_mvsum("analyze", "s3://test/footage", *options, env=env)]
    runs.append(run_mvsum("jobs", "wait", runs[0].stdout.strip(), "--store", store, env=env))
    runs.append(run_mvsum("summarize", store, "--out", tmp_path / "out", "--keyframes", 12, env=env))
    runs.append(run_mvsum("prune", store, "--before", "60s", env=env))
    assert [run.returncode for run in runs] == [0] * 4, [run.stderr for run in runs]
    assert "3 units" in runs[-1].stdout and len(bucket.glob("test/store.zarr/units/*/zarr.json")) == 3

    found = json.loads((tmp_path / "out/summary.json").read_text())["keyframes"]
    assert [(k["camera"], k["time"], k["start"], k["end"]) for k in found] == [
        (k.camera, k.time, k.start, k.end) for k in expected[0]
    ]
    written = [*bucket.cat(bucket.find("test/store.zarr")).values(), cluster.log.read_bytes()]
    written += [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    written += [(run.stdout + run.stderr).encode() for run in runs]
    for secret in (s3["AWS_ACCESS_KEY_ID"], s3["AWS_SECRET_ACCESS_KEY"]):
        assert not any(secret.encode() in content for content in written)


def test_preflight_names_what_a_worker_lacks(cluster, small_network, tmp_path, monkeypatch):
    def check(store, video):
        network = Network((Camera("door", (Clip(Source(str(video)), "stamp"),)),), "UTC")
        preflight.check_cluster(client, store, "job", network)

    store, video = Store.open(tmp_path / "store", create=True), small_network / "cam0.mp4"
    with cluster.ensure(2).client() as client:
        with pytest.raises(MvsumError, match=r"cannot read .*elsewhere\.mp4"):
            check(store, tmp_path / "elsewhere.mp4")
        # At that path the workers find another store, as they would on a disk of their own.
        store.url = Store.open(tmp_path / "namesake", create=True).url
        with pytest.raises(MvsumError, match="cannot use the store"):
            check(store, video)
        monkeypatch.setattr(preflight, "release", lambda: "0.0.1 (00000000)")
        with pytest.raises(MvsumError, match=r"runs mvsum .* client 0\.0\.1"):
            mvsum.analyze(small_network, store=tmp_path / "store", client=client, progress=False)
    assert cluster.saboteur.decoded() == [] and list_jobs(tmp_path / "store")[0].state == "failed"


def test_a_cancelled_job_stops_and_a_failed_one_says_why(cluster, small_network, tmp_path):
    job = submit_held(cluster.ensure(2), small_network, tmp_path)
    assert cancel_job(job, tmp_path).state == "cancelled" and Store.open(tmp_path).latest() is None
    cluster.saboteur.reset()

    (tmp_path / "notes.mp4").write_text("no video")
    with cluster.client() as client:
        job = mvsum.submit(tmp_path / "notes.mp4", tmp_path, client=client, progress=False)
    failed = run_mvsum("jobs", "wait", job, "--store", tmp_path)
    assert failed.returncode == 1 and "failed" in failed.stderr and "notes.mp4" in failed.stderr


def test_a_job_outlives_its_coordinators_worker(cluster, small_network, expected, tmp_path):
    job = submit_held(cluster.ensure(2), small_network, tmp_path)
    with cluster.client() as client:
        [address] = [worker for worker, keys in client.processing().items() if f"mvsum-job-{job}" in keys]
        cluster.kill_worker(cluster.names(client)[address])
    cluster.saboteur.reset()
    finished = wait_for_job(job, tmp_path, timeout=120)
    assert (finished.state, finished.attempts) == ("done", 2) and summary_of(tmp_path) == expected


def test_one_single_threaded_worker_is_enough(cluster, small_network, expected, tmp_path):
    with cluster.ensure(1).client() as client:
        assert list(client.nthreads().values()) == [1]
        job = mvsum.submit(small_network, tmp_path, client=client, progress=False)
    assert wait_for_job(job, tmp_path, timeout=120).state == "done" and summary_of(tmp_path) == expected


def test_a_job_whose_cluster_died_shows_as_lost(cluster, small_network, tmp_path, monkeypatch):
    monkeypatch.setattr(ledger, "LEASE_SECONDS", 3.0)
    job = submit_held(cluster.ensure(1), small_network, tmp_path)
    options = ["--store", tmp_path, "--scheduler", cluster.address]
    attached = start_mvsum("analyze", small_network, *options, env=cluster.client_env)
    until(lambda: [each.total > 0 for each in list_jobs(tmp_path)] == [True, True])
    kill(cluster.scheduler)
    stranded = ended(attached)
    assert stranded.returncode == 1 and "connection to the scheduler was lost" in stranded.stderr
    assert wait_for_job(job, tmp_path, timeout=120).state == "lost"
    assert cancel_job(job, tmp_path).state == "cancelled"


def test_a_job_that_only_waits_for_a_worker_is_not_lost(
    cluster, small_network, expected, tmp_path, monkeypatch
):
    monkeypatch.setattr(ledger, "LEASE_SECONDS", 4.0)
    job = submit_held(cluster.ensure(1), small_network, tmp_path)
    until(lambda: ledger.held_until(Store.open(tmp_path), job))
    cluster.ensure(0).saboteur.reset()
    with pytest.raises(MvsumError, match="still queued"):
        wait_for_job(job, tmp_path, timeout=9)
    cluster.start_worker()
    assert wait_for_job(job, tmp_path, timeout=120).state == "done" and summary_of(tmp_path) == expected


def test_tasks_go_to_a_gpu_worker_while_there_is_one(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "RECOUNT_SECONDS", 0.1)
    gpu, marker = {"GPU": 1}, tmp_path / "busy"
    with cluster.ensure(1).client() as client, ThreadPoolExecutor() as thread:
        [plain], run = cluster.workers, runner.Runner(Store(tmp_path), lambda: client, Silent()).map
        assert run("name", worker_name, range(2), prefers=gpu) == [plain] * 2
        with pytest.raises(MvsumError, match=r"name: no worker has the resources .*GPU"):
            run("name", worker_name, range(2), needs=gpu)

        special = cluster.start_worker(resources="GPU=1")
        cluster.ensure(2)
        assert run("name", worker_name, range(9), prefers=gpu) == [special] * 9
        assert run("name", worker_name, range(9), needs=gpu) == [special] * 9

        names = thread.submit(run, "name", name_unless_on, [(special, marker)] * 20, prefers=gpu)
        until(marker.exists)
        cluster.kill_worker(special)
        assert names.result(120) == [plain] * 20


def test_no_workers_or_no_scheduler_is_one_line(cluster, small_network, tmp_path):
    with (
        cluster.ensure(0).client() as client,
        dask.config.set({"distributed.comm.timeouts.connect": "300ms"}),
    ):
        with pytest.raises(MvsumError, match="has no workers"):
            mvsum.submit(small_network, tmp_path, client=client, progress=False)
        with pytest.raises(MvsumError, match="nothing is listening"):
            mvsum.analyze(small_network, tmp_path, client=f"127.0.0.1:{free_ports(1)[0]}", progress=False)
        with pytest.raises(UsageError, match="--workers"):
            mvsum.analyze(small_network, tmp_path, client=client, workers=2, progress=False)


def test_a_job_gives_up_on_a_cluster_that_stays_empty(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "RECOUNT_SECONDS", 0.1)
    monkeypatch.setattr(runner, "NO_WORKER_TIMEOUTS", 0.01)
    with cluster.ensure(0).client() as client, pytest.raises(MvsumError, match="no workers left"):
        runner.Runner(Store(tmp_path), lambda: client, Silent()).map("square", square, [2])


def test_random_kills_end_in_the_undisturbed_summary(cluster, small_network, tmp_path):
    outcomes = list(trials(cluster, small_network, tmp_path, 3, random.Random(0)))
    assert [(victim, is_same) for victim, _, _, is_same in outcomes] == [
        ("worker", True),
        ("scheduler", True),
        ("client", True),
    ]
