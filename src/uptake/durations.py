"""Durations as text, as hours, and as the index's microseconds."""

import math
import re
from typing import NamedTuple

from uptake.errors import UptakeError

Duration = float | str

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
# Timestamps lie within ±2^58 µs (years 1 to 9999), so sums with these sentinels fit in 64 bits.
MIN_TIME = -(2**60)
MAX_TIME = 2**61

_UNIT_HOURS = {
    spelling: hours
    for hours, spellings in {
        1 / 3600: "s sec secs second seconds",
        1 / 60: "m min mins minute minutes",
        1.0: "h hr hrs hour hours",
        24.0: "d day days",
        168.0: "w week weeks",
    }.items()
    for spelling in spellings.split()
}
_NUMBER_AND_UNIT = re.compile(rf"(.+?)\s*({'|'.join(_UNIT_HOURS)})?")


class Cell(NamedTuple):
    """A pair of time spans, in hours: one cell of the grid."""

    tau_sus: float
    tau_fos: float

    @classmethod
    def parse(cls, tau_sus: Duration, tau_fos: Duration) -> Cell:
        return cls(parse_hours(tau_sus, "tau_sus"), parse_hours(tau_fos, "tau_fos"))

    @property
    def directory_name(self) -> str:
        return f"sus{format_hours(self.tau_sus)}_fos{format_hours(self.tau_fos)}"


def parse_hours(duration: Duration, label: str = "A span") -> float:
    """Parse a positive duration as hours, rounded so that it round-trips through `format_hours`.

    >>> parse_hours("90min"), parse_hours("7d"), parse_hours(8), parse_hours("inf")
    (1.5, 168.0, 8.0, inf)
    """
    match = _NUMBER_AND_UNIT.fullmatch(str(duration).strip().lower())
    try:
        hours = round(float(match[1]) * _UNIT_HOURS[match[2] or "h"], 10) if match else math.nan
    except ValueError:
        hours = math.nan
    if not hours > 0:
        raise UptakeError(
            f"{label} must be a positive number of hours, inf, or text such as '90min' or '7d', not {duration!r}."
        )
    return hours


def to_microseconds(hours: float) -> int:
    """Convert hours to microseconds, capped at `MAX_TIME`."""
    return round(min(hours * HOUR, MAX_TIME))


def format_hours(hours: float) -> str:
    """Format hours for a result path: `168`, `1.5`, `inf`."""
    return f"{hours:.10f}".rstrip("0").rstrip(".")


def format_duration(hours: float) -> str:
    """Format hours compactly, for axis labels and table cells.

    >>> format_duration(168), format_duration(0.5), format_duration(math.inf)
    ('168 h', '30 min', '∞')
    """
    if math.isinf(hours):
        return "∞"
    if hours < 1 / 60:
        return f"{hours * 3600:.3g} s"
    return f"{hours * 60:.3g} min" if hours < 1 else f"{round(hours, 2):,g} h"


def describe_duration(hours: float) -> str:
    """Format hours in words, for sentences.

    >>> describe_duration(168), describe_duration(24), describe_duration(1.5), describe_duration(1 / 60)
    ('7 days', '1 day', '90 minutes', '1 minute')
    """
    if math.isinf(hours):
        return "unlimited"
    units = {"day": DAY, "hour": HOUR, "minute": MINUTE, "second": SECOND, "millisecond": 1000, "microsecond": 1}
    counts = {unit: hours * HOUR / microseconds for unit, microseconds in units.items()}
    unit = next((unit for unit, count in counts.items() if count >= 2 or round(count, 2) == 1), "microsecond")
    count = counts[unit]
    text = f"{round(count, 1 if count < 10 else 0):,g}"
    return f"{text} {unit}{'' if text == '1' else 's'}"
