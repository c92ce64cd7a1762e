"""Sort rows into the index's order, and drop duplicates."""

import numpy as np

from uptake.data.index import MISSING_ID, Rows
from uptake.jit.arrays import Array, as_readonly
from uptake.jit.decorators import inline_kernel, kernel
from uptake.jit.intrinsics import get_item
from uptake.jit.threads import map_chunks


def sort_unique_rows(rows: Rows) -> Rows:
    """Return the unique rows sorted by time, topic, user and source. May modify the id columns of `rows` in place."""
    user, source, topic, time = rows
    # Sorting on one key is several times faster than on four, and only rows that share a time need the rest.
    if (time[1:] < time[:-1]).any():
        order = np.argsort(time)
        user, source, topic, time = user[order], source[order], topic[order], time[order]
    else:
        time = time.copy()  # It may be a column of the user's frame.
    rows, keep = Rows(user, source, topic, as_readonly(time)), np.empty(len(time), bool)

    def sort_chunk(chunk: slice) -> None:
        first, end = (np.searchsorted(time, time[row]) if row < len(time) else row for row in (chunk.start, chunk.stop))
        _sort_equal_times(rows, first, end, keep)

    map_chunks(sort_chunk, len(time), None)
    return Rows(*(as_readonly(column if keep.all() else column[keep]) for column in rows))


@kernel
def _sort_equal_times(rows: Rows, start: int, stop: int, keep: Array) -> None:
    """Shell-sort each run of equal times in place, and mark in `keep` the rows that differ from their predecessor."""
    for row in range(start, stop):
        rows.source[row] = MISSING_ID if rows.source[row] == rows.user[row] else rows.source[row]
        keep[row] = True
    for end in range(start + 1, stop + 1):
        if end < stop and rows.time[end] == rows.time[start]:
            continue
        gap = end - start
        while gap > 1:
            gap = max(1, gap * 5 // 11) | 1
            for row in range(start + gap, end):
                moving, index = _get_sort_key(rows, row), row
                while index - gap >= start and _get_sort_key(rows, index - gap) > moving:
                    rows.topic[index], rows.user[index], rows.source[index] = _get_sort_key(rows, index - gap)
                    index -= gap
                rows.topic[index], rows.user[index], rows.source[index] = moving
        for row in range(start + 1, end):
            keep[row] = _get_sort_key(rows, row) != _get_sort_key(rows, row - 1)
        start = end


@inline_kernel
def _get_sort_key(rows: Rows, row: int) -> tuple[int, int, int]:
    return get_item(rows.topic, row), get_item(rows.user, row), get_item(rows.source, row)
