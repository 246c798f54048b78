"""One browser and a few saved folders, which tests must leave as they are."""

from dataclasses import replace

import numpy as np
import pytest
from browsing import program
from handmade import BOX, Cam, make_analysis
from PIL import Image
from playwright.sync_api import sync_playwright

from mvsum.outputs.document import Subject
from mvsum.render.page import write_page


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=program("chromium"), args=flags)


def _recognized(summary):
    """The first event is a person with a dog."""
    named = [
        [(BOX, "person", "red"), ((0.75, 0.75, 1.0, 1.0), "animal", "black")],
        [(BOX, "vehicle", "red")],
        [(BOX, "person", "black")],
        [(BOX, None, None)],
        [(BOX, "person", "red")],
    ]
    keyframes = (
        replace(k, subjects=tuple(Subject(f"{k.id}-{s[1]}", s[0], s[1], None, s[2]) for s in subjects))
        for k, subjects in zip(summary.keyframes, named, strict=True)
    )
    return replace(summary, document=replace(summary.document, keyframes=tuple(keyframes)))


@pytest.fixture(scope="package")
def stills(yard, tmp_path_factory):
    out = tmp_path_factory.mktemp("stills")
    _recognized(yard.summarize()).save(out)
    return out


@pytest.fixture(scope="package")
def with_skim(yard, tmp_path_factory):
    """Each of the yard's five events plays for 2 s, in the order 3, 1, 4, 2, 5."""
    out = tmp_path_factory.mktemp("skim")
    _recognized(yard.summarize(length="10s")).save(out)
    return out


@pytest.fixture(scope="package")
def long_page(tmp_path_factory):
    """2,000 events with no real pictures, and the time of each rank."""
    out = tmp_path_factory.mktemp("long")
    cams = [Cam(f"cam{n}", files=((0, 21_000),)) for n in range(4)]
    times = np.random.default_rng(0).permutation(2000) * 10 + 10
    events = [[(n % 4, time, time - 2, time + 3)] for n, time in enumerate(times)]
    write_page(make_analysis(out, cams, events, with_video=False).summarize(), out / "index.html")
    Image.new("RGB", (16, 9)).save(out / "blank.jpg")
    for folder, ending in (("keyframes", ""), ("thumbnails", ""), ("closeups", "-1")):
        (out / folder).mkdir()
        for rank in range(1, 2001):
            (out / folder / f"{rank:03}{ending}.jpg").hardlink_to(out / "blank.jpg")
    return out, times
