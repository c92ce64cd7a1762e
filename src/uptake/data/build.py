"""Build the index from sorted rows. Every step is a counting sort."""

from operator import call
from typing import Any

import numpy as np

from uptake.data.index import MISSING_ID, Index, Pairs, Rows, Timelines
from uptake.jit.arrays import Array, as_readonly
from uptake.jit.decorators import kernel
from uptake.jit.intrinsics import get_item, prefetch
from uptake.jit.threads import map_parallel

_PREFETCH_DISTANCE = 16


def build_index(rows: Rows, follows: Rows | None, user_count: int, topic_count: int) -> Index:
    """Index the output of `sort_unique_rows`. In `follows`, the source is the followee."""
    tasks: list[Any] = [lambda: _index_adoptions(rows, user_count, topic_count), lambda: _index_ties(rows, user_count)]
    (activity, adoptions, adopted_from, first_events), (reposted, reposts, audience) = map_parallel(call, tasks)
    ties = reposts
    if follows is not None:
        _, ties, audience = _index_ties(follows, user_count)
    return Index(rows, adoptions, adopted_from, reposts, ties, audience, activity, first_events, reposted)


def build_timelines(keys: Array, key_count: int, times: Array, events: Array | None = None) -> Timelines:
    """Group time-ordered events, or only the indices in `events`, by key. The values are the event indices.

    Events with the key `MISSING_ID` are omitted.
    """
    start, order = group_by_key(keys if events is None else keys[events], key_count)
    order = order if events is None else gather_values(events.astype(np.int32), order)
    return Timelines(start, as_readonly(gather_values(times, order)), as_readonly(order))


def gather_values(values: Array, indices: Array) -> Array:
    """Return `values[indices]` without the copy that NumPy makes of 32-bit indices."""
    gathered = np.empty(len(indices), values.dtype)
    _gather(as_readonly(values), as_readonly(indices), gathered)
    return gathered


def _index_adoptions(rows: Rows, user_count: int, topic_count: int) -> tuple[Timelines, Pairs, Array, Timelines]:
    activity = build_timelines(rows.user, user_count, rows.time)
    adoptions, event_rows, first_events = _build_pairs(gather_values(rows.topic, activity.value), topic_count, activity)
    return activity, adoptions, as_readonly(gather_values(rows.source, event_rows)), first_events


def _index_ties(rows: Rows, user_count: int) -> tuple[Timelines, Pairs, Timelines]:
    reposted = build_timelines(rows.source, user_count, rows.time)
    reposters = as_readonly(gather_values(rows.user, reposted.value))
    ties, _, audience = _build_pairs(reposters, user_count, reposted._replace(value=reposters), with_values=False)
    return reposted, ties, audience


def _build_pairs(
    keys: Array, key_count: int, by_user: Timelines, with_values: bool = True
) -> tuple[Pairs, Array, Timelines]:
    """Regroup users' events by their keys.

    Also returns the events' values in their new order, and the events of `by_user` that are the first of their pair.
    """
    keys, size = as_readonly(keys), len(keys)
    cursors = np.zeros((key_count + 1, 3), np.int32)
    # Sized for every event: pages that are never written use no memory.
    first_events = Timelines(np.zeros_like(by_user.start), np.empty(size + 1, np.int64), np.empty(size + 1, np.int32))
    _count_pairs(keys, by_user, cursors, first_events)
    event_start, start = (np.cumsum(cursors[:, column], dtype=np.int64) for column in (0, 1))
    count = start[-1]
    pairs = Pairs(start, np.empty(size, np.int32), np.empty(count + 1, np.int32), np.empty(size, np.int64))
    values = np.empty(size * with_values, np.int32)
    _scatter_events(keys, by_user, event_start.astype(np.int32), pairs, values)
    _merge_events(event_start, pairs)
    return (
        Pairs(*map(as_readonly, pairs._replace(user=pairs.user[:count]))),
        as_readonly(values),
        Timelines(*map(as_readonly, (first_events.start, first_events.time[:count], first_events.value[:count]))),
    )


def group_by_key(keys: Array, key_count: int) -> tuple[Array, Array]:
    """Return the offset of each key, and the indices that sort `keys` stably."""
    keys = as_readonly(keys.astype(np.int32, copy=False))
    cursor = np.zeros(key_count + 1, np.int32)
    _fill_offsets(keys, cursor)
    start, order = cursor.astype(np.int64), np.empty(cursor[-1], np.int32)
    _scatter_indices(keys, cursor, order)
    return as_readonly(start), as_readonly(order)


@kernel
def _gather(values: Array, indices: Array, gathered: Array) -> None:
    for index in range(len(indices)):
        gathered[index] = get_item(values, indices[index])


@kernel
def _fill_offsets(keys: Array, counts: Array) -> None:
    """Fill `counts` with the number of `keys` that are smaller than each key and not `MISSING_ID`."""
    for key in keys:
        counts[key + 1] += 1
    counts[0] = offset = 0
    for key in range(len(counts)):
        counts[key] = offset = offset + counts[key]


@kernel
def _scatter_indices(keys: Array, cursor: Array, order: Array) -> None:
    for index, key in enumerate(keys):
        if index + 2 * _PREFETCH_DISTANCE < len(keys):
            prefetch(cursor, keys[index + 2 * _PREFETCH_DISTANCE])
            prefetch(order, cursor[keys[index + _PREFETCH_DISTANCE]])
        if key != MISSING_ID:
            order[cursor[key]] = index
            cursor[key] += 1


@kernel
def _count_pairs(keys: Array, by_user: Timelines, counts: Array, first_events: Timelines) -> None:
    """Fill `first_events`, and `counts[key + 1]` with the key's event count, pair count and 1 + latest user."""
    pair_count = 0
    for user in range(len(by_user.start) - 1):
        for event in range(by_user.start[user], by_user.start[user + 1]):
            prefetch(counts, 3 * keys[min(event + _PREFETCH_DISTANCE, len(keys) - 1)] + 4)
            row = keys[event] + 1
            is_first = counts[row, 2] != user + 1
            counts[row, 0] += 1
            counts[row, 1] += is_first
            counts[row, 2] = user + 1
            first_events.time[pair_count], first_events.value[pair_count] = by_user.time[event], by_user.value[event]
            pair_count += is_first
        first_events.start[user + 1] = pair_count


@kernel
def _scatter_events(keys: Array, by_user: Timelines, cursor: Array, pairs: Pairs, values: Array) -> None:
    """Fill `values` and `pairs.time`, and `pairs.user` with the user of every event."""
    for user in range(len(by_user.start) - 1):
        for event in range(by_user.start[user], by_user.start[user + 1]):
            if event + 2 * _PREFETCH_DISTANCE < len(keys):
                prefetch(cursor, keys[event + 2 * _PREFETCH_DISTANCE])
                next_index = get_item(cursor, keys[event + _PREFETCH_DISTANCE])
                prefetch(pairs.user, next_index)
                prefetch(pairs.time, next_index)
                if len(values):
                    prefetch(values, next_index)
            index = cursor[keys[event]]
            cursor[keys[event]] += 1
            pairs.user[index], pairs.time[index] = user, by_user.time[event]
            if len(values):
                values[index] = by_user.value[event]


@kernel
def _merge_events(event_start: Array, pairs: Pairs) -> None:
    """Compact `pairs.user` to one entry per pair, and fill `pairs.events`."""
    pair = 0
    for key in range(len(event_start) - 1):
        previous = MISSING_ID
        for event in range(event_start[key], event_start[key + 1]):
            user = pairs.user[event]
            pairs.user[pair], pairs.events[pair] = user, event
            pair += user != previous
            previous = user
    pairs.events[pair] = event_start[-1]
