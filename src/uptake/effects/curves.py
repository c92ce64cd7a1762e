"""The odds ratio by lag, by tie age and by exposure count, and what each curve implies."""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import pandas as pd

from uptake.data.log import Log
from uptake.durations import HOUR, MAX_TIME
from uptake.effects.bins import choose_default_edges, merge_sparse_bins
from uptake.effects.contrasts import Contrast, TermFit, measure_support
from uptake.effects.design import CRITICAL_VALUE, EVIDENCE, INTERVAL_COLUMNS, SIGNIFICANCE_LEVEL
from uptake.effects.headline import Headline
from uptake.effects.sample import sample_pairs
from uptake.effects.terms import COUNT_INDICATORS, MAX_EXPOSURE_COUNT, Grouping, build_terms, get_columns
from uptake.jit.arrays import Array
from uptake.stats.conditional_logit import Design

# The curve by tie age keeps older ties, so it requires entries of its own.
_TIE_AGE_BUDGET_SHARE = 0.4


class Curve(NamedTuple):
    """An odds ratio per bin."""

    edges: Array
    ratios: list[Contrast]

    def tabulate(self) -> pd.DataFrame:
        hours = np.append(0, np.where(self.edges < MAX_TIME, self.edges / HOUR, math.inf))
        return pd.DataFrame({"bin_start": hours[:-1], "bin_end": hours[1:]}).join(tabulate_intervals(self.ratios))

    def find_duration(self) -> float:
        """Return the end in hours of the last bin whose Bonferroni-corrected interval lies above 1, or NaN."""
        critical_value = NormalDist().inv_cdf(1 - SIGNIFICANCE_LEVEL / 2 / max(len(self.ratios), 1))
        is_above = [ratio.compute_interval(critical_value)[1] > 1 for ratio in self.ratios]
        return float(self.tabulate()["bin_end"][np.array(is_above, bool)].max())


class LagCurves(NamedTuple):
    ratio: Curve
    before: Curve
    after: Curve


NO_CURVE = Curve(np.empty(0, np.int64), [])


def tabulate_intervals(contrasts: list[Contrast]) -> pd.DataFrame:
    return pd.DataFrame([contrast.compute_interval() for contrast in contrasts], columns=INTERVAL_COLUMNS, dtype=float)


def estimate_lag_curves(log: Log, headline: Headline, edges: Array | None) -> LagCurves:
    """Fit a before and an after term per bin of lag. Without `edges`, use the default bins."""

    def build_design(bin_edges: Array) -> Design:
        return build_terms(headline.sample, bin_edges).design

    edges, fit = _fit_bins(headline, build_design, choose_default_edges(log) if edges is None else edges, edges is None)
    columns = [get_columns(index) for index in range(len(edges))]
    sides = (Curve(edges, [fit.estimate_term(column) for column in side]) for side in zip(*columns, strict=True))
    return LagCurves(Curve(edges, [fit.estimate_ratio(pair) for pair in columns]), *sides)


def estimate_tie_age_curve(log: Log, headline: Headline, edges: Array | None) -> Curve:
    """Fit a before and an after term per bin of tie age, with ties kept up to the last edge."""
    entry_edges = choose_default_edges(log) if edges is None else edges
    sample = sample_pairs(log, headline.cases, entry_edges, headline.sample.cores, _TIE_AGE_BUDGET_SHARE)

    def build_design(bin_edges: Array) -> Design:
        merged_bin = np.searchsorted(bin_edges, entry_edges)
        grouping = Grouping(len(bin_edges), lambda _, entries: merged_bin[entries.age_bin])
        return build_terms(sample, headline.window, grouping=grouping).design

    edges, fit = _fit_bins(headline, build_design, entry_edges, edges is None)
    return Curve(edges, [fit.estimate_ratio(get_columns(index)) for index in range(len(edges))])


def estimate_exposure_curve(headline: Headline) -> tuple[list[Contrast], str]:
    """Return the odds ratios of 1, 2, and 3 or more neighbours, and the type of contagion."""
    fit = headline.fit_split_terms(build_terms(headline.sample, headline.window, COUNT_INDICATORS).design)
    ratios = [fit.estimate_ratio(get_columns(index), scale=1) for index in range(MAX_EXPOSURE_COUNT)]
    if headline.test.verdict != EVIDENCE:
        return ratios, "undetermined"
    one, two = (math.exp(ratio.log_ratio) for ratio in ratios[:2])
    # The delta method: the weights are the gradient of the second neighbour's excess effect.
    linearised = fit.estimate_contrast([*get_columns(0), *get_columns(1)], [-2 * one, 2 * one, two, -two])
    excess, margin = (two - 1) - 2 * (one - 1), CRITICAL_VALUE * linearised.standard_error
    return ratios, "complex" if excess > margin else "simple" if excess < -margin else "undetermined"


def _fit_bins(
    headline: Headline, build_design: Callable[[Array], Design], edges: Array, may_merge: bool
) -> tuple[Array, TermFit]:
    """Fit the bins, and return the edges of those to report. After merging, an unsupported last bin is not reported."""
    design = build_design(edges)
    if may_merge and len(merged := merge_sparse_bins(edges, measure_support(design))) < len(edges):
        edges, design = merged, build_design(merged)
    fit = headline.fit_split_terms(design)
    drops_last = may_merge and len(edges) > 1 and fit.support.explain_failure(get_columns(len(edges) - 1))
    return edges[:-1] if drops_last else edges, fit
