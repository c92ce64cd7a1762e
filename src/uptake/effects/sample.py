"""The pairs of a log with their entries, thinned uniformly to bound time and memory."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from uptake.data.build import gather_values, group_by_key
from uptake.data.log import Log
from uptake.effects.design import PAIRING_PROBABILITY, PAIRING_RANGE
from uptake.effects.entries import Entries, collect_entries, count_search_steps
from uptake.effects.pairs import Cases, draw_pairs
from uptake.jit.arrays import Array
from uptake.jit.threads import map_parallel

# Costs are in search steps, each about a nanosecond. The budget grows with the log beyond 15 million rows.
_CANDIDATE_COST, _PAIR_COST, _ENTRY_COST = 80, 300, 150
_MIN_BUDGET, _BUDGET_PER_ROW = 3e9, 200
_PILOT_CANDIDATE_COUNT = 5_000
# Fixed, so that sums over blocks do not depend on the number of cores.
_BLOCK_COST = 20_000_000


class PairBlock(NamedTuple):
    """Pairs that one thread processes. All pairs with the same two topics are adjacent and in one block."""

    rows: Array  # per pair, the rows of the earlier and the later case
    clusters: Array  # per pair, its two topics in ascending order, renumbered without gaps
    entries: Entries


class PairSample(NamedTuple):
    blocks: list[PairBlock]
    cluster_count: int
    sampled_share: float  # 1 unless the pairs were thinned
    cores: int | None

    @property
    def pair_count(self) -> int:
        return sum(len(block.rows) for block in self.blocks)


def sample_pairs(log: Log, cases: Cases, age_edges: Array, cores: int | None, budget_share: float = 1) -> PairSample:
    """Draw pairs and list their entries. `age_edges` end the bins of tie age; older ties have lapsed."""
    cost = _estimate_cost(log, cases, age_edges)
    sampled_share = min(1.0, budget_share * max(_MIN_BUDGET, _BUDGET_PER_ROW * len(log)) / cost)
    pairs, topics = _sort_by_topics(log, draw_pairs(log, cases, sampled_share, cores))
    is_paired = np.zeros(len(log.topics), bool)
    is_paired[topics] = True
    clusters = (is_paired.cumsum(dtype=np.int32) - 1)[topics]

    def build_block(part: slice) -> PairBlock:
        return PairBlock(pairs[part], clusters[part], collect_entries(log, cases.authors, pairs[part], age_edges))

    parts = _split_between_dyads(clusters, math.ceil(sampled_share * cost / _BLOCK_COST))
    return PairSample(map_parallel(build_block, parts, cores), int(is_paired.sum()), sampled_share, cores)


def _estimate_cost(log: Log, cases: Cases, age_edges: Array) -> float:
    """Estimate the cost of all pairs from a small pilot sample."""
    candidate_count = len(cases.rows) * PAIRING_RANGE * PAIRING_PROBABILITY
    pilot_share = min(1, _PILOT_CANDIDATE_COUNT / candidate_count)
    pairs = draw_pairs(log, cases, pilot_share, cores=1)
    entry_count = len(collect_entries(log, cases.authors, pairs, age_edges).slot)
    pilot_cost = _PAIR_COST * len(pairs) + count_search_steps(log, pairs) + _ENTRY_COST * entry_count
    return _CANDIDATE_COST * candidate_count + pilot_cost / pilot_share


def _sort_by_topics(log: Log, pairs: Array) -> tuple[Array, Array]:
    """Sort the pairs by their lower and then their higher topic, and return those topics too."""
    earlier, later = log.index.rows.topic[pairs].T
    low, high = np.minimum(earlier, later), np.maximum(earlier, later)
    order = group_by_key(high, len(log.topics))[1]
    order = gather_values(order, group_by_key(gather_values(low, order), len(log.topics))[1])
    return pairs.take(order, axis=0), np.column_stack([low, high]).take(order, axis=0)


def _split_between_dyads(clusters: Array, part_count: int) -> list[slice]:
    """Split the pairs into 1 to `part_count` similar parts, never between pairs with equal `clusters`."""
    keys = clusters[:, 0].astype(np.int64) << 32 | clusters[:, 1]
    starts = np.union1d(0, np.searchsorted(keys, keys[:: len(keys) // part_count + 1]))
    return [slice(start, end) for start, end in pairwise([*starts, len(keys)])]
