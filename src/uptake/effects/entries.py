"""The entries of a pair's slots: the user's neighbours who ever adopt the slot's topic.

A pair (v, a, t₁), (w, b, t₂) has the observed slots 0: (v, a, t₁) and 1: (w, b, t₂), and the swapped slots
2: (w, a, t₁) and 3: (v, b, t₂).
"""

from typing import NamedTuple

import numpy as np

from uptake.data.index import Pairs, Rows
from uptake.data.log import Log
from uptake.data.search import find_lower_bound, find_next_common, find_pair, has_event_within
from uptake.jit.arrays import Array
from uptake.jit.decorators import inline_kernel, kernel
from uptake.jit.intrinsics import get_item, prefetch

SLOT_COUNT = 4
OBSERVED_SLOT_COUNT = 2
# Per slot, which case of the pair (0: earlier, 1: later) supplies the user, and which the topic and the time.
USER_CASE = (0, 1, 1, 0)
TOPIC_CASE = (0, 1, 0, 1)

ONE_WAY_TIE, MUTUAL_TIE, AUTHOR_TIE = range(3)

# A galloping search costs about this many steps of a linear scan per element of the shorter list.
_GALLOP_COST = 24
_INITIAL_CAPACITY = 1 << 19
_PREFETCH_DISTANCE = 2
_IDS_PER_CACHE_LINE = 16
_MAX_PREFETCHED_IDS = 256


class Entries(NamedTuple):
    """The entries of consecutive pairs, sorted by slot."""

    slot: Array  # `SLOT_COUNT` × the pair's index + the slot's index in the pair
    neighbour: Array
    lag: Array  # the slot's time minus the neighbour's first adoption
    relation: Array  # `ONE_WAY_TIE`, `MUTUAL_TIE` or `AUTHOR_TIE`
    age_bin: Array

    @property
    def pair(self) -> Array:
        return self.slot >> 2

    @property
    def slot_in_pair(self) -> Array:
        return self.slot & 3

    @property
    def is_observed(self) -> Array:
        return self.slot_in_pair < OBSERVED_SLOT_COUNT

    def select(self, indices: Array) -> Entries:
        return Entries(*(column[indices] for column in self))


def count_search_steps(log: Log, pairs: Array) -> int:
    """Estimate the cost of finding the entries of `pairs`, in steps of a linear scan."""
    rows, ties, adoptions = log.index.rows, log.index.ties, log.index.adoptions
    users, topics = rows.user[pairs][:, USER_CASE], rows.topic[pairs][:, TOPIC_CASE]
    degrees, sizes = ties.start[users + 1] - ties.start[users], adoptions.start[topics + 1] - adoptions.start[topics]
    return int(np.minimum(degrees + sizes, _GALLOP_COST * np.minimum(degrees, sizes)).sum())


def collect_entries(log: Log, authors: Array, pairs: Array, age_edges: Array) -> Entries:
    """List the entries of `pairs`. `age_edges` are the ends of the bins of tie age; older ties have lapsed."""
    rows, ties, adoptions = log.index.rows, log.index.ties, log.index.adoptions
    capacity, adoption_by_user = _INITIAL_CAPACITY, np.zeros((2, len(log.users)), np.int32)
    while True:
        buffers = Entries(*(np.empty(capacity, dtype) for dtype in (np.int32, np.int32, np.int64, np.uint8, np.uint8)))
        count = _fill_entries(rows, ties, adoptions, authors, pairs, age_edges, adoption_by_user, buffers)
        if count < capacity:
            return Entries(*(buffer[:count].copy() for buffer in buffers))
        capacity *= 4


@kernel
def _fill_entries(
    rows: Rows,
    ties: Pairs,
    adoptions: Pairs,
    authors: Array,
    pairs: Array,
    age_edges: Array,
    adoption_by_user: Array,
    entries: Entries,
) -> int:
    """Intersect each slot's ties with its topic's adopters until `entries` is full, and return their number.

    `adoption_by_user` holds two lookup tables, for a pair's lower and higher topic, from a user to 1 + their index in
    `adoptions`. Values outside the topic's range are stale, so the tables are never cleared.
    """
    count, lower_tabulated, higher_tabulated = 0, -1, -1
    for pair in range(len(pairs)):
        _prefetch_pairs(rows, ties, adoptions, pairs, pair)
        pair_time = rows.time[pairs[pair, 0]]
        since = pair_time - age_edges[-1]
        for slot in range(SLOT_COUNT):
            user_case, topic_case = USER_CASE[slot], TOPIC_CASE[slot]
            user, partner = rows.user[pairs[pair, user_case]], rows.user[pairs[pair, 1 - user_case]]
            topic, time = rows.topic[pairs[pair, topic_case]], rows.time[pairs[pair, topic_case]]
            tie, tie_end = ties.start[user], ties.start[user + 1]
            adoption, adoption_end = adoptions.start[topic], adoptions.start[topic + 1]
            adoption_start, degree, size = adoption, tie_end - tie, adoption_end - adoption

            is_higher = topic > rows.topic[pairs[pair, 1 - topic_case]]
            table = adoption_by_user[int(is_higher)]
            use_table = degree + size <= _GALLOP_COST * min(degree, size)
            if use_table and topic != (higher_tabulated if is_higher else lower_tabulated):
                for index in range(adoption_start, adoption_end):
                    table[np.uint64(get_item(adoptions.user, index))] = index + 1
                lower_tabulated, higher_tabulated = (lower_tabulated, topic) if is_higher else (topic, higher_tabulated)

            while tie < tie_end:
                if use_table:
                    tie, adoption = _scan_table(ties, tie, tie_end, table, adoption_start, size)
                else:
                    tie, adoption = find_next_common(ties, tie, tie_end, adoptions, adoption, adoption_end)
                if tie == tie_end:
                    break
                neighbour = get_item(ties.user, tie)
                if has_event_within(ties, tie, since, pair_time) and neighbour != partner and neighbour != user:
                    reverse_tie = find_pair(ties, neighbour, user)
                    is_mutual = reverse_tie >= 0 and has_event_within(ties, reverse_tie, since, pair_time)
                    relation = MUTUAL_TIE if is_mutual else ONE_WAY_TIE
                    entries.slot[count], entries.neighbour[count] = SLOT_COUNT * pair + slot, neighbour
                    entries.lag[count] = time - get_item(adoptions.time, get_item(adoptions.events, adoption))
                    entries.relation[count] = AUTHOR_TIE if neighbour == authors[topic] else relation
                    entries.age_bin[count] = _find_age_bin(ties, tie, pair_time, age_edges)
                    count += 1
                    if count == len(entries.slot):
                        return count
                tie += 1
    return count


@inline_kernel
def _scan_table(ties: Pairs, tie: int, tie_end: int, table: Array, adoption_start: int, size: int) -> tuple[int, int]:
    """Return the next tie to an adopter and the index of that adoption, or else `tie_end`."""
    for index in range(tie, tie_end):
        offset = get_item(table, get_item(ties.user, index)) - 1 - adoption_start
        if np.uint64(offset) < np.uint64(size):
            return index, adoption_start + offset
    return tie_end, adoption_start


@inline_kernel
def _find_age_bin(ties: Pairs, tie: int, time: int, age_edges: Array) -> int:
    if len(age_edges) == 1:
        return 0
    latest = find_lower_bound(ties.time, ties.events[tie], ties.events[tie + 1], time) - 1
    return find_lower_bound(age_edges, 0, len(age_edges), time - ties.time[latest])


@inline_kernel
def _prefetch_pairs(rows: Rows, ties: Pairs, adoptions: Pairs, pairs: Array, pair: int) -> None:
    """Start the dependent reads (row, range, ids) of the pairs a little after `pair`."""
    if pair + 3 * _PREFETCH_DISTANCE < len(pairs):
        for case in range(2):
            far_row = pairs[pair + 3 * _PREFETCH_DISTANCE, case]
            prefetch(rows.user, far_row)
            prefetch(rows.topic, far_row)
            prefetch(rows.time, far_row)
            row, near_row = pairs[pair + 2 * _PREFETCH_DISTANCE, case], pairs[pair + _PREFETCH_DISTANCE, case]
            prefetch(ties.start, rows.user[row])
            prefetch(adoptions.start, rows.topic[row])
            _prefetch_users(ties, rows.user[near_row])
            _prefetch_users(adoptions, rows.topic[near_row])


@inline_kernel
def _prefetch_users(pairs: Pairs, key: int) -> None:
    start = pairs.start[key]
    for index in range(start, min(pairs.start[key + 1], start + _MAX_PREFETCHED_IDS), _IDS_PER_CACHE_LINE):
        prefetch(pairs.user, index)
