"""What the page says of all that is absent, and the words that it uses."""

import re
import shutil
from dataclasses import replace

import numpy as np
from browsing import PHONE, card, opened
from handmade import YARD, Cam, make_analysis, number_at
from numbered import read_number
from PIL import Image
from playwright.sync_api import expect

from mvsum.model.cameras import Problem


def test_no_events_shows_each_camera_and_how_much_was_checked(browser, tmp_path):
    cams = [replace(cam, files=((0, 8),), busiest=tuple(range(8))) for cam in YARD[:2]]
    make_analysis(tmp_path, cams, []).summarize().save(tmp_path / "out")
    with opened(browser, tmp_path / "out") as page:
        expect(page.locator("h1")).to_have_text("No events on 2 cameras")
        expect(page.locator("#glimpses li")).to_contain_text(["door12:00:048 s checked", "8 s checked"])
        for picture, cam in zip(page.locator("#glimpses img").all(), cams, strict=True):
            expect(picture).to_have_js_property("naturalWidth", cam.size[0])
            saved = np.asarray(Image.open(tmp_path / "out" / picture.get_attribute("src")))
            assert read_number(saved) == number_at(cams, cam.name, 4)
        page.locator("#timeline").press("ArrowRight")
        for absent in ("#length", "#embedding", ".key-activity"):
            expect(page.locator(absent)).to_be_hidden()
        lane = "canvas => [...canvas.getContext('2d').getImageData(200, 52, 1, 1).data]"
        assert page.locator("#timeline").evaluate(lane) == [240, 241, 242, 255], "a bar of activity"


def test_a_camera_with_no_footage_and_notes_stand_out(browser, yard, tmp_path):
    note = "door shows nothing but black."
    summary = yard.summarize(start=61)
    replace(summary, length_notes=(*summary.length_notes, note)).save(tmp_path)
    with opened(browser, tmp_path, **PHONE) as page:
        for text in ("No footage from shed", note):
            expect(page.locator(".warning", has_text=text)).to_be_in_viewport(ratio=1)
        expect(page.locator("#lane-names .dead")).to_have_text("shed")
        expect(page.locator("#coverage tr").last).to_contain_text("No footage")


def test_no_skim_and_missing_files_are_each_named(browser, stills, with_skim, tmp_path):
    with opened(browser, stills) as page:
        expect(page.locator("header")).to_contain_text("saved without a video")
        expect(page.locator(".warning:visible")).to_have_count(0)
    out = shutil.copytree(with_skim, tmp_path / "out")
    for name in ("skim.mp4", "keyframes/002.jpg"):
        (out / name).unlink()
    with opened(browser, out, lacks_files=True) as page:
        expect(page.locator("#no-video")).to_contain_text("skim.mp4 is missing")
        expect(page.locator("#play")).to_be_disabled()
        card(page, 4).click()
        expect(page.locator("#still img")).to_have_attribute("src", "keyframes/004.jpg")
        page.keyboard.press("ArrowRight")
        expect(page.locator("#still")).to_have_text("keyframes/002.jpg is missing")
        expect(page.locator("#no-pictures")).to_contain_text("keyframes/002.jpg")


def test_the_page_uses_the_readers_words(browser, with_skim):
    with opened(browser, with_skim) as page:
        card(page, 1).click()
        labels = page.locator("[aria-label]").evaluate_all("nodes => nodes.map(node => node.ariaLabel)")
        text = " ".join([page.locator("body").inner_text(), *labels])
        assert "Event 2 of 5" in text
        assert re.findall(r"embedding|candidate|keyframe|rank|skim|store|#\d", text, re.IGNORECASE) == []


def test_long_names_that_begin_alike_are_told_apart(browser, tmp_path):
    names = [f"Warehouse north building, ground floor, {end}" for end in ("dock 1", "dock 2", "office")]
    events = [[(n, 10 * n + 5, 10 * n, 10 * n + 9)] for n in range(3)]
    make_analysis(tmp_path, list(map(Cam, names)), events, with_video=False).summarize().save(
        tmp_path / "out"
    )
    with opened(browser, tmp_path / "out", **PHONE) as page:
        for place in ("#lane-names", ".card .heading"):
            shown = page.locator(f"{place} bdi")
            expect(shown).to_have_text(["…dock 1", "…dock 2", "…office"])
            assert shown.evaluate_all("names => names.every(name => name.scrollWidth <= name.clientWidth)")
        expect(page.locator("#coverage .camera")).to_have_text(names)


def test_hostile_names_stay_text_and_fit_a_phone(browser, tmp_path):
    names = ["<img src=x onerror=alert(1)>", "=1+1&#%", "</script><script>alert(2)</script><!--", "W" * 120]
    problem = Problem("<img src=y onerror=alert(3)>.mp4", "<b>damaged</b>")
    events = [[(n, 10 * n + 5, 10 * n, 10 * n + 9), ((n + 1) % 4, 5, 0, 9)] for n in range(4)]
    analysis = make_analysis(tmp_path, [Cam(n) for n in names], events, problems=[problem], with_video=False)
    analysis.summarize().save(tmp_path / "out")
    with opened(browser, tmp_path / "out", **PHONE) as page:
        for place in ("#lane-names", ".card .heading", "#coverage"):
            assert page.locator(f"{place} .camera").all_text_contents() == names
        expect(page.locator("#problems li")).to_have_text(f"{problem.file}: {problem.message}")
        for name in names[1::2]:
            page.locator("#camera").select_option(name)
            page.reload()
            expect(page.locator("#camera")).to_have_value(name)
            assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.locator(".card").first.tap()
        expect(page.locator("#viewer-title")).to_contain_text(names[3])
        assert page.locator("#viewer").evaluate("viewer => viewer.scrollWidth <= viewer.clientWidth")
        assert page.locator("img:not([loading])").count() == 0
