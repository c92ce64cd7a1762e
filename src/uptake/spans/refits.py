"""Refit selected models, and bootstrap their scores."""

from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import groupby
from typing import NamedTuple

import pandas as pd

from uptake.classifiers.classifier import Classifier
from uptake.durations import Cell
from uptake.jit.arrays import Array
from uptake.sampling.protocols import Protocol
from uptake.spans.cells import CellTable
from uptake.spans.contagion_curve import ContagionCurve, fit_contagion_curve
from uptake.spans.feature_sets import CPM, get_feature_set
from uptake.spans.scoring import CellScorer
from uptake.stats.bootstrap import Estimate, estimate_scores

type TableLoader = Callable[[Cell], CellTable]


class Fit(NamedTuple):
    """A model in a cell."""

    cell: Cell
    features: str
    classifier: str


class _Predictions(NamedTuple):
    rows: pd.DataFrame
    probabilities: dict[Fit, Array]


class Refits:
    """The held-out predictions of `fits`, and the curves of those that are CPM. Each table is loaded once."""

    def __init__(
        self,
        fits: Iterable[Fit],
        load_table: TableLoader,
        classifiers: Mapping[str, Classifier],
        protocol: Protocol,
        seed: int,
    ) -> None:
        self._metric, self._seed = protocol.selection_metric, seed
        self.curves: dict[Fit, ContagionCurve] = {}
        # Cells that share their rows also share one pass over the resamples.
        self._samples: dict[Cell | None, _Predictions] = {}
        for cell, cell_fits in groupby(sorted(fits), key=lambda fit: fit.cell):
            scorer = CellScorer(load_table(cell), protocol, seed)
            empty = _Predictions(scorer.held_out[["user", "topic", "label", "split"]], {})
            probabilities = self._samples.setdefault(cell if protocol.samples_per_cell else None, empty).probabilities
            for fit in cell_fits:
                probabilities[fit] = scorer.predict_held_out(get_feature_set(fit.features), classifiers[fit.classifier])
                if fit.features == CPM.name:
                    self.curves[fit] = fit_contagion_curve(scorer.train["NAN"].astype(float), scorer.train["label"])

    def estimate_scores(
        self, fits: Collection[Fit], split: str, excluded_topics: Collection[str] = ()
    ) -> dict[Fit, Estimate]:
        """Estimate the protocol's metric on `split`, with resamples that all `fits` share."""
        if not fits:
            return {}
        samples = [
            (rows, ((rows["split"] == split) & ~rows["topic"].isin(excluded_topics)).to_numpy(), probabilities)
            for rows, probabilities in self._samples.values()
        ]
        all_rows = pd.concat([rows[mask] for rows, mask, _ in samples])
        dtypes = {column: all_rows[column].astype("category").dtype for column in ("topic", "user")}
        estimates: dict[Fit, Estimate] = {}
        for rows, mask, probabilities in samples:
            selected = {fit: values[mask] for fit, values in probabilities.items() if fit in fits}
            if selected and mask.any():
                scores = estimate_scores(rows[mask].astype(dtypes), selected, self._seed)
                estimates |= {fit: scores[fit][self._metric] for fit in selected}
        return estimates
