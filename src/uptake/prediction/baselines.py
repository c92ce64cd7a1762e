"""The models that the predictor is compared with: the papers' fitted models, and plain counts."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from uptake.classifiers.classifier import Settings
from uptake.classifiers.registry import get_classifier
from uptake.data.log import Log
from uptake.data.queries import Queries
from uptake.durations import Cell
from uptake.jit.arrays import Array
from uptake.jit.threads import map_parallel
from uptake.measures.compute import measure_encoded
from uptake.measures.constants import resolve_constants
from uptake.prediction.design import CHANCE, MOST_ACTIVE, MOST_ACTIVE_LATELY, MOST_EXPOSED, PAPER_MODELS
from uptake.prediction.features.history import count_events
from uptake.prediction.features.matrix import concatenate_queries
from uptake.sampling.protocols import STRICT
from uptake.spans.design import UNCONSTRAINED_CELL
from uptake.spans.feature_sets import get_feature_set, list_measures
from uptake.spans.models import fit_predict_features
from uptake.stats.metrics import compute_scores


def score_count_baselines(log: Log, queries: Queries, horizon: int, cores: int | None) -> dict[str, Array]:
    """Score by the user's rows in the last `horizon`, by all their rows, by their active neighbours, and equally."""
    row_counts = count_events(log.index.activity, queries.user, queries.time)
    neighbour_counts = measure_encoded(log, queries, UNCONSTRAINED_CELL, resolve_constants(log), ["NAN"], cores)["NAN"]
    return {
        MOST_ACTIVE_LATELY: row_counts - count_events(log.index.activity, queries.user, queries.time - horizon),
        MOST_ACTIVE: row_counts,
        MOST_EXPOSED: neighbour_counts.to_numpy(),
        CHANCE: np.zeros(len(row_counts)),
    }


class PaperModels(NamedTuple):
    """The papers' models on a sample's earlier rows, of which the first `train_count` train and the rest validate."""

    log: Log
    queries: Queries
    labels: Array
    train_count: int
    settings: Settings | None
    seed: int
    cores: int | None

    def select_cells(self, cells: Iterable[Cell]) -> dict[str, Cell]:
        """Return each model's cell with the highest validation AUC. Ties go to the wider cell."""
        if self.train_count == len(self.labels):
            return dict.fromkeys(PAPER_MODELS, UNCONSTRAINED_CELL)
        best = dict.fromkeys(PAPER_MODELS, (-math.inf, UNCONSTRAINED_CELL))
        cells = (cell._replace(tau_sus=math.inf) if self.log.has_follows else cell for cell in cells)
        for cell in {UNCONSTRAINED_CELL, *cells}:
            for name, values in self._fit_predict(list(PAPER_MODELS), cell, self.queries, self.train_count).items():
                best[name] = max(best[name], (compute_scores(self.labels[self.train_count :], values)["auc"], cell))
        return {name: cell for name, (_, cell) in best.items()}

    def predict_probabilities(self, cells: dict[str, Cell], queries: Queries) -> dict[str, Array]:
        """Refit each model in its cell on the training and validation rows, and score `queries`."""
        combined = concatenate_queries(self.queries, queries)
        probabilities: dict[str, Array] = {}
        for cell in set(cells.values()):
            names = [name for name in cells if cells[name] == cell]
            probabilities |= self._fit_predict(names, cell, combined, len(self.labels))
        return {name: probabilities[name] for name in cells}

    def _fit_predict(self, names: list[str], cell: Cell, queries: Queries, train_count: int) -> dict[str, Array]:
        """Fit on the first `train_count` of `queries`, and score the others."""
        measures = list_measures(map(get_feature_set, names))
        rows: pd.DataFrame = measure_encoded(self.log, queries, cell, resolve_constants(self.log), measures, self.cores)
        train, labels, held_out = rows[:train_count], self.labels[:train_count], rows[train_count:]

        def fit_predict(name: str) -> Array:
            classifier = get_classifier(PAPER_MODELS[name], self.settings)
            return fit_predict_features(get_feature_set(name), train, labels, held_out, classifier, STRICT, self.seed)

        return dict(zip(names, map_parallel(fit_predict, names, self.cores), strict=True))
