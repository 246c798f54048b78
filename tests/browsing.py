"""Drives index.html in a real browser, opened from disk."""

import contextlib
import os
import shutil

import pytest
from playwright.sync_api import expect

expect.set_options(timeout=20_000)

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}


def program(name):
    """Its path. Outside CI, a test that lacks it is skipped."""
    path = shutil.which(name)
    if path is None and not os.environ.get("CI"):
        pytest.skip(f"{name} is not on PATH")
    assert path, f"{name} is not on PATH"
    return path


@contextlib.contextmanager
def opened(browser, out, fragment="", lacks_files=False, **device):
    """The page, which must log no error, raise no alert and ask for nothing outside its folder."""
    faults = []
    with browser.new_context(**{"viewport": {"width": 1280, "height": 900}, **device}) as context:
        page = context.new_page()
        page.on("console", lambda line: line.type in ("error", "warning") and faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda r: r.url.startswith((out.as_uri(), "data:")) or faults.append(r.url))
        page.goto((out / "index.html").as_uri() + fragment)
        yield page
    assert [fault for fault in faults if not (lacks_files and "ERR_FILE_NOT_FOUND" in fault)] == []


def ranks(page):
    return page.locator(".card").evaluate_all("cards => cards.map(card => +card.dataset.rank)")


def card(page, rank):
    return page.locator(f'[data-rank="{rank}"]')


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def on_timeline(page, seconds, lane):
    """Where the yard's 70 s timeline has that moment of that camera, in the page."""
    box = page.locator("#timeline").bounding_box()
    return box["x"] + 8 + (box["width"] - 16) * seconds / 70, box["y"] + 22 + 38 * (lane + 0.5)


def type_period(page, start, end):
    for name, text in (("From", start), ("To", end)):
        page.get_by_label(name, exact=True).fill(text)
    page.keyboard.press("Enter")
