"""Influence locality, LRCQ: equations 1 to 3 of Kumar, Guo, Aleali and Shakarian, after Zhang et al."""

import math
from typing import NamedTuple

import numpy as np

from uptake.durations import HOUR
from uptake.graph.components import LocalGraph, count_weak_components
from uptake.jit.arrays import Array
from uptake.jit.decorators import inline_kernel

_DAMPING = 0.85  # the probability that the walk does not restart
_TOLERANCE = 1e-11


class WalkWorkspace(NamedTuple):
    """Workspace for a random walk with restart on a `LocalGraph`."""

    probability: Array  # per node, the stationary probability
    undirected_edge: Array  # rows of two nodes
    vectors: Array  # rows with a column per node


def allocate_walk(graph: LocalGraph) -> WalkWorkspace:
    node_capacity = len(graph.member)
    return WalkWorkspace(np.empty(node_capacity), np.empty_like(graph.edge), np.empty((4, node_capacity)))


@inline_kernel
def solve_walk(graph: LocalGraph, node_count: int, edge_count: int, walk: WalkWorkspace) -> None:
    """Fill `walk.probability` for a walk that ignores direction and restarts at a centre joined to every node.

    With degrees D and adjacency matrix W, the nodes' probabilities are proportional to D·y, where (D − 0.85·W)·y = 1.
    That system is symmetric, so Jacobi-preconditioned conjugate gradients solve it in far fewer iterations than the
    power method needs.
    """
    degree, residual, direction, product = walk.vectors[0], walk.vectors[1], walk.vectors[2], walk.vectors[3]
    solution, edge = walk.probability, walk.undirected_edge
    edge_count = _list_undirected_edges(graph, node_count, edge_count, edge, degree)
    squared_norm = 0.0
    for node in range(node_count):
        solution[node], residual[node], direction[node] = 0.0, 1.0, 1.0 / degree[node]
        product[node] = degree[node] * direction[node]
        squared_norm += direction[node]
    threshold = squared_norm * _TOLERANCE**2
    while squared_norm > threshold:
        for index in range(edge_count):
            tail, head = edge[index, 0], edge[index, 1]
            product[tail] -= _DAMPING * direction[head]
            product[head] -= _DAMPING * direction[tail]
        curvature = 0.0
        for node in range(node_count):
            curvature += direction[node] * product[node]
        step, previous_norm, squared_norm = squared_norm / curvature, squared_norm, 0.0
        for node in range(node_count):
            residual[node] -= step * product[node]
            product[node] = residual[node] / degree[node]  # from here on, the preconditioned residual
            squared_norm += residual[node] * product[node]
        for node in range(node_count):
            solution[node] += step * direction[node]
            direction[node] = product[node] + squared_norm / previous_norm * direction[node]
            product[node] = degree[node] * direction[node]
    total = float(node_count)  # the centre's weight
    for node in range(node_count):
        solution[node] *= _DAMPING * degree[node]
        total += solution[node]
    for node in range(node_count):
        solution[node] /= total


@inline_kernel
def _list_undirected_edges(graph: LocalGraph, node_count: int, edge_count: int, output: Array, degree: Array) -> int:
    """List each pair of adjacent nodes once, and return their number. `degree` includes the edge to the centre."""
    tails, heads, cursor = graph.edge[:, 0], graph.edge[:, 1], graph.node_scratch[0]
    for node in range(node_count):
        degree[node], cursor[node] = 1.0, 0
    for edge in range(edge_count - 1, -1, -1):
        cursor[tails[edge]] = edge
    output_count = 0
    for edge in range(edge_count):
        tail, head = tails[edge], heads[edge]
        if head < tail:
            # Tails ascend, so the search for the reverse edge resumes where it last stopped.
            while tails[cursor[head]] == head and heads[cursor[head]] < tail:
                cursor[head] += 1
            if tails[cursor[head]] == head and heads[cursor[head]] == tail:
                continue
        output[output_count, 0], output[output_count, 1] = tail, head
        degree[tail] += 1.0
        degree[head] += 1.0
        output_count += 1
    return output_count


@inline_kernel
def compute_locality(
    graph: LocalGraph, node_count: int, edge_count: int, walk: WalkWorkspace, adopted_at: Array, time: int
) -> float:
    """Return LRCQ, after `solve_walk`. `adopted_at` holds the adoption times of the active nodes, in their order."""
    active_count, log_product = 0, 0.0
    for node in range(node_count):
        if graph.is_active[node]:
            elapsed_hours = max(1, (time - adopted_at[active_count] + HOUR - 1) // HOUR)
            log_product += math.log(elapsed_hours * walk.probability[node])
            active_count += 1
    pairwise_influence = math.exp(log_product / active_count)
    component_count = count_weak_components(graph, node_count, edge_count)
    structural_influence = 0.5 * math.log(active_count + 1) + 0.5 * math.exp(-component_count)
    return 0.5 * pairwise_influence + 0.5 * structural_influence
