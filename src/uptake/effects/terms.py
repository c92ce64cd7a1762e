"""Turn entries into a design: per pair, each term summed over the observed slots minus the swapped ones.

The four nuisance terms come first. A before and an after term for each bin or group follow.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from uptake.data.search import find_lower_bound
from uptake.effects.entries import AUTHOR_TIE, MUTUAL_TIE, OBSERVED_SLOT_COUNT, SLOT_COUNT, Entries
from uptake.effects.sample import PairBlock, PairSample
from uptake.jit.arrays import Array
from uptake.jit.decorators import inline_kernel, kernel
from uptake.jit.threads import map_parallel
from uptake.stats.conditional_logit import Design, DesignBlock

TERM_NAMES = ("earlier", "later", "mutual", "author", "before", "after")
EARLIER, LATER, MUTUAL, AUTHOR, BEFORE, AFTER = range(len(TERM_NAMES))
NUISANCE_COUNT = BEFORE

# The functional forms of the terms that are not nuisance terms.
LOG_COUNT, COUNT_INDICATORS, DISCONTINUITY = range(3)
MAX_EXPOSURE_COUNT = 3
JUMP, SLOPE_CHANGE, LEVEL, SLOPE = DISCONTINUITY_COLUMNS = range(NUISANCE_COUNT, NUISANCE_COUNT + 4)

_NO_COLUMN = 255
_ROUNDING_ERROR = 1e-12
_LOG_INCREMENTS = np.log1p(1 / np.arange(1, 1025))


class Grouping(NamedTuple):
    """A split of the before and after terms."""

    group_count: int
    get_groups: Callable[[PairBlock, Entries], Array]  # the group of each given entry of the block
    select_pairs: Callable[[PairBlock], Array] | None = None  # a mask of the block's pairs to keep


class Terms(NamedTuple):
    """A design, and for each of its blocks the index in the sample's block of each row's pair."""

    design: Design
    pair_indices: list[Array]


class _Workspace(NamedTuple):
    x: Array  # per column
    counts: Array  # per column, in the current slot
    log_increments: Array  # at n, log(2 + n) − log(1 + n)


def get_columns(level: int) -> tuple[int, int]:
    """Return the before and the after column of a bin, a group or an exposure count, numbered from 0."""
    return BEFORE + 2 * level, AFTER + 2 * level


def build_terms(sample: PairSample, lag_edges: Array, form: int = LOG_COUNT, grouping: Grouping | None = None) -> Terms:
    """Build the design of one fit. Pairs whose x is 0 in every term are left out.

    `lag_edges` are the ends of the bins of |lag| in microseconds, and the last one is the window. A `form` other than
    `LOG_COUNT`, or a `grouping`, requires a single bin.
    """
    level_counts = {LOG_COUNT: len(lag_edges), COUNT_INDICATORS: MAX_EXPOSURE_COUNT, DISCONTINUITY: 2}
    column_count = NUISANCE_COUNT + 2 * (grouping.group_count if grouping else level_counts[form])

    def build_block(block: PairBlock) -> tuple[DesignBlock, Array]:
        entries, columns = block.entries, np.empty(len(block.entries.slot), np.uint8)
        _assign_columns(entries.lag, entries.relation, lag_edges, columns)
        if grouping:
            _split_columns(block, grouping, columns)
        capacity = len(columns) * (len(DISCONTINUITY_COLUMNS) if form == DISCONTINUITY else 1)
        start, pair_indices = np.zeros(len(block.rows) + 1, np.int32), np.empty(len(block.rows), np.int32)
        rows = DesignBlock(start, np.empty(capacity + 1, np.uint8), np.empty(capacity + 1), block.clusters)
        workspace = _Workspace(np.zeros(column_count), np.zeros(column_count, np.int32), _LOG_INCREMENTS)
        row_count = _sum_terms(entries, columns, form, lag_edges[-1], workspace, rows, pair_indices)
        size, pair_indices = start[row_count], pair_indices[:row_count]
        clusters = block.clusters.take(pair_indices, axis=0)
        return DesignBlock(start[: row_count + 1], rows.column[:size], rows.value[:size], clusters), pair_indices

    blocks, pair_indices = zip(*map_parallel(build_block, sample.blocks, sample.cores), strict=True)
    return Terms(Design(list(blocks), column_count, sample.cluster_count), list(pair_indices))


def _split_columns(block: PairBlock, grouping: Grouping, columns: Array) -> None:
    if grouping.select_pairs:
        columns[~grouping.select_pairs(block)[block.entries.pair]] = _NO_COLUMN
    contrasts = np.flatnonzero((columns == BEFORE) | (columns == AFTER))
    columns[contrasts] += 2 * grouping.get_groups(block, block.entries.select(contrasts)).astype(np.uint8)


@kernel
def _assign_columns(lags: Array, relation: Array, lag_edges: Array, columns: Array) -> None:
    window = lag_edges[-1]
    for entry, lag in enumerate(lags):
        if relation[entry] == AUTHOR_TIE:
            columns[entry] = AUTHOR
        elif abs(lag) > window:
            columns[entry] = EARLIER if lag > 0 else LATER
        elif relation[entry] == MUTUAL_TIE:
            columns[entry] = MUTUAL
        elif lag == 0:
            columns[entry] = _NO_COLUMN
        else:
            columns[entry] = BEFORE + (lag < 0) + 2 * find_lower_bound(lag_edges, 0, len(lag_edges) - 1, abs(lag))


@kernel
def _sum_terms(
    entries: Entries, columns: Array, form: int, window: int, workspace: _Workspace, rows: DesignBlock, pairs: Array
) -> int:
    """Fill `rows` with each non-zero x and `pairs` with its pair's index, and return their number."""
    x, row_count, size, end = workspace.x, 0, 0, 0
    while end < len(columns):
        first, slot = end, entries.slot[end]
        while end < len(columns) and entries.slot[end] == slot:
            end += 1
        sign = 1.0 if slot % SLOT_COUNT < OBSERVED_SLOT_COUNT else -1.0
        _add_slot(entries.lag, columns, first, end, sign, form, window, workspace)
        if end < len(columns) and entries.slot[end] // SLOT_COUNT == slot // SLOT_COUNT:
            continue
        for column in range(len(x)):
            rows.column[size], rows.value[size] = column, x[column]
            size += abs(x[column]) > _ROUNDING_ERROR
            x[column] = 0.0
        if size > rows.start[row_count]:
            pairs[row_count], rows.start[row_count + 1] = slot // SLOT_COUNT, size
            row_count += 1
    return row_count


@inline_kernel
def _add_slot(
    lags: Array, columns: Array, first: int, end: int, sign: float, form: int, window: int, workspace: _Workspace
) -> None:
    """Add `sign` times the terms of the slot whose entries are `first:end` to `workspace.x`."""
    x, counts, log_increments = workspace
    lag_sum = distance_sum = 0.0
    for entry in range(np.uint64(first), np.uint64(end)):
        column = columns[entry]
        if column == _NO_COLUMN:
            continue
        count = counts[column]
        counts[column] = count + 1
        if form == LOG_COUNT or column < NUISANCE_COUNT:
            increment = log_increments[count] if count < len(log_increments) else math.log1p(1 / (count + 1))
            x[column] += sign * increment
        elif form == DISCONTINUITY:
            lag_sum += lags[entry] / window
            distance_sum += abs(lags[entry]) / window
        elif count < MAX_EXPOSURE_COUNT:
            x[column + 2 * count] += sign
            if count:
                x[column + 2 * (count - 1)] -= sign
    total = counts[BEFORE] + counts[AFTER]
    if form == DISCONTINUITY and total:
        weight = sign * math.log1p(total) / total
        x[JUMP] += weight * (counts[BEFORE] - counts[AFTER]) / 2
        x[SLOPE_CHANGE] += weight * lag_sum
        x[LEVEL] += weight * total
        x[SLOPE] += weight * distance_sum
    for entry in range(np.uint64(first), np.uint64(end)):
        if columns[entry] != _NO_COLUMN:
            counts[columns[entry]] = 0
