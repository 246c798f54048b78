"""The viewer and its video."""

import io

import numpy as np
import pytest
from browsing import PHONE, button, card, on_timeline, opened, type_period
from handmade import YARD, Cam, make_analysis, number_at
from numbered import read_number
from PIL import Image
from playwright.sync_api import expect

# The video creeps wherever a stretch ends, so that a busy machine is not late for the cut.
RECORD_FRAMES = """(video, cuts) => {
  window.seen = [];
  const note = (_, { mediaTime }) => {
    if (video.checkVisibility({ opacityProperty: true })) seen.push(mediaTime);
    video.playbackRate = cuts.some((cut) => mediaTime > cut - 0.65 && mediaTime < cut) ? 0.25 : 1;
    video.requestVideoFrameCallback(note);
  };
  video.requestVideoFrameCallback(note);
}"""


def check_plays(page, stretches):
    """Plays the selection to its end. Each frame on the screen must lie in one of these stretches."""
    page.locator("#video").evaluate(RECORD_FRAMES, [end for _, end in stretches])
    page.locator("#play").click()
    expect(page.locator("#toggle")).to_have_text("Replay", timeout=60_000)
    seen = page.evaluate("seen")
    within = [[time for time in seen if start - 1e-3 <= time < end - 1e-3] for start, end in stretches]
    assert all(within) and sum(map(len, within)) == len(seen), seen


def frame_number(page):
    page.wait_for_function("() => !video.seeking && video.readyState >= 2 && !video.matches('.cueing')")
    return read_number(np.asarray(Image.open(io.BytesIO(page.locator("#video").screenshot())).convert("L")))


def hold(page):
    page.locator("#video").evaluate("video => { video.defaultPlaybackRate = video.playbackRate = 0; }")


def test_the_slider_leaves_events_out_of_the_video_which_ends_and_replays(browser, with_skim):
    with opened(browser, with_skim) as page:
        page.get_by_label("Length").fill("2")
        expect(page.locator("#play")).to_have_text("Play 0:04")
        check_plays(page, [(2, 4), (6, 8)])
        expect(page.locator("#viewer-title")).to_contain_text("Event 2 of 2")
        button(page, "Replay").click()
        expect(page.locator("#viewer-title")).to_contain_text("Event 1 of 2")
        expect(page.locator("#video")).to_have_js_property("paused", False)


def test_a_removed_event_that_shares_a_chapter_does_not_play(browser, tmp_path):
    events = [[(0, 3, 2, 4)], [(0, 1, 0, 2)], [(0, 5, 4, 6)]]
    summary = make_analysis(tmp_path, [Cam("door", files=((0, 6),))], events).summarize(length="6s")
    assert len(summary.save(tmp_path / "out").skim.chapters) == 1
    with opened(browser, tmp_path / "out") as page:
        page.get_by_label("Length").fill("1")
        check_plays(page, [(2, 4)])


def test_only_the_period_plays(browser, with_skim):
    with opened(browser, with_skim) as page:
        type_period(page, "12:00:19", "12:00:30")
        expect(page.locator("#play")).to_have_text("Play 0:02")
        check_plays(page, [(3, 5)])


def test_an_open_event_plays_alone_and_its_source_stays(browser, with_skim):
    with opened(browser, with_skim) as page:
        hold(page)
        card(page, 4).click()
        assert frame_number(page) == number_at(YARD, "shed", 29)
        source = page.locator("#facts dd").last.element_handle()
        page.get_by_label("Speed").select_option("2")
        expect(page.locator("#toggle")).to_have_text("Replay")
        assert source.evaluate("node => node.isConnected && node.textContent") == "view2-0.mp4 at 0:30"
        expect(page.locator("#still img")).to_have_attribute("src", "keyframes/004.jpg")


def test_a_pause_gives_that_frames_time_and_source(browser, with_skim):
    with opened(browser, with_skim) as page:
        hold(page)
        card(page, 5).click()
        button(page, "Pause").click()
        for position, second in (("0.5", 54), ("1.5", 55)):
            page.locator("#progress").fill(position)
            assert frame_number(page) == number_at(YARD, "door", second + 0.5)
            expect(page.locator("#facts")).to_contain_text(f"Paused at2026-03-14 12:00:{second}")
            expect(page.locator("#facts")).to_contain_text(f"view0-2.mp4 at 0:0{second - 50}")


def test_a_pause_in_an_image_sequence_names_the_picture(browser, tmp_path):
    cams = [Cam("door", files=((0, 4),), rate=2, is_sequence=True)]
    make_analysis(tmp_path, cams, [[(0, 1, 1, 3)]]).summarize(length="2s").save(tmp_path / "out")
    with opened(browser, tmp_path / "out") as page:
        hold(page)
        card(page, 1).click()
        button(page, "Pause").click()
        page.locator("#progress").fill("1.6")
        assert frame_number(page) == 5
        expect(page.locator("#facts")).to_contain_text("0005.png")


def test_a_click_or_space_pauses(browser, with_skim):
    with opened(browser, with_skim) as page:
        hold(page)
        card(page, 1).press("Enter")
        video = page.locator("#video")
        for paused in (True, False):
            page.keyboard.press("Space")
            expect(video).to_have_js_property("paused", paused)
        for paused in (True, False):
            video.click()
            expect(video).to_have_js_property("paused", paused)
        button(page, "Next").click()
        page.keyboard.press("Space")
        expect(video).to_have_js_property("paused", True)
        expect(page.locator("#viewer-title")).to_contain_text("Event 3 of 5")
        page.keyboard.press("Space")
        page.keyboard.press("Escape")
        expect(video).to_have_js_property("paused", True)


def test_another_views_dot_opens_that_camera(browser, with_skim):
    with opened(browser, with_skim) as page:
        page.mouse.click(*on_timeline(page, 47, lane=2))
        expect(page.locator("#still img")).to_have_attribute("src", "views/002-1.jpg")
        expect(page.locator("#viewer-title")).to_contain_text("shed12:00:47")


@pytest.mark.parametrize("rank", [3, 1])
def test_a_double_click_opens_a_card(browser, with_skim, rank):
    """The second click falls on the backdrop, or on the video."""
    with opened(browser, with_skim) as page:
        hold(page)
        card(page, rank).dblclick(position={"x": 20, "y": 20})
        expect(page.locator("#toggle")).to_have_text("Pause")
        expect(page.locator("#viewer")).to_be_visible()
        page.mouse.click(5, 5)
        expect(page.locator("#viewer")).to_be_hidden()


def test_a_large_picture_zooms_to_full_size_and_can_be_saved(browser, tmp_path):
    cams = [Cam("door", files=((0, 2),), rate=1, size=(2560, 1440))]
    make_analysis(tmp_path, cams, [[(0, 1, 0, 2)]]).summarize(length="2s").save(tmp_path / "out")
    with opened(browser, tmp_path / "out") as page:
        card(page, 1).click()
        page.locator("#strip").get_by_role("button", name="door").click()
        picture = page.locator("#still img")
        fitted = picture.bounding_box()
        picture.click(position={"x": fitted["width"] - 5, "y": fitted["height"] - 5})
        full = picture.bounding_box()
        assert (full["width"], full["height"]) == pytest.approx((2560, 1440), abs=1)
        assert full["x"] + full["width"] < 1280, "the corner that was clicked is in sight"
        button(page, "Zoom").click()
        assert picture.bounding_box() == fitted
        for link, name in (("Save picture", "keyframes/001.jpg"), ("Save video", "skim.mp4")):
            # From disk, Chromium opens the file in a tab of its own instead of downloading it.
            with page.context.expect_page() as tab:
                page.get_by_role("link", name=link).click()
            expect(tab.value).to_have_url((tmp_path / "out" / name).as_uri())
            tab.value.close()


def test_the_main_paths_on_a_phone(browser, with_skim):
    with opened(browser, with_skim, **PHONE) as page:
        hold(page)
        page.touchscreen.tap(*on_timeline(page, 30, lane=2))
        expect(page.locator("#viewer-title")).to_contain_text("shed12:00:30")
        page.locator("#video").tap()
        expect(page.locator("#facts")).to_contain_text("Paused at")
        page.go_back()
        expect(page.locator("#viewer")).to_be_hidden()
        page.locator("#kind").select_option("vehicle")
        card(page, 2).tap()
        expect(page.locator("#viewer-title")).to_contain_text("Event 1 of 1")
        page.get_by_label("Speed").select_option("4")
        expect(page.locator("#toggle")).to_have_text("Replay")
        button(page, "Close").tap()
        expect(card(page, 2)).to_be_in_viewport()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
