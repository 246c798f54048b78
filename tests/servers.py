"""Real Dask and S3 servers on loopback, and the mvsum command as a process."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

TESTS = Path(__file__).parent
DEPLOY = TESTS.parent / "deploy"
PATIENCE_SECONDS = 120


def until(condition):
    """The condition's first true value."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True


def start(arguments, env=(), **options):
    environment = {**os.environ, **dict(env)}
    return subprocess.Popen(list(map(str, arguments)), env=environment, start_new_session=True, **options)


def kill(process):
    """As a power cut would: with its process group, and no chance to tidy up."""
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def start_mvsum(*arguments, env=(), **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return start([sys.executable, "-m", "mvsum", *arguments], env, **pipes, **options)


def ended(process):
    try:
        out, err = process.communicate(timeout=PATIENCE_SECONDS)
    finally:
        kill(process)
    assert "Traceback" not in err, err
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def run_mvsum(*arguments, env=(), **options):
    return ended(start_mvsum(*arguments, env=env, **options))


def make_secrets(folder):
    subprocess.run(["sh", DEPLOY / "make-secrets.sh", folder], check=True, capture_output=True)
    return Path(folder)


class Saboteur:
    """Gives orders to saboteur/sitecustomize.py."""

    path = str(TESTS / "saboteur")

    def __init__(self, folder):
        self.folder = Path(folder)
        paths = filter(None, [self.path, str(TESTS), os.environ.get("PYTHONPATH")])
        self.env = {"SABOTEUR": str(folder), "PYTHONPATH": os.pathsep.join(paths)}
        self.reset()

    def reset(self):
        for order in ("decoded", "crash", "hold", "crash-close", "fail-close"):
            self.order(order)

    def order(self, order, *names):
        (self.folder / order).write_text(" ".join(names))

    def decoded(self):
        return sorted((self.folder / "decoded").read_text().split())

    def await_decoding(self, name):
        until(lambda: any(each.endswith(name) for each in self.decoded()))


class DaskCluster:
    """`dask scheduler` and single-threaded `dask worker` processes, with mutual TLS."""

    def __init__(self, folder, env=()):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.secrets = make_secrets(self.folder / "secrets")
        self.log = self.folder / "dask.log"
        self.node_env = {**dict(env), "DASK_CONFIG": str(self.secrets / "cluster/dask.yaml")}
        self.client_env = {**dict(env), "DASK_CONFIG": str(self.secrets / "client/dask.yaml")}
        self.scheduler, self.workers, self.started = None, {}, 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def _node(self, *arguments, env=()):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *arguments, *local]
        env = {**self.node_env, "DASK_TEMPORARY_DIRECTORY": str(self.folder), **dict(env)}
        with open(self.log, "a") as log:
            return start(command, env, stdout=log, stderr=log, cwd=self.folder)

    def start_worker(self, nanny=False, env=(), resources=None):
        self.started += 1
        name = f"worker-{self.started}"
        options = ["--name", name, "--nthreads", 1, "--nanny" if nanny else "--no-nanny"]
        options += ["--resources", resources] if resources else []
        env = {"WORKER_NAME": name, **dict(env)}
        self.workers[name] = self._node("worker", self.address, *options, env=env)
        return name

    def kill_worker(self, name):
        kill(self.workers.pop(name))

    def ensure(self, workers):
        """Have a scheduler and exactly that many workers, whatever was killed before."""
        if self.scheduler is None or self.scheduler.poll() is not None:
            self.stop()
            [port] = free_ports(1)
            self.address = f"tls://127.0.0.1:{port}"
            self.scheduler = self._node("scheduler", "--protocol", "tls", "--port", port)
        for name in list(self.workers)[workers:]:
            self.kill_worker(name)
        while len(self.workers) < workers:
            self.start_worker(nanny=self.started == 0)
        with self.client() as client:
            until(lambda: set(self.names(client).values()) == set(self.workers))
        return self

    def client(self):
        from distributed import Client, Security

        ca, cert, key = (str(self.secrets / "client" / name) for name in ("ca.crt", "tls.crt", "tls.key"))
        security = Security(tls_ca_file=ca, tls_client_cert=cert, tls_client_key=key, require_encryption=True)
        return Client(self.address, security=security, set_as_default=False, timeout=PATIENCE_SECONDS)

    @staticmethod
    def names(client):
        return {address: info["name"] for address, info in client.scheduler_info()["workers"].items()}

    def stop(self):
        for name in list(self.workers):
            self.kill_worker(name)
        if self.scheduler is not None:
            kill(self.scheduler)


@contextmanager
def s3_server(folder):
    """SeaweedFS if `weed` is on the PATH, or else moto, with a bucket `test`. Gives a client's variables."""
    port, *others = free_ports(8)
    env = {
        "AWS_ACCESS_KEY_ID": "DUMMYKEYID0123456789",
        "AWS_SECRET_ACCESS_KEY": "dummy-secret-that-must-not-leak",
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port]
    if shutil.which("weed"):
        flags = [f"-{part}.port{grpc}" for part in ("master", "volume", "filer") for grpc in ("", ".grpc")]
        command = ["weed", "server", f"-dir={folder}", "-ip=127.0.0.1", "-master.telemetry=false", "-s3"]
        command += [
            f"-s3.port={port}",
            "-s3.port.iceberg=0",
            "-master.volumeSizeLimitMB=64",
            "-volume.max=32",
        ]
        command += [f"{flag}={other}" for flag, other in zip([*flags, "-s3.port.grpc"], others, strict=True)]
    with open(Path(folder, "s3.log"), "w") as log:
        server = start(command, env, stdout=log, stderr=log, cwd=folder)
    try:
        until(lambda: is_listening(port))
        s3_client(env).mkdir("test")
        yield env
    finally:
        kill(server)


def s3_client(env):
    import s3fs

    key, secret, url = (env[f"AWS_{name}"] for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "ENDPOINT_URL"))
    return s3fs.S3FileSystem(key=key, secret=secret, endpoint_url=url, use_listings_cache=False)
