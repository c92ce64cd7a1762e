"""The kernel that computes the measures of exposures. `docs/cascades.md` defines them."""

from typing import NamedTuple

import numpy as np

from uptake.cascades.cutoff import Cascades
from uptake.cascades.pools import TIME, TOPIC, USER
from uptake.data.index import MISSING_ID, Pairs
from uptake.data.search import count_before
from uptake.durations import HOUR, MAX_TIME, MIN_TIME
from uptake.graph.active import (
    UNCONSTRAINED,
    ActiveNeighbours,
    allocate_active_buffer,
    find_active_neighbours,
    get_max_degree,
)
from uptake.graph.components import LocalGraph, allocate_local_graph, fill_edges
from uptake.graph.locality import WalkWorkspace, allocate_walk, compute_locality, solve_walk
from uptake.jit.arrays import Array
from uptake.jit.decorators import inline_kernel, kernel
from uptake.jit.threads import map_chunks

_COLUMN_TYPES = {
    "active": np.int64,
    "exposure": np.float64,
    "active_in_degree": np.float64,
    "communities": np.int64,
    "community_ratio": np.float64,
    "lrcq": np.float64,
    "cascade_size": np.int64,
    "path_length": np.int64,
    "delay": np.float64,
}
_RECORD_TYPE = np.dtype(list(_COLUMN_TYPES.items()), align=True)


class _Workspace(NamedTuple):
    active: ActiveNeighbours
    subgraph: LocalGraph
    walk: WalkWorkspace
    visit_probability: Array  # per in-neighbour of the current user
    is_counted: Array  # per community; all false between calls of `_count_communities`


def compute_features(
    graph: Pairs, cascades: Cascades, membership: Array, rows: Array, cores: int | None
) -> dict[str, Array]:
    """Return every measure but the metadata, by name, for `rows` of user, topic and time."""
    order = np.argsort(rows[:, USER], kind="stable")
    sorted_rows, records = rows[order], np.empty(len(rows), _RECORD_TYPE)
    max_degree, community_count = get_max_degree(graph), membership.max() + 1

    def fill_chunk(chunk: slice) -> None:
        subgraph = allocate_local_graph(graph, max_degree)
        workspace = _Workspace(
            active=allocate_active_buffer(max_degree),
            subgraph=subgraph,
            walk=allocate_walk(subgraph),
            visit_probability=np.empty(max_degree),
            is_counted=np.zeros(community_count, bool),
        )
        _fill_features(graph, cascades, membership, sorted_rows[chunk], workspace, records[chunk])

    map_chunks(fill_chunk, len(rows), cores)
    inverse_order = np.empty_like(order)
    inverse_order[order] = np.arange(len(order))
    return {name: records[name][inverse_order] for name in _COLUMN_TYPES}


@kernel
def _fill_features(
    graph: Pairs, cascades: Cascades, membership: Array, rows: Array, workspace: _Workspace, records: Array
) -> None:
    """`rows` are sorted by user. The graph is static, so each user's random walk is solved once."""
    active, subgraph, walk, timelines = workspace.active, workspace.subgraph, workspace.walk, cascades.timelines
    previous_user, community_count = MISSING_ID, 0
    for row in range(len(rows)):
        user, topic, time = rows[row, USER], rows[row, TOPIC], rows[row, TIME]
        first_tie = graph.start[user]
        degree = graph.start[user + 1] - first_tie
        if user != previous_user:
            for node in range(degree):
                subgraph.member[node] = graph.user[first_tie + node]
            community_count = _count_communities(subgraph.member, degree, membership, workspace.is_counted)
            solve_walk(subgraph, degree, fill_edges(subgraph, degree, graph, MIN_TIME, MAX_TIME), walk)
            for node in range(degree):
                workspace.visit_probability[node] = walk.probability[node]
            previous_user = user

        # From here `subgraph` holds only the active neighbours, so a row's cost does not depend on the degree.
        active_count = find_active_neighbours(graph, cascades.adopters, user, topic, time + 1, UNCONSTRAINED, active)
        degree_sum, min_depth = 0, MAX_TIME
        for node in range(active_count):
            neighbour = graph.user[active.tie[node]]
            subgraph.member[node], subgraph.is_active[node] = neighbour, True
            walk.probability[node] = workspace.visit_probability[active.tie[node] - first_tie]
            degree_sum += graph.start[neighbour + 1] - graph.start[neighbour]
            min_depth = min(min_depth, cascades.depth[active.adoption[node]])
        edge_count = fill_edges(subgraph, active_count, graph, MIN_TIME, MAX_TIME)

        record = records[row]
        record.active = active_count
        record.exposure = active_count / degree
        record.active_in_degree = degree_sum / active_count
        record.communities = _count_communities(subgraph.member, active_count, membership, workspace.is_counted)
        record.community_ratio = record.communities / community_count
        record.lrcq = compute_locality(subgraph, active_count, edge_count, walk, active.time, time)
        record.cascade_size = count_before(timelines, topic, time + 1)
        record.path_length = 1 + min_depth
        record.delay = (time - timelines.time[timelines.start[topic]]) / HOUR


@inline_kernel
def _count_communities(users: Array, user_count: int, membership: Array, is_counted: Array) -> int:
    community_count = 0
    for index in range(user_count):
        community_count += not is_counted[membership[users[index]]]
        is_counted[membership[users[index]]] = True
    for index in range(user_count):
        is_counted[membership[users[index]]] = False
    return community_count
