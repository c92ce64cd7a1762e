"""Adoptions attributed to neighbours: the share of all cases, and the number per account."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from uptake.data.build import group_by_key
from uptake.data.log import Log
from uptake.effects.design import CRITICAL_VALUE
from uptake.effects.entries import AUTHOR_TIE, OBSERVED_SLOT_COUNT, SLOT_COUNT, Entries
from uptake.effects.headline import Headline
from uptake.effects.pairs import estimate_pairable_cases
from uptake.effects.sample import PairBlock, PairSample
from uptake.jit.arrays import Array
from uptake.jit.decorators import kernel
from uptake.jit.threads import map_parallel


class Share(NamedTuple):
    interval: list[float]  # estimate, low, high
    standard_error: float


def count_pairs_by_row(log: Log, sample: PairSample) -> Array:
    """Count the pairs of the case in each row of the log."""
    return np.bincount(np.concatenate([block.rows.ravel() for block in sample.blocks]), minlength=len(log))


def estimate_attributable_share(log: Log, headline: Headline, pair_counts: Array) -> Share:
    """Average 1 − (1 + n)^−(β_before − β_after) over the paired cases, with n neighbours just before each.

    The interval is that of the ratio, transformed and widened by the average's own error, clustered by topic.
    """
    if headline.ratio.reason:
        return Share([math.nan] * 3, math.nan)

    def list_exposed_cases(block: PairBlock) -> tuple[Array, Array]:
        """Return the row of each observed slot that has neighbours just before, and their number."""
        entries = _select_window(block.entries, headline.window[0])
        counts = np.bincount(entries.slot[entries.lag > 0], minlength=SLOT_COUNT * len(block.rows))
        counts = counts.reshape(-1, SLOT_COUNT)[:, :OBSERVED_SLOT_COUNT].ravel()
        exposed = np.flatnonzero(counts)
        return block.rows.ravel()[exposed], counts[exposed]

    parts = map_parallel(list_exposed_cases, headline.sample.blocks, headline.sample.cores)
    rows, counts = map(np.concatenate, zip(*parts, strict=True))
    topics, topic_count = log.index.rows.topic, len(log.topics)
    case_counts = np.bincount(topics[pair_counts > 0], minlength=topic_count)
    weights = 1 / case_counts.sum() / pair_counts[rows]  # a case's weight is divided among its pairs
    weight_by_count = np.bincount(counts, weights)
    exponents = np.log2(1 + np.arange(len(weight_by_count)))
    # A row each for the ratio and the ends of its interval, which are clipped so that shares are at least 0.
    fractions = 1 - np.maximum(headline.ratio.compute_interval(), 1)[:, None] ** -exponents
    estimate, low, high = fractions @ weight_by_count

    topic_totals = np.bincount(topics[rows], weights * fractions[0, counts], topic_count)
    mean_error = math.sqrt(np.square(topic_totals - estimate * case_counts / case_counts.sum()).sum())
    ratio_error = weight_by_count @ (exponents * (1 - fractions[0])) * headline.ratio.standard_error
    below, above = np.hypot([estimate - low, high - estimate], CRITICAL_VALUE * mean_error)
    return Share([estimate, max(estimate - below, 0), min(estimate + above, 1)], math.hypot(ratio_error, mean_error))


def estimate_by_account(log: Log, headline: Headline, paired_case_count: int) -> pd.DataFrame:
    """Estimate the adoptions that each account brought about, net of those it copied; highest lower bound first."""
    sample = headline.sample

    def list_contributions(block: PairBlock) -> tuple[Array, Array, Array]:
        entries = _select_window(block.entries, headline.window[0])
        signs = np.where((entries.lag > 0) == entries.is_observed, np.int8(1), np.int8(-1))
        return entries.neighbour, signs, block.clusters.take(entries.pair, axis=0)

    parts = map_parallel(list_contributions, sample.blocks, sample.cores)
    accounts, signs, clusters = map(np.concatenate, zip(*parts, strict=True))
    start, order = group_by_key(accounts, len(log.users))
    totals, variances = np.zeros((2, len(log.users)))
    _sum_by_account(
        start, signs[order], clusters.take(order, axis=0), np.zeros(sample.cluster_count), totals, variances
    )

    # The totals of a thinned sample are scaled up to all the cases that it was drawn from.
    case_count = paired_case_count if sample.sampled_share == 1 else estimate_pairable_cases(log, headline.cases)
    scale, listed = case_count / max(2 * sample.pair_count, 1), np.flatnonzero(np.diff(start))
    estimates, margins = scale * totals[listed], scale * CRITICAL_VALUE * np.sqrt(variances[listed])
    table = pd.DataFrame(
        {"user": log.users.take(listed), "estimate": estimates, "low": estimates - margins, "high": estimates + margins}
    )
    return table.sort_values("low", ascending=False, kind="stable", ignore_index=True)


def _select_window(entries: Entries, window: int) -> Entries:
    """Select the entries within `window`, mutual ones too, without the author's and those at lag 0."""
    distances = np.abs(entries.lag)
    return entries.select(np.flatnonzero((distances > 0) & (distances <= window) & (entries.relation != AUTHOR_TIE)))


@kernel
def _sum_by_account(
    start: Array, signs: Array, clusters: Array, topic_totals: Array, totals: Array, variances: Array
) -> None:
    """Total each account's `signs`. The variance sums their squared totals by topic, minus those by pair of topics.

    The dyadic part alone is a lower bound, since the difference can be negative for an account with few topics.
    """
    for account in range(len(totals)):
        first, end = start[account], start[account + 1]
        dyad_total = dyad_squares = topic_squares = 0.0
        for index in range(first, end):
            low, high = clusters[index, 0], clusters[index, 1]
            topic_totals[low] += signs[index]
            topic_totals[high] += signs[index]
            dyad_total += signs[index]
            if index + 1 == end or clusters[index + 1, 0] != low or clusters[index + 1, 1] != high:
                totals[account] += dyad_total
                dyad_squares, dyad_total = dyad_squares + dyad_total * dyad_total, 0.0
        for index in range(first, end):
            for side in range(2):
                topic = clusters[index, side]
                topic_squares += topic_totals[topic] * topic_totals[topic]
                topic_totals[topic] = 0.0
        variances[account] = max(topic_squares - dyad_squares, dyad_squares)
