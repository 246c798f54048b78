"""The examples in docstrings."""

import doctest
import importlib
from pathlib import Path

import pytest

import mvsum

ROOT = Path(mvsum.__file__).parent
SOURCES = [path for path in sorted(ROOT.rglob("*.py")) if ">>> " in path.read_text(encoding="utf-8")]
MODULES = [".".join(path.relative_to(ROOT.parent).with_suffix("").parts) for path in SOURCES]


def test_the_installed_package_is_searched_whole():
    assert "mvsum.tasks.shots.detect" in MODULES


@pytest.mark.parametrize("name", MODULES)
def test_examples_give_what_they_show(name):
    failed, attempted = doctest.testmod(importlib.import_module(name.removesuffix(".__init__")))
    assert attempted and not failed
