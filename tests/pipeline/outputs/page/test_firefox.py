"""The page's main paths in Firefox, driven through Marionette, which is built into it."""

import json
import os
import subprocess

import pytest
from browsing import program
from marionette_driver import Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

PREFERENCES = {
    "marionette.port": 0,  # any free one, which Firefox then writes into the profile
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "dom.ipc.processPrelaunch.enabled": False,
}


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    profile = tmp_path_factory.mktemp("firefox")
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program("firefox-esr"), "--headless", "--marionette", "--no-remote", "--profile", profile]
    environment = {**os.environ, "HOME": str(profile), "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    with subprocess.Popen(command, env=environment) as process:
        try:
            file = profile / "MarionetteActivePort"
            port = Wait(None, timeout=120).until(lambda _: file.exists() and file.read_text())
            driver = Marionette("127.0.0.1", port=int(port))
            driver.start_session()
            driver.set_window_rect(width=1280, height=1000)
            yield driver
            driver.delete_session()
        finally:
            process.terminate()


def test_the_main_paths(firefox, with_skim):
    def find(selector):
        return firefox.find_element("css selector", selector)

    def expect(selector, text):
        read = "return document.querySelector(arguments[0])?.textContent ?? ''"
        Wait(firefox, timeout=30).until(
            lambda _: text in firefox.execute_script(read, [selector]), message=f"{selector} lacks {text!r}"
        )

    def ranks():
        return [
            int(card.get_attribute("data-rank")) for card in firefox.find_elements("css selector", ".card")
        ]

    def press(key):
        firefox.actions.sequence("key", "keyboard").key_down(key).key_up(key).perform()

    firefox.navigate((with_skim / "index.html").as_uri())
    expect("#period", "2026-03-14 12:00:00 to 12:01:10")
    assert ranks() == [3, 1, 4, 2, 5]
    find("#length").send_keys(Keys.ARROW_LEFT)
    find("#colour option[value=red]").click()
    find("#from").send_keys("12:00:12" + Keys.ENTER)
    assert ranks() == [1, 2]

    firefox.execute_script("document.querySelector('video').playbackRate = 0.1")
    find("#play").click()
    press(" ")
    expect("#facts", "Paused at2026-03-14 12:00:1")
    find("#video").click()
    expect("#toggle", "Pause")
    find("#speed option[value='2']").click()
    expect("#toggle", "Replay")
    expect("#viewer-title", "Event 2 of 2gate12:00:48")

    find("#strip button:last-child").click()
    Wait(firefox, timeout=30).until(lambda _: "view=shed" in firefox.get_url())
    firefox.refresh()
    expect("#viewer-title", "Event 2 of 2shed12:00:47")
    fitted = find("#still img").rect["width"]
    find("#enlarge").click()
    assert find("#still img").rect["width"] == pytest.approx(2 * fitted, abs=2)
    press(Keys.ESCAPE)
    assert firefox.get_active_element().get_attribute("data-rank") == "2"
    find(".item:last-child .like").click()
    assert ranks() == [2, 1]
    firefox.go_back()
    expect(".card", "12:00:19")
    assert not any(notice.is_displayed() for notice in firefox.find_elements("css selector", ".warning"))
