"""Six classification metrics, computed for many sets of row weights at once so that the bootstrap can use SIMD."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from uptake.data.build import group_by_key
from uptake.jit.arrays import Array
from uptake.jit.decorators import kernel
from uptake.jit.intrinsics import prefetch

METRICS = ("auc", "f1", "precision", "recall", "average_precision", "mcc")
DEFAULT_THRESHOLD = 0.5
DRAW_COUNT_DTYPE = np.uint16

_PREFETCH_DISTANCE = 8


class RankedPredictions(NamedTuple):
    """Rows grouped by bucket, which is 2 × the descending rank of the probability + the label."""

    bucket_start: Array
    rows: Array
    weights: Array  # in the order of `rows`
    positive_rank_count: int  # the number of ranks above the threshold


class _Totals(NamedTuple):
    """Weighted sums, each with an element per resample."""

    negatives: Array
    positives: Array
    false_positives: Array
    true_positives: Array
    roc_area: Array
    precision_sum: Array


def rank_predictions(
    label: ArrayLike, probability: ArrayLike, weight: ArrayLike | None = None, threshold: float = DEFAULT_THRESHOLD
) -> RankedPredictions:
    """Sort predictions once, so that each resample is scored in linear time."""
    negated, rank = np.unique(-np.asarray(probability, float), return_inverse=True)
    bucket_start, rows = group_by_key(2 * rank + np.asarray(label, np.int64), 2 * len(negated))
    weights = np.ones(len(rows)) if weight is None else np.asarray(weight, float)[rows]
    return RankedPredictions(bucket_start, rows, weights, int((-negated > threshold).sum()))


def compute_scores(
    label: ArrayLike, probability: ArrayLike, weight: ArrayLike | None = None, threshold: float = DEFAULT_THRESHOLD
) -> dict[str, float]:
    """Compute all `METRICS`. A row is predicted positive above `threshold`. With one class, every metric is NaN.

    >>> compute_scores([0, 1, 1, 0], [0.1, 0.9, 0.4, 0.6])["auc"]
    0.75
    """
    return score_ranked(rank_predictions(label, probability, weight, threshold))


def score_ranked(ranked: RankedPredictions) -> dict[str, float]:
    """Like `compute_scores`, for predictions that are already ranked."""
    scores = score_resamples(ranked, np.ones((len(ranked.rows), 1), DRAW_COUNT_DTYPE))
    return {metric: values.item() for metric, values in scores.items()}


def score_resamples(ranked: RankedPredictions, draw_counts: Array) -> dict[str, Array]:
    """Compute all `METRICS` for each column of `draw_counts`, which has a row per prediction."""
    totals = _Totals(*np.zeros((len(_Totals._fields), draw_counts.shape[1])))
    _accumulate_totals(ranked, draw_counts, np.zeros((2, draw_counts.shape[1])), totals)
    negatives, positives, false_positives, true_positives, roc_area, precision_sum = totals
    predicted = true_positives + false_positives
    with np.errstate(divide="ignore", invalid="ignore"):
        mcc_scale = np.sqrt(predicted * (positives + negatives - predicted) * positives * negatives)
        scores = {
            "auc": roc_area / (positives * negatives),
            "f1": 2 * true_positives / (predicted + positives),
            "precision": np.where(predicted, true_positives / predicted, 0),
            "recall": true_positives / positives,
            "average_precision": precision_sum / positives,
            "mcc": np.where(mcc_scale, (true_positives * negatives - false_positives * positives) / mcc_scale, 0),
        }
    has_both_classes = (positives > 0) & (negatives > 0)
    return {metric: np.where(has_both_classes, scores[metric], np.nan) for metric in METRICS}


@kernel
def _accumulate_totals(ranked: RankedPredictions, draw_counts: Array, rank_sums: Array, totals: _Totals) -> None:
    """The innermost loops run over resamples, and each writes few arrays, so that they are vectorized."""
    negatives, positives, false_positives, true_positives, roc_area, precision_sum = totals
    resample_count, rank_negatives, rank_positives = len(negatives), rank_sums[0], rank_sums[1]
    for rank in range(len(ranked.bucket_start) // 2):
        for label in range(2):
            sums = rank_sums[label]
            for resample in range(resample_count):
                sums[resample] = 0.0
            for index in range(ranked.bucket_start[2 * rank + label], ranked.bucket_start[2 * rank + label + 1]):
                prefetch(draw_counts[ranked.rows[min(index + _PREFETCH_DISTANCE, len(ranked.rows) - 1)]], 0)
                counts, weight = draw_counts[ranked.rows[index]], ranked.weights[index]
                for resample in range(resample_count):
                    sums[resample] += counts[resample] * weight
        if ranked.bucket_start[2 * rank] < ranked.bucket_start[2 * rank + 1]:
            for resample in range(resample_count):
                roc_area[resample] += rank_negatives[resample] * (positives[resample] + rank_positives[resample] / 2)
                negatives[resample] += rank_negatives[resample]
        if ranked.bucket_start[2 * rank + 1] < ranked.bucket_start[2 * rank + 2]:
            for resample in range(resample_count):
                positives[resample] += rank_positives[resample]
                total = max(positives[resample] + negatives[resample], 1e-300)
                precision_sum[resample] += rank_positives[resample] * positives[resample] / total
        if rank == ranked.positive_rank_count - 1:
            for resample in range(resample_count):
                true_positives[resample], false_positives[resample] = positives[resample], negatives[resample]
