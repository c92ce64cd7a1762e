import math

import pytest

from uptake import UptakeError
from uptake.durations import HOUR, MAX_TIME, SECOND, format_hours, parse_hours, to_microseconds


@pytest.mark.parametrize(
    ("duration", "expected"),
    [(24, 24), ("24", 24), (" 7 D ", 168), ("1.5h", 1.5), ("2 weeks", 336), ("30 mins", 0.5), ("Inf", math.inf)],
)
def test_parse_hours_accepts_units(duration, expected):
    assert parse_hours(duration) == expected


@pytest.mark.parametrize("duration", [0, -1, "", "soon", "7 months", math.nan, None, True])
def test_parse_hours_rejects_invalid_values(duration):
    with pytest.raises(UptakeError, match="tau_fos must be a positive"):
        parse_hours(duration, "tau_fos")


def test_format_hours_round_trips_to_the_microsecond():
    for seconds in range(1, 4000):
        assert to_microseconds(parse_hours(format_hours(parse_hours(f"{seconds}s")))) == seconds * SECOND
    assert (to_microseconds(720), to_microseconds(math.inf), format_hours(math.inf)) == (720 * HOUR, MAX_TIME, "inf")
