import numpy as np
import pandas as pd
import pytest

import uptake
from uptake.data.statistics import count_users, estimate_length, estimate_resolution, find_outlier_rows, find_period
from uptake.durations import DAY, HOUR, MINUTE, SECOND

START = pd.Timestamp("2024-03-01", tz="UTC")
TIMES = START + pd.to_timedelta(np.random.default_rng(0).integers(60 * DAY, size=2000), "us")


def read_times(times):
    return uptake.read_log(pd.DataFrame({"user": range(len(times)), "source": "a", "topic": "x", "time": times}))


@pytest.mark.parametrize(
    ("frequency", "expected"), [("us", 1), ("s", SECOND), ("min", MINUTE), ("h", HOUR), ("D", DAY), ("168h", 7 * DAY)]
)
def test_resolution_matches_truncation(frequency, expected):
    assert estimate_resolution(read_times(TIMES.floor(frequency))) == expected


def test_resolution_of_local_dates_spans_daylight_saving_change():
    assert estimate_resolution(read_times(TIMES.tz_convert("Europe/Berlin").normalize())) == DAY


def test_resolution_ignores_a_few_precise_times():
    assert estimate_resolution(read_times(TIMES[20:].floor("D").append(TIMES[:20]))) == DAY


def test_period_and_length_ignore_outliers():
    clean = read_times(TIMES)
    log = read_times(TIMES.append(pd.to_datetime(["1970-01-01", "2099-01-01", "2025-03-15"], utc=True)))
    assert find_period(log) == find_period(clean) == tuple(clean.index.rows.time[[0, -1]])
    assert find_outlier_rows(log).tolist() == [0, len(log) - 2, len(log) - 1]
    assert estimate_length(log) == pytest.approx(estimate_length(clean), rel=0.01)


def test_long_tail_after_a_burst_has_no_outliers():
    hours = np.append(np.linspace(0, 24, 2000), np.geomspace(25, 2400, 19))
    assert not len(find_outlier_rows(read_times(START + pd.to_timedelta(hours, "h"))))


def test_user_counts_separate_passive_users():
    rows = pd.DataFrame({"user": ["a", "b", "b", "b"], "source": [None, "a", "c", "c"], "topic": "x", "time": range(4)})
    assert count_users(uptake.read_log(rows)) == (2, 1, 2 / 3)
