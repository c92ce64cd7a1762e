"""A user's neighbourhood over a segment: consecutive queries of that user, at most τ_sus apart.

The ties among the neighbours are searched once per segment, not once per query. A tie that is renewed within a segment
holds until its end, so each node and edge is absent from at most one range of its queries: its gap.
"""

from typing import NamedTuple

import numpy as np

from uptake.data.index import Pairs
from uptake.data.queries import Queries
from uptake.data.search import find_lower_bound, has_event_within
from uptake.graph.active import ActiveNeighbours, Spans
from uptake.graph.components import LocalGraph
from uptake.jit.arrays import Array
from uptake.jit.decorators import inline_kernel
from uptake.jit.intrinsics import get_item


class Segment(NamedTuple):
    """Workspace for a segment. A gap is a row of start and end, in query indices within the segment.

    An active neighbour whose tie has expired is a member of a query's neighbourhood in spite of its gap. These expired
    nodes of query i are `expired[expired_start[i] : expired_start[i + 1]]`.
    """

    node_gap: Array
    edge: Array  # rows of tail, head, and the start and end of the gap
    expired_start: Array
    expired: Array
    is_expired: Array  # per node, all False between uses
    node_map: Array  # scratch that renumbers ties or nodes


def allocate_segment(graph: LocalGraph, query_count: int, expired_count: int) -> Segment:
    node_capacity = len(graph.member)
    return Segment(
        node_gap=np.empty((node_capacity, 2), np.uint32),
        edge=np.empty((len(graph.edge), 4), np.uint32),
        expired_start=np.zeros(query_count + 1, np.int64),
        expired=np.empty(expired_count, np.uint32),
        is_expired=np.zeros(node_capacity, bool),
        node_map=np.empty(node_capacity, np.uint32),
    )


@inline_kernel
def find_segment_end(queries: Queries, first: int, spans: Spans) -> int:
    """Return the end of the segment that starts at `first`. `queries` are sorted by user and time."""
    end, user, last_time = first + 1, queries.user[first], queries.time[first] + spans.sus
    while end < len(queries.time) and queries.user[end] == user and queries.time[end] <= last_time:
        end += 1
    return end


@inline_kernel
def append_expired(
    segment: Segment, ties: Pairs, query: int, since: int, before: int, active: ActiveNeighbours, active_count: int
) -> None:
    """Record, for `query`, those ties of `active` that have no event with `since` ≤ time < `before`."""
    end = segment.expired_start[query]
    for tie in active.tie[:active_count]:
        if not has_event_within(ties, tie, since, before):
            segment.expired[end] = tie
            end += 1
    segment.expired_start[query + 1] = end


@inline_kernel
def load_nodes(segment: Segment, graph: LocalGraph, ties: Pairs, user: int, times: Array, spans: Spans) -> int:
    """Fill `graph.member` and `segment.node_gap` for the queries of `user` at `times`. Return the node count.

    On entry, `segment.expired` holds ties, from `append_expired`; they are replaced by nodes.
    """
    first_tie, since, before = ties.start[user], times[0] - spans.sus, times[-1]
    expired = segment.expired[: segment.expired_start[len(times)]]
    for tie in expired:
        segment.is_expired[tie - first_tie] = True
    node_count, node_tie = 0, graph.node_scratch[0]
    for tie in range(first_tie, ties.start[user + 1]):
        offset = np.uint64(tie - first_tie)
        node_tie[np.uint64(node_count)], segment.node_map[offset] = tie, node_count
        node_count += segment.is_expired[offset] | has_event_within(ties, tie, since, before)
    for index, tie in enumerate(expired):
        expired[index], segment.is_expired[tie - first_tie] = segment.node_map[tie - first_tie], False
    for node in range(node_count):
        graph.member[node] = ties.user[node_tie[node]]
        segment.node_gap[node, 0], segment.node_gap[node, 1] = _find_gap(ties, node_tie[node], times, spans)
    return node_count


@inline_kernel
def load_edges(segment: Segment, graph: LocalGraph, edge_count: int, ties: Pairs, times: Array, spans: Spans) -> None:
    """Copy the edges of `graph` to `segment`, with their gaps."""
    for edge in range(edge_count):
        segment.edge[edge, 0], segment.edge[edge, 1] = graph.edge[edge, 0], graph.edge[edge, 1]
        segment.edge[edge, 2], segment.edge[edge, 3] = _find_gap(ties, graph.edge_tie[edge], times, spans)


@inline_kernel
def _find_gap(ties: Pairs, tie: int, times: Array, spans: Spans) -> tuple[int, int]:
    """Return the range of `times` after `tie` has expired and until it is renewed. It may be empty."""
    first_event, events_end = get_item(ties.events, tie), get_item(ties.events, tie + 1)
    renewal = find_lower_bound(ties.time, first_event, events_end, times[0])
    start, end = 0, len(times)
    if renewal < events_end:
        end = find_lower_bound(times, 0, end, get_item(ties.time, renewal) + 1)
    if renewal > first_event:
        expiry = get_item(ties.time, renewal - 1) + spans.sus
        start = end if times[-1] <= expiry else find_lower_bound(times, 0, end, expiry + 1)
    return start, end


@inline_kernel
def count_members(segment: Segment, node_count: int, member_counts: Array) -> None:
    """Fill the zeroed `member_counts` with the size of each query's neighbourhood, from a difference array."""
    for node in range(node_count):
        start, end = segment.node_gap[node, 0], segment.node_gap[node, 1]
        if start < end:
            member_counts[start] -= 1
            if end < len(member_counts):
                member_counts[end] += 1
    neighbour_count = node_count
    for query in range(len(member_counts)):
        neighbour_count += member_counts[query]
        member_counts[query] = neighbour_count + segment.expired_start[query + 1] - segment.expired_start[query]


@inline_kernel
def mark_expired(segment: Segment, start: int, end: int, value: bool) -> None:
    """Set `is_expired` to `value` for the expired nodes of the queries `start : end`."""
    for index in range(segment.expired_start[start], segment.expired_start[end]):
        segment.is_expired[segment.expired[index]] = value


@inline_kernel
def extract_graph(
    segment: Segment,
    graph: LocalGraph,
    node_count: int,
    edge_count: int,
    query: int,
    ties: Pairs,
    active_ties: Array,
) -> tuple[int, int]:
    """Fill `graph.edge` and `graph.is_active` with the renumbered graph of `query`. Return its node and edge counts."""
    mark_expired(segment, query, query + 1, True)
    member_count = next_active = 0
    for node in range(node_count):
        is_member = (
            segment.is_expired[node] | (query < segment.node_gap[node, 0]) | (query >= segment.node_gap[node, 1])
        )
        is_active = graph.member[node] == get_item(ties.user, get_item(active_ties, next_active))
        # 0 marks an absent node.
        segment.node_map[node], graph.is_active[np.uint64(member_count)] = is_member * (member_count + 1), is_active
        member_count += is_member
        next_active = min(next_active + is_active, len(active_ties) - 1)
    mark_expired(segment, query, query + 1, False)
    present_count = 0
    for edge in range(edge_count):
        tail, head = segment.node_map[segment.edge[edge, 0]], segment.node_map[segment.edge[edge, 1]]
        graph.edge[np.uint64(present_count), 0], graph.edge[np.uint64(present_count), 1] = tail - 1, head - 1
        is_live = (query < segment.edge[edge, 2]) | (query >= segment.edge[edge, 3])
        present_count += is_live & (min(tail, head) > 0)
    return member_count, present_count
