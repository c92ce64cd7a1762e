"""Louvain communities of a static graph."""

from typing import NamedTuple

import numpy as np
lazy import networkit
lazy import networkx
lazy from community import best_partition
lazy from matplotlib import rc_context

from uptake.data.index import MISSING_ID, Pairs
from uptake.graph.backends import LOUVAIN_BACKENDS
from uptake.jit.arrays import Array, as_readonly
from uptake.jit.random import derive_seed_key
from uptake.validation import validate_choice

# Up to this edge count, python-louvain finishes in less time than NetworKit takes to import.
_MAX_PYTHON_LOUVAIN_EDGES = 5_000


class Communities(NamedTuple):
    """A partition of a graph's users."""

    membership: Array  # per user, the community from 0; `MISSING_ID` for users outside the graph
    backend: str
    modularity: float


def find_communities(graph: Pairs, backend: str = "auto", seed: int = 0) -> Communities:
    """Run seeded Louvain on the undirected, unweighted form of `graph`, which must have an edge."""
    backend = validate_choice(backend, LOUVAIN_BACKENDS, "Louvain back end")
    # Only users with a tie become nodes, so that users who first appear after the cutoff change no community.
    has_tie = np.diff(graph.start) > 0
    has_tie[graph.user] = True
    # NetworKit is fastest when it visits nodes in index order, so the seed rotates the indices instead.
    node_count, key = int(has_tie.sum()), derive_seed_key(seed)
    user_to_node = np.zeros(len(has_tie), np.int32)
    user_to_node[has_tie] = np.roll(np.arange(node_count), key % node_count)
    tails, heads = _list_undirected_edges(np.repeat(user_to_node, np.diff(graph.start)), user_to_node[graph.user])
    if backend == "auto":
        backend = "python-louvain" if len(tails) <= _MAX_PYTHON_LOUVAIN_EDGES else "networkit"
    if backend == "networkit":
        partition = _run_networkit(node_count, tails, heads)
    else:
        partition = _run_python_louvain(node_count, tails, heads, key)
    _, community = np.unique(partition, return_inverse=True)
    membership = np.where(has_tie, community[user_to_node], MISSING_ID).astype(np.int32)
    return Communities(as_readonly(membership), backend, _compute_modularity(community[tails], community[heads]))


def _list_undirected_edges(tails: Array, heads: Array) -> tuple[Array, Array]:
    edges = np.minimum(tails, heads).astype(np.int64) << 32 | np.maximum(tails, heads)
    edges.sort()
    edges = edges[np.append(True, edges[1:] != edges[:-1])]
    return edges >> 32, edges & 0xFFFFFFFF


def _compute_modularity(tail_community: Array, head_community: Array) -> float:
    degree_shares = np.bincount(np.concatenate([tail_community, head_community])) / (2 * len(tail_community))
    return float(np.mean(tail_community == head_community) - np.sum(degree_shares**2))


def _run_networkit(node_count: int, tails: Array, heads: Array) -> list[int]:
    with rc_context():  # the first use imports NetworKit, which changes Matplotlib's global style
        thread_count = networkit.getMaxNumberOfThreads()
    networkit.setNumberOfThreads(1)  # concurrent node moves are not reproducible under any seed
    try:
        graph = networkit.Graph(node_count)
        graph.addEdges((tails.view(np.uint64), heads.view(np.uint64)))
        return networkit.community.PLM(graph, par="none").run().getPartition().getVector()
    finally:
        networkit.setNumberOfThreads(thread_count)


def _run_python_louvain(node_count: int, tails: Array, heads: Array, key: int) -> list[int]:
    graph = networkx.empty_graph(node_count)
    graph.add_edges_from(zip(tails.tolist(), heads.tolist(), strict=True))
    partition = best_partition(graph, random_state=key % 2**32)
    return [partition[node] for node in range(node_count)]
