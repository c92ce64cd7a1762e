"""Strongly connected components for all queries of a segment, by offline divide and conquer.

For a range of queries, the graph is simplified before the range is halved:

- reduction drops each edge that lies on no cycle even if all edges of the range are present at once;
- contraction merges the nodes of each cycle that is present throughout the range.

What remains follows the number of changes within the range, not the size of the neighbourhood. The scheme is that of
Eppstein, "Offline algorithms for dynamic minimum spanning tree problems", Journal of Algorithms 17 (1994).
"""

from typing import NamedTuple

import numpy as np

from uptake.graph.components import LocalGraph, find_strong_components
from uptake.graph.segments import Segment, mark_expired
from uptake.jit.arrays import Array
from uptake.jit.decorators import inline_kernel

_MAX_DEPTH = 64


class ContractionWorkspace(NamedTuple):
    """A union-find forest with rollback, and the stack of ranges."""

    parent: Array  # per node; the identity between uses
    merged: Array  # the nodes that are not roots, in the order of their merges
    stack: Array  # rows of a range's start and end, and the edge and merge counts that it inherits


def allocate_contraction(graph: LocalGraph) -> ContractionWorkspace:
    parent = np.arange(len(graph.member), dtype=np.uint32)
    return ContractionWorkspace(parent, np.empty_like(parent), np.empty((_MAX_DEPTH, 4), np.int64))


@inline_kernel
def count_strong_merges(
    segment: Segment, graph: LocalGraph, edge_count: int, forest: ContractionWorkspace, merge_counts: Array
) -> None:
    """Fill `merge_counts` with each query's number of members minus its number of strongly connected components.

    `segment.edge` is permuted, so that the edges that remain for a range are always a prefix of it.
    """
    stack, depth, merge_count = forest.stack, 1, 0
    stack[0, 0], stack[0, 1], stack[0, 2], stack[0, 3] = 0, len(merge_counts), edge_count, 0
    while depth:
        depth -= 1
        start, end, edge_count = stack[depth, 0], stack[depth, 1], stack[depth, 2]
        merge_count = _roll_back(forest, merge_count, stack[depth, 3])
        edge_count = _select_possible_edges(segment, graph, edge_count, forest, start, end)
        max_merges = find_strong_components(graph, edge_count)
        if max_merges == 0 or end - start == 1:
            for query in range(start, end):
                merge_counts[query] = merge_count + max_merges
            continue
        edge_count = _reduce_edges(segment, graph, edge_count, forest)
        permanent_count = _select_permanent_edges(segment, graph, edge_count, forest, start, end)
        if find_strong_components(graph, permanent_count):
            merge_count = _contract_components(segment, graph, permanent_count, forest, merge_count)
        middle = (start + end) // 2
        for half_start, half_end in ((middle, end), (start, middle)):
            stack[depth, 0], stack[depth, 1] = half_start, half_end
            stack[depth, 2], stack[depth, 3] = edge_count, merge_count
            depth += 1
    _roll_back(forest, merge_count, 0)


@inline_kernel
def _select_possible_edges(
    segment: Segment, graph: LocalGraph, edge_count: int, forest: ContractionWorkspace, start: int, end: int
) -> int:
    """Keep the edges between distinct roots that may be present in a query of the range, and copy them to `graph`."""
    mark_expired(segment, start, end, True)
    edge, gap, kept_count = segment.edge, segment.node_gap, 0
    for index in range(edge_count):
        tail, head = edge[index, 0], edge[index, 1]
        if (
            ((start < edge[index, 2]) | (edge[index, 3] < end))
            & ((start < gap[tail, 0]) | (gap[tail, 1] < end) | segment.is_expired[tail])
            & ((start < gap[head, 0]) | (gap[head, 1] < end) | segment.is_expired[head])
        ):
            tail_root, head_root = _find_root(forest, tail), _find_root(forest, head)
            if tail_root != head_root:
                graph.edge[kept_count, 0], graph.edge[kept_count, 1] = tail_root, head_root
                _swap_rows(edge, index, kept_count)
                kept_count += 1
    mark_expired(segment, start, end, False)
    return kept_count


@inline_kernel
def _reduce_edges(segment: Segment, graph: LocalGraph, edge_count: int, forest: ContractionWorkspace) -> int:
    """Keep the edges whose ends have the same `graph.component`, and return their number."""
    kept_count = 0
    for index in range(edge_count):
        tail_root, head_root = _find_root(forest, segment.edge[index, 0]), _find_root(forest, segment.edge[index, 1])
        if graph.component[tail_root] == graph.component[head_root]:
            _swap_rows(segment.edge, index, kept_count)
            kept_count += 1
    return kept_count


@inline_kernel
def _select_permanent_edges(
    segment: Segment, graph: LocalGraph, edge_count: int, forest: ContractionWorkspace, start: int, end: int
) -> int:
    """Move the edges that are present throughout the range to the front, and copy them to `graph`."""
    edge, gap, permanent_count = segment.edge, segment.node_gap, 0
    for index in range(edge_count):
        tail, head = edge[index, 0], edge[index, 1]
        if (
            (max(start, edge[index, 2]) >= min(end, edge[index, 3]))
            & (max(start, gap[tail, 0]) >= min(end, gap[tail, 1]))
            & (max(start, gap[head, 0]) >= min(end, gap[head, 1]))
        ):
            graph.edge[permanent_count, 0] = _find_root(forest, tail)
            graph.edge[permanent_count, 1] = _find_root(forest, head)
            _swap_rows(edge, index, permanent_count)
            permanent_count += 1
    return permanent_count


@inline_kernel
def _contract_components(
    segment: Segment, graph: LocalGraph, edge_count: int, forest: ContractionWorkspace, merge_count: int
) -> int:
    """Merge the tail of each edge into its `graph.component`. Return the new `merge_count`."""
    for index in range(edge_count):
        root = _find_root(forest, segment.edge[index, 0])
        if graph.component[root] != root:
            forest.parent[root], forest.merged[merge_count] = graph.component[root], root
            merge_count += 1
    return merge_count


@inline_kernel
def _find_root(forest: ContractionWorkspace, node: int) -> int:
    """Return the root of `node`. Each level of the recursion adds at most one link to a path."""
    while forest.parent[node] != node:
        node = forest.parent[node]
    return node


@inline_kernel
def _roll_back(forest: ContractionWorkspace, merge_count: int, target_count: int) -> int:
    for index in range(target_count, merge_count):
        forest.parent[forest.merged[index]] = forest.merged[index]
    return target_count


@inline_kernel
def _swap_rows(edge: Array, first: int, second: int) -> None:
    left, right = np.uint64(first), np.uint64(second)
    for column in range(4):
        edge[left, column], edge[right, column] = edge[right, column], edge[left, column]
