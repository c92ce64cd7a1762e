"""Encodes columns as small integers, and deduplicates rows."""

import numpy as np

from uptake.data.search import find_lower_bound
from uptake.jit.arrays import Array
from uptake.jit.decorators import kernel


def compute_bin_edges(column: Array, max_bins: int | None) -> Array:
    """Return the midpoints between adjacent values: all of them, or those at the quantiles if above `max_bins`."""
    values, counts = np.unique(column, return_counts=True)
    lower_indexes = np.arange(len(values) - 1)
    if max_bins is not None and len(values) > max_bins:
        lower_indexes = _find_quantile_indexes(counts, max_bins)
    return (values[lower_indexes].astype(np.float64) + values[lower_indexes + 1]) / 2


def assign_bins(column: Array, edges: Array) -> Array:
    """Equal to `np.searchsorted(edges, column)`, but branch-free, which is faster on unsorted values."""
    bins = np.empty(len(column), np.int64)
    _fill_bins(column, edges, bins)
    return bins


@kernel
def _fill_bins(column: Array, edges: Array, bins: Array) -> None:
    for row in range(len(column)):
        bins[row] = find_lower_bound(edges, 0, len(edges), column[row])


def _find_quantile_indexes(counts: Array, bin_count: int) -> Array:
    # One value, often 0, can hold most rows. Capping its count leaves the bins to the other values.
    cumulative = np.minimum(counts, counts.sum() // bin_count).cumsum()
    indexes = np.unique(np.searchsorted(cumulative, np.arange(1, bin_count) * cumulative[-1] / bin_count))
    return indexes[indexes < len(counts) - 1]


def find_unique_rows(codes: list[Array]) -> tuple[Array, Array]:
    """Like `np.unique` on rows, given a column of codes each: an index per unique row, sorted, and the inverse."""
    key, key_count = np.zeros(len(codes[0]), np.int64), 1
    for column in codes:
        level_count = int(column.max()) + 1
        if key_count * level_count >= 2**63:
            key, key_count = np.unique(key, return_inverse=True)[1], len(key)
        key, key_count = key * level_count + column, key_count * level_count
    if key_count <= len(key):
        inverse = (np.bincount(key, minlength=key_count) > 0).cumsum()[key] - 1
    else:
        inverse = np.unique(key, return_inverse=True)[1]
    indexes = np.empty(inverse.max() + 1, np.int64)
    indexes[inverse] = np.arange(len(inverse))
    return indexes, inverse
