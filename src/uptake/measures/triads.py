"""CLT: the ordered pairs of active neighbours in which the first reposted the second on the topic."""

from typing import NamedTuple

import numpy as np

from uptake.data.index import MISSING_ID, Index
from uptake.data.log import Log
from uptake.data.search import count_pair_events, find_lower_bound
from uptake.graph.active import ActiveNeighbours
from uptake.jit.arrays import Array, as_readonly
from uptake.jit.decorators import inline_kernel

_MAX_SCANNED_ROWS = 64


class FirstReposts(NamedTuple):
    """A lookup table for users with more than `_MAX_SCANNED_ROWS` rows on a topic, so that no query scans them all."""

    key: Array  # 2³² × the pair in `adoptions` + the source, ascending
    time: Array  # the time of the first such repost


def index_first_reposts(log: Log) -> FirstReposts:
    adoptions = log.index.adoptions
    row_counts = np.diff(adoptions.events)
    pairs = np.flatnonzero(row_counts > _MAX_SCANNED_ROWS)
    row_counts = row_counts[pairs]
    events = np.arange(row_counts.sum()) + np.repeat(adoptions.events[pairs + 1] - row_counts.cumsum(), row_counts)
    keys, first = np.unique(np.repeat(pairs << 32, row_counts) + log.index.adopted_from[events], return_index=True)
    return FirstReposts(as_readonly(keys), as_readonly(adoptions.time[events[first]]))


@inline_kernel
def count_closed_triads(
    index: Index, lookup: FirstReposts, active: ActiveNeighbours, active_count: int, time: int, last_reposter: Array
) -> int:
    """Return CLT. `last_reposter` is scratch with an entry per user, all 0 on entry and on return."""
    # Per active user, 1 + the last member that reposted them, so that each pair counts once.
    for member in range(active_count):
        last_reposter[index.ties.user[active.tie[member]]] = active_count + 1
    triad_count = 0
    for member in range(active_count):
        adoption = active.adoption[member]
        first_event, row_count = index.adoptions.events[adoption], count_pair_events(index.adoptions, adoption, time)
        if row_count > _MAX_SCANNED_ROWS and row_count > active_count:
            for other in range(active_count):
                key = (adoption << 32) + index.ties.user[active.tie[other]]
                entry = find_lower_bound(lookup.key, 0, len(lookup.key) - 1, key)
                triad_count += lookup.key[entry] == key and lookup.time[entry] < time
            continue
        for event in range(first_event, first_event + row_count):
            source = index.adopted_from[event]
            if source != MISSING_ID and last_reposter[source] and last_reposter[source] != member + 1:
                last_reposter[source] = member + 1
                triad_count += 1
    for member in range(active_count):
        last_reposter[index.ties.user[active.tie[member]]] = 0
    return triad_count
