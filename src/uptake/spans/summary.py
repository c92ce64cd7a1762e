"""For each model of one protocol and filter: its best cell, its gain and its rank, with 95% intervals."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from uptake.classifiers.classifier import Classifier
from uptake.durations import Cell
from uptake.sampling.protocols import MIN_PAIRS, MIN_TOPICS, PROTOCOLS, Protocol, is_insufficient
from uptake.spans.contagion_curve import ContagionCurve
from uptake.spans.feature_sets import BASELINES, is_measure
from uptake.spans.refits import Fit, Refits, TableLoader
from uptake.spans.selection import CELL_COLUMNS, MODEL_COLUMNS, rank_cells
from uptake.stats.bootstrap import estimate_maximum, list_interval_columns
from uptake.stats.dominance import find_dominant_topics

CURVE_COLUMNS = [f"cpm_{field}" for field in ContagionCurve._fields]
COLUMNS = [
    *("protocol", "filter", *MODEL_COLUMNS, "metric", *CELL_COLUMNS, "score", "reference_score"),
    *(*list_interval_columns("gain"), "standard_error", "as_good", "yardstick", *list_interval_columns("lead"), "note"),
    *("score_low", "score_high", "reference_score_low", "reference_score_high", "rank"),
    *list_interval_columns("gap", "score_without_dominant", "gain_without_dominant"),
    *CURVE_COLUMNS,
]


def summarise_scores(
    scores: pd.DataFrame, load_table: TableLoader, reference: Cell, classifiers: Iterable[Classifier], seed: int
) -> pd.DataFrame:
    """Return a row per model in `scores`, refitted in its best cell and in `reference`.

    `docs/method.md` defines the columns.
    """
    protocol = PROTOCOLS[scores["protocol"].iloc[0]]
    summariser = _Summariser(scores, load_table, reference, classifiers, protocol, seed)
    common = {"protocol": protocol.name, "filter": scores["filter"].iloc[0], "metric": protocol.selection_metric}
    rows = [
        common
        | {"features": features, "classifier": classifier}
        | summariser.describe_model(features, classifier, model_scores)
        for (features, classifier), model_scores in scores.groupby(MODEL_COLUMNS, sort=False)
    ]
    return pd.DataFrame([{"as_good": "", "note": ""} | row for row in rows], columns=COLUMNS).astype({"rank": "Int64"})


class _Summariser:
    def __init__(
        self,
        scores: pd.DataFrame,
        load_table: TableLoader,
        reference: Cell,
        classifiers: Iterable[Classifier],
        protocol: Protocol,
        seed: int,
    ) -> None:
        self._reference, self._metric = reference, protocol.selection_metric
        self._ranked_cells = rank_cells(scores)
        tested = scores[scores["split"] == "test"].dropna(subset=self._metric)
        best_fits = _list_fits(self._ranked_cells.drop_duplicates(MODEL_COLUMNS))
        # Comparing the measures in the reference cell selects nothing, and so requires only enough test rows.
        is_eligible = ~is_insufficient(tested["pairs"], tested["topics"]) | bool(best_fits)
        reference_fits = [fit for fit in _list_fits(tested[is_eligible]) if fit.cell == reference]
        self._best = {(fit.features, fit.classifier): fit for fit in best_fits}
        self._reported = {(fit.features, fit.classifier): fit for fit in best_fits or reference_fits}

        fits = {*best_fits, *reference_fits}
        refits = Refits(fits, load_table, {each.name: each for each in classifiers}, protocol, seed)
        self._curves = refits.curves
        self._test = self._selection = refits.estimate_scores(fits, "test")
        if protocol.selection_split != "test":
            self._selection = refits.estimate_scores(best_fits, protocol.selection_split)
        dominant_topics = find_dominant_topics(load_table(reference).rows.query("split == 'test'")).index
        self._without_dominant = refits.estimate_scores(fits, "test", dominant_topics) if len(dominant_topics) else {}

    def describe_model(self, features: str, classifier: str, scores: pd.DataFrame) -> dict[str, Any]:
        best, reported = self._best.get((features, classifier)), self._reported.get((features, classifier))
        reference = Fit(self._reference, features, classifier)
        row = self._describe_best(best, reference) if best else {"note": _explain_missing_best(scores)}
        if reference in self._test:
            row |= self._test[reference].to_columns("reference_score")
        if reported:
            row |= self._compare_with_measures(reported)
        if reported in self._curves:
            row |= dict(zip(CURVE_COLUMNS, self._curves[reported], strict=True))
        if reported in self._without_dominant:
            score = self._without_dominant[reported]
            row |= score.to_columns("score_without_dominant")
            if best and reference in self._without_dominant:
                row |= (score - self._without_dominant[reference]).to_columns("gain_without_dominant")
        return row

    def _describe_best(self, best: Fit, reference: Fit) -> dict[str, Any]:
        score, standard_error = self._test[best], self._selection[best].standard_error
        cells = self._ranked_cells
        cells = cells[(cells["features"] == best.features) & (cells["classifier"] == best.classifier)]
        equivalent = _list_fits(cells[cells[self._metric] >= cells[self._metric].iloc[0] - standard_error])[1:]
        row: dict[str, Any] = best.cell._asdict() | score.to_columns("score")
        row |= {"standard_error": standard_error, "as_good": " ".join(fit.cell.directory_name for fit in equivalent)}
        if reference in self._test:
            row |= (score - self._test[reference]).to_columns("gain")
        else:
            row["note"] = "the reference cell has no score"
        baselines = {
            name: self._test[fit] for name in BASELINES if (fit := self._best.get((name, best.classifier))) is not None
        }
        if baselines and best.features not in BASELINES:
            row["yardstick"] = max(baselines, key=lambda name: baselines[name].value)
            row |= (score - estimate_maximum(list(baselines.values()))).to_columns("lead")
        return row

    def _compare_with_measures(self, fit: Fit) -> dict[str, Any]:
        """Return the rank among the single measures, and the paired difference from the first of them."""
        scores = [
            self._test[other]
            for other in self._reported.values()
            if other.classifier == fit.classifier and is_measure(other.features)
        ]
        if not scores:
            return {}
        score = self._test[fit]
        row: dict[str, Any] = (score - max(scores, key=lambda other: other.value)).to_columns("gap")
        if is_measure(fit.features):
            row["rank"] = 1 + sum(other.value > score.value for other in scores)
        return row


def _list_fits(scores: pd.DataFrame) -> list[Fit]:
    keys = scores[CELL_COLUMNS + MODEL_COLUMNS].itertuples(index=False, name=None)
    return [Fit(Cell(tau_sus, tau_fos), *model) for tau_sus, tau_fos, *model in keys]


def _explain_missing_best(scores: pd.DataFrame) -> str:
    if scores["auc"].isna().all():
        return str(scores["note"].iloc[-1])
    insufficient = scores[is_insufficient(scores["pairs"], scores["topics"])]
    largest = insufficient.sort_values("pairs").iloc[-1]
    return (
        f"the {largest['split']} split has only {largest['pairs']:,} pairs on {largest['topics']:,} topics, "
        f"and choosing a cell takes {MIN_PAIRS} pairs on {MIN_TOPICS} topics"
    )
