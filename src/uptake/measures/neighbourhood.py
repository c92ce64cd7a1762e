"""What PNE, ACR and LRCQ read from a user's whole neighbourhood. A user's queries share that work."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from uptake.data.index import Pairs
from uptake.data.log import Log
from uptake.data.queries import Queries
from uptake.graph.active import (
    ActiveNeighbours,
    Spans,
    allocate_active_buffer,
    find_active_neighbours,
    get_buffer_capacity,
)
from uptake.graph.components import LocalGraph, allocate_local_graph, fill_edges
from uptake.graph.dynamic_components import ContractionWorkspace, allocate_contraction, count_strong_merges
from uptake.graph.locality import WalkWorkspace, allocate_walk, compute_locality, solve_walk
from uptake.graph.segments import (
    Segment,
    allocate_segment,
    append_expired,
    count_members,
    extract_graph,
    find_segment_end,
    load_edges,
    load_nodes,
)
from uptake.jit.arrays import Array
from uptake.jit.decorators import kernel
from uptake.jit.threads import map_chunks


class _Columns(NamedTuple):
    """The kernel's output, initially 0. A column that is not requested is empty."""

    member_count: Array  # the size of the neighbourhood
    merge_count: Array  # that size minus the number of its strongly connected components
    LRCQ: Array


class _Workspace(NamedTuple):
    active: ActiveNeighbours
    graph: LocalGraph
    segment: Segment
    forest: ContractionWorkspace
    walk: WalkWorkspace


def compute_neighbourhood_measures(
    log: Log, queries: Queries, expired_counts: Array, spans: Spans, names: Collection[str], cores: int | None
) -> dict[str, Array]:
    """Return "member_count", and "merge_count" and "LRCQ" if they are among `names`.

    `queries` are sorted by user and time, and each has an active neighbour. `expired_counts` holds the number of those
    whose tie has expired.
    """
    names = {"member_count", *names}
    columns = {
        name: np.zeros(len(queries.time) if name in names else 0, float if name == "LRCQ" else np.int64)
        for name in _Columns._fields
    }
    ties, capacity = log.index.ties, get_buffer_capacity(log)

    def fill_chunk(chunk: slice) -> None:
        expired, graph = expired_counts[chunk], allocate_local_graph(ties, capacity)
        workspace = _Workspace(
            allocate_active_buffer(capacity),
            graph,
            allocate_segment(graph, len(expired), expired.sum()),
            allocate_contraction(graph),
            allocate_walk(graph),
        )
        chunk_queries = Queries(*(column[chunk] for column in queries))
        chunk_columns = _Columns(**{name: column[chunk] for name, column in columns.items()})
        _fill_columns(ties, log.index.adoptions, chunk_queries, expired, spans, workspace, chunk_columns)

    map_chunks(fill_chunk, len(queries.time), cores)
    return {name: column for name, column in columns.items() if name in names}


@kernel
def _fill_columns(
    ties: Pairs,
    adoptions: Pairs,
    queries: Queries,
    expired_counts: Array,
    spans: Spans,
    workspace: _Workspace,
    columns: _Columns,
) -> None:
    active, graph, segment = workspace.active, workspace.graph, workspace.segment
    needs_edges, end = len(columns.merge_count) + len(columns.LRCQ) > 0, 0
    while end < len(queries.time):
        first, end = end, find_segment_end(queries, end, spans)
        user, topics, times = queries.user[first], queries.topic[first:end], queries.time[first:end]
        for query, time in enumerate(times):
            active_count = 0
            if expired_counts[first + query]:
                active_count = find_active_neighbours(ties, adoptions, user, topics[query], time, spans, active)
            append_expired(segment, ties, query, time - spans.sus, time, active, active_count)
        node_count = load_nodes(segment, graph, ties, user, times, spans)
        count_members(segment, node_count, columns.member_count[first:end])
        edge_count = 0
        if needs_edges and node_count > 1:
            edge_count = fill_edges(graph, node_count, ties, times[0] - spans.sus, times[-1])
            load_edges(segment, graph, edge_count, ties, times, spans)
        # LRCQ needs the edges in order, so it precedes `count_strong_merges`.
        if len(columns.LRCQ):
            for query, time in enumerate(times):
                active_count = find_active_neighbours(ties, adoptions, user, topics[query], time, spans, active)
                sizes = extract_graph(segment, graph, node_count, edge_count, query, ties, active.tie[:active_count])
                solve_walk(graph, *sizes, workspace.walk)
                columns.LRCQ[first + query] = compute_locality(graph, *sizes, workspace.walk, active.time, time)
        if len(columns.merge_count) and edge_count > 1:
            count_strong_merges(segment, graph, edge_count, workspace.forest, columns.merge_count[first:end])
