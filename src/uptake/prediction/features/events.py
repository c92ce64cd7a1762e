"""Summaries of timelines, from which the features are computed.

An unknown id is encoded as −1. As a key it gives the empty range `start[-1] : start[0]`, so it is treated exactly
like an id whose rows are all in the future.
"""

from typing import NamedTuple

from uptake.data.index import Timelines
from uptake.data.search import count_before
from uptake.jit.arrays import Array
from uptake.jit.decorators import inline_kernel


class EventWindow(NamedTuple):
    """The index range `first:end` of a key's latest events before some time."""

    first: int
    end: int
    total: int  # including the older events outside the window


@inline_kernel
def find_recent_events(events: Timelines, key: int, time: int, max_count: int) -> EventWindow:
    total = count_before(events, key, time)
    end = events.start[key] + total
    return EventWindow(end - min(total, max_count), end, total)


@inline_kernel
def compute_elapsed(events: Timelines, window: EventWindow, lag: int, time: int, default: float) -> float:
    """Return the time since the `lag`-th latest event, counting from 1, or `default` if there is none."""
    return float(time - events.time[window.end - lag]) if 0 < lag <= window.total else default


@inline_kernel
def compute_decay(elapsed: float, span: float) -> float:
    """Return a power-law weight: 1 at `elapsed` = 0, and 1/4 at `elapsed` = `span`."""
    return (span / (span + elapsed)) ** 2


@inline_kernel
def count_decayed(events: Timelines, window: EventWindow, time: int, spans: Array) -> tuple[float, ...]:
    """Sum `compute_decay` over the events in `window`, for each of the five `spans`."""
    sum_0 = sum_1 = sum_2 = sum_3 = sum_4 = 0.01
    for event in range(window.first, window.end):
        elapsed = time - events.time[event]
        sum_0 += compute_decay(elapsed, spans[0])
        sum_1 += compute_decay(elapsed, spans[1])
        sum_2 += compute_decay(elapsed, spans[2])
        sum_3 += compute_decay(elapsed, spans[3])
        sum_4 += compute_decay(elapsed, spans[4])
    return sum_0, sum_1, sum_2, sum_3, sum_4


@inline_kernel
def compute_ratio_similarity(left: float, right: float) -> float:
    """Return 1 for equal positive numbers, decreasing towards 0 as their ratio departs from 1."""
    return 4 * left * right / (left + right) ** 2


@inline_kernel
def compute_cyclic_distance(elapsed: int, period: int) -> int:
    return min(elapsed % period, period - elapsed % period)


@inline_kernel
def write_values(row: Array, offset: int, values: tuple[float, ...]) -> None:
    for index in range(len(values)):
        row[offset + index] = values[index]
