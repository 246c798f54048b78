import re
from pathlib import Path

from switches import OFF

from mvsum.tasks import rules


def test_every_rule_has_a_scene_that_shows_what_it_is_for():
    tests = "".join(path.read_text("utf-8") for path in Path(__file__).parent.glob("*/test_*.py"))
    names = {name for name in vars(rules) if name.isupper()}
    assert set(re.findall(r'on_and_off\(\s*"(\w+)"', tests)) == names
    assert set(OFF) == names
