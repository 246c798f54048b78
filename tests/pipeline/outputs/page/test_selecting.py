"""The page's heading, filters, cards and timeline."""

import json
import re

import numpy as np
import pytest
from browsing import PHONE, button, card, on_timeline, opened, ranks, type_period
from handmade import NOON, Cam, make_analysis
from PIL import Image
from playwright.sync_api import expect


def drawings(page):
    """The timeline and the map of look-alikes, which is only drawn while in sight."""
    page.locator("#embedding").scroll_into_view_if_needed()
    page.wait_for_function("() => embeddingMarks.length === state.length")
    return [page.locator(canvas).evaluate("c => c.toDataURL()") for canvas in ("#timeline", "#embedding")]


def test_the_slider_and_the_order(browser, stills):
    with opened(browser, stills) as page:
        expect(page.locator("h1")).to_have_text("5 events on 3 cameras")
        assert ranks(page) == [3, 1, 4, 2, 5]
        before = drawings(page)
        page.get_by_label("Length").press("ArrowLeft")
        assert ranks(page) == [3, 1, 4, 2]
        page.get_by_label("Length").fill("3")
        button(page, "Highlights first").click()
        assert ranks(page) == [1, 2, 3]
        expect(page.locator("#count")).to_have_text("3 of 5 events")
        assert not set(drawings(page)) & set(before)
        gate = page.locator("#coverage tr").nth(1).locator("td")
        assert gate.all_inner_texts() == ["1 min", "−2.0 s", "1", "1"]


def test_events_are_counted_and_come_before_other_pictures(browser, yard, tmp_path):
    yard.summarize(keyframes=2).save(tmp_path)
    with opened(browser, tmp_path) as page:
        expect(page.locator("h1")).to_have_text("2 of 5 events on 3 cameras")
        expect(page).to_have_title("2 of 5 events on 3 cameras · mvsum")
    yard.summarize(keyframes=12).save(tmp_path)
    with opened(browser, tmp_path) as page:
        expect(page.locator("h1")).to_have_text("5 events on 3 cameras")
        expect(page.locator("#count")).to_have_text("5 events and 7 other pictures")
        assert ranks(page)[:5] == [3, 1, 4, 2, 5]
        expect(page.locator("#cards > li").nth(5)).to_contain_text("These are not events")


def test_a_card_shows_its_subjects_views_and_source(browser, stills):
    with opened(browser, stills) as page:
        first = card(page, 1)
        for text in ("door", "12:00:19", "view0-0.mp4", "at 0:19", "gate", "shed"):
            expect(first).to_contain_text(text)
        expect(first.locator(".closeup")).to_have_text(["red person", "black animal"])
        expect(first.locator(".closeup img").last).to_have_js_property("naturalWidth", 48)
        expect(first.locator("> .picture .box")).to_have_count(2)
        picture, box = (first.locator(part).first.bounding_box() for part in ("img", ".box"))
        assert box["x"] == pytest.approx(picture["x"] + 0.25 * picture["width"], abs=4)
        assert box["y"] + box["height"] == pytest.approx(picture["y"] + 0.9 * picture["height"], abs=4)
        button(page, "Outlines").click()
        expect(first.locator(".box").first).to_be_hidden()
    whole, person = (Image.open(stills / name) for name in ("keyframes/001.jpg", "closeups/001-1.jpg"))
    around_box = np.asarray(whole.crop((36, 12, 84, 93)), float)
    assert np.abs(np.asarray(person) - around_box).mean() < 2


def test_filters_by_camera_kind_and_colour(browser, stills):
    with opened(browser, stills) as page:
        page.locator("#colour").select_option("red")
        assert ranks(page) == [1, 2, 5]
        page.locator("#kind").select_option("person")
        assert ranks(page) == [1, 5]
        page.locator("#colour").select_option("black")
        assert ranks(page) == [3], "one subject must be both"
        page.locator("#camera").select_option("shed")
        expect(page.locator("#nothing")).to_be_visible()
        button(page, "Clear filters").click()
        page.locator("#camera").select_option("shed")
        assert ranks(page) == [1, 4, 2]
        expect(page.locator(".card .heading .camera")).to_have_text(["shed"] * 3)
        expect(page.locator("h1")).to_have_text("3 of 5 events, seen by shed")


def test_a_typed_period(browser, stills):
    with opened(browser, stills) as page:
        for start, end in [
            ("12:00:13", "12:00:34"),
            (" 2026-03-14  12.00.13 ", "12:00:34 PM"),
            ("2026-03-14T12:00:13", "2026/3/14, 12:00:34"),
        ]:
            type_period(page, start, end)
            assert ranks(page) == [1, 4]
            expect(page.locator("h1")).to_have_text("2 of 5 events on 3 cameras")
            expect(page.locator("#period")).to_have_text("2026-03-14 12:00:13 to 12:00:34 (UTC)")
            expect(page.locator("#coverage td").first).to_have_text("21 s")
            button(page, "Clear filters").click()
        for start, end, message in [
            ("noon", "", "“noon” is not a time"),
            ("", "2026-02-30 12:00", "is not a time"),
            ("", "14/03 12:00", "is not a time"),
            ("12:00:40", "12:00:30", "must end after it starts"),
            ("3 pm", "", "It runs from 2026-03-14 12:00:00 to 12:01:10"),
        ]:
            type_period(page, start, end)
            expect(page.locator("#period-error")).to_contain_text(message)


def test_a_typed_period_over_a_night_and_a_change_of_clocks(browser, tmp_path):
    evening = 1_774_724_400.0  # 2026-03-28 20:00 in Berlin, where 02:00 then becomes 03:00
    hours = [0.5, 3, 8.5, 9.5]
    events = [[(0, 3600 * hour, 3600 * hour, 3600 * hour + 5)] for hour in hours]
    cams = [Cam("door", files=((0, 36_000),), origin=evening)]
    make_analysis(tmp_path, cams, events, with_video=False).summarize(timezone="Europe/Berlin").save(
        tmp_path / "out"
    )
    with opened(browser, tmp_path / "out", timezone_id="America/Denver") as page:
        type_period(page, "10pm", "6")
        assert ranks(page) == [2, 3]
        expect(page.locator("#period")).to_contain_text("2026-03-28 22:00:00 to 2026-03-29 06:00:00")
        type_period(page, "06:00", "")
        assert ranks(page) == [4]


def test_a_typed_period_without_a_wall_clock(browser, long_page):
    out, times = long_page
    with opened(browser, out) as page:
        for start, end in [("1:35", "2:05"), ("95", "2m5s"), ("0:01:35", "2 min 5 s")]:
            type_period(page, start, end)
            assert [times[rank - 1] for rank in ranks(page)] == [100, 110, 120]
            button(page, "Clear filters").click()


def test_more_like_this(browser, stills):
    text = (stills / "index.html").read_text()
    looks = np.array(json.loads(re.search(r'application/json">(.*?)</script>', text)[1])["looks"])
    with opened(browser, stills) as page:
        for rank in (4, 2):
            page.locator(f'li:has([data-rank="{rank}"])').get_by_text("More like this").click()
            assert ranks(page) == list(np.argsort(np.linalg.norm(looks - looks[rank - 1], axis=1)) + 1)
            expect(card(page, rank)).to_be_focused()
        expect(page.locator("#likeness")).to_contain_text("Most like gate at 12:00:48")
        button(page, "Undo").click()
        assert ranks(page) == [3, 1, 4, 2, 5]


def test_the_timeline_by_mouse(browser, stills):
    with opened(browser, stills) as page:
        page.mouse.click(*on_timeline(page, 45 + 5 - 2, lane=1))
        expect(page.locator("#still img")).to_have_attribute("src", "keyframes/002.jpg")
        page.locator("#strip").get_by_role("button", name="shed").click()
        expect(page.locator("#still img")).to_have_attribute("src", "views/002-1.jpg")
        expect(page.locator("#still img")).to_have_js_property("naturalWidth", 320)
        button(page, "Close").click()
        page.mouse.move(*on_timeline(page, 13, lane=2))
        page.mouse.down()
        page.mouse.move(*on_timeline(page, 34, lane=2), steps=3)
        page.mouse.up()
        assert ranks(page) == [1, 4]
        expect(page.locator("#from")).to_have_value("12:00:13")
        button(page, "All").click()
        assert len(ranks(page)) == 5


def test_the_keyboard_alone(browser, stills):
    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    with opened(browser, stills) as page:
        press(*["Tab"] * 6, "ArrowRight", "ArrowRight")
        expect(page.locator("#pointed")).to_have_text("door at 12:00:19")
        press("+", "+", "+")
        assert ranks(page) == [1]
        press("0", "Enter", "ArrowRight")
        expect(page.locator("#viewer-title")).to_contain_text("Event 3 of 5")
        press("Escape", *["Tab"] * 10, "ArrowRight", "Enter")
        expect(page.locator("#still img")).to_have_attribute("src", "keyframes/001.jpg")
        press("Escape")
        expect(card(page, 1)).to_be_focused()


@pytest.mark.parametrize(("origin", "hour"), [(NOON, "12:00"), (None, "0")])
def test_a_stated_offset_gives_one_clock(browser, tmp_path, origin, hour):
    cams = [Cam("slow", origin=origin, shift=30), Cam("right", origin=origin)]
    events = [[(0, 10, 9, 12)], [(1, 20, 19, 22)], [(1, 50, 49, 52)]]
    make_analysis(tmp_path, cams, events, with_video=False).summarize().save(tmp_path / "out")
    with opened(browser, tmp_path / "out") as page:
        expect(page.locator(".card time")).to_have_text([f"{hour}:{second}" for second in (20, 40, 50)])
        expect(page.locator("#coverage td:nth-of-type(2)")).to_have_text(["+30.0 s", "none"])
        card(page, 1).click()
        expect(page.locator("#facts")).to_contain_text(re.compile(f"Camera’s clock[0-9- ]*{hour}:10"))


def test_the_address_holds_the_event_and_the_selection(browser, stills):
    def check(page):
        expect(page.locator("#still img")).to_have_attribute("src", "views/001-2.jpg")
        assert ranks(page) == [1, 2]
        expect(page.locator("#from")).to_have_value("12:00:12")

    with opened(browser, stills) as page:
        page.get_by_label("Length").fill("4")
        page.locator("#colour").select_option("red")
        type_period(page, "12:00:12", "")
        card(page, 1).click()
        page.locator("#strip").get_by_role("button", name="shed").click()
        expect(page).to_have_url(re.compile("view=shed"))
        fragment = page.evaluate("location.hash")
        page.reload()
        check(page)
        page.go_back()
        expect(page.locator("#viewer")).to_be_hidden()
        assert ranks(page) == [1, 2]
        page.go_back()
        page.go_back()
        expect(page.locator("#count")).to_have_text("4 of 5 events")
    with opened(browser, stills, fragment) as page:
        check(page)
    with opened(browser, stills, "#event=e0&length=x&period=9_1&camera=gone&like=%") as page:
        expect(page.locator("#no-event")).to_contain_text("not in this summary")
        assert len(ranks(page)) == 5


def test_two_thousand_events_build_few_cards(browser, long_page):
    out, times = long_page
    with opened(browser, out) as page:
        assert ranks(page) == list(np.argsort(times)[:60] + 1)
        button(page, "Show more (1,940 left)").click()
        assert ranks(page) == list(np.argsort(times)[:180] + 1)
        page.get_by_label("Length").fill("40")
        assert ranks(page) == list(np.argsort(times[:40]) + 1)


def test_the_place_is_kept_far_down_a_long_page(browser, long_page):
    out, times = long_page
    in_time = np.argsort(times) + 1
    with opened(browser, out) as page:
        page.add_style_tag(content="* { overflow-anchor: none }")  # as in browsers that keep no place
        button(page, "Show more (1,940 left)").click()
        far = card(page, in_time[150])
        far.scroll_into_view_if_needed()
        place = far.bounding_box()["y"]
        far.click()
        page.mouse.wheel(0, 3000)
        button(page, "Close").click()
        expect(far).to_be_focused()
        assert far.bounding_box()["y"] == place
        page.get_by_label("Length").fill("1999")
        assert far.bounding_box()["y"] == pytest.approx(place, abs=1)
        page.get_by_label("Length").fill("1000")
        expect(page.get_by_label("Length")).to_be_focused()
        expect(card(page, next(rank for rank in in_time[148:] if rank <= 1000))).to_be_in_viewport()
        last = ranks(page)[-1]
        card(page, last).click()
        button(page, "Next").click()
        page.keyboard.press("Escape")
        following = card(page, ranks(page)[ranks(page).index(last) + 1])
        expect(following).to_be_focused()
        expect(following).to_be_in_viewport()
        button(page, "Highlights first").click()
        expect(card(page, 1)).to_be_in_viewport()


def test_a_finger_scrolls_over_the_slider_or_slides_it(browser, long_page):
    def swipe(share, right, down):
        box = page.get_by_label("Length").bounding_box()
        x, y = box["x"] + share * box["width"], box["y"] + box["height"] / 2
        for step in range(9):
            points = [{"x": x + right * step / 8, "y": y + down * step / 8}]
            kind = "touchMove" if step else "touchStart"
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    with opened(browser, long_page[0], **PHONE) as page:
        screen = page.context.new_cdp_session(page)
        page.get_by_label("Length").scroll_into_view_if_needed()
        swipe(0.95, -60, 0)
        expect(page.locator("#count")).to_contain_text("of 2,000 events")
        page.get_by_label("Length").press("End")
        before = page.evaluate("scrollY")
        swipe(0.3, 2, -200)
        page.wait_for_function("before => scrollY > before + 100", arg=before)
        expect(page.locator("#count")).to_have_text("2,000 events")
        expect(page.get_by_label("Length")).to_have_value("2000")
