"""Kernels that find a user's active neighbours: the neighbours whose adoption of a topic the user saw and remembers."""

from typing import NamedTuple

import numpy as np

from uptake.data.index import Index, Pairs
from uptake.data.log import Log
from uptake.data.search import find_lower_bound, find_next_common, find_pair, has_event_within
from uptake.durations import MAX_TIME, Cell, to_microseconds
from uptake.jit.arrays import Array
from uptake.jit.decorators import inline_kernel
from uptake.jit.intrinsics import prefetch

_PREFETCH_DISTANCE = 4


class Spans(NamedTuple):
    """τ_sus and τ_fos in microseconds."""

    sus: int
    fos: int

    @classmethod
    def from_cell(cls, log: Log, cell: Cell) -> Spans:
        """Convert a cell's hours. τ_sus is unlimited if the log's ties are follows."""
        return cls(log.get_tie_lifetime(cell.tau_sus), to_microseconds(cell.tau_fos))


UNCONSTRAINED = Spans(MAX_TIME, MAX_TIME)


class ActiveNeighbours(NamedTuple):
    """An output buffer for the active neighbours of one query, sorted by user."""

    tie: Array  # the pair in `ties` that leads to the neighbour
    adoption: Array  # the neighbour's pair in `adoptions`
    time: Array  # the time of the neighbour's latest adoption that the user saw


def allocate_active_buffer(capacity: int) -> ActiveNeighbours:
    return ActiveNeighbours(*np.empty((len(ActiveNeighbours._fields), capacity), np.int64))


def get_max_degree(ties: Pairs) -> int:
    return int(np.diff(ties.start).max())


def get_buffer_capacity(log: Log) -> int:
    """Return the largest number of ties of a user in `log`, which bounds every query's neighbours."""
    return log.get_cached(_compute_max_degree)


def _compute_max_degree(log: Log) -> int:
    return get_max_degree(log.index.ties)


@inline_kernel
def find_active_neighbours(
    ties: Pairs, adoptions: Pairs, user: int, topic: int, time: int, spans: Spans, active: ActiveNeighbours
) -> int:
    """Fill `active` and return the number of entries. The search stops when `active` is full."""
    tie, ties_end = ties.start[user], ties.start[user + 1]
    adoption, adoptions_end = adoptions.start[topic], adoptions.start[topic + 1]
    active_count = 0
    while active_count < len(active.tie):
        tie, adoption = find_next_common(ties, tie, ties_end, adoptions, adoption, adoptions_end)
        if tie == ties_end:
            break
        active_count = append_if_active(ties, tie, adoptions, adoption, time, spans, active, active_count)
        tie += 1
        adoption += 1
    return active_count


@inline_kernel
def find_active_with_cached_ties(
    ties: Pairs, adoptions: Pairs, user: int, topic: int, time: int, spans: Spans, active: ActiveNeighbours
) -> int:
    """Like `find_active_neighbours`, but faster if the user's ties are in the CPU cache.

    It filters the ties by time before it reads `adoptions`. `active` must have capacity for all of them.
    """
    if adoptions.start[topic + 1] - adoptions.start[topic] < ties.start[user + 1] - ties.start[user]:
        return find_active_neighbours(ties, adoptions, user, topic, time, spans, active)
    recent_count = active_count = 0
    for tie in range(ties.start[user], ties.start[user + 1]):
        active.tie[recent_count] = tie
        recent_count += has_event_within(ties, tie, time - spans.fos - spans.sus, time)
    for tie in active.tie[:recent_count]:
        adoption = find_pair(adoptions, topic, ties.user[tie])
        if adoption >= 0:
            active_count = append_if_active(ties, tie, adoptions, adoption, time, spans, active, active_count)
    return active_count


@inline_kernel
def prefetch_rows(index: Index, rows: Array, position: int) -> None:
    """Prefetch what `find_active_neighbours` will read for the `rows` after `position`, one indirection per stage."""
    if position + 3 * _PREFETCH_DISTANCE < len(rows):
        near, far = rows[position + _PREFETCH_DISTANCE], rows[position + 2 * _PREFETCH_DISTANCE]
        prefetch(index.rows.user, rows[position + 3 * _PREFETCH_DISTANCE])
        prefetch(index.rows.topic, rows[position + 3 * _PREFETCH_DISTANCE])
        prefetch(index.ties.start, index.rows.user[far])
        prefetch(index.adoptions.start, index.rows.topic[far])
        prefetch(index.ties.user, index.ties.start[index.rows.user[near]])
        prefetch(index.adoptions.user, index.adoptions.start[index.rows.topic[near]])


@inline_kernel
def append_if_active(
    ties: Pairs,
    tie: int,
    adoptions: Pairs,
    adoption: int,
    time: int,
    spans: Spans,
    active: ActiveNeighbours,
    active_count: int,
) -> int:
    """Append the neighbour of `tie` and `adoption` to `active` if it is active at `time`. Return the new count."""
    event = _find_latest_exposure(ties, tie, adoptions, adoption, time, spans)
    if event < 0:
        return active_count
    active.tie[active_count], active.adoption[active_count] = tie, adoption
    active.time[active_count] = adoptions.time[event]
    return active_count + 1


@inline_kernel
def _find_latest_exposure(ties: Pairs, tie: int, adoptions: Pairs, adoption: int, time: int, spans: Spans) -> int:
    """Return the latest event of `adoption` in [time − τ_fos, time) at which `tie` held, or −1."""
    first_event, first_renewal = adoptions.events[adoption], ties.events[tie]
    event = find_lower_bound(adoptions.time, first_event, adoptions.events[adoption + 1], time) - 1
    while event >= first_event and time - adoptions.time[event] <= spans.fos:
        renewal = find_lower_bound(ties.time, first_renewal, ties.events[tie + 1], adoptions.time[event] + 1) - 1
        if renewal < first_renewal:
            break
        expiry = ties.time[renewal] + spans.sus
        if adoptions.time[event] <= expiry:
            return event
        event = find_lower_bound(adoptions.time, first_event, event, expiry + 1) - 1
    return -1
