from datetime import date, time

import pandas as pd
import pytest

from tests.io.assertions import list_rows
from uptake import UptakeError, read_log

EXPECTED = [pd.Timestamp(f"2024-03-13 {clock}").timestamp() for clock in ("09:30", "15:05")]


def read_times(columns, **options):
    log = read_log(pd.DataFrame(columns).assign(user="a", source="b", topic="x"), **options)
    return [row[3] for row in list_rows(log)]


@pytest.mark.parametrize(
    "clocks",
    [
        *(["9:30", "15:05:00"], ["0930", "1505"], [930, 1505], ["93000", "150500"], ["09.30", "15.05"], [9.3, 15.05]),
        *(["9h30", "15 h 05"], ["9:30 a.m.", "3.05pm"], ["9.30.00", "15.05 Uhr"], ["10:30 CET", "10:05 -05:00"]),
        *([time(9, 30), time(15, 5)], [0.3958333, 0.6284722], pd.to_timedelta(["9:30:00", "15:05:00"])),
    ],
    ids=str,
)
def test_date_beside_time_of_day(clocks):
    assert read_times({"date": "13.03.2024", "time": clocks}) == EXPECTED


@pytest.mark.parametrize(
    "day", ["2024-03-13", 20240313, "Mar 13, 2024", date(2024, 3, 13), pd.Timestamp("2024-03-13")], ids=str
)
@pytest.mark.parametrize("names", [("date", "time"), ("created_at", "time_of_day")], ids=str)
def test_spellings_of_date_column(day, names):
    assert read_times({names[0]: day, names[1]: ["09:30", "15:05"]}) == EXPECTED


def test_complete_time_is_not_combined():
    assert read_times({"date": "2024-03-13", "time": EXPECTED}) == EXPECTED
    assert read_times({"date": ["2024-03-13 09:30", "2024-03-13 15:05"], "hour": [9, 15]}) == EXPECTED


@pytest.mark.parametrize("clock", ["", "2575"])
def test_invalid_time_of_day_is_bad_row(clock):
    with pytest.raises(UptakeError, match=r"Row 1 .*--on-bad-rows"):
        read_times({"date": "2024-03-13", "time": ["0930", clock]})


def test_zone_column():
    local = ["2024-03-13 10:30", "2024-03-13 11:05"]
    assert read_times({"time": local, "timezone": ["+0100", "America/New_York"]}) == EXPECTED
    assert read_times({"time": local, "tz": ["", "EDT"]}, timezone="Europe/Berlin") == EXPECTED
    assert read_times({"time": EXPECTED, "timezone": "Quito"}) == EXPECTED
    with pytest.raises(UptakeError, match="'Quito' is unknown"):
        read_times({"time": local, "timezone": "Quito"})


def test_date_order_is_settled_over_all_files(read_content):
    ambiguous, day_first, month_first = (
        f"user,source,topic,time\na,b,x,{day}/2024\n" for day in ("01/03", "13/03", "03/14")
    )
    assert read_content(ambiguous, day_first).to_frame()["time"].dt.month.tolist() == [3, 3]
    with pytest.raises(UptakeError, match="day-first or as month-first"):
        read_content(ambiguous, day_first, month_first)


def test_user_named_total_is_kept(read_content):
    assert len(read_content("user,source,topic,time\na,,x,1710000000\nTotal,a,x,1710000060\n")) == 2
