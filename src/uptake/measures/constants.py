"""σ and γ, the only constants of the measures that are estimated from the log."""

import math
from numbers import Real
from typing import NamedTuple

import numpy as np

from uptake.data.index import MISSING_ID, Pairs, Rows
from uptake.data.log import Log
from uptake.data.search import count_pair_events, find_pair
from uptake.data.statistics import find_period
from uptake.durations import HOUR, Duration, parse_hours
from uptake.errors import UptakeError
from uptake.jit.decorators import kernel

_TRAINING_PERCENT = 70
_HUB_PERCENTILE = 99


class Constants(NamedTuple):
    sigma: float  # CDI's decay time, in hours
    gamma: float  # the number of times that a hub has been reposted


def resolve_constants(log: Log, sigma: Duration | None = None, gamma: float | None = None) -> Constants:
    """Return the given constants, and estimate the others from the rows up to the 70% mark.

    `sigma="whole"` uses all rows. Rows with outlier times are never used.
    """
    if sigma is None:
        sigma = log.get_cached(_estimate_training_sigma)
    elif sigma == "whole":
        sigma = log.get_cached(_estimate_whole_sigma)
    if gamma is None:
        gamma = log.get_cached(_estimate_gamma)
    elif isinstance(gamma, bool) or not isinstance(gamma, Real) or not gamma >= 0:
        raise UptakeError(f"gamma must be a number of reposts, at least 0, not {gamma!r}.")
    return Constants(parse_hours(sigma, "sigma"), float(gamma))


def _select_rows(log: Log, percent: int) -> Rows:
    """Return the rows that are not outliers, up to and including the time that lies `percent` through them."""
    rows, period = log.index.rows, find_period(log)
    first, end = np.searchsorted(rows.time, [period.start, period.end + 1])
    cutoff = rows.time[min(first + (end - first) * percent // 100, end - 1)]
    end = np.searchsorted(rows.time, cutoff, side="right")
    return Rows(*(column[first:end] for column in rows))


def _estimate_training_sigma(log: Log) -> float:
    return _estimate_sigma(log, _TRAINING_PERCENT)


def _estimate_whole_sigma(log: Log) -> float:
    return _estimate_sigma(log, 100)


def _estimate_sigma(log: Log, percent: int) -> float:
    rows = _select_rows(log, percent)
    # If all rows share one time, any positive σ gives the same CDI.
    return (_find_max_delay(rows, log.index.adoptions) or int(rows.time[-1] - rows.time[0]) or HOUR) / HOUR


def _estimate_gamma(log: Log) -> float:
    repost_counts = np.bincount(_select_rows(log, _TRAINING_PERCENT).source - MISSING_ID)[1:]
    return float(np.percentile(repost_counts[repost_counts > 0], _HUB_PERCENTILE)) if repost_counts.any() else math.inf


@kernel
def _find_max_delay(rows: Rows, adoptions: Pairs) -> int:
    """Return the longest time from a source's first adoption among `rows` to a repost of it, or 0."""
    max_delay = 0
    for row in range(len(rows.time)):
        if rows.source[row] != MISSING_ID:
            adoption = find_pair(adoptions, rows.topic[row], rows.source[row])
            if adoption >= 0:
                event = adoptions.events[adoption] + count_pair_events(adoptions, adoption, rows.time[0])
                if event < adoptions.events[adoption + 1]:
                    max_delay = max(max_delay, rows.time[row] - adoptions.time[event])
    return max_delay
