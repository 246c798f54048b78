"""The package's public names, and how the program starts."""

import pickle
import signal
import subprocess
import sys

import pytest
from servers import ended, start

import mvsum

PRUNE_IMPORTS = ["import mvsum; mvsum.prune", "from mvsum.prune import prune", "import mvsum.prune"]
INTERRUPTED_IMPORT = """
import signal, sys, time

def press():
    signal.raise_signal(signal.SIGINT)

def disguise():
    try:
        press()
    except KeyboardInterrupt:
        raise ImportError("as NumPy's C extensions do") from None

def drop():
    type("Finalized", (), {"__del__": lambda self: press()})()
    time.sleep(30)

module, how = sys.argv[1:3]
del sys.argv[1:3]
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(lambda event, args: event == "import" and args[0] == module and globals()[how]())
from mvsum.__main__ import main
main()
"""


def test_every_public_name_loads():
    assert {"analyze", "prune", "Job", "Problem", "MvsumError"} <= set(mvsum.__all__) == set(dir(mvsum))
    assert [getattr(mvsum, name).__name__ for name in mvsum.__all__] == mvsum.__all__


def test_a_stores_error_is_mvsums_and_an_os_error(tmp_path):
    with pytest.raises(mvsum.MvsumError) as raised:
        mvsum.list_jobs(tmp_path / "absent")
    assert isinstance(pickle.loads(pickle.dumps(raised.value)), OSError) and "absent" in str(raised.value)


def test_help_loads_no_large_library():
    check = "import sys, mvsum.cli.main; assert not {'numpy', 'zarr', 'dask'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


@pytest.mark.parametrize("first", PRUNE_IMPORTS)
def test_prune_is_the_function_whatever_is_imported_first(first):
    check = "assert mvsum.prune is prune is mvsum.prune.prune and prune.__name__ == 'prune'"
    subprocess.run([sys.executable, "-c", "; ".join([first, *PRUNE_IMPORTS, check])], check=True)


@pytest.mark.parametrize(
    ("module", "how"), [("click", "press"), ("click", "drop"), ("numpy", "press"), ("numpy", "disguise")]
)
def test_ctrl_c_in_start_up_is_one_line(module, how, tmp_path):
    command = [sys.executable, "-c", INTERRUPTED_IMPORT, module, how, "summarize", tmp_path, "--out=out"]
    run = ended(start(command, stderr=subprocess.PIPE, text=True, cwd=tmp_path))
    assert run.returncode == 128 + signal.SIGINT
    assert run.stderr.strip() == "mvsum: interrupted; the same command takes up where this one stopped"
