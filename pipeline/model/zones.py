"""Time zones, and the local times that a change of summer time repeats or leaves out."""

import re
import zoneinfo
from datetime import datetime

from mvsum.model.errors import UsageError
from mvsum.model.names import folded, suggestion

_WHOLE_HOURS = re.compile(r"(?:utc|gmt)? ?([+-])(\d\d?)(?::?00)?")


def zone_name(name: str | None) -> str:
    """The IANA name of a zone as typed; the machine's zone for None."""
    if name is None:
        return _machine_zone()
    text = folded(str(name))
    if hours := _WHOLE_HOURS.fullmatch(text):
        # The Etc zones count westwards.
        text = f"etc/gmt{'-' if hours[1] == '+' else '+'}{int(hours[2])}"
    if text in ("utc", "z"):
        return "UTC"
    zones = sorted(zoneinfo.available_timezones())
    for zone in zones:
        if zone.casefold() == text.replace(" ", "_"):
            return zone
    cities = [zone for zone in zones if zone.casefold().endswith("/" + text.replace(" ", "_"))]
    hint = suggestion(cities[0] if cities else text, zones) if cities or "/" in text else ""
    raise UsageError(f"unknown time zone {name!r}; {hint or 'give a name such as Europe/Berlin, or UTC+2'}")


def _machine_zone() -> str:
    import tzlocal

    try:
        return zoneinfo.ZoneInfo(tzlocal.get_localzone_name() or "UTC").key
    except (LookupError, ValueError) as error:
        raise UsageError("this machine's time zone has no name; give one with --timezone") from error


def instants(local: datetime, zone: str) -> tuple[float, float]:
    """POSIX seconds of a naive time, by the offsets before and after any change of the clocks.

    They are equal as a rule, ascending for a time that occurs twice, and descending for one that never does.
    """
    info = zoneinfo.ZoneInfo(zone)
    return local.replace(tzinfo=info, fold=0).timestamp(), local.replace(tzinfo=info, fold=1).timestamp()
