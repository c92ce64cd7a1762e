"""A log's period, length, clock resolution and user counts. Defaults are derived from these."""

from typing import NamedTuple

import numpy as np

from uptake.data.log import Log
from uptake.durations import DAY, HOUR, MAX_TIME, MINUTE, SECOND
from uptake.jit.arrays import Array

_CLOCK_STEPS = (DAY, 6 * HOUR, HOUR, *(count * MINUTE for count in (30, 15, 10, 5, 1)), SECOND, 1000)
_MIN_ALIGNED_SHARE = 0.95
_MAX_SAMPLE_SIZE = 100_000
_MIN_OUTLIER_GAP = 7 * DAY
_MIN_ROWS_FOR_OUTLIERS = 20


class Period(NamedTuple):
    """The times, in microseconds, of the first and the last row that are not outliers."""

    start: int
    end: int


class UserCounts(NamedTuple):
    acting: int  # users with at least one row
    passive: int  # users who are only reposted or named in follows; they can never be active neighbours
    passive_repost_share: float  # the share of reposts whose source is passive


def find_period(log: Log, until: int = MAX_TIME) -> Period:
    """Return the period of the rows before `until`, without outliers.

    Outliers are rows among the first or last 1% that a gap separates from the others, if the gap exceeds both seven
    days and half of the period up to it.
    """
    times = _get_times_before(log, until)
    margin = max(1, len(times) // 100) if len(times) >= _MIN_ROWS_FOR_OUTLIERS else 0
    early, late = times[: margin + 1], times[len(times) - margin - 1 :]
    end = _find_last_connected(late, early[-1])
    return Period(-_find_last_connected(-early[::-1], -end), end)


def find_outlier_rows(log: Log) -> Array:
    """Return the indices of the rows outside `find_period`."""
    times, period = log.index.rows.time, find_period(log)
    return np.r_[: np.searchsorted(times, period.start), np.searchsorted(times, period.end, "right") : len(times)]


def estimate_length(log: Log) -> float:
    """Return the log's length in hours, from the middle 90% of its reposts: exports hold originals of any age."""
    times = log.index.reposts.time if log.has_sources else log.index.rows.time
    period = find_period(log)
    early, late = np.clip(np.quantile(times, [0.05, 0.95]), period.start, period.end)
    return float(late - early) / 0.9 / HOUR


def estimate_resolution(log: Log, until: int = MAX_TIME) -> int:
    """Return the clock's step in microseconds: the longest usual step on which 95% of the rows before `until` align."""
    times = _get_times_before(log, until)
    times = times[:: max(1, len(times) // _MAX_SAMPLE_SIZE)]
    for step in _CLOCK_STEPS:
        # Local midnight is not 0 in UTC, and daylight saving time shifts it by an hour.
        remainders, counts = np.unique(times % step, return_counts=True)
        shifts = [0, HOUR, -HOUR] if step == DAY else [0]
        aligned = np.isin(remainders, (remainders[counts.argmax()] + shifts) % step)
        if counts[aligned].sum() >= _MIN_ALIGNED_SHARE * len(times):
            return step if step < DAY else DAY * _find_day_step(times)
    return 1


def count_users(log: Log) -> UserCounts:
    is_passive = np.diff(log.index.activity.start) == 0
    repost_counts = np.diff(log.index.reposted.start)
    share = repost_counts[is_passive].sum() / max(repost_counts.sum(), 1)
    return UserCounts(int((~is_passive).sum()), int(is_passive.sum()), float(share))


def compute_topic_starts(log: Log) -> Array:
    """Return the time of each topic's first row."""
    adoptions = log.index.adoptions
    return np.minimum.reduceat(adoptions.time, adoptions.events[adoptions.start[:-1]])


def _get_times_before(log: Log, until: int) -> Array:
    times = log.index.rows.time
    return times[: np.searchsorted(times, until)]


def _find_last_connected(times: Array, origin: int) -> int:
    """Return the last of the ascending `times` before the first gap that marks outliers."""
    is_gap = np.diff(times) > np.maximum((times[:-1] - origin) // 2, _MIN_OUTLIER_GAP)
    return int(times[np.append(is_gap, True).argmax()])


def _find_day_step(times: Array) -> int:
    """Return the fewest days between two distinct dates, which exceeds 1 if times are weeks, months or years."""
    day_gaps = np.rint(np.diff(times) / DAY)
    return int(day_gaps[day_gaps > 0].min()) if day_gaps.any() else 1
