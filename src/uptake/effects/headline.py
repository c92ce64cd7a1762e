"""The two fits behind the verdict: the before-after ratio, and the discontinuity at lag 0."""

import math
from typing import NamedTuple

import numpy as np

from uptake.data.index import Pairs
from uptake.data.log import Log
from uptake.data.search import find_pair
from uptake.data.statistics import estimate_resolution
from uptake.durations import HOUR, Cell, Duration, describe_duration, to_microseconds
from uptake.effects.contrasts import ONE_NEIGHBOUR, Contrast, TermFit, fit_terms
from uptake.effects.design import MIN_BANDWIDTH_STEPS
from uptake.effects.entries import ONE_WAY_TIE
from uptake.effects.pairs import Cases, find_cases
from uptake.effects.sample import PairBlock, PairSample, sample_pairs
from uptake.effects.terms import (
    AFTER,
    BEFORE,
    DISCONTINUITY,
    DISCONTINUITY_COLUMNS,
    NUISANCE_COUNT,
    SLOPE_CHANGE,
    TERM_NAMES,
    Terms,
    build_terms,
)
from uptake.effects.verdict import InfluenceTest
from uptake.jit.arrays import Array
from uptake.jit.decorators import kernel
from uptake.jit.threads import map_parallel
from uptake.stats.conditional_logit import Design

_BANDWIDTH_DIVISOR = 4


class Headline(NamedTuple):
    """The verdict, with the pairs and the fit that the other estimates build on."""

    cases: Cases
    sample: PairSample
    window: Array  # τ_fos in microseconds, as the single edge of the bins of lag
    fit: TermFit
    ratio: Contrast
    discontinuity: Contrast
    bandwidth: float  # hours
    test: InfluenceTest

    def fit_split_terms(self, design: Design) -> TermFit:
        """Fit a design that splits the ratio's before and after terms, starting from the ratio's coefficients."""
        nuisance, contrast = np.split(self.fit.coefficients, [NUISANCE_COUNT])
        initial = np.append(nuisance, np.resize(contrast, design.column_count - NUISANCE_COUNT))
        return fit_terms(design, self.sample.cores, initial)


def influence_test(
    log: Log, tau_sus: Duration = 168, tau_fos: Duration = 24, seed: int = 0, *, cores: int | None = None
) -> InfluenceTest:
    """Test for influence: the verdict and the before-after ratio of `estimate_effects`, without its tables.

    Parameters
    ----------
    log
        A log from `read_log`.
    tau_sus
        For how long a repost makes its source a neighbour. Follows never lapse.
    tau_fos
        How far before and after an adoption the ratio looks. Choose both spans before seeing any result.
    seed
        Determines the random pairs.
    cores
        The number of threads; by default all. It does not affect the result.

    Returns
    -------
    InfluenceTest
        `verdict`, `effect` (the before-after ratio), `low`, `high` and `p_value`. Printing it gives them in words.

    Raises
    ------
    UptakeError
        If the log has no ties, or an argument is invalid.

    Examples
    --------
    >>> import uptake
    >>> influence_test(uptake.read_log(uptake.simulate(rows=10_000, users=200))).verdict
    'evidence consistent with influence'
    """
    return fit_headline(log, Cell.parse(tau_sus, tau_fos), seed, cores).test


def fit_headline(log: Log, cell: Cell, seed: int, cores: int | None) -> Headline:
    log.require_ties()
    cases, window = find_cases(log, seed), np.array([to_microseconds(cell.tau_fos)])
    sample = sample_pairs(log, cases, np.array([log.get_tie_lifetime(cell.tau_sus)]), cores)
    terms = build_terms(sample, window)
    fit = fit_terms(terms.design, cores)
    ratio = fit.estimate_ratio((BEFORE, AFTER))
    bandwidth = min(int(window[0]), find_median_lag(sample) // 2)
    discontinuity, bandwidth = _estimate_discontinuity(sample, bandwidth, log.get_cached(estimate_resolution), fit)

    effect, low, high = ratio.compute_interval()
    discontinuity_p_value = 1 if discontinuity.reason else discontinuity.p_value
    mutual_share = _count_mutual_ties(log.index.ties) / len(log.index.ties.user)
    # A term that is 0 in every pair has no estimate; the ridge alone sets it to 0.
    is_estimated = fit.support.sign_counts.any(axis=1) & (not ratio.reason)
    coefficients, errors = np.where(is_estimated, [fit.coefficients, np.sqrt(np.diag(fit.covariance).clip(0))], np.nan)
    test = InfluenceTest(
        tau_sus=math.inf if log.has_follows else cell.tau_sus,
        tau_fos=cell.tau_fos,
        mutual_share=mutual_share,
        cases=_count_informative_cases(log, sample, terms),
        topics=fit.support.count_topics(range(len(TERM_NAMES))),
        effect=effect,
        low=low,
        high=high,
        p_value=math.nan if ratio.reason else min(1.0, 2 * max(ratio.p_value, discontinuity_p_value)),
        coefficients=dict(zip(TERM_NAMES, coefficients.tolist(), strict=True)),
        errors=dict(zip(TERM_NAMES, errors.tolist(), strict=True)),
        reason=_explain_unsupported_ratio(ratio.reason, mutual_share),
    )
    return Headline(cases, sample, window, fit, ratio, discontinuity, bandwidth / HOUR, test)


def find_median_lag(sample: PairSample) -> int:
    """Return the median |lag| of the observed slots' contrast entries in microseconds, or 0 if there are none."""

    def select_lags(block: PairBlock) -> Array:
        entries = block.entries
        return np.abs(
            entries.lag.compress(entries.is_observed & (entries.relation == ONE_WAY_TIE) & (entries.lag != 0))
        )

    lags = np.concatenate(map_parallel(select_lags, sample.blocks, sample.cores))
    return int(np.median(lags, overwrite_input=True)) if len(lags) else 0


def _estimate_discontinuity(
    sample: PairSample, bandwidth: int, resolution: int, ratio_fit: TermFit
) -> tuple[Contrast, int]:
    """Return the jump at lag 0, and the bandwidth that was used.

    A head start makes the ratio rise with the lag and then level off, which a straight line mistakes for a jump. If the
    ratio clearly rises, the fit is therefore repeated with a narrower bandwidth.
    """
    min_bandwidth = MIN_BANDWIDTH_STEPS * resolution
    if not bandwidth:
        return Contrast(reason="The estimate requires adoptions by one-way neighbours; found none."), bandwidth
    if bandwidth < min_bandwidth:
        reason = (
            f"The estimate requires a bandwidth of {MIN_BANDWIDTH_STEPS} steps of the log’s clock; it is "
            f"{describe_duration(bandwidth / HOUR)} and a step is {describe_duration(resolution / HOUR)}."
        )
        return Contrast(reason=reason), bandwidth
    nuisance, (before, after) = np.split(ratio_fit.coefficients, [NUISANCE_COUNT])
    initial = np.append(nuisance, [before - after, 0, (before + after) / 2, 0])

    def fit_within(window: int) -> TermFit:
        return fit_terms(build_terms(sample, np.array([window]), DISCONTINUITY).design, sample.cores, initial)

    fit = fit_within(bandwidth)
    if fit.estimate_term(SLOPE_CHANGE).compute_interval()[1] > 1:
        bandwidth = max(bandwidth // _BANDWIDTH_DIVISOR, min_bandwidth)
        fit = fit_within(bandwidth)
    return fit.estimate_contrast(DISCONTINUITY_COLUMNS, [ONE_NEIGHBOUR, 0, 0, 0]), bandwidth


def _count_informative_cases(log: Log, sample: PairSample, terms: Terms) -> int:
    """Count the cases in pairs with a non-zero x."""
    is_informative = np.zeros(len(log), bool)
    for block, pair_indices in zip(sample.blocks, terms.pair_indices, strict=True):
        is_informative[block.rows.take(pair_indices, axis=0)] = True
    return int(np.count_nonzero(is_informative))


def _explain_unsupported_ratio(reason: str, mutual_share: float) -> str:
    """Name mutual ties as the cause if they are the majority."""
    if not reason or mutual_share <= 0.5:
        return reason
    cause = f"The test requires one-way ties, and {mutual_share:.0%} of this log’s ties are mutual."
    return cause if mutual_share == 1 else f"{cause} {reason}"


@kernel
def _count_mutual_ties(ties: Pairs) -> int:
    count = 0
    for user in range(len(ties.start) - 1):
        for tie in range(ties.start[user], ties.start[user + 1]):
            count += find_pair(ties, ties.user[tie], user) >= 0
    return count
