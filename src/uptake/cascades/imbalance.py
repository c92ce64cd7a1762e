"""The imbalance experiment: the same positives against one to nine times as many negatives, and against all."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
lazy from sklearn.metrics import precision_recall_curve

from uptake.cascades.design import MAX_RATIO, MODELS
from uptake.cascades.exposure_table import ExposureTable
from uptake.cascades.scoring import compute_non_dominant_mask, predict_out_of_fold, predict_rows
from uptake.classifiers.classifier import Settings
from uptake.classifiers.registry import get_classifier
from uptake.io.results import FilePath
from uptake.jit.arrays import Array
from uptake.stats.bootstrap import estimate_scores, list_interval_columns
from uptake.stats.metrics import DEFAULT_THRESHOLD, METRICS, compute_scores

PAPER_METRICS = ("precision", "recall", "f1")
_PROBABILITY_COLUMN = "chance"
_NATURAL_COLUMNS = [
    *("model", "train_ratio", "tuned", "threshold", "natural_ratio"),
    *list_interval_columns(*PAPER_METRICS, "lead"),
    "note",
]


class NaturalScores(NamedTuple):
    """Scores with the test negatives weighted up to their total number."""

    all_topics: pd.DataFrame
    without_dominant: pd.DataFrame  # empty unless the test split has dominant topics


class _Variant(NamedTuple):
    """A trained model with a decision threshold. The fields are columns of the result."""

    model: str
    train_ratio: int
    tuned: bool
    threshold: float


def predict_test_rows(
    table: ExposureTable, model: str, train_ratio: int, settings: Settings | None, seed: int
) -> Array:
    """Train `model` with `train_ratio` negatives per positive, and return each test row's probability of adoption."""
    if table.summary.note:
        return np.empty(0)
    classifier = get_classifier(MODELS[model].classifier, settings)
    columns = table.summary.feature_sets[MODELS[model].feature_set]
    rows = table.rows[[*columns, "label", "split", "ratio"]]
    train, test = rows[(rows["split"] == "train") & (rows["ratio"] <= train_ratio)], rows[rows["split"] == "test"]
    return predict_rows(classifier, train, test, columns, table.summary.protocol, seed)


def write_predictions(probability: Array, path: FilePath) -> None:
    pd.DataFrame({_PROBABILITY_COLUMN: probability}).to_parquet(path)


def read_predictions(path: FilePath) -> Array:
    return pd.read_parquet(path)[_PROBABILITY_COLUMN].to_numpy()


def score_test_ratios(table: ExposureTable, probability: Array, model: str, train_ratio: int) -> pd.DataFrame:
    """Score the result of `predict_test_rows` at each test ratio."""
    test, records = table.select_split("test"), []
    for test_ratio in range(1, MAX_RATIO + 1):
        record = {"model": model, "train_ratio": train_ratio, "test_ratio": test_ratio, "note": table.summary.note}
        if not table.summary.note:
            record |= compute_scores(test["label"], probability, test["ratio"] <= test_ratio)
            record["positives"] = test["label"].sum()
        records.append(record)
    return pd.DataFrame(records, columns=["model", "train_ratio", "test_ratio", *METRICS, "positives", "note"])


def score_natural_ratio(
    table: ExposureTable, probabilities: Mapping[str, Mapping[int, Array]], settings: Settings | None, seed: int
) -> NaturalScores:
    """Score `probabilities`, the results of `predict_test_rows` by model and training ratio, at the natural ratio.

    Each model has a row per training ratio at the threshold 0.5, and a last row for 1:1 with a `tuned` threshold.
    `lead` is the tuned F1 minus the row's F1.
    """
    empty = pd.DataFrame(columns=_NATURAL_COLUMNS)
    if table.summary.note:
        records = [{"model": model, "tuned": False, "note": table.summary.note} for model in probabilities]
        return NaturalScores(pd.DataFrame(records, columns=_NATURAL_COLUMNS), empty)
    variants: dict[_Variant, Array] = {}
    for model, by_ratio in probabilities.items():
        variants |= {_Variant(model, ratio, False, DEFAULT_THRESHOLD): by_ratio[ratio] for ratio in sorted(by_ratio)}
        if (threshold := tune_threshold(table, model, settings, seed)) is not None:
            variants[_Variant(model, 1, True, threshold)] = by_ratio[1]

    test = table.select_split("test")
    weight = table.compute_natural_weights(test)
    all_topics = _score_variants(test, variants, weight, seed)
    all_topics["natural_ratio"] = table.summary.counts["test"].natural_ratio
    if (mask := compute_non_dominant_mask(table, "test")) is None:
        return NaturalScores(all_topics, empty)
    masked = {variant: probability[mask] for variant, probability in variants.items()}
    without_dominant = _score_variants(test[mask], masked, weight[mask], seed)
    without_dominant["natural_ratio"] = np.divide(*np.bincount(test["label"][mask], weight[mask]))
    return NaturalScores(all_topics, without_dominant)


def tune_threshold(table: ExposureTable, model: str, settings: Settings | None, seed: int) -> float | None:
    """Return the threshold with the best out-of-fold F1 at the training rows' natural ratio, for 1:1 training.

    Return `None` if the training rows fill fewer than two folds.
    """
    train = table.select_split("train")
    balanced = train[train["ratio"] == 1]
    if balanced["fold"].nunique() < 2:
        return None
    classifier = get_classifier(MODELS[model].classifier, settings)
    columns = table.summary.feature_sets[MODELS[model].feature_set]
    probability = predict_out_of_fold(classifier, balanced, train, columns, table.summary.protocol, seed)
    weight = table.compute_natural_weights(train)
    precision, recall, thresholds = precision_recall_curve(train["label"], probability, sample_weight=weight)
    best = int(np.argmax((precision * recall / np.maximum(precision + recall, 1e-300))[:-1]))
    # A row is predicted positive strictly above the threshold, so return the midpoint to the next lower value.
    return float(thresholds[best] + (thresholds[best - 1] if best else -1)) / 2


def _score_variants(rows: pd.DataFrame, variants: dict[_Variant, Array], weight: Array, seed: int) -> pd.DataFrame:
    thresholds = {variant: variant.threshold for variant in variants}
    scores = estimate_scores(rows, variants, seed, weight=weight, thresholds=thresholds)
    tuned_f1 = {variant.model: scores[variant]["f1"] for variant in variants if variant.tuned}
    records = []
    for variant, estimates in scores.items():
        note = "" if variant.model in tuned_f1 else "too few training rows to tune a threshold on"
        record: dict[str, Any] = variant._asdict() | {"note": note}
        for metric in PAPER_METRICS:
            record |= estimates[metric].to_columns(metric)
        # Each ratio is compared separately: selecting the best on the test rows would bias its score upwards.
        if variant.model in tuned_f1 and not variant.tuned:
            record |= (tuned_f1[variant.model] - estimates["f1"]).to_columns("lead")
        records.append(record)
    return pd.DataFrame(records, columns=_NATURAL_COLUMNS)
