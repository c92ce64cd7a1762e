"""The published protocol's sampler: for a repost, a user with a live tie to the reposter who never adopts the topic."""

import numpy as np

from uptake.data.index import MISSING_ID, Index
from uptake.data.log import Log
from uptake.data.search import count_before, find_pair, has_event_within
from uptake.durations import MAX_TIME
from uptake.graph.active import ActiveNeighbours, Spans, allocate_active_buffer, find_active_neighbours, prefetch_rows
from uptake.jit.arrays import Array
from uptake.jit.decorators import kernel
from uptake.jit.random import allocate_permutation, draw_without_replacement
from uptake.sampling.outcomes import FILTERED, NO_ACTIVE_NEIGHBOUR, NO_NEGATIVE


class PublishedSampler:
    def __init__(self, log: Log, filter_times: Array, spans: Spans) -> None:
        self._log, self._filter_times, self._spans = log, filter_times, spans
        self.candidate_rows = np.flatnonzero((log.index.rows.source != MISSING_ID) | log.has_follows)

    def fill_negatives(self, rows: Array, keys: Array, negatives: Array) -> None:
        """Write a user id or an outcome code to `negatives` for each of `rows`, drawn with its element of `keys`."""
        permutation, active = allocate_permutation(len(self._log.users)), allocate_active_buffer(1)
        _fill_negatives(self._log.index, self._filter_times, self._spans, rows, keys, permutation, active, negatives)


@kernel
def _fill_negatives(
    index: Index,
    filter_times: Array,
    spans: Spans,
    rows: Array,
    keys: Array,
    permutation: Array,
    active: ActiveNeighbours,
    negatives: Array,
) -> None:
    for positive, row in enumerate(rows):
        prefetch_rows(index, rows, positive)
        user, topic, time = index.rows.user[row], index.rows.topic[row], index.rows.time[row]
        if filter_times[user] == MAX_TIME:
            negatives[positive] = FILTERED
            continue
        if not find_active_neighbours(index.ties, index.adoptions, user, topic, time, spans, active):
            negatives[positive] = NO_ACTIVE_NEIGHBOUR
            continue
        negatives[positive] = NO_NEGATIVE
        audience_size = count_before(index.audience, user, time + 1)
        for draw_count in range(audience_size):
            offset = draw_without_replacement(permutation, audience_size, keys[positive], draw_count)
            other = index.audience.value[index.audience.start[user] + offset]
            if (
                filter_times[other] != MAX_TIME
                and has_event_within(index.ties, find_pair(index.ties, other, user), time - spans.sus, time + 1)
                and find_pair(index.adoptions, topic, other) < 0
            ):
                negatives[positive] = other
                break
