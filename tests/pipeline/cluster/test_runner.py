import asyncio
import copy
import logging
import signal
import subprocess
import sys
import tempfile
import threading

import chores
import dask
import distributed
import psutil
import pytest
from servers import TESTS, is_gone, start, until

from mvsum.cluster import embedded
from mvsum.cluster import runner as runners
from mvsum.cluster.pool import Crashed
from mvsum.cluster.runner import embedded_runner
from mvsum.model.errors import MvsumError, UsageError
from mvsum.model.progress import Bars, Lines
from mvsum.storage import Store

SCRIPT = f"""
import sys
sys.path.append({str(TESTS)!r})
import chores
sys.addaudithook(chores.refuse_network)
from mvsum.cluster.runner import embedded_runner
from mvsum.storage import Store
try:
    with embedded_runner(Store("unused"), 2) as runner:
        print(runner.map("chatter", chores.chatter, ["no guard"]), flush=True)
        runner.map("sleep", chores.touch_then_sleep, sys.argv[1:])
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    with embedded_runner(Store.open(tmp_path_factory.mktemp("store"), create=True), workers=2) as runner:
        yield runner


class TestOneCluster:
    def test_results_come_in_order_with_few_tasks_in_flight(self, runner, monkeypatch):
        client, held = runner._connect(), []
        monkeypatch.setattr(runner.progress, "update", lambda *_: held.append(len(client.futures)))
        assert runner.map("square", chores.square, range(1500)) == [n * n for n in range(1500)]
        assert 2 <= max(held) <= 2 * 2 * runners.PENDING_TASKS_PER_THREAD

    def test_each_thread_keeps_one_light_process(self, runner):
        first, second = (set(runner.map("pid", chores.pid, [0.2] * 4)) for _ in range(2))
        assert first == second and len(first) == 2
        assert runner.map("modules", chores.heavy_modules, [None]) == [[]]

    def test_a_crash_costs_only_its_item(self, runner):
        results = runner.map("decode", chores.segfault_on_bad, ["a", "bad", "b"], survive_crash=True)
        assert results == ["a", Crashed(signal.strsignal(signal.SIGSEGV)), "b"]
        with pytest.raises(MvsumError, match="decode: a worker's process ended twice"):
            runner.map("decode", chores.segfault_on_bad, ["bad"])

    def test_one_death_blames_no_item(self, runner, tmp_path):
        assert runner.map("decode", chores.die_once, [tmp_path / "died"], survive_crash=True) == ["survived"]

    @pytest.mark.parametrize(
        ("error", "kind", "line"),
        [
            (UsageError("no such camera"), UsageError, "no such camera"),
            (PermissionError(13, "Permission denied", "a.mp4"), MvsumError, "a.mp4: Permission denied"),
            (ValueError("two\nlines"), MvsumError, "ValueError: two lines"),
        ],
    )
    def test_an_error_arrives_as_one_line(self, runner, error, kind, line):
        with pytest.raises(kind) as raised:
            runner.map("fail", chores.fail, [error])
        assert str(raised.value) == line


def test_no_items_start_nothing(tmp_path):
    threads = threading.active_count()
    with embedded_runner(Store(tmp_path)) as runner:
        assert runner.map("nothing", chores.square, []) == []
        assert threading.active_count() <= threads


def test_in_a_notebook_it_works_and_leaves_no_trace(tmp_path):
    def state():
        children = {child.pid for child in psutil.Process().children()}
        return (
            copy.deepcopy(dask.config.config),
            logging.getLogger("distributed").level,
            children,
            sys.path[:],
        )

    async def cell():
        with embedded_runner(Store(tmp_path), workers=1) as runner:
            assert runner.map("square", chores.square, [3]) == [9]
            with pytest.raises(ValueError, match="No clients found"):
                distributed.default_client()

    before = state()
    asyncio.run(cell())
    assert state() == before


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_script_opens_no_port_and_leaves_nothing_running(tmp_path, ending, monkeypatch):
    script, marker = tmp_path / "script.py", tmp_path / "busy"
    script.write_text(SCRIPT)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell that runs the tests in the background has them ignore SIGINT.
    interruptible = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.default_int_handler)}
    process = start([sys.executable, script, marker], {"TMPDIR": str(tmp_path)}, **pipes, **interruptible)
    until(marker.exists)
    family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
    sockets = [
        each for each in psutil.net_connections("inet") if each.pid in {member.pid for member in family}
    ]
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with embedded._scratch_folder():
        assert len(list(tmp_path.glob("mvsum-*"))) == 2  # that of a live run is left alone
    process.send_signal(ending)
    output = process.communicate(timeout=60)

    assert len(family) == 3 and sockets == []
    assert output[0] == "['no guard']\n" and output[1] in ("", "a library prints\n")
    assert process.returncode == (130 if ending == signal.SIGINT else -ending)
    until(lambda: all(map(is_gone, family)))
    assert len(list(tmp_path.glob("mvsum-*"))) == (ending == signal.SIGKILL)

    with embedded_runner(Store(tmp_path), 1) as runner:
        runner.map("square", chores.square, [3])
    assert list(tmp_path.glob("mvsum-*")) == []


def test_progress_is_a_line_a_stage_or_a_bar(capsys):
    for display in (Lines(), Bars()):
        for done in range(101):
            display.update("decode", done, 100)
        display.note("a note")
    out, err = capsys.readouterr()
    assert out == "" and err.startswith("decode: 100/100\na note\n\rdecode")
    assert "100%" in err and err.endswith("\na note\n")
