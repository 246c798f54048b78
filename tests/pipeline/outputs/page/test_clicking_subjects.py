"""A click on a subject in a synopsis opens its event."""

import io

import numpy as np
import pytest
from browsing import PHONE, button, card, opened
from passers import Passer, coloured, make_street
from PIL import Image
from playwright.sync_api import expect

PASSERS = Passer("red", (2, 8)), Passer("green", (12, 18), top=0.15), Passer("blue", (22, 28), 0.85, 0.05)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("synopsis")
    analysis = make_street(folder, [[passer] for passer in PASSERS], 30)
    return folder / "out", analysis.summarize(layout="synopsis").save(folder / "out")


def hold(page):
    page.locator("#video").evaluate("video => { video.defaultPlaybackRate = video.playbackRate = 1 / 16; }")


def pause_at(page, seconds):
    button(page, "Pause").click()
    page.locator("#progress").fill(str(seconds))


def on_screen(page, colour):
    """The middle of that passer, as the screen shows it."""
    page.wait_for_function("() => !video.seeking && video.readyState >= 2 && !video.matches('.cueing')")
    screen = np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("RGB"))
    stage = page.locator("#stage").bounding_box()
    rows, columns = np.nonzero(coloured(screen, colour))
    within = (rows > stage["y"]) & (rows < stage["y"] + stage["height"])
    return columns[within].mean(), rows[within].mean()


@pytest.mark.parametrize("device", [{}, PHONE], ids=["mouse", "touch"])
def test_a_click_on_a_subject_opens_its_event_and_there_is_a_way_back(browser, saved, device):
    out, summary = saved
    with opened(browser, out, **device) as page:
        hold(page)
        page.locator("#play").click()
        for number, (passer, keyframe) in enumerate(zip(PASSERS, summary.keyframes, strict=True), 1):
            pause_at(page, 1.6)
            expect(page.locator("#viewer-title")).to_contain_text("Synopsis")
            (page.touchscreen.tap if device else page.mouse.click)(*on_screen(page, passer.colour))
            expect(page.locator("#viewer-title")).to_contain_text(f"Event {number} of 3")
            expect(page.locator("#still img")).to_have_attribute("src", keyframe.image)
            button(page, "Back to the synopsis").click()
            assert page.evaluate("video.currentTime") == pytest.approx(1.6, abs=0.4)
        page.locator("#video").click(position={"x": 5, "y": 5})
        expect(page.locator("#toggle")).to_have_text("Play")


def test_a_card_plays_its_own_subject_marked_and_tells_its_own_time(browser, saved):
    out, summary = saved
    with opened(browser, out) as page:
        hold(page)
        card(page, 2).click()
        pause_at(page, 3)
        expect(page.locator(".marked")).to_have_attribute("data-event", summary.keyframes[1].id)
        (x, y), box = on_screen(page, "green"), page.locator(".marked").bounding_box()
        assert x == pytest.approx(box["x"] + box["width"] / 2, abs=6) and 0 < y - box["y"] < box["height"]
        expect(page.locator("#facts")).to_contain_text("Paused at2026-03-14 12:00:15")
