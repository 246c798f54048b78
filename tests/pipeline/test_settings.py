import re
from pathlib import Path

import pytest

import mvsum
from mvsum.settings import Settings, build, declarations, table


def test_text_and_typed_values_agree():
    assert build("paper", {"activity.level": ".5", "decode.width": "96"}) == build(
        "paper", {"activity.level": 0.5, "decode.width": 96}
    )


def test_every_default_survives_being_typed():
    typed = {setting.name: str(setting.value) for setting in declarations(Settings())}
    assert build("default", typed) == Settings()


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"selection.nu": 3}, "nearest is selection.mu"),
        ({"selection.mu": "1"}, "> 1"),
        ({"selection.mu": "inf"}, "finite"),
        ({"selection.mu": "lots"}, "selection.mu cannot be 'lots'"),
        ({"ranking.without": "all"}, "choose one of"),
    ],
)
def test_mistakes_are_named(overrides, message):
    with pytest.raises(mvsum.UsageError, match=re.escape(message)):
        build("default", overrides)


def test_the_docs_list_the_settings_as_declared():
    assert table() in (Path(__file__).parents[2] / "docs/settings.md").read_text(encoding="utf-8")


def test_every_public_name_resolves():
    assert all(callable(getattr(mvsum, name)) for name in mvsum.__all__)
