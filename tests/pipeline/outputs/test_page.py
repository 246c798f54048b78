"""index.html in a real browser, opened from disk."""

import contextlib
import os
import shutil

import numpy as np
import pytest
from handmade import YARD, Cam, make_analysis, number_at
from numbered import read_number
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from mvsum.model.cameras import Problem
from mvsum.render.page import write_page

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if chromium is None and not os.environ.get("CI"):
        pytest.skip("chromium is not on PATH")
    assert chromium, "chromium is not on PATH"
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@contextlib.contextmanager
def opened(browser, out, **device):
    """The page, which must log no error, raise no alert and ask for nothing outside its folder."""
    faults = []
    with browser.new_context(**{"viewport": {"width": 1280, "height": 900}, **device}) as context:
        page = context.new_page()
        page.on(
            "console", lambda message: message.type in ("error", "warning") and faults.append(message.text)
        )
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda r: r.url.startswith((out.as_uri(), "data:")) or faults.append(r.url))
        page.goto((out / "index.html").as_uri())
        yield page
    assert faults == []


@pytest.fixture(scope="module")
def with_skim(yard, tmp_path_factory):
    out = tmp_path_factory.mktemp("skim")
    return out, yard.summarize(length="20s").save(out)


@pytest.fixture(scope="module")
def stills(yard, tmp_path_factory):
    out = tmp_path_factory.mktemp("stills")
    yard.summarize().save(out)
    return out


def ranks(page):
    return page.locator(".card").evaluate_all("cards => cards.map(card => +card.dataset.rank)")


def on_timeline(page, seconds, lane):
    """Where the yard's 70 s timeline has that moment of that camera, in the page."""
    box = page.locator("#timeline").bounding_box()
    return box["x"] + 8 + (box["width"] - 16) * seconds / 70, box["y"] + 22 + 38 * (lane + 0.5)


def drawings(page):
    """The timeline and the embedding, which is only drawn while in sight."""
    page.locator("#embedding").scroll_into_view_if_needed()
    page.wait_for_function("() => embeddingMarks.length === state.length")
    return [page.locator(canvas).evaluate("c => c.toDataURL()") for canvas in ("#timeline", "#embedding")]


def video_state(page, name):
    return page.locator("#video").evaluate(f"video => video.{name}")


def test_the_slider_and_the_order(browser, stills):
    with opened(browser, stills) as page:
        assert ranks(page) == [3, 1, 4, 2, 5]
        before = drawings(page)
        page.get_by_label("Length").press("ArrowLeft")
        assert ranks(page) == [3, 1, 4, 2]
        page.get_by_label("Length").fill("3")
        page.get_by_role("button", name="By rank").click()
        assert ranks(page) == [1, 2, 3]
        expect(page.locator("#count")).to_have_text("3 of 5")
        assert not set(drawings(page)) & set(before)
        assert page.locator("#coverage tr").nth(1).locator("td").all_inner_texts() == [
            "1 min",
            "−2.0 s",
            "1",
            "1",
        ]


def test_a_card_shows_its_subject_views_and_source(browser, stills):
    with opened(browser, stills) as page:
        card = page.locator('[data-rank="1"]')
        for text in ("door", "12:00:19", "view0-0.mp4", "at 0:19", "gate", "shed"):
            expect(card).to_contain_text(text)
        picture, box = (card.locator(part).first.bounding_box() for part in ("img", ".box"))
        assert box["x"] == pytest.approx(picture["x"] + 0.25 * picture["width"], abs=4)
        assert box["y"] + box["height"] == pytest.approx(picture["y"] + 0.9 * picture["height"], abs=4)
        page.get_by_role("button", name="Outlines").click()
        expect(card.locator(".box").first).to_be_hidden()


def test_the_timeline_by_mouse(browser, stills):
    with opened(browser, stills) as page:
        page.mouse.click(*on_timeline(page, 45 + 5 - 2, lane=1))
        expect(page.locator("#still img")).to_have_attribute("src", "keyframes/002.jpg")
        page.locator("#strip").get_by_role("button", name="shed").click()
        expect(page.locator("#still img")).to_have_attribute("src", "views/002-1.jpg")
        expect(page.locator("#still img")).to_have_js_property("naturalWidth", 320)
        page.get_by_role("button", name="Close").click()
        page.mouse.move(*on_timeline(page, 13, lane=2))
        page.mouse.down()
        page.mouse.move(*on_timeline(page, 34, lane=2), steps=3)
        page.mouse.up()
        assert ranks(page) == [1, 4]
        page.get_by_role("button", name="All", exact=True).click()
        assert len(ranks(page)) == 5


def test_the_keyboard_alone(browser, stills):
    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    with opened(browser, stills) as page:
        press(*["Tab"] * 6, "ArrowRight", "ArrowRight")
        expect(page.locator("#pointed")).to_have_text("Keyframe 1: door at 12:00:19")
        press("+", "+", "+")
        assert ranks(page) == [1]
        press("0", "Enter", "ArrowRight")
        expect(page.locator("#viewer-title")).to_contain_text("#4")
        press("Escape", *["Tab"] * 5, "ArrowRight", "Enter")
        expect(page.locator("#still img")).to_have_attribute("src", "keyframes/001.jpg")
        press("Escape")
        expect(page.locator('[data-rank="1"]')).to_be_focused()


def test_a_click_plays_the_event(browser, with_skim):
    out, summary = with_skim
    chapter = next(chapter for chapter in summary.skim.chapters if 4 in chapter.ranks)
    with opened(browser, out) as page:
        page.locator("#video").evaluate("video => { video.playbackRate = 0; }")
        page.locator('[data-rank="4"]').click()
        expect(page.locator("#video")).to_have_js_property("readyState", 4)
        assert not video_state(page, "paused")
        assert video_state(page, "duration") == pytest.approx(20, abs=0.05)
        assert video_state(page, "currentTime") == pytest.approx(chapter.skim_time, abs=0.01)
        page.locator("#video").evaluate("video => { video.controls = false; }")
        page.locator("#video").screenshot(path=out / "seen.png")
        seen = np.asarray(Image.open(out / "seen.png").convert("L"))
        assert read_number(seen) == number_at(YARD, "shed", chapter.excerpts[0].start)
        page.locator("#video").evaluate("video => { video.playbackRate = 2; }")
        expect(page.locator("#viewer-title")).not_to_contain_text("#4")
        page.keyboard.press("Escape")
        expect(page.locator("#video")).to_have_js_property("paused", True)


def test_playback_skips_what_the_slider_leaves_out(browser, with_skim):
    out, summary = with_skim
    with opened(browser, out) as page:
        page.get_by_label("Length").fill("2")
        page.locator("#video").evaluate("video => { video.playbackRate = 2; }")
        page.get_by_role("button", name="Play the skim").click()
        expect(page.locator("#viewer-title")).to_contain_text("#2")
        played = video_state(page, "played.length"), video_state(page, "played.start(0)")
        assert played == (2, pytest.approx(summary.skim.chapters[1].skim_time, abs=0.05))


def test_hostile_names_stay_text_and_fit_a_phone(browser, tmp_path):
    names = ["<img src=x onerror=alert(1)>", "=1+1", "</script><script>alert(2)</script><!--", "W" * 120]
    problem = Problem("<img src=y onerror=alert(3)>.mp4", "<b>damaged</b>")
    events = [[(n, 10 * n + 5, 10 * n, 10 * n + 9), ((n + 1) % 4, 5, 0, 9)] for n in range(4)]
    analysis = make_analysis(tmp_path, [Cam(n) for n in names], events, problems=[problem], with_video=False)
    analysis.summarize().save(tmp_path / "out")
    phone = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
    with opened(browser, tmp_path / "out", **phone) as page:
        for place in ("#lane-names", ".card .heading", "#coverage"):
            assert page.locator(f"{place} .camera").all_text_contents() == names
        expect(page.locator("#problems li")).to_have_text(f"{problem.file}: {problem.message}")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.locator(".card").first.tap()
        expect(page.locator("#viewer-title")).to_contain_text(names[0])
        assert page.locator("#viewer").evaluate("viewer => viewer.scrollWidth <= viewer.clientWidth")
        assert page.locator("img:not([loading])").count() == 0


def test_no_events(browser, yard, tmp_path):
    yard.summarize(start=66).save(tmp_path)
    with opened(browser, tmp_path) as page:
        expect(page.get_by_role("heading", level=1)).to_have_text("No events on 3 cameras")
        page.locator("#timeline").press("ArrowRight")
        expect(page.get_by_label("Length")).to_be_hidden()


def test_two_thousand_events_build_few_cards(browser, tmp_path):
    cams = [Cam(f"cam{n}", files=((0, 21_000),)) for n in range(4)]
    times = np.random.default_rng(0).permutation(2000) * 10 + 10
    events = [[(n % 4, time, time - 2, time + 3)] for n, time in enumerate(times)]
    summary = make_analysis(tmp_path, cams, events, with_video=False).summarize()
    write_page(summary, tmp_path / "index.html")
    (tmp_path / "thumbnails").mkdir()
    for keyframe in summary.keyframes:
        Image.new("RGB", (16, 9)).save(tmp_path / "thumbnails" / f"{keyframe.rank:03}.jpg")
    with opened(browser, tmp_path) as page:
        assert ranks(page) == list(np.argsort(times)[:60] + 1)
        page.get_by_role("button", name="Show more (1,940 left)").click()
        assert ranks(page) == list(np.argsort(times)[:180] + 1)
        page.get_by_label("Length").fill("40")
        assert ranks(page) == list(np.argsort(times[:40]) + 1)
