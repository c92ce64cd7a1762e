"""Louvain through NetworKit against python-louvain, on a simulated graph with communities and heavy-tailed degrees.

python-louvain needs several minutes for `--edges 1000000`, so the default is smaller.
"""

import argparse

import numpy as np
import pandas as pd

import uptake
from benchmarks.timing import time_call
from uptake.cascades.cutoff import build_static_graph
from uptake.graph.communities import find_communities

TIES_PER_USER, COMMUNITY_SIZE, INTERNAL_SHARE = 7, 1000, 0.6


def simulate_ties(edge_count):
    """Each user reposts others in proportion to their popularity, mostly within their own community."""
    rng = np.random.default_rng(0)
    user_count = -(-edge_count // (TIES_PER_USER * COMMUNITY_SIZE)) * COMMUNITY_SIZE
    cumulative_weight = np.append(0, np.cumsum(1 + rng.pareto(1.5, user_count)))
    user = rng.integers(user_count, size=edge_count)
    is_internal, community_start = rng.random(edge_count) < INTERNAL_SHARE, user // COMMUNITY_SIZE * COMMUNITY_SIZE
    low = np.where(is_internal, cumulative_weight[community_start], 0)
    high = np.where(is_internal, cumulative_weight[community_start + COMMUNITY_SIZE], cumulative_weight[-1])
    return user, np.searchsorted(cumulative_weight, rng.uniform(low, high)) - 1


def simulate_graph(edge_count):
    user, source = simulate_ties(edge_count)
    log = uptake.read_log(pd.DataFrame({"user": user, "source": source, "topic": 0, "time": 0}))
    return build_static_graph(log, 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edges", type=int, default=200_000)
    graph, warmup_graph = simulate_graph(parser.parse_args().edges), simulate_graph(100)
    seconds, modularity = {}, {}
    for backend in ("networkit", "python-louvain"):
        find_communities(warmup_graph, backend)  # exclude imports from the timing
        communities, _, seconds[backend] = time_call(find_communities, graph, backend)
        modularity[backend] = communities.modularity
        print(f"{backend}: {seconds[backend]:.2f} s, modularity {modularity[backend]:.4f}")
    assert modularity["networkit"] > modularity["python-louvain"] - 0.01, "NetworKit's modularity is lower"
    speedup = seconds["python-louvain"] / seconds["networkit"]
    print(f"Louvain on {len(graph.user):,} ties: {speedup:.0f}× python-louvain")


if __name__ == "__main__":
    main()
