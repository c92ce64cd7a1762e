from datetime import UTC, date, datetime

import pandas as pd
import pytest

from uptake import UptakeError
from uptake.data.timestamps import TimestampParser, parse_timestamp

TIME = datetime(2024, 3, 13, 15, 30, tzinfo=UTC)
SECONDS = int(TIME.timestamp())


def parse_seconds(*values, **options):
    return (TimestampParser("the log", **options).parse_column(pd.Series(values, name="time")) / 1e6).tolist()


SPELLINGS = [
    *(SECONDS * 1000**power for power in range(4)),
    str(SECONDS),
    f" {SECONDS}000 ",
    f"{SECONDS},0",
    float(SECONDS),
    TIME,
    "2024-03-13T15:30:00Z",
    "2024-03-13T15:30:00.000000001Z",
    "2024-03-13 15:30",
    "2024-03-13T21:00:00+05:30",
    "2024-03-13 11:30:00 -0400",
    "2024-03-13 15:30:00 UTC",
    "2024/03/13 15:30:00",
    "20240313T153000Z",
    "Wed Mar 13 16:30:00 +0100 2024",
    "Wed, 13 Mar 2024 15:30:00 GMT",
    "13 Mar 2024 15:30",
    "13-Mar-24 15:30",
    "March 13, 2024 3:30 pm",
    "13/03/2024 15:30",
    "13.3.2024, 15:30:00",
    "3/13/24 3:30\u202fPM",
    "13.03.2024 15.30",
    "13.03.2024 16:30 MEZ",
    "2024-03-13 10:30:00 EST",
    "2024-03-13 8:30 AM PDT",
    "2024-03-13 16:30 Europe/Berlin",
    "2024-03-13 21:00:00 UTC+05:30",
    "2024-03-13 16:30:00 +0100 CET",
    "2024-03-13T16:30:00+01:00[Europe/Paris]",
    "Wed Mar 13 16:30:00 CET 2024",
    "Wed Mar 13 2024 10:30:00 GMT-0500 (Eastern Standard Time)",
]


@pytest.mark.parametrize("spelling", SPELLINGS, ids=str)
def test_spellings(spelling):
    assert parse_seconds(spelling) == [SECONDS]
    assert parse_seconds(spelling, "2024-03-13T15:30:00Z", SECONDS) == [SECONDS] * 3
    assert parse_timestamp(spelling, "at") == SECONDS * 10**6


def test_microsecond_precision():
    for spelling in (f"{SECONDS}.000001", SECONDS * 10**6 + 1, "2024-03-13T15:30:00.000001Z"):
        assert parse_timestamp(spelling, "at") == SECONDS * 10**6 + 1
    assert parse_timestamp(date(1970, 1, 2), "at") == 86_400 * 10**6


def test_one_date_determines_order():
    assert parse_seconds("01/02/2024", "13/02/2024") == parse_seconds("2024-02-01", "2024-02-13")
    assert parse_seconds("01/02/2024", "02/13/2024") == parse_seconds("2024-01-02", "2024-02-13")
    assert parse_seconds("1/2/2024 12:05 AM", "1/13/2024 1:05 PM") == parse_seconds(
        "2024-01-02 00:05", "2024-01-13 13:05"
    )


@pytest.mark.parametrize(
    ("value", "time_format", "expected"),
    [
        ("01/02/2024", "day-first", "2024-02-01"),
        ("01/02/2024", "month-first", "2024-01-02"),
        ("45364.5", "spreadsheet", "2024-03-13 12:00"),
        ("45364,5", "spreadsheet", "2024-03-13 12:00"),
        (45364, "seconds", "1970-01-01 12:36:04"),
        (2011, "%Y", "2011-01-01"),
        (202403, "%Y%m", "2024-03-01"),
        ("20240313", "%Y%m%d", "2024-03-13"),
        (20240313.0, "%Y%m%d", "2024-03-13"),
        (2024031315, "%Y%m%d%H", "2024-03-13 15:00"),
        (20240313153000, "%Y%m%d%H%M%S", "2024-03-13 15:30"),
    ],
)
def test_ambiguous_time_requires_format(value, time_format, expected):
    with pytest.raises(UptakeError, match=f"--time-format {time_format}"):
        parse_seconds(value)
    assert parse_seconds(value, time_format=time_format) == parse_seconds(expected)


def test_timezone_applies_to_naive_times():
    local = ["2024-03-13 16:30", "13.03.2024 16:30", "2024-03-13T15:30Z", SECONDS]
    assert parse_seconds(*local, timezone="Europe/Berlin") == parse_seconds(*local, timezone="+01:00") == [SECONDS] * 4
    with pytest.raises(UptakeError, match="repeats or skips"):
        parse_seconds("2024-10-27 02:30", timezone="Europe/Berlin")


@pytest.mark.parametrize(
    "value",
    ["", None, "now", "March", "15:30", "2024-03", "2024-02-30", "02/13/2024", "2024", "inf", "2024-03-13 10:00 IST"],
)
def test_invalid_time_is_refused(value):
    with pytest.raises(UptakeError, match="Row 1 "):
        parse_seconds("13/02/2024", value)


def test_rounded_time_is_refused():
    with pytest.raises(UptakeError, match="rounded"):
        parse_seconds("1.71034E+12")


def test_timezone_resolves_ambiguous_abbreviation():
    assert parse_seconds("2024-03-13 23:30 CST", timezone="Asia/Shanghai") == [SECONDS]
    assert parse_seconds("2024-03-13 09:30 CST", timezone="America/Chicago") == [SECONDS]


def test_lenient_parser_reads_past_invalid_values():
    times = parse_seconds(
        "soon",
        "31 Feb 2024 10:00",
        "13 Mar 2024 15:30",
        "02/13/2024",
        "13/03/2024 15:30",
        "14/03/2024",
        is_lenient=True,
    )
    assert [time > 0 for time in times] == [False, False, True, False, True, True]
