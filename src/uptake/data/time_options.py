"""Time formats and time zones by name. `--help` imports this module, so it must stay light."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from uptake.errors import UptakeError

DATE_ORDERS = ("day-first", "month-first")
TIME_FORMATS = (*DATE_ORDERS, "seconds", "milliseconds", "microseconds", "nanoseconds", "spreadsheet")

_OFFSET = re.compile(r"(?:UTC|GMT)? ?([+-]|(?=\d\d?$))(\d\d|\d(?!\d))(?::?([0-5]\d))?", re.IGNORECASE)
# By hours east of UTC. CST, IST and AST are omitted, since each names several widely used zones.
_ABBREVIATIONS = {
    -10: "HST",
    -9: "AKST",
    -8: "PST AKDT",
    -7: "MST PDT",
    -6: "MDT",
    -5: "EST CDT",
    -4: "EDT",
    -3: "ADT BRT",
    0: "Z UT UTC GMT WET",
    1: "CET MEZ BST WEST WAT",
    2: "CEST MESZ EET SAST CAT",
    3: "EEST MSK EAT",
    5: "PKT",
    7: "WIB ICT",
    8: "HKT SGT AWST",
    9: "JST KST",
    9.5: "ACST",
    10: "AEST",
    10.5: "ACDT",
    11: "AEDT",
    12: "NZST",
    13: "NZDT",
}
_HOURS_BY_ABBREVIATION = {name: hours for hours, names in _ABBREVIATIONS.items() for name in names.split()}


def parse_timezone(name: str | None) -> tzinfo:
    """Return the zone `name`, such as `Europe/Berlin` or `+05:30`; UTC for None."""
    if name is None or name.upper() == "UTC":
        return UTC
    try:
        if offset := _OFFSET.fullmatch(name):
            sign, hours, minutes = offset.groups("0")
            return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))
        return ZoneInfo(name)
    except KeyError, ValueError, OSError:
        raise UptakeError(f"Unknown time zone {name!r}. Write a name such as Europe/Berlin, or +05:30.") from None


def find_stated_zone(name: str, default: str | None) -> tzinfo | None:
    """Return the zone that a log states for a time, or None if it is unknown or ambiguous.

    An abbreviation is a fixed offset. Those that the zone `default` uses take its offsets.
    """
    for month in (1, 7):
        sample = datetime(datetime.now(UTC).year, month, 1, tzinfo=parse_timezone(default))
        if sample.tzname() == name.upper():
            return timezone(sample.utcoffset() or timedelta())
    if (hours := _HOURS_BY_ABBREVIATION.get(name.upper())) is not None:
        return timezone(timedelta(hours=hours))
    try:
        return parse_timezone(name)
    except UptakeError:
        return None
