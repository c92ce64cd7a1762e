"""`estimate_effects`: fit every part of the effects model, and assemble its tables."""

import math
from collections.abc import Iterable

import numpy as np
import pandas as pd

from uptake.data.index import MISSING_ID
from uptake.data.log import Log
from uptake.durations import Cell, Duration
from uptake.effects.attribution import count_pairs_by_row, estimate_attributable_share, estimate_by_account
from uptake.effects.bins import parse_edges
from uptake.effects.contrasts import Contrast
from uptake.effects.curves import (
    NO_CURVE,
    Curve,
    estimate_exposure_curve,
    estimate_lag_curves,
    estimate_tie_age_curve,
    tabulate_intervals,
)
from uptake.effects.design import INTERVAL_COLUMNS
from uptake.effects.groups import GroupEffects, estimate_by_group, validate_variables
from uptake.effects.headline import Headline, fit_headline
from uptake.effects.result import Effects
from uptake.effects.terms import AUTHOR
from uptake.effects.wording import EXPOSURE_LABELS, describe_bin

_SUMMARY_ROWS = ["before_after_ratio", "discontinuity", "attributable_share", "author"]


def estimate_effects(
    log: Log,
    tau_sus: Duration = 168,
    tau_fos: Duration = 24,
    by: str | Iterable[str] | None = None,
    lag_edges: Iterable[Duration] | None = None,
    tie_age_edges: Iterable[Duration] | None = None,
    seed: int = 0,
    *,
    cores: int | None = None,
) -> Effects:
    """Estimate whether neighbours influence each other, how much, for how long, and who exerts it.

    Swapping the users of two nearly simultaneous adoptions holds fixed each user's activity and each topic's
    popularity. Neighbours who adopt afterwards are a placebo for shared tastes and shared news. `docs/effects.md` has
    the method, its calibration and its limits.

    Parameters
    ----------
    log
        A log from `read_log`.
    tau_sus
        For how long a repost makes its source a neighbour. Follows never lapse.
    tau_fos
        How far before and after an adoption the ratio looks. Choose both spans before seeing any result.
    by
        Variables by which to split the ratio: names of user or topic attributes; `"same:NAME"`, for whether user and
        neighbour agree in a user attribute; `"kind"`, for own posts and reposts; `"period"`, for the log's two halves.
    lag_edges, tie_age_edges
        The increasing edges of the bins of `by_lag` and `by_tie_age`; the first bin starts at 0. By default they are
        geometric, from the clock's resolution to a sixth of the log's length, and sparse bins are merged. Given edges
        are never merged.
    seed
        Determines the random pairs.
    cores
        The number of threads; by default all. It does not affect the result.

    Returns
    -------
    Effects
        The verdict, and the estimates with 95% intervals. Printing it gives the findings in words.

    Raises
    ------
    UptakeError
        If the log has no ties, `by` names an unknown variable, or a span or an edge is invalid.

    References
    ----------
    Charbonneau (2017). Multiple fixed effects in binary response panel data models. The Econometrics Journal 20(3).

    Anagnostopoulos, Kumar and Mahdian (2008). Influence and correlation in social networks. KDD.

    Examples
    --------
    >>> import uptake
    >>> effects = estimate_effects(uptake.read_log(uptake.simulate(rows=10_000, users=200)), by=["kind"])
    >>> effects.verdict
    'evidence consistent with influence'
    >>> list(effects.by_group["group"])
    ['own post', 'repost']
    """
    cell, variables = Cell.parse(tau_sus, tau_fos), validate_variables(log, by)
    lag_ends = None if lag_edges is None else parse_edges(lag_edges, "lag_edges")
    age_ends = None if tie_age_edges is None else parse_edges(tie_age_edges, "tie_age_edges")

    headline = fit_headline(log, cell, seed, cores)
    pair_counts = count_pairs_by_row(log, headline.sample)
    paired_case_count = int(np.count_nonzero(pair_counts))
    share = estimate_attributable_share(log, headline, pair_counts)
    ratios = {
        "before_after_ratio": headline.ratio,
        "discontinuity": headline.discontinuity,
        "author": _estimate_author_ratio(headline),
    }
    lag = estimate_lag_curves(log, headline, lag_ends)
    tie_age = NO_CURVE if log.has_follows else estimate_tie_age_curve(log, headline, age_ends)
    exposure_ratios, contagion_type = estimate_exposure_curve(headline)
    groups = {name: estimate_by_group(log, headline, name) for name in variables}

    reasons = {name: ratio.reason for name, ratio in ratios.items()}
    reasons |= dict.fromkeys(["before_after_ratio", "attributable_share"], headline.test.reason)
    reasons |= _list_bin_reasons("by_lag", lag.ratio) | _list_bin_reasons("by_tie_age", tie_age)
    reasons |= {"by_tie_age": "The ratio by tie age is unavailable: follows never lapse." if log.has_follows else ""}
    reasons |= {
        f"by_exposure_count: exposure count {label}": ratio.reason
        for label, ratio in zip(EXPOSURE_LABELS, exposure_ratios, strict=True)
    }
    reasons |= _list_group_reasons(groups)

    intervals = {name: ratio.compute_interval() for name, ratio in ratios.items()}
    summary = pd.DataFrame(intervals | {"attributable_share": share.interval}, INTERVAL_COLUMNS).T.loc[_SUMMARY_ROWS]
    sides = {"before": lag.before.tabulate(), "after": lag.after.tabulate()}
    by_lag = lag.ratio.tabulate().assign(**{side: table["estimate"] for side, table in sides.items()})
    by_exposure_count = tabulate_intervals(exposure_ratios)
    by_exposure_count.insert(0, "exposure_count", by_exposure_count.index + 1)
    return Effects(
        test=headline.test,
        summary=summary.rename_axis("name"),
        by_lag=by_lag[["bin_start", "bin_end", *sides, *INTERVAL_COLUMNS]],
        event_study=pd.concat(sides, names=["side"]).reset_index(0).reset_index(drop=True),
        by_tie_age=tie_age.tabulate(),
        by_exposure_count=by_exposure_count,
        by_account=estimate_by_account(log, headline, paired_case_count),
        by_group=_tabulate_groups(groups),
        contagion_type=contagion_type,
        influence_duration=lag.ratio.find_duration(),
        tie_duration=tie_age.find_duration(),
        standard_errors={name: ratio.standard_error for name, ratio in ratios.items()}
        | {"attributable_share": share.standard_error},
        reasons={name: reason for name, reason in reasons.items() if reason},
        bandwidth=headline.bandwidth,
        pair_count=headline.sample.pair_count,
        paired_case_count=paired_case_count,
        sampled_share=headline.sample.sampled_share,
    )


def _estimate_author_ratio(headline: Headline) -> Contrast:
    if (headline.cases.authors == MISSING_ID).all():
        return Contrast(reason="No topic has an author: a single user with an own post on it, who adopts first.")
    return headline.fit.estimate_term(AUTHOR)


def _tabulate_groups(groups: dict[str, GroupEffects]) -> pd.DataFrame:
    rows = [
        (variable, group, *ratio.compute_interval(), effects.p_value)
        for variable, effects in groups.items()
        for group, ratio in effects.ratios.items()
    ]
    types = {"variable": "str", "group": "str"} | dict.fromkeys([*INTERVAL_COLUMNS, "p_value"], "float64")
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def _list_bin_reasons(table_name: str, curve: Curve) -> dict[str, str]:
    bins = zip(curve.tabulate().itertuples(), curve.ratios, strict=True)
    return {f"{table_name}: {describe_bin(row.bin_start, row.bin_end)}": ratio.reason for row, ratio in bins}


def _list_group_reasons(groups: dict[str, GroupEffects]) -> dict[str, str]:
    reasons = {}
    for variable, effects in groups.items():
        no_test = "The test of equal ratios requires two supported groups and a positive definite covariance. "
        reasons[f"by_group: {variable}"] = ((no_test if math.isnan(effects.p_value) else "") + effects.omission).strip()
        reasons |= {f"by_group: {variable} = {group}": ratio.reason for group, ratio in effects.ratios.items()}
    return reasons
