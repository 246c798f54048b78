"""Packing users' functions, and the keys under which their answers are stored."""

import os
import pickle
import subprocess
import sys
import threading

import numpy as np
import pytest

import mvsum
from mvsum.cluster import functions
from mvsum.cluster.functions import ship

FILES = {
    "script.py": """
import dataclasses, functools, pickle, sys
import numpy as np
import helper
from mvsum.cluster.functions import ship

LIMIT, UNUSED, WORDS = 0.5, 1, {"ant", "bee", "cow", "doe"}
TABLE = np.arange(3)

@functools.cache
def weights():
    return len(open("weights.bin").read()) + 10

def even(n):
    return n == 0 or not even(n - 1)

@dataclasses.dataclass
class Model:
    gain: int = 2

    @property
    def bias(self):
        return 20

    def __call__(self, picture, offset=30):
        import late
        terms = [LIMIT, len(WORDS), TABLE.sum(), weights(), even(2), helper.scale(), late.SHIFT, offset]
        return self.gain * sum(term for term in terms if picture in {"a", "b", "c"}) + self.bias

function = functools.partial(Model(), "a")
sys.stdout.buffer.write(pickle.dumps((ship(function, "f"), function())))
""",
    "helper.py": "FACTOR = 40\ndef scale():\n    return FACTOR\n",
    "late.py": "SHIFT = 50\n",
    "weights.bin": "123",
}
EDITS = [
    ("script.py", "0.5", "0.6"),
    ("script.py", '"ant"', '"ape"'),
    ("script.py", "arange(3)", "arange(4)"),
    ("script.py", "+ 10", "+ 11"),
    ("script.py", "not even", "even"),
    ("script.py", "Model()", "Model(3)"),
    ("script.py", "return 20", "return 21"),
    ("script.py", "offset=30", "offset=31"),
    ("helper.py", "40", "41"),
    ("late.py", "50", "51"),
    ("weights.bin", "123", "1234"),
]


def shipped(folder, *edits, seed=1):
    """From a fresh interpreter, with the answer that the function gave there."""
    for name, text in FILES.items():
        for file, old, new in edits:
            text = text.replace(old, new) if file == name else text
        (folder / name).write_text(text)
        os.utime(folder / name, (1e9, 1e9))
    environment = {**os.environ, "PYTHONHASHSEED": str(seed)}
    command = [sys.executable, "-B", "script.py"]
    return pickle.loads(
        subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True).stdout
    )


def test_every_edit_that_can_change_an_answer_changes_the_key(tmp_path):
    keys = [shipped(tmp_path, edit)[0].key for edit in EDITS]
    assert len({shipped(tmp_path)[0].key, *keys}) == len(EDITS) + 1


def test_the_key_outlasts_a_restart_and_edits_elsewhere(tmp_path):
    elsewhere = ("script.py", "0.5, 1,", "0.5, 2,"), ("script.py", "TABLE = ", "# A comment.\n\nTABLE = ")
    before = shipped(tmp_path)[0].key
    (tmp_path / "terms").touch()  # the name of a variable
    assert before == shipped(tmp_path, *elsewhere, seed=2)[0].key


def test_a_worker_needs_neither_the_script_nor_its_modules(tmp_path):
    function, answer = shipped(tmp_path)
    (tmp_path / "helper.py").unlink()
    worker = "import pickle, sys; print(pickle.load(sys.stdin.buffer).load()())"
    done = subprocess.run(
        [sys.executable, "-c", worker],
        input=pickle.dumps(function),
        cwd=tmp_path,
        capture_output=True,
        check=True,
    )
    assert float(done.stdout) == answer


def test_what_cannot_travel_is_refused(monkeypatch):
    lock, table = threading.Lock(), np.zeros(1 << 20)
    with pytest.raises(mvsum.UsageError, match="cannot be sent"):
        ship(lambda picture: lock, "f")
    monkeypatch.setattr(functions, "MOST_BYTES", 1 << 20)
    with pytest.raises(mvsum.UsageError, match="more than 1 MiB"):
        ship(lambda picture: table, "f")
