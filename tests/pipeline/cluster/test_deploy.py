"""The files in deploy/."""

import datetime
import os
import shlex
import shutil
import socket
import ssl
import subprocess

import pytest
import yaml
from dask.utils import parse_bytes
from servers import DEPLOY, free_ports, is_listening, kill, make_secrets, start, until


def test_a_kubernetes_worker_is_told_its_pods_memory():
    [worker] = yaml.safe_load((DEPLOY / "kubernetes.yaml").read_text())["spec"]["worker"]["spec"][
        "containers"
    ]
    told = worker["args"][worker["args"].index("--memory-limit") + 1]
    assert parse_bytes(told) == parse_bytes(worker["resources"]["limits"]["memory"] + "B")


@pytest.mark.skipif(not shutil.which("weed"), reason="needs SeaweedFS")
def test_the_grpc_port_of_composes_s3_server_demands_a_certificate(tmp_path):
    tls = make_secrets(tmp_path / "secrets") / "s3"
    service = yaml.safe_load((DEPLOY / "compose.yaml").read_text().replace("/tls/", f"{tls}/"))["services"][
        "s3"
    ]
    flags = [f"-{part}.port{grpc}" for part in ("master", "volume", "filer", "s3") for grpc in ("", ".grpc")]
    ports = dict(zip(flags, free_ports(len(flags)), strict=True))
    command = shlex.split(service["command"].replace("0.0.0.0", "127.0.0.1").replace("=/data", "=."))
    command += [f"{flag}={port}" for flag, port in ports.items()]
    keys = {"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy"}
    server = start(["weed", *command], {**service["environment"], **keys}, cwd=tmp_path)
    try:
        until(lambda: is_listening(ports["-s3.port.grpc"]))
        context = ssl.create_default_context(cafile=tls / "ca.crt")
        context.set_alpn_protocols(["h2"])
        with context.wrap_socket(socket.socket(), server_hostname="s3") as client:
            client.connect(("127.0.0.1", ports["-s3.port.grpc"]))
            with pytest.raises(ssl.SSLError, match="CERTIFICATE_REQUIRED"):
                client.recv(1)
    finally:
        kill(server)


@pytest.mark.parametrize(("last", "made"), [(None, [1]), (1, [1]), (2, [1]), (4, [3, 2, 1])])
def test_the_nightly_recap_makes_up_for_missed_nights(tmp_path, last, made):
    def day(ago):
        return str(datetime.date.today() - datetime.timedelta(ago))

    (tmp_path / "mvsum").write_text('#!/bin/sh\necho "$@"\n[ "$1" = prune ] || exit 3\n')
    (tmp_path / "mvsum").chmod(0o755)
    for ago in [9, last] if last else []:
        (tmp_path / day(ago)).mkdir()
        (tmp_path / day(ago) / "summary.json").touch()
    command = ["sh", DEPLOY / "nightly-recap.sh", "in", "store", "."]
    env = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    run = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    line = "summarize in --store store --out ./{0} --from {0} --to {1} --length 2m"
    assert run.returncode == 3
    assert run.stdout.splitlines() == [
        *(line.format(day(ago), day(ago - 1)) for ago in made),
        "prune store --before=-30d",
    ]
