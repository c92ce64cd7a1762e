"""Binary and galloping searches over the index, for use in kernels."""

from uptake.data.index import Pairs, Timelines
from uptake.jit.arrays import Array
from uptake.jit.decorators import inline_kernel
from uptake.jit.intrinsics import get_item, select_branchless


@inline_kernel
def find_lower_bound(values: Array, low: int, high: int, bound: int) -> int:
    """Return the first index in the sorted `values[low:high]` whose value is at least `bound`, or else `high`."""
    size = high - low
    while size > 0:
        half = size >> 1
        low = select_branchless(get_item(values, low + half) < bound, low + size - half, low)
        size = half
    return low


@inline_kernel
def gallop_lower_bound(values: Array, low: int, high: int, bound: int) -> int:
    """Like `find_lower_bound`, but faster if the result is near `low`."""
    step = 1
    while low + step < high and values[low + step] < bound:
        low += step
        step *= 4
    return find_lower_bound(values, low, min(low + step, high), bound)


@inline_kernel
def find_next_common(
    left: Pairs, left_index: int, left_end: int, right: Pairs, right_index: int, right_end: int
) -> tuple[int, int]:
    """Return the next indices at which two ranges of pairs have the same user, or else the ends of both.

    Each side gallops to the other's next user, so the cost follows the shorter range.
    """
    while left_index < left_end and right_index < right_end:
        if left.user[left_index] < right.user[right_index]:
            left_index = gallop_lower_bound(left.user, left_index + 1, left_end, right.user[right_index])
        elif right.user[right_index] < left.user[left_index]:
            right_index = gallop_lower_bound(right.user, right_index + 1, right_end, left.user[left_index])
        else:
            return left_index, right_index
    return left_end, right_end


@inline_kernel
def count_before(timelines: Timelines, key: int, time: int) -> int:
    """Count the events of `key` strictly before `time`."""
    start = timelines.start[key]
    return find_lower_bound(timelines.time, start, timelines.start[key + 1], time) - start


@inline_kernel
def find_pair(pairs: Pairs, key: int, user: int) -> int:
    """Return the index of the pair of `key` and `user`, or −1."""
    end = pairs.start[key + 1]
    pair = find_lower_bound(pairs.user, pairs.start[key], end, user)
    return pair if pair < end and pairs.user[pair] == user else -1


@inline_kernel
def count_pair_events(pairs: Pairs, pair: int, time: int) -> int:
    """Count the events of `pair` strictly before `time`. The pair −1 has none."""
    if pair < 0:
        return 0
    start = pairs.events[pair]
    return find_lower_bound(pairs.time, start, pairs.events[pair + 1], time) - start


@inline_kernel
def has_event_within(pairs: Pairs, pair: int, since: int, before: int) -> bool:
    """Return whether `pair` has an event with `since` ≤ time < `before`."""
    first, last = get_item(pairs.events, pair), get_item(pairs.events, pair + 1) - 1
    earliest, latest = get_item(pairs.time, first), get_item(pairs.time, last)
    # A search is needed only if there are events on both sides of the window.
    if min(since - earliest, latest - before + 1) > 0:
        earliest = get_item(pairs.time, find_lower_bound(pairs.time, first + 1, last, since))
    return (earliest < before) & (since <= latest)
