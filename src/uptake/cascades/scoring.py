"""How well each group of measures predicts adoption, alone and within the multi-measurement model."""

import math
from typing import Any

import numpy as np
import pandas as pd

from uptake.cascades.design import ABLATION_PREFIX, GROUPS, MULTI
from uptake.cascades.exposure_table import ExposureTable
from uptake.classifiers.classifier import Classifier
from uptake.jit.arrays import Array
from uptake.sampling.protocols import Protocol
from uptake.stats.bootstrap import estimate_scores, list_interval_columns
from uptake.stats.metrics import METRICS, compute_scores

WITHOUT_DOMINANT = "_without_dominant"  # a suffix of `split`: the same predictions, without the dominant topics' rows
_LOSS_METRICS = ("auc", "f1")
_COLUMNS = [
    *("protocol", "filter", "features", "classifier", "split", *METRICS),
    *(column for column in list_interval_columns(*METRICS) if column not in METRICS),
    *list_interval_columns(*(f"{metric}_loss" for metric in _LOSS_METRICS)),
    *("pairs", "topics", "note"),
]

type _Records = dict[tuple[str, str], dict[str, Any]]  # by feature set and split


def score_groups(table: ExposureTable, classifier: Classifier, seed: int) -> pd.DataFrame:
    """Score each feature set on the `test` rows, with 95% intervals, and each group over the training `folds`.

    A split that has dominant topics is scored a second time without their rows.
    """
    summary = table.summary
    note = summary.note or "the log has none of this group's columns"
    records: _Records = {(name, split): {"note": note} for name in (*GROUPS, MULTI) for split in ("test", "folds")}
    if not summary.note:
        records |= _score_test_rows(table, classifier, seed) | _score_folds(table, classifier, seed)
    keys = {"protocol": summary.protocol_name, "filter": summary.filter, "classifier": classifier.name}
    rows = [keys | {"features": name, "split": split} | record for (name, split), record in records.items()]
    return pd.DataFrame(rows, columns=_COLUMNS).astype({"pairs": "Int64", "topics": "Int64"})


def predict_rows(
    classifier: Classifier,
    train: pd.DataFrame,
    queries: pd.DataFrame,
    columns: list[str],
    protocol: Protocol,
    seed: int,
) -> Array:
    """Predict each row of `queries` with a model of the `train` rows."""
    train_features, query_features = _extract_features(train, columns), _extract_features(queries, columns)
    return classifier.fit_predict(train_features, train["label"], query_features, protocol, seed)


def predict_out_of_fold(
    classifier: Classifier,
    train: pd.DataFrame,
    queries: pd.DataFrame,
    columns: list[str],
    protocol: Protocol,
    seed: int,
) -> Array:
    """Predict each row of `queries` with a model of the `train` rows in the other folds."""
    train_features, query_features = _extract_features(train, columns), _extract_features(queries, columns)
    label, train_folds, query_folds = train["label"].to_numpy(), train["fold"].to_numpy(), queries["fold"].to_numpy()
    probability = np.full(len(queries), math.nan)
    for fold in np.unique(query_folds):
        is_train, is_query = train_folds != fold, query_folds == fold
        probability[is_query] = classifier.fit_predict(
            train_features[is_train], label[is_train], query_features[is_query], protocol, seed
        )
    return probability


def compute_non_dominant_mask(table: ExposureTable, split: str) -> Array | None:
    """Mark the split's rows outside its dominant topics. Return `None` if it has none, or if one label remains."""
    rows = table.select_split(split)
    mask = ~rows["topic"].isin(list(table.summary.dominant_topics[split])).to_numpy()
    return mask if not mask.all() and rows["label"][mask].nunique() == 2 else None


def _extract_features(rows: pd.DataFrame, columns: list[str]) -> Array:
    """Only metadata flags can be NaN. An unknown flag is placed midway between 0 and 1."""
    return rows[columns].to_numpy(float, na_value=0.5)


def _score_test_rows(table: ExposureTable, classifier: Classifier, seed: int) -> _Records:
    train, test = table.select_split("train"), table.select_split("test")
    probabilities = {
        name: predict_rows(classifier, train, test, columns, table.summary.protocol, seed)
        for name, columns in table.summary.feature_sets.items()
    }
    records: _Records = {}
    for split, mask in _list_subsets(table, "test", "test").items():
        rows = test[mask]
        masked = {name: probability[mask] for name, probability in probabilities.items()}
        scores = estimate_scores(rows, masked, seed, weight=_compute_balancing_weights(rows))
        for name, estimates in scores.items():
            if name.startswith(ABLATION_PREFIX):
                estimates |= {f"{metric}_loss": scores[MULTI][metric] - estimates[metric] for metric in _LOSS_METRICS}
            record = records[name, split] = _count_rows(rows)
            for metric, estimate in estimates.items():
                record |= estimate.to_columns(metric)
    return records


def _score_folds(table: ExposureTable, classifier: Classifier, seed: int) -> _Records:
    train, summary = table.select_split("train"), table.summary
    feature_sets = {name: columns for name, columns in summary.feature_sets.items() if name in (*GROUPS, MULTI)}
    if train["fold"].nunique() < 2:
        return {(name, "folds"): {"note": "the training rows fill only one fold"} for name in feature_sets}
    probabilities = {
        name: predict_out_of_fold(classifier, train, train, columns, summary.protocol, seed)
        for name, columns in feature_sets.items()
    }
    records: _Records = {}
    for split, mask in _list_subsets(table, "train", "folds").items():
        rows = train[mask]
        weight, counts = _compute_balancing_weights(rows), _count_rows(rows)
        for name, probability in probabilities.items():
            records[name, split] = compute_scores(rows["label"], probability[mask], weight) | counts
    return records


def _list_subsets(table: ExposureTable, split: str, name: str) -> dict[str, Array]:
    """Return masks over the split's rows, by their value in the result's `split` column."""
    subsets = {name: np.ones((table.rows["split"] == split).sum(), bool)}
    if (mask := compute_non_dominant_mask(table, split)) is not None:
        subsets[name + WITHOUT_DOMINANT] = mask
    return subsets


def _compute_balancing_weights(rows: pd.DataFrame) -> Array:
    """Weight the negatives to equal the positives, so that precision and F1 of a subset remain comparable."""
    is_positive = rows["label"].to_numpy(bool)
    return np.where(is_positive, 1.0, is_positive.sum() / (~is_positive).sum())


def _count_rows(rows: pd.DataFrame) -> dict[str, Any]:
    return {"pairs": rows["label"].sum(), "topics": rows["topic"].nunique(), "note": ""}
