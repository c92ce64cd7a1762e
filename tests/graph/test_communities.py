import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import uptake
from uptake.cascades.cutoff import build_static_graph
from uptake.graph.communities import find_communities


def build_log(graph):
    """Every third tie is mutual, which must not make its edge count twice."""
    edges = list(graph.edges)
    edges += [(head, tail) for tail, head in edges[::3]]
    return uptake.read_log(pd.DataFrame(edges, columns=["user", "source"]).assign(topic="old", time=0))


@pytest.mark.parametrize("backend", ["networkit", "python-louvain"])
def test_finds_planted_partition(backend):
    graph = nx.planted_partition_graph(6, 30, 0.5, 0.01, seed=0)
    log = build_log(graph)
    membership, _, modularity = find_communities(build_static_graph(log, 1), backend)
    partition = [set(log.users[membership == community].astype(int)) for community in range(membership.max() + 1)]
    assert sorted(partition, key=min) == graph.graph["partition"]
    assert modularity == pytest.approx(nx.community.modularity(graph, partition))


def test_networkit_is_seeded_and_matches_python_louvain_modularity():
    graph = build_static_graph(build_log(nx.powerlaw_cluster_graph(1500, 4, 0.5, seed=0)), 1)
    communities = find_communities(graph)
    assert communities.backend == "networkit"
    assert communities.modularity > find_communities(graph, "python-louvain").modularity - 0.01
    assert np.array_equal(communities.membership, find_communities(graph).membership)
    assert not np.array_equal(communities.membership, find_communities(graph, seed=1).membership)


def test_rejects_unknown_backend():
    with pytest.raises(uptake.UptakeError, match="networkit, python-louvain"):
        uptake.exposures(build_log(nx.path_graph(3)), louvain="leiden")


def test_networkit_preserves_matplotlib_style():
    script = """
import matplotlib, numpy
from uptake.graph.communities import _run_networkit
_run_networkit(2, numpy.array([0]), numpy.array([1]))
assert not matplotlib.rcParams["axes.grid"]
"""
    subprocess.run([sys.executable, "-c", script], check=True)
