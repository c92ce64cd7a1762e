"""`sweep`: the whole grid in one process, with the workflow's numbers."""

from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import Any

import pandas as pd
from threadpoolctl import ThreadpoolController

from uptake.classifiers.classifier import Classifier, Settings
from uptake.classifiers.registry import resolve_classifiers
from uptake.data.log import Log
from uptake.durations import Cell, Duration
from uptake.jit.threads import map_parallel
from uptake.measures.constants import resolve_constants
from uptake.sampling.filter_names import normalize_filter
from uptake.sampling.pairs import draw_sample
from uptake.sampling.protocols import MAX_PAIRS, get_protocol
from uptake.spans.cells import CellTable, build_cell_table
from uptake.spans.design import GRID, build_grid, get_reference_cell
from uptake.spans.feature_sets import (
    BASELINES,
    BUILTIN_FEATURE_SETS,
    CPM,
    EXPOSED,
    FeatureSet,
    FeatureSpec,
    list_measures,
    resolve_feature_sets,
)
from uptake.spans.scoring import CellScorer
from uptake.spans.selection import CELL_COLUMNS, MODEL_COLUMNS, mark_best
from uptake.spans.summary import summarise_scores


def sweep(
    log: Log,
    tau_sus: Duration | Iterable[Duration] = GRID,
    tau_fos: Duration | Iterable[Duration] = GRID,
    filter: str = "all",
    protocol: str = "strict",
    classifiers: Any = ("rf",),
    features: str | Iterable[FeatureSpec] | None = ("NAN", "All"),
    matched: bool = True,
    sigma: Duration | None = None,
    gamma: float | None = None,
    reference: Sequence[Duration] | None = None,
    seed: int = 0,
    max_pairs: int | None = MAX_PAIRS,
    *,
    settings: Settings | None = None,
    intervals: bool = False,
    cores: int | None = None,
) -> pd.DataFrame:
    """Score how well each feature set predicts adoption, in every cell of a grid of time spans.

    Parameters
    ----------
    log : Log
    tau_sus, tau_fos : float, str or a list of them
        The axes of the grid, in hours or as text such as "7d". The unconstrained cell is always added.
    filter, protocol, matched, seed, max_pairs
        As in `sample`.
    classifiers : str, estimator or a list of them
        "rf", "lr", "ab", "nb", a name from `register_classifier`, or a scikit-learn estimator, which is named after
        its class.
    features : str, list or None
        Each item is a feature set: a measure, "All", "CPM", a yardstick, or a list such as `["NAN", "PNE"]`, which is
        named "NAN+PNE". None selects the 14 built-in sets and the four yardsticks.
    sigma, gamma
        As in `measure`.
    reference : pair of spans, optional
        The cell that gains are measured against, by default the unconstrained one. It is added to the grid.
    settings : dict, optional
        Settings by classifier, as in `{"rf": {"trees": 300}}`.
    intervals : bool
        Whether to add the columns of the workflow's `summary.csv`, such as `score_low`, `score_high`, `gain`,
        `gain_low` and `gain_high`. They are filled on the test row of each model's best cell, or of the reference cell
        if there is too little data to select one.
    cores : int, optional
        The number of threads, by default all. It does not affect the result.

    Returns
    -------
    DataFrame
        A row per cell, classifier, feature set and held-out split, with the six metrics. `best` marks each model's
        best cell, unless there is too little data to select one.

    Raises
    ------
    UptakeError
        If an argument is invalid.
    PluginError
        If a registered measure or an estimator fails, or returns invalid values.

    References
    ----------
    Marin, E., Guo, R. and Shakarian, P. (2017). Temporal analysis of influence to predict users' adoption in online
    social networks. arXiv:1705.02399.

    Examples
    --------
    >>> import uptake
    >>> log = uptake.read_log(uptake.simulate(rows=20_000))
    >>> scores = sweep(log, [168], [8, 24], features=[["NAN", "PNE"]], intervals=True)
    >>> best = scores.query("best and split == 'test'").iloc[0]
    >>> best["features"], float(best["tau_fos"]), bool(best["gain_low"] > 0)
    ('NAN+PNE', 24.0, True)
    """
    resolved_protocol, filter = get_protocol(protocol), normalize_filter(filter)
    resolved_classifiers = resolve_classifiers(classifiers, settings)
    requested_sets = resolve_feature_sets([*BUILTIN_FEATURE_SETS, *BASELINES] if features is None else features)
    # A model's `lead` is measured against the baselines.
    feature_sets = list(dict.fromkeys([*requested_sets, *(BASELINES.values() if intervals else ())]))
    measures = list_measures([*feature_sets, EXPOSED])  # `empty_share` reads the column of EXPOSED
    reference_cell = get_reference_cell(reference, log.has_follows)
    cells = build_grid(_to_axis(tau_sus), _to_axis(tau_fos), reference_cell, log.has_follows)
    constants = resolve_constants(log, sigma, gamma)
    sampling = log, resolved_protocol, filter, matched, seed, max_pairs
    shared_sample = None if resolved_protocol.samples_per_cell else draw_sample(*sampling, cores=cores)
    reference_tables: list[CellTable] = []  # kept for the summary, since this cell is usually the slowest

    def build_table(cell: Cell) -> CellTable:
        if cell == reference_cell and reference_tables:
            return reference_tables[0]
        table = build_cell_table(log, shared_sample or draw_sample(*sampling, cell, cores=1), cell, constants, measures)
        if cell == reference_cell and intervals:
            reference_tables.append(table)
        return table

    def score_cell(cell: Cell) -> pd.DataFrame:
        with thread_pools.limit(limits=1, user_api="openmp"):  # OpenMP's limit applies to the calling thread only
            scorer = CellScorer(build_table(cell), resolved_protocol, seed)
            return pd.concat([scorer.score_models(filter, cell, feature_sets, each) for each in resolved_classifiers])

    thread_pools = _load_thread_pools(resolved_classifiers, feature_sets)
    with thread_pools.limit(limits=1):
        # The cells with the longest spans are the slowest, so they start first.
        scores = mark_best(pd.concat(reversed(map_parallel(score_cell, reversed(cells), cores)), ignore_index=True))
        if intervals:
            summary = summarise_scores(scores, build_table, reference_cell, resolved_classifiers, seed)
            scores = _join_summary(scores, summary, reference_cell)
    return scores[scores["features"].isin([each.name for each in requested_sets])].reset_index(drop=True)


def _load_thread_pools(classifiers: list[Classifier], feature_sets: list[FeatureSet]) -> ThreadpoolController:
    """Import the libraries that the models use, since only the thread pools that are loaded can be limited."""
    for classifier in classifiers:
        for library in classifier.libraries:
            import_module(library)
    if CPM in feature_sets:
        import_module("scipy.optimize")
    return ThreadpoolController()


def _to_axis(spans: Duration | Iterable[Duration]) -> Iterable[Duration]:
    return spans if isinstance(spans, Iterable) and not isinstance(spans, str) else [spans]


def _join_summary(scores: pd.DataFrame, summary: pd.DataFrame, reference: Cell) -> pd.DataFrame:
    summary = summary.drop(columns=["protocol", "filter", "note"]).fillna(reference._asdict()).assign(split="test")
    return scores.merge(summary, how="left", on=[*CELL_COLUMNS, *MODEL_COLUMNS, "split"])
