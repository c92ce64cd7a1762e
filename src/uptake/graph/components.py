"""The subgraph that a set of users induces, and its connected components."""

from typing import NamedTuple

import numpy as np

from uptake.data.index import Pairs
from uptake.data.search import gallop_lower_bound, has_event_within
from uptake.jit.arrays import Array
from uptake.jit.decorators import inline_kernel
from uptake.jit.intrinsics import get_item, prefetch

# The preorder number of a node whose component is complete, and the end of an adjacency list.
_DONE = 2**32 - 1
# Searching a list of ties for one member costs about as much as scanning this many ties.
_LOOKUP_COST = 16


class LocalGraph(NamedTuple):
    """Workspace for a subgraph. Its nodes are indices into `member`; callers keep the node and edge counts."""

    member: Array  # per node, its user, ascending
    is_active: Array
    edge: Array  # rows of tail and head
    edge_tie: Array  # per edge, its pair in `ties`
    node_of_user: Array  # per user of the log, 1 + their node during `fill_edges`, otherwise 0
    component: Array  # per node, the root of its strongly connected component
    node_scratch: Array  # rows with a column per node


def allocate_local_graph(ties: Pairs, max_node_count: int) -> LocalGraph:
    node_capacity = max_node_count + 1
    edge_capacity = min(len(ties.user), node_capacity**2) + 1
    return LocalGraph(
        member=np.empty(node_capacity, np.int32),
        is_active=np.empty(node_capacity, bool),
        edge=np.empty((edge_capacity, 2), np.uint32),
        edge_tie=np.empty(edge_capacity, np.uint32),
        node_of_user=np.zeros(len(ties.start), np.int32),
        component=np.empty(node_capacity, np.uint32),
        node_scratch=np.empty((5, node_capacity), np.uint32),
    )


@inline_kernel
def fill_edges(graph: LocalGraph, node_count: int, ties: Pairs, since: int, before: int) -> int:
    """List the ties among the members that have an event with `since` ≤ time < `before`. Return their number.

    The edges are sorted by tail and head. The loops are branchless: they write every entry, and advance the output
    index only for those that qualify.
    """
    edge, edge_tie, tails, tail_count = graph.edge, graph.edge_tie, graph.node_scratch[0], 0
    for node in range(node_count):
        member = np.uint32(graph.member[node])
        graph.node_of_user[member], tails[tail_count] = node + 1, node
        tail_count += ties.start[member] < ties.start[member + 1]
        prefetch(ties.user, ties.start[member])
    candidate_count = 0
    for tail in tails[:tail_count]:
        first, end = get_item(ties.start, graph.member[tail]), get_item(ties.start, graph.member[tail] + 1)
        first_candidate = candidate_count
        if end - first <= _LOOKUP_COST * node_count:
            for tie in range(first, end):
                edge_tie[np.uint64(candidate_count)] = tie
                candidate_count += get_item(graph.node_of_user, get_item(ties.user, tie)) != 0
        else:
            for member in graph.member[:node_count]:
                edge_tie[candidate_count] = first = gallop_lower_bound(ties.user, first, end - 1, member)
                candidate_count += ties.user[first] == member
        for candidate in range(first_candidate, candidate_count):
            edge[np.uint64(candidate), 0] = tail
    for tie in edge_tie[:candidate_count]:
        prefetch(ties.time, ties.events[tie])
    edge_count = 0
    for candidate in range(candidate_count):
        tail, tie, output = edge[candidate, 0], edge_tie[candidate], np.uint64(edge_count)
        edge[output, 0], edge[output, 1], edge_tie[output] = tail, get_item(graph.node_of_user, ties.user[tie]) - 1, tie
        edge_count += has_event_within(ties, tie, since, before)
    for member in graph.member[:node_count]:
        graph.node_of_user[np.uint32(member)] = 0
    return edge_count


@inline_kernel
def find_strong_components(graph: LocalGraph, edge_count: int) -> int:
    """Set `component` for both ends of each edge, by Tarjan's algorithm with explicit stacks.

    Returns the merge count: the number of nodes minus the number of strongly connected components. The edges may be in
    any order. `edge` and `edge_tie` are overwritten.
    """
    edge_count = _trim_acyclic_edges(graph, edge_count)
    scratch, edge, next_edge = graph.node_scratch, graph.edge, graph.edge_tie
    preorder, lowlink, cursor, path, stack = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    for index in range(edge_count):
        preorder[edge[index, 1]] = cursor[edge[index, 0]] = _DONE
    for index in range(edge_count):
        tail = edge[index, 0]
        preorder[tail], next_edge[index], cursor[tail] = 0, cursor[tail], index
    merge_count = visit_count = stack_size = 0
    for index in range(edge_count):
        path[0] = edge[index, 0]
        depth = 0 if preorder[path[0]] == 0 else -1
        while depth >= 0:
            node = path[depth]
            if preorder[node] == 0:
                visit_count += 1
                preorder[node] = lowlink[node] = visit_count
                stack[stack_size] = node
                stack_size += 1
            outgoing = cursor[node]
            while outgoing != _DONE and preorder[edge[outgoing, 1]]:
                lowlink[node] = min(lowlink[node], preorder[edge[outgoing, 1]])
                outgoing = next_edge[outgoing]
            if outgoing != _DONE:
                cursor[node] = next_edge[outgoing]
                depth += 1
                path[depth] = edge[outgoing, 1]
                continue
            depth -= 1
            if lowlink[node] < preorder[node]:
                lowlink[path[depth]] = min(lowlink[path[depth]], lowlink[node])
                merge_count += 1
                continue
            while preorder[node] != _DONE:
                stack_size -= 1
                preorder[stack[stack_size]], graph.component[stack[stack_size]] = _DONE, node
    return merge_count


@inline_kernel
def _trim_acyclic_edges(graph: LocalGraph, edge_count: int) -> int:
    """Make each node its own component, and drop edges from a source or to a sink. Return the remaining count.

    Trimming is branchless, and so cheaper than the search. It repeats while it removes an eighth of the edges.
    """
    # The last pass in which a node had an incoming or an outgoing edge.
    edge, has_incoming, has_outgoing = graph.edge, graph.node_scratch[0], graph.node_scratch[1]
    for index in range(edge_count):
        tail, head = edge[index, 0], edge[index, 1]
        graph.component[tail], graph.component[head] = tail, head
        has_incoming[tail] = has_outgoing[head] = 0
    trim_pass, previous_count = 0, 2 * edge_count
    while edge_count > 1 and 8 * edge_count < 7 * previous_count:
        trim_pass, previous_count, edge_count = trim_pass + 1, edge_count, 0
        for index in range(previous_count):
            has_outgoing[edge[index, 0]] = has_incoming[edge[index, 1]] = trim_pass
        for index in range(previous_count):
            tail, head = edge[index, 0], edge[index, 1]
            edge[np.uint64(edge_count), 0], edge[np.uint64(edge_count), 1] = tail, head
            edge_count += min(has_incoming[tail], has_outgoing[head]) == trim_pass
    return edge_count if edge_count > 1 else 0


@inline_kernel
def count_weak_components(graph: LocalGraph, node_count: int, edge_count: int) -> int:
    """Count the weakly connected components among the active members, by union-find."""
    parent = graph.node_scratch[0]
    component_count = 0
    for node in range(node_count):
        parent[node] = node
        component_count += graph.is_active[node]
    for edge in range(edge_count):
        tail, head = graph.edge[edge, 0], graph.edge[edge, 1]
        if graph.is_active[tail] and graph.is_active[head]:
            tail_root, head_root = _find_root(parent, tail), _find_root(parent, head)
            parent[tail_root] = head_root
            component_count -= tail_root != head_root
    return component_count


@inline_kernel
def _find_root(parent: Array, node: int) -> int:
    """Return the root of `node`, with path halving."""
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node
