"""The measures that read only the active neighbours: NAN, CDI, PRR, CLT, HUB, MUR and ACC. See `docs/method.md`."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from uptake.data.build import group_by_key
from uptake.data.index import MISSING_ID, Index
from uptake.data.log import Log
from uptake.data.queries import Queries
from uptake.data.search import count_pair_events, find_pair, has_event_within
from uptake.durations import HOUR
from uptake.graph.active import ActiveNeighbours, Spans, allocate_active_buffer, get_buffer_capacity
from uptake.graph.batch import BATCH_SIZE, Batch, allocate_batch, fill_batch, find_active_in_batch
from uptake.graph.components import LocalGraph, allocate_local_graph, fill_edges, find_strong_components
from uptake.jit.arrays import Array
from uptake.jit.decorators import inline_kernel, kernel
from uptake.jit.intrinsics import get_item
from uptake.jit.threads import map_chunks
from uptake.measures.constants import Constants
from uptake.measures.triads import FirstReposts, count_closed_triads, index_first_reposts


class _Columns(NamedTuple):
    """The kernel's output, initially 0. A column that is not requested is empty."""

    NAN: Array
    CDI: Array
    PRR: Array
    CLT: Array
    HUB: Array
    MUR: Array
    ACC: Array
    expired_count: Array  # active neighbours whose tie has expired by the query's time


class _Workspace(NamedTuple):
    active: ActiveNeighbours
    batch: Batch
    graph: LocalGraph
    first_reposts: FirstReposts


def compute_active_measures(
    log: Log, queries: Queries, spans: Spans, constants: Constants, names: Collection[str], cores: int | None
) -> dict[str, Array]:
    """Return the columns among `names` that this module computes. `names` must include "NAN"."""
    columns = {
        name: np.zeros(len(queries.time) if name in names else 0, float if name == "CDI" else np.int64)
        for name in _Columns._fields
    }
    _, order = group_by_key(np.where(queries.user == MISSING_ID, MISSING_ID, queries.topic), len(log.topics))
    capacity, first_reposts = get_buffer_capacity(log), log.get_cached(index_first_reposts)

    def fill_chunk(chunk: slice) -> None:
        workspace = _Workspace(
            allocate_active_buffer(capacity),
            allocate_batch(len(log.users), capacity),
            allocate_local_graph(log.index.ties, capacity),
            first_reposts,
        )
        _fill_columns(log.index, queries, order[chunk], spans, constants, workspace, _Columns(**columns))

    map_chunks(fill_chunk, len(order), cores)
    return {name: column for name, column in columns.items() if name in names}


@kernel
def _fill_columns(
    index: Index,
    queries: Queries,
    order: Array,
    spans: Spans,
    constants: Constants,
    workspace: _Workspace,
    columns: _Columns,
) -> None:
    """Measure the queries in `order`, which is sorted by topic."""
    ties, reposts, active, graph = index.ties, index.reposts, workspace.active, workspace.graph
    for position, query in enumerate(order):
        slot = position % BATCH_SIZE
        if slot == 0:
            fill_batch(ties, index.adoptions, queries, order[position:], workspace.batch)
        user, time = get_item(queries.user, query), get_item(queries.time, query)
        active_count = find_active_in_batch(ties, index.adoptions, workspace.batch, slot, time, spans, active)
        if active_count == 0:
            continue
        columns.NAN[query] = active_count
        for member in range(active_count):
            tie = active.tie[member]
            neighbour = graph.member[member] = ties.user[tie]
            if len(columns.expired_count):
                columns.expired_count[query] += not has_event_within(ties, tie, time - spans.sus, time)
            if len(columns.PRR):
                columns.PRR[query] += count_pair_events(reposts, find_pair(reposts, user, neighbour), time)
            if len(columns.HUB):
                columns.HUB[query] += _is_hub(index, neighbour, time, constants.gamma)
            if len(columns.MUR):
                columns.MUR[query] += count_pair_events(reposts, find_pair(reposts, neighbour, user), time) > 0
        if len(columns.CDI):
            columns.CDI[query] = _sum_decayed(active.time[:active_count], constants.sigma * HOUR)
        if len(columns.CLT) and active_count > 1:
            columns.CLT[query] = count_closed_triads(
                index, workspace.first_reposts, active, active_count, time, graph.node_of_user
            )
        if len(columns.ACC):
            edge_count = fill_edges(graph, active_count, ties, time - spans.sus, time) if active_count > 1 else 0
            columns.ACC[query] = active_count - find_strong_components(graph, edge_count)


@inline_kernel
def _is_hub(index: Index, user: int, time: int, gamma: float) -> bool:
    """Return whether `user` was reposted at least `gamma` times before `time`."""
    first, end = index.reposted.start[user], index.reposted.start[user + 1]
    return gamma == 0 or (end - first >= gamma and index.reposted.time[first + math.ceil(gamma) - 1] < time)


@inline_kernel
def _sum_decayed(times: Array, sigma: float) -> float:
    latest = times[0]
    for time in times:
        latest = max(latest, time)
    total = 0.0
    for time in times:
        total += math.exp((time - latest) / sigma)
    return total
