"""The durations that a model derives from its training rows: its decay spans and its default horizon."""

import numpy as np

from uptake.data.log import Log
from uptake.data.statistics import Period, estimate_resolution
from uptake.durations import DAY, HOUR, MINUTE, SECOND
from uptake.jit.arrays import Array
from uptake.prediction.features.context import SPAN_COUNT, TimeScales
from uptake.prediction.features.history import build_history

_ROUND_HORIZONS = np.array([MINUTE, 10 * MINUTE, HOUR, 6 * HOUR, DAY, 7 * DAY, 30 * DAY, 90 * DAY, 365 * DAY])
_MIN_HORIZONS_AFTER_MEDIAN = 7


def estimate_time_scales(log: Log, period: Period) -> TimeScales:
    """Return spans in equal ratios, from a short pause between a user's rows to half of `period`."""
    activity, resolution = log.index.activity, estimate_resolution(log, period.end + 1)
    is_pause = (activity.time[:-1] >= period.start) & (activity.time[1:] <= period.end)
    boundaries = activity.start[(activity.start > 0) & (activity.start < len(log))]
    is_pause[boundaries - 1] = False  # between the rows of two users
    is_pause &= activity.time[1:] > activity.time[:-1]
    pauses = np.diff(activity.time)[is_pause]
    longest = max((period.end - period.start) / 2, SECOND, 4 * resolution)
    short_pause = np.quantile(pauses, 0.1, overwrite_input=True) if len(pauses) else np.inf
    spans = np.geomspace(max(min(short_pause, longest / 4**SPAN_COUNT), resolution), longest, SPAN_COUNT)
    return TimeScales(spans, missing_elapsed=5.0 * longest)


def estimate_horizon(log: Log, period: Period, adoptions: Array) -> int:
    """Return a round duration near the topic age by which 75% of the rows `adoptions` occur, in microseconds.

    It is at least the clock's resolution, and otherwise short enough that most adoptions lie several horizons before
    the end of `period`. The period's length is no guide: exports hold original posts of any age.
    """
    rows, adopters = log.index.rows, log.get_cached(build_history).adopters
    ages = rows.time[adoptions] - adopters.time[adopters.start[rows.topic[adoptions]]]
    if not ages.any():
        return estimate_resolution(log, period.end + 1)
    target_age, median_time = np.quantile(ages[ages > 0], 0.75), np.median(rows.time[adoptions][ages > 0])
    max_horizon = (period.end - median_time) // _MIN_HORIZONS_AFTER_MEDIAN
    horizons = _ROUND_HORIZONS[max_horizon >= _ROUND_HORIZONS]
    horizon = horizons[np.abs(np.log(horizons / target_age)).argmin()] if len(horizons) else max_horizon
    return int(max(horizon, estimate_resolution(log, period.end + 1)))
