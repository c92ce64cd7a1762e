"""The two parts of a log: a static graph from before the cutoff, and the cascades that begin at or after it."""

from typing import Any, NamedTuple

import numpy as np

from uptake.cascades.design import CUTOFF_PERCENTILE, TRAIN_PERCENT
from uptake.data.build import build_timelines
from uptake.data.index import MISSING_ID, Pairs, Rows, Timelines
from uptake.data.log import Log, format_timestamp
from uptake.data.search import find_pair
from uptake.data.statistics import compute_topic_starts, find_period
from uptake.data.timestamps import parse_timestamp
from uptake.durations import MAX_TIME
from uptake.jit.arrays import Array, as_readonly
from uptake.jit.decorators import kernel


class Cascades(NamedTuple):
    """The first adoptions of the studied topics. Other topics have no adopters here."""

    adopters: Pairs  # topic → adopter, with one event each
    depth: Array  # per pair of `adopters`
    timelines: Timelines  # topic → the indices of the rows that are first adoptions


def get_cutoff(log: Log, split_at: Any = None) -> int:
    """Return `split_at` in microseconds, or by default the time of the row at `CUTOFF_PERCENTILE`."""
    return log.get_percentile_time(CUTOFF_PERCENTILE) if split_at is None else parse_timestamp(split_at, "split_at")


def get_valid_cutoffs(log: Log) -> range:
    """Return the cutoffs that leave both a graph and a topic to study."""
    starts = log.get_cached(compute_topic_starts)
    return range(int(log.index.ties.time.min()) + 1, int(starts[starts <= find_period(log).end].max()) + 1)


def explain_invalid_cutoff(log: Log, cutoff: int) -> str | None:
    """Return why `cutoff` leaves nothing to study, or `None` if it is valid."""
    valid_cutoffs = get_valid_cutoffs(log)
    if cutoff < valid_cutoffs.start:
        return f"The cutoff {format_timestamp(cutoff)} leaves no graph: no tie is made before it."
    if cutoff >= valid_cutoffs.stop:
        return f"The cutoff {format_timestamp(cutoff)} leaves no topics: none begins at or after it."
    return None


def compute_studied_mask(log: Log, cutoff: int) -> Array:
    """Return whether each topic is studied: its first row is at or after `cutoff`, and is not an outlier."""
    starts = log.get_cached(compute_topic_starts)
    return (starts >= cutoff) & (starts <= find_period(log).end)


def split_topics(log: Log, cutoff: int) -> tuple[Array, Array]:
    """Return the earliest `TRAIN_PERCENT` of the studied topics and the others, both in order of their first rows."""
    topics = np.flatnonzero(compute_studied_mask(log, cutoff))
    topics = topics[np.argsort(log.get_cached(compute_topic_starts)[topics], kind="stable")]
    train_count = len(topics) * TRAIN_PERCENT // 100
    return topics[:train_count], topics[train_count:]


def build_static_graph(log: Log, cutoff: int) -> Pairs:
    """Return user → in-neighbour, for the ties that began before `cutoff`."""
    ties = log.index.ties
    return _select_first_events(ties, ties.time[ties.events[:-1]] < cutoff)


def build_cascades(log: Log, cutoff: int) -> Cascades:
    """Return the first adoptions of the topics that are studied at `cutoff`."""
    rows, adoptions = log.index.rows, log.index.adoptions
    is_studied = compute_studied_mask(log, cutoff)
    adopters = _select_first_events(adoptions, np.repeat(is_studied, np.diff(adoptions.start)))
    depth = np.full(len(adopters.user), MAX_TIME)
    _fill_depths(rows, np.flatnonzero(is_studied[rows.topic]), adopters, depth)
    first_adoptions = log.index.first_adoptions.value
    first_adoptions = np.sort(first_adoptions[is_studied[rows.topic[first_adoptions]]])
    timelines = build_timelines(rows.topic, len(log.topics), rows.time, first_adoptions)
    return Cascades(adopters, as_readonly(depth), timelines)


def _select_first_events(pairs: Pairs, mask: Array) -> Pairs:
    """Return the pairs in `mask`, each with its first event only."""
    selected = np.flatnonzero(mask)
    return Pairs(
        start=as_readonly(np.searchsorted(selected, pairs.start)),
        user=as_readonly(pairs.user[selected]),
        events=as_readonly(np.arange(len(selected) + 1, dtype=np.int32)),
        time=as_readonly(pairs.time[pairs.events[selected]]),
    )


@kernel
def _fill_depths(rows: Rows, studied_rows: Array, adopters: Pairs, depth: Array) -> None:
    for row in studied_rows:
        topic, time = rows.topic[row], rows.time[row]
        adopter = find_pair(adopters, topic, rows.user[row])
        if adopters.time[adopter] < time:
            continue
        if rows.source[row] == MISSING_ID:
            depth[adopter] = 0
        else:
            source = find_pair(adopters, topic, rows.source[row])
            source_depth = depth[source] if source >= 0 and adopters.time[source] < time else 0
            depth[adopter] = min(depth[adopter], 1 + source_depth)
