"""The timelines that the features read beside the index."""

from typing import NamedTuple

import numpy as np

from uptake.data.build import build_timelines, gather_values
from uptake.data.index import MISSING_ID, Timelines
from uptake.data.log import Log
from uptake.data.search import count_before
from uptake.jit.arrays import Array, as_readonly
from uptake.jit.decorators import kernel


class History(NamedTuple):
    topic_rows: Timelines  # topic → the indices of its rows
    adopters: Timelines  # topic → each adopter, at their first adoption
    topics: Timelines  # user → each topic, at their first adoption
    position: Array  # per event of `topics`, the number of earlier adopters
    reposts: Timelines  # user → the source of each of their reposts
    neighbours: Timelines  # user → each neighbour, at the tie's first event


def build_history(log: Log) -> History:
    """Build the timelines. Call it through `log.get_cached`."""
    # The neighbours come first, since their sort needs the most temporary memory.
    neighbours, reposts, adoptions = _build_neighbours(log), _build_reposts(log), _build_adoptions(log)
    topic_rows = build_timelines(log.index.rows.topic, len(log.topics), log.index.rows.time)
    return History(topic_rows, *adoptions, reposts, neighbours)


def count_adopters(log: Log, topics: Array, times: Array) -> Array:
    """Count the users who adopted each of `topics` strictly before the corresponding time."""
    return count_events(log.get_cached(build_history).adopters, topics, times)


def find_previous_adoption_times(log: Log, topics: Array, times: Array) -> Array:
    """Return the time of each topic's last first adoption before the corresponding time. There must be one."""
    adopters = log.get_cached(build_history).adopters
    return adopters.time[adopters.start[topics] + count_events(adopters, topics, times) - 1]


def count_events(timelines: Timelines, keys: Array, times: Array) -> Array:
    """Apply `count_before` to each key and time."""
    counts = np.empty(len(keys), np.int64)
    _fill_counts(Timelines(*map(as_readonly, timelines)), np.array(keys, np.int64), np.array(times, np.int64), counts)
    return counts


def _build_adoptions(log: Log) -> tuple[Timelines, Timelines, Array]:
    rows, first_adoptions = log.index.rows, log.index.first_adoptions
    adopters = build_timelines(rows.topic, len(log.topics), rows.time, np.sort(first_adoptions.value))
    row_positions = np.empty(len(log), np.int32)
    _fill_positions(adopters, row_positions)
    positions = as_readonly(gather_values(row_positions, first_adoptions.value))
    return _map_values(adopters, rows.user), _map_values(first_adoptions, rows.topic), positions


def _build_reposts(log: Log) -> Timelines:
    rows = log.index.rows
    reposters = np.where(rows.source == MISSING_ID, MISSING_ID, rows.user)
    return _map_values(build_timelines(as_readonly(reposters), len(log.users), rows.time), rows.source)


def _build_neighbours(log: Log) -> Timelines:
    ties = log.index.ties
    start_times = gather_values(ties.time, ties.events[:-1])
    owners = as_readonly(np.repeat(np.arange(len(log.users), dtype=np.int32), np.diff(ties.start)))
    by_time = np.argsort(start_times, kind="stable")
    return _map_values(build_timelines(owners, len(log.users), start_times, by_time), ties.user)


def _map_values(timelines: Timelines, values: Array) -> Timelines:
    return timelines._replace(value=as_readonly(gather_values(values, timelines.value)))


@kernel
def _fill_positions(adopters: Timelines, row_positions: Array) -> None:
    for topic in range(len(adopters.start) - 1):
        for event in range(adopters.start[topic], adopters.start[topic + 1]):
            row_positions[adopters.value[event]] = event - adopters.start[topic]


@kernel
def _fill_counts(timelines: Timelines, keys: Array, times: Array, counts: Array) -> None:
    for query in range(len(counts)):
        counts[query] = count_before(timelines, keys[query], times[query])
