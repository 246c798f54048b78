from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from trees import utc

from mvsum.model.errors import UsageError
from mvsum.model.names import choose_cameras
from mvsum.model.times import Length, Moment, format_seconds, format_wall, parse_length, parse_moment, window
from mvsum.model.zones import instants, zone_name

BERLIN = "Europe/Berlin"
NOW = utc("2026-03-15 11:00")
quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)
zones = st.sampled_from([BERLIN, "UTC", "America/St_Johns", "Asia/Kolkata", "Australia/Lord_Howe"])


@pytest.mark.parametrize(
    "text",
    [
        "90",
        "90s",
        "1m30s",
        "1 min 30 sec",
        "1.5 min",
        "1,5 min",
        "1:30",
        "0:01:30",
        " 90 S ",
        90,
        timedelta(0, 90),
    ],
)
def test_ninety_seconds(text):
    assert parse_length(text) == Length(90, None)


@quick
@given(
    parts=st.tuples(st.integers(0, 99), st.integers(0, 59), st.integers(1, 59)),
    units=st.sampled_from([("h", "m", "s"), ("hr", "min", "sec"), ("Hours", "Minutes", "Seconds")]),
    before=st.sampled_from(["", " ", "\N{NO-BREAK SPACE}"]),
    between=st.sampled_from(["", " ", ", "]),
)
def test_a_duration_in_any_spelling(parts, units, before, between):
    seconds = parts[0] * 3600 + parts[1] * 60 + parts[2]
    text = between.join(f"{part}{before}{unit}" for part, unit in zip(parts, units, strict=True) if part)
    assert parse_length(text) == parse_length(format_seconds(seconds)) == Length(seconds, None)
    assert parse_moment(text, BERLIN, NOW) == Moment(seconds, False)
    assert parse_moment(f"-{text}", BERLIN, NOW) == parse_moment(f"{text} ago", BERLIN, NOW)
    assert parse_moment(f"-{text}", BERLIN, NOW) == Moment(NOW - seconds, True)


@quick
@given(st.integers(1, 1000), st.sampled_from(["%", " %"]))
def test_a_percentage(tenths, sign):
    assert parse_length(f"{tenths / 10:g}{sign}") == Length(None, pytest.approx(tenths / 1000))


@pytest.mark.parametrize(
    "text",
    [
        "",
        "0",
        "-5s",
        "0%",
        "101%",
        "1:75",
        "1m30",
        "30s1m",
        "1,000s",
        "5 parsecs",
        "nan",
        "inf",
        True,
        float("nan"),
    ],
)
def test_wrong_lengths(text):
    with pytest.raises(UsageError, match="length"):
        parse_length(text)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("2026-03-14 09:00", "2026-03-14 08:00"),
        ("2026/3/14 9:00", "2026-03-14 08:00"),
        ("2026-03-14T09:00:00.5Z", "2026-03-14 09:00:00.5"),
        ("2026-03-14 09:00 UTC", "2026-03-14 09:00"),
        ("2026-03-14 09:00 -0500", "2026-03-14 14:00"),
        ("2026-03-14 09:00 America/New_York", "2026-03-14 13:00"),
        ("2026-03-14 24:00", "2026-03-14 23:00"),
        ("14.03.2026 09:00", "2026-03-14 08:00"),
        ("3/14/2026 9:00 AM", "2026-03-14 08:00"),
        ("14 Mar 2026 09:00", "2026-03-14 08:00"),
        ("March 14, 2026, 9am", "2026-03-14 08:00"),
        ("20260314_090000", "2026-03-14 08:00"),
        ("20260314T090000Z", "2026-03-14 09:00"),
        ("20260314", "2026-03-13 23:00"),
        ("2026-10-25T02:30+01:00", "2026-10-25 01:30"),
        ("09:00", "2026-03-15 08:00"),
        ("09:00Z", "2026-03-15 09:00"),
        ("9pm", "2026-03-15 20:00"),
        ("12:30 AM", "2026-03-14 23:30"),
        ("Yesterday", "2026-03-13 23:00"),
        ("yesterday 22:00", "2026-03-14 21:00"),
        ("today", "2026-03-14 23:00"),
        ("now", "2026-03-15 11:00"),
        ("-24h", "2026-03-14 11:00"),
        (timedelta(hours=-24), "2026-03-14 11:00"),
        (date(2026, 3, 14), "2026-03-13 23:00"),
        (datetime(2026, 3, 14, 9), "2026-03-14 08:00"),
    ],
)
def test_wall_times(typed, expected):
    assert parse_moment(typed, BERLIN, NOW) == Moment(utc(expected), True)


@pytest.mark.parametrize(
    ("typed", "seconds"), [("0", 0), ("0:30", 30), ("45:00", 2700), ("1:02:03", 3723), ("+90s", 90)]
)
def test_offsets(typed, seconds):
    assert parse_moment(typed, BERLIN, NOW) == Moment(seconds, False)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("1:30", "01:30 for the time of day, or 1m30s"),
        ("01/02/2026", "order of day and month"),
        ("2026-10-25 02:30", r"twice.*02:30:00\+02:00 or .*02:30:00\+01:00"),
        ("2026-03-29 02:30", "does not occur"),
        ("2026-02-30", "not a valid time"),
        ("2026-03-14 25:00", "not a valid time"),
        ("2026-03-14 09:00 EST", "cannot read"),
        ("-24", "cannot read"),
        ("soon", "cannot read"),
    ],
)
def test_ambiguous_and_wrong_times(typed, message):
    with pytest.raises(UsageError, match=message):
        parse_moment(typed, BERLIN, NOW)


@quick
@given(st.integers(10**9, 2 * 10**9), zones, zones)
def test_a_shown_time_reads_back_with_or_without_its_zone(posix, zone, other_zone):
    assert parse_moment(format_wall(posix, zone), other_zone) == Moment(posix, True)
    local = datetime.fromtimestamp(posix, ZoneInfo(zone)).replace(tzinfo=None)
    if len(set(instants(local, zone))) == 1:
        assert parse_moment(str(local), zone) == Moment(posix, True)


@quick
@given(
    st.lists(st.sampled_from([*"0129:-+.,/ %hmsTz", "2026-03-14", "9999", "0000", "24:00", "pm"])).map(
        "".join
    )
)
def test_any_text_gives_a_usable_value_or_a_message(text):
    try:
        assert format_wall(parse_moment(text, BERLIN, NOW).seconds, BERLIN)
    except UsageError as error:
        assert "\n" not in str(error)
    try:
        length = parse_length(text)
    except UsageError:
        return
    assert (length.seconds or length.share) > 0


def test_a_window_is_on_the_cameras_clock():
    assert window("2026-03-14 09:01", "5m", "UTC", utc("2026-03-14 09:00"), 30) == (60, 270)
    with pytest.raises(UsageError, match="not before"):
        window("2m", "1m", "UTC", None, 0)


def test_zones(monkeypatch):
    assert zone_name("europe/berlin") == BERLIN
    assert format_wall(0, zone_name("UTC+2")) == "1970-01-01T02:00:00+02:00"
    for typed in ("Europe/Berln", "Berlin"):
        with pytest.raises(UsageError, match=BERLIN):
            zone_name(typed)


def test_cameras_are_chosen_as_typed():
    names = ["Door", "door", "Tu\u0308r", "a,b", "a", "b"]
    assert choose_cameras(["door", "TÜR"], names) == [1, 2]
    assert choose_cameras("a,b", names) == [3]
    assert choose_cameras("b, a", names) == [4, 5]
