"""A random forest that grows its trees on unique rows. Most measures take few values, so these are few."""

from collections.abc import Iterator

import numpy as np

from uptake.classifiers.classifier import Task
from uptake.classifiers.encoding import assign_bins, compute_bin_edges, find_unique_rows
from uptake.classifiers.tree import UniqueRows, allocate_workspace, grow_tree
from uptake.jit.arrays import Array
from uptake.jit.decorators import kernel


def predict_forest(task: Task, tree_count: int) -> Array:
    """Return, per query, the share of positives in its leaf, averaged over `tree_count` trees."""
    train_codes, query_codes = [], []
    # Single precision, as in scikit-learn: values that differ only by rounding are equal.
    for train, queries in zip(
        task.train.T.astype(np.float32, order="C"), task.queries.T.astype(np.float32, order="C"), strict=True
    ):
        edges = compute_bin_edges(train, task.tree_limits.max_bins)
        train_codes.append(assign_bins(train, edges))
        query_codes.append(assign_bins(queries, edges))
    dtype = np.uint8 if max(column.max() for column in train_codes) < 256 else np.uint32

    indexes, inverse = find_unique_rows([*train_codes, task.label])
    rows = UniqueRows(
        np.array([column[indexes] for column in train_codes], dtype), task.label[indexes], np.bincount(inverse)
    )
    indexes, query_inverse = find_unique_rows(query_codes)
    unique_queries = np.array([column[indexes] for column in query_codes], dtype)

    rng = np.random.default_rng(task.seed)
    workspace, votes = allocate_workspace(rows, len(indexes)), np.zeros(len(indexes))
    for draw_counts in _generate_bootstrap_samples(rows.row_counts, tree_count, rng):
        key = int(rng.integers(2**62))
        grow_tree(rows, draw_counts, unique_queries, task.tree_limits.min_leaf_size, key, workspace, votes)
    return votes[query_inverse] / tree_count


def _generate_bootstrap_samples(row_counts: Array, sample_count: int, rng: np.random.Generator) -> Iterator[Array]:
    """Yield the number of draws of each unique row. The two branches have the same distribution."""
    size = int(row_counts.sum())
    if len(row_counts) * 16 < size:
        shares = row_counts / size
        yield from (rng.multinomial(size, shares) for _ in range(sample_count))
        return
    inverse = np.repeat(np.arange(len(row_counts), dtype=np.uint32), row_counts)
    for _ in range(sample_count):
        draw_counts = np.zeros(len(row_counts), np.int64)
        _count_draws(rng.integers(size, size=size, dtype=np.uint32), inverse, draw_counts)
        yield draw_counts


@kernel
def _count_draws(drawn_rows: Array, inverse: Array, draw_counts: Array) -> None:
    for row in drawn_rows:
        draw_counts[inverse[row]] += 1
