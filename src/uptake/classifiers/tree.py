"""The kernel that grows one tree of a forest, by Gini impurity, on integer codes.

No tree is stored. Queries are partitioned along with the training rows, and a subtree without queries is never grown.

Two 32-bit values are packed into each integer, so that adding a row to a histogram takes two additions. An entry is
`(draws, rows)`: `draws` has the drawn positives in its high half and all draws in its low half; `rows` has the index
of the unique row in its high half and its number of training rows in its low half.
"""

from typing import NamedTuple

import numpy as np

from uptake.jit.arrays import Array
from uptake.jit.decorators import inline_kernel, kernel
from uptake.jit.intrinsics import count_trailing_zeros
from uptake.jit.random import derive_key

_LOW_HALF = 2**32 - 1


class UniqueRows(NamedTuple):
    """The distinct training rows."""

    codes: Array  # column × unique row
    label: Array
    row_counts: Array


class TreeWorkspace(NamedTuple):
    """Buffers for `grow_tree`. Nodes of even and odd depth use alternate halves of `entries` and `queries`."""

    entries: Array
    queries: Array
    histogram: Array
    occupied_codes: Array  # the codes in a node, ascending
    code_bits: Array  # a bit per code in a node
    word_bits: Array  # a bit per nonzero word of `code_bits`
    columns: Array
    stack: Array


def allocate_workspace(rows: UniqueRows, query_count: int) -> TreeWorkspace:
    column_count, unique_count = rows.codes.shape
    code_count = int(rows.codes.max()) + 1
    return TreeWorkspace(
        entries=np.empty((2, unique_count + 1, 2), np.int64),
        queries=np.empty((2, query_count), np.uint32),
        histogram=np.zeros((code_count, 2), np.int64),
        occupied_codes=np.empty(code_count + 1, np.uint32),
        code_bits=np.zeros((code_count >> 6) + 1, np.int64),
        word_bits=np.zeros((code_count >> 12) + 1, np.int64),
        columns=np.empty(column_count, np.int64),
        stack=np.empty((unique_count + 1, 8), np.int64),
    )


@kernel
def grow_tree(
    rows: UniqueRows,
    draw_counts: Array,
    query_codes: Array,
    min_leaf_size: int,
    key: int,
    workspace: TreeWorkspace,
    votes: Array,
) -> None:
    """Grow a tree on `draw_counts` copies of each unique row, and add each query's share of positives to `votes`."""
    entry_count = draws = row_count = 0
    for row in range(len(draw_counts)):
        row_draws = draw_counts[row] + (draw_counts[row] * rows.label[row] << 32)
        workspace.entries[0, entry_count, 0] = row_draws
        workspace.entries[0, entry_count, 1] = rows.row_counts[row] + (row << 32)
        entry_count += draw_counts[row] > 0
        row_count += rows.row_counts[row] * (draw_counts[row] > 0)
        draws += row_draws
    for query in range(len(votes)):
        workspace.queries[0, query] = query
    stack_size = _push_node(workspace.stack, 0, (0, 0, entry_count, 0, len(votes), draws, row_count, key))
    while stack_size:
        stack_size -= 1
        node = workspace.stack[stack_size]
        half, start, end, query_start, query_end = node[0], node[1], node[2], node[3], node[4]
        draws, row_count, key = node[5], node[6], node[7]
        entries, queries = workspace.entries[half, start:end], workspace.queries[half, query_start:query_end]
        column, threshold, left_draws, left_row_count = -1, 0, 0, 0
        if row_count >= 2 * min_leaf_size and 0 < draws >> 32 < draws & _LOW_HALF:
            column, threshold, left_draws, left_row_count = _find_best_split(
                rows.codes, entries, draws, row_count, min_leaf_size, key, workspace
            )
        if column < 0:
            for query in queries:
                votes[query] += (draws >> 32) / (draws & _LOW_HALF)
            continue
        half = 1 - half
        middle = start + _partition_entries(entries, rows.codes[column], threshold, workspace.entries[half, start:end])
        query_middle = query_start + _partition_queries(
            queries, query_codes[column], threshold, workspace.queries[half, query_start:query_end]
        )
        if query_middle < query_end:
            right_draws, right_row_count = draws - left_draws, row_count - left_row_count
            right = (half, middle, end, query_middle, query_end, right_draws, right_row_count, derive_key(key, -2))
            stack_size = _push_node(workspace.stack, stack_size, right)
        if query_start < query_middle:
            left = (half, start, middle, query_start, query_middle, left_draws, left_row_count, derive_key(key, -3))
            stack_size = _push_node(workspace.stack, stack_size, left)


@inline_kernel
def _push_node(stack: Array, stack_size: int, node: tuple[int, ...]) -> int:
    for field in range(len(node)):
        stack[stack_size, field] = node[field]
    return stack_size + 1


@inline_kernel
def _find_best_split(
    codes: Array, entries: Array, draws: int, row_count: int, min_leaf_size: int, key: int, workspace: TreeWorkspace
) -> tuple[int, int, int, int]:
    """Return the column or −1, the highest code that goes left, and the left child's draws and row count.

    Like scikit-learn, try √n of the n columns at random, and more only while all have been constant.
    """
    columns, histogram, occupied_codes = workspace.columns, workspace.histogram, workspace.occupied_codes
    for index in range(len(columns)):
        columns[index] = index
    best_purity, best_split, has_varied = -1.0, (-1, 0, 0, 0), False
    for tried_count in range(len(columns)):
        if has_varied and (tried_count + 1) ** 2 > len(columns):
            break
        index = tried_count + derive_key(key, tried_count) % (len(columns) - tried_count)
        column, columns[index] = columns[index], columns[tried_count]
        code_count = _fill_histogram(codes[column], entries, workspace)
        has_varied |= code_count > 1
        left = left_row_count = 0
        for position in range(code_count):
            code = occupied_codes[position]
            left += histogram[code, 0]
            left_row_count += histogram[code, 1] & _LOW_HALF
            histogram[code, 0] = histogram[code, 1] = 0
            if min_leaf_size <= left_row_count <= row_count - min_leaf_size:
                right = draws - left
                purity = float(left >> 32) ** 2 / (left & _LOW_HALF) + float(right >> 32) ** 2 / (right & _LOW_HALF)
                if purity > best_purity:
                    threshold = (np.int64(code) + occupied_codes[position + 1]) >> 1
                    best_purity, best_split = purity, (column, threshold, left, left_row_count)
    return best_split


@inline_kernel
def _fill_histogram(codes: Array, entries: Array, workspace: TreeWorkspace) -> int:
    """Also fill `occupied_codes`, and return their number. A small node finds them through bitsets, without a sort."""
    histogram, code_bits, word_bits, code_count = workspace.histogram, workspace.code_bits, workspace.word_bits, 0
    is_sparse = len(entries) < len(histogram)
    for entry in range(len(entries)):
        code = codes[np.uint32(entries[entry, 1] >> 32)]
        histogram[code, 0] += entries[entry, 0]
        histogram[code, 1] += entries[entry, 1] & _LOW_HALF
        if is_sparse:
            code_bits[code >> 6] |= 1 << (code & 63)
            word_bits[code >> 12] |= 1 << (code >> 6 & 63)
    if not is_sparse:
        for candidate in range(len(histogram)):
            workspace.occupied_codes[code_count] = candidate
            code_count += histogram[candidate, 0] > 0
        return code_count
    for block in range(len(word_bits)):
        words, word_bits[block] = word_bits[block], 0
        while words:
            word = (block << 6) + count_trailing_zeros(words)
            bits, code_bits[word] = code_bits[word], 0
            while bits:
                workspace.occupied_codes[code_count] = (word << 6) + count_trailing_zeros(bits)
                code_count += 1
                bits &= bits - 1
            words &= words - 1
    return code_count


@inline_kernel
def _partition_entries(entries: Array, codes: Array, threshold: int, output: Array) -> int:
    # Each entry is written to both ends and only one end advances, so there is no branch to mispredict.
    left_count = 0
    for entry in range(len(entries)):
        draws, rows = entries[entry, 0], entries[entry, 1]
        low, high = np.uint64(left_count), np.uint64(len(entries) - 1 - entry + left_count)
        output[low, 0], output[low, 1], output[high, 0], output[high, 1] = draws, rows, draws, rows
        left_count += codes[np.uint32(rows >> 32)] <= threshold
    return left_count


@inline_kernel
def _partition_queries(queries: Array, codes: Array, threshold: int, output: Array) -> int:
    left_count = 0
    for index in range(len(queries)):
        output[np.uint64(left_count)] = output[np.uint64(len(queries) - 1 - index + left_count)] = queries[index]
        left_count += codes[queries[index]] <= threshold
    return left_count
