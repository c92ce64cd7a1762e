"""Active neighbours for batches of queries. A batch runs each step together, so that its cache misses overlap."""

from typing import NamedTuple

import numpy as np

from uptake.data.index import Pairs
from uptake.data.queries import Queries
from uptake.data.search import find_next_common
from uptake.graph.active import ActiveNeighbours, Spans, append_if_active
from uptake.jit.arrays import Array
from uptake.jit.decorators import inline_kernel
from uptake.jit.intrinsics import get_item, prefetch

BATCH_SIZE = 64
# One step of a galloping search costs about as much as writing or reading this many marks.
MARKS_PER_SEARCH_STEP = 16


class Batch(NamedTuple):
    """Each query's candidates: its user's ties to users who ever adopt its topic.

    Those of the batch's query i are `start[i] : start[i + 1]`.
    """

    start: Array
    tie: Array
    adoption: Array
    marks: Array  # per user, 1 + their pair in `adoptions` for the last topic that was marked


def allocate_batch(user_count: int, max_degree: int) -> Batch:
    tie, adoption = np.empty((2, BATCH_SIZE * max_degree + 1), np.uint32)
    return Batch(np.zeros(BATCH_SIZE + 1, np.int64), tie, adoption, np.zeros(user_count, np.int32))


@inline_kernel
def fill_batch(ties: Pairs, adoptions: Pairs, queries: Queries, order: Array, batch: Batch) -> None:
    """Find the candidates of the queries `order[:BATCH_SIZE]`. `order` is sorted by topic."""
    size = min(BATCH_SIZE, len(order))
    for query in order[size : 2 * size]:
        prefetch(queries.user, query)
        prefetch(queries.topic, query)
        prefetch(queries.time, query)
    for query in order[:size]:
        prefetch(ties.user, get_item(ties.start, get_item(queries.user, query)))
        prefetch(adoptions.user, get_item(adoptions.start, get_item(queries.topic, query)))
    candidate_count = 0
    for slot in range(size):
        user, topic = get_item(queries.user, order[slot]), get_item(queries.topic, order[slot])
        tie, ties_end = get_item(ties.start, user), get_item(ties.start, user + 1)
        first, end = get_item(adoptions.start, topic), get_item(adoptions.start, topic + 1)
        is_marked = get_item(batch.marks, get_item(adoptions.user, first)) == first + 1
        # Mark a topic's adopters only if enough of its queries remain to amortise the cost.
        break_even = slot + (end - first) // MARKS_PER_SEARCH_STEP**2
        if not is_marked and break_even < len(order) and queries.topic[order[break_even]] == topic:
            for adoption in range(first, end):
                batch.marks[np.uint32(get_item(adoptions.user, adoption))] = adoption + 1
            is_marked = True
        if is_marked and ties_end - tie <= MARKS_PER_SEARCH_STEP * (end - first):
            candidate_count = _append_marked(ties, tie, ties_end, first, end, batch, candidate_count)
        else:
            tie, adoption = find_next_common(ties, tie, ties_end, adoptions, first, end)
            while tie < ties_end:
                batch.tie[candidate_count], batch.adoption[candidate_count] = tie, adoption
                candidate_count += 1
                tie, adoption = find_next_common(ties, tie + 1, ties_end, adoptions, adoption + 1, end)
        batch.start[slot + 1] = candidate_count
    for candidate in range(candidate_count):
        prefetch(ties.events, batch.tie[candidate])
        prefetch(adoptions.events, batch.adoption[candidate])
    for candidate in range(candidate_count):
        prefetch(ties.time, ties.events[batch.tie[candidate]])
        prefetch(adoptions.time, adoptions.events[batch.adoption[candidate]])


@inline_kernel
def _append_marked(
    ties: Pairs, first_tie: int, ties_end: int, first_adoption: int, adoptions_end: int, batch: Batch, count: int
) -> int:
    """Append the ties whose user is marked with an adoption in the given range. Return the new candidate `count`."""
    for tie in range(first_tie, ties_end):
        adoption = get_item(batch.marks, get_item(ties.user, tie)) - 1
        batch.tie[np.uint64(count)], batch.adoption[np.uint64(count)] = tie, adoption
        count += (first_adoption <= adoption) & (adoption < adoptions_end)
    return count


@inline_kernel
def find_active_in_batch(
    ties: Pairs, adoptions: Pairs, batch: Batch, slot: int, time: int, spans: Spans, active: ActiveNeighbours
) -> int:
    """Like `find_active_neighbours`, for the batch's query `slot`. `active` must have capacity for all its ties."""
    active_count = 0
    for candidate in range(batch.start[slot], batch.start[slot + 1]):
        tie, adoption = get_item(batch.tie, candidate), get_item(batch.adoption, candidate)
        active_count = append_if_active(ties, tie, adoptions, adoption, time, spans, active, active_count)
    return active_count
