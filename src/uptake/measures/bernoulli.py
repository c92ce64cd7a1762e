"""SB, the static Bernoulli model, which estimates each tie's probability from the user's earlier adoptions."""

import numpy as np

from uptake.data.index import MISSING_ID, Index
from uptake.data.log import Log
from uptake.data.queries import Queries
from uptake.data.search import count_before
from uptake.graph.active import (
    ActiveNeighbours,
    Spans,
    allocate_active_buffer,
    find_active_with_cached_ties,
    get_buffer_capacity,
    prefetch_rows,
)
from uptake.jit.arrays import Array
from uptake.jit.decorators import kernel
from uptake.jit.threads import map_chunks


def compute_static_bernoulli(log: Log, queries: Queries, spans: Spans, cores: int | None) -> Array:
    """Return SB for `queries`, which are sorted by user and time."""
    values, capacity = np.empty(len(queries.time)), get_buffer_capacity(log)

    def fill_chunk(chunk: slice) -> None:
        chunk_queries = Queries(*(column[chunk] for column in queries))
        active, credits = allocate_active_buffer(capacity), np.empty(capacity, np.int64)
        _fill_values(log.index, chunk_queries, spans, active, credits, values[chunk])

    map_chunks(fill_chunk, len(values), cores)
    return values


@kernel
def _fill_values(
    index: Index, queries: Queries, spans: Spans, active: ActiveNeighbours, credits: Array, values: Array
) -> None:
    """`credits` counts, per tie of the current user, the user's first adoptions at which that neighbour was active."""
    ties, adoptions, history = index.ties, index.adoptions, index.first_adoptions
    current_user, event = MISSING_ID, 0
    for query in range(len(values)):
        user, time = queries.user[query], queries.time[query]
        first_tie = ties.start[user]
        if user != current_user:
            current_user, event = user, history.start[user]
            for offset in range(ties.start[user + 1] - first_tie):
                credits[offset] = 0
        while event < history.start[user + 1] and history.time[event] < time:
            prefetch_rows(index, history.value, event)
            topic = index.rows.topic[history.value[event]]
            active_count = find_active_with_cached_ties(
                ties, adoptions, user, topic, history.time[event], spans, active
            )
            for tie in active.tie[:active_count]:
                credits[tie - first_tie] += 1
            event += 1
        active_count = find_active_with_cached_ties(ties, adoptions, user, queries.topic[query], time, spans, active)
        failure_probability = 1.0
        for tie in active.tie[:active_count]:
            failure_probability *= 1 - credits[tie - first_tie] / count_before(history, ties.user[tie], time)
        values[query] = 1 - failure_probability
