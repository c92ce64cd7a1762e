"""Fit on a cell's training rows, and score the held-out rows."""

import math
from collections.abc import Iterable
from functools import cached_property

import pandas as pd

from uptake.classifiers.classifier import Classifier
from uptake.data.log import NO_SOURCES
from uptake.durations import Cell
from uptake.jit.arrays import Array
from uptake.sampling.protocols import Protocol
from uptake.spans.cells import CellTable
from uptake.spans.feature_sets import FeatureSet
from uptake.spans.models import fit_predict_features, list_available_columns
from uptake.stats.metrics import METRICS, compute_scores


class CellScorer:
    """Fits models on one cell's table, which it splits once."""

    def __init__(self, table: CellTable, protocol: Protocol, seed: int) -> None:
        self._table, self._protocol, self._seed = table, protocol, seed
        train_count = int((table.rows["split"] == "train").sum())  # the splits are in time order
        self.held_out = table.rows[train_count:]
        # Plain arrays, since selecting columns from a frame costs more than a small forest.
        columns = {str(name): values.to_numpy() for name, values in table.rows.select_dtypes("number").items()}
        self.train = {name: values[:train_count] for name, values in columns.items()}
        self._queries = {name: values[train_count:] for name, values in columns.items()}

    def predict_held_out(self, features: FeatureSet, classifier: Classifier) -> Array:
        """Return the probability of adoption for each held-out row."""
        label = self.train["label"]
        return fit_predict_features(features, self.train, label, self._queries, classifier, self._protocol, self._seed)

    def score_models(
        self, filter: str, cell: Cell, feature_sets: Iterable[FeatureSet], classifier: Classifier
    ) -> pd.DataFrame:
        """Return a row per feature set and held-out split. If there are no scores, `note` says why."""
        label, records = self.held_out["label"].to_numpy(), []
        for features in feature_sets:
            problem = self._explain_unfittable(features)
            probability = None if problem else self.predict_held_out(features, classifier)
            for split, (mask, statistics) in self._splits.items():
                scores = dict.fromkeys(METRICS, math.nan)
                if probability is not None:
                    scores = compute_scores(label[mask], probability[mask])
                records.append(
                    {"protocol": self._protocol.name, "filter": filter, **cell._asdict()}
                    | {"features": features.name, "classifier": classifier.name, "split": split}
                    | scores
                    | statistics
                    | self._table.constants._asdict()
                    | {"note": problem or ("" if mask.any() else "too few pairs to fill this split")}
                )
        return pd.DataFrame(records)

    @cached_property
    def _splits(self) -> dict[str, tuple[Array, dict[str, float]]]:
        """Per held-out split, its mask and its statistics."""
        masks = {split: (self.held_out["split"] == split).to_numpy() for split in self._protocol.held_out_splits}
        return {split: (mask, _describe_split(self.held_out[mask])) for split, mask in masks.items()}

    def _explain_unfittable(self, features: FeatureSet) -> str:
        if self._table.rows.empty:
            return self._table.counts.explain_empty_sample()
        if not len(self.train["label"]):
            return "too few pairs to train on"
        return NO_SOURCES if features.columns and not list_available_columns(features, self.train) else ""


def _describe_split(rows: pd.DataFrame) -> dict[str, float]:
    return {"empty_share": (rows["NAN"] == 0).mean(), "pairs": len(rows) // 2, "topics": rows["topic"].nunique()}
