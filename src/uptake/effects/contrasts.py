"""Odds ratios from a fit, with the rule that decides whether the pairs support them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from uptake.effects.design import CRITICAL_VALUE, MIN_PAIRS_PER_SIGN, MIN_TOPICS
from uptake.jit.arrays import Array
from uptake.jit.decorators import kernel
from uptake.stats.conditional_logit import Design, DesignBlock, fit_conditional_logit

# Terms are log(1 + count), so one neighbour multiplies the odds by 2^β.
ONE_NEIGHBOUR = math.log(2)


class Contrast(NamedTuple):
    """The natural logarithm of an odds ratio, or NaN and the reason why it is unsupported."""

    log_ratio: float = math.nan
    standard_error: float = math.nan
    reason: str = ""

    @property
    def p_value(self) -> float:
        """The one-sided p-value against an odds ratio of at most 1."""
        return math.erfc(self.log_ratio / self.standard_error / math.sqrt(2)) / 2

    def compute_interval(self, critical_value: float = CRITICAL_VALUE) -> list[float]:
        """Return the odds ratio and the low and high ends of its interval."""
        with np.errstate(over="ignore"):
            return np.exp(self.log_ratio + np.array([0, -1, 1]) * critical_value * self.standard_error).tolist()


class Support(NamedTuple):
    """What the pairs of a design say about each column."""

    sign_counts: Array  # per column, the pairs with a positive and with a negative x
    has_topic: Array  # per column and topic, whether a pair on that topic has a non-zero x

    def count_topics(self, columns: Sequence[int]) -> int:
        return int(np.count_nonzero(self.has_topic[list(columns)].any(axis=0)))

    def explain_failure(self, columns: Sequence[int]) -> str:
        """Return why an estimate from `columns` is unsupported, or an empty string if it is supported."""
        if (topic_count := self.count_topics(columns)) < MIN_TOPICS:
            return f"The estimate requires informative pairs of adoptions on {MIN_TOPICS} topics; found {topic_count}."
        if (pair_count := self.sign_counts[list(columns)].min()) < MIN_PAIRS_PER_SIGN:
            return (
                f"Each term of the estimate requires {MIN_PAIRS_PER_SIGN} pairs of adoptions in which it is positive "
                f"and {MIN_PAIRS_PER_SIGN} in which it is negative; one has {pair_count}."
            )
        return ""


class TermFit(NamedTuple):
    coefficients: Array
    covariance: Array
    support: Support

    def estimate_contrast(self, columns: Sequence[int], weights: Sequence[float]) -> Contrast:
        """Estimate the weighted sum of the coefficients of `columns`."""
        if reason := self.support.explain_failure(columns):
            return Contrast(reason=reason)
        vector = np.array(weights)
        variance = vector @ self.covariance[np.ix_(columns, columns)] @ vector
        if not variance > 0:
            return Contrast(reason="The clustered variance is not positive, since a few topics hold most pairs.")
        return Contrast(float(vector @ self.coefficients[list(columns)]), math.sqrt(variance))

    def estimate_ratio(self, columns: tuple[int, int], scale: float = ONE_NEIGHBOUR) -> Contrast:
        """Estimate the odds ratio of a before column against an after column."""
        return self.estimate_contrast(columns, [scale, -scale])

    def estimate_term(self, column: int) -> Contrast:
        """Estimate the odds ratio of one neighbour in `column` against none."""
        return self.estimate_contrast([column], [ONE_NEIGHBOUR])


def fit_terms(design: Design, cores: int | None, initial: Array | None = None) -> TermFit:
    return TermFit(*fit_conditional_logit(design, initial, cores=cores), measure_support(design))


def measure_support(design: Design) -> Support:
    sign_counts = np.zeros((design.column_count, 2), np.int64)
    support = Support(sign_counts, np.zeros((design.column_count, design.cluster_count), bool))
    for block in design.blocks:
        _accumulate_support(block, support)
    return support


@kernel
def _accumulate_support(block: DesignBlock, support: Support) -> None:
    for row in range(len(block.clusters)):
        low, high = np.uint64(block.clusters[row, 0]), np.uint64(block.clusters[row, 1])
        for index in range(np.uint64(block.start[row]), np.uint64(block.start[row + 1])):
            column = block.column[index]
            support.sign_counts[column, np.uint64(block.value[index] < 0)] += 1
            support.has_topic[column, low] = support.has_topic[column, high] = True
