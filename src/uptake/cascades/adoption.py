"""The probability of adoption as a function of each measure."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from uptake.cascades.design import FEATURE_COLUMNS
from uptake.cascades.exposure_table import ExposureTable
from uptake.jit.arrays import Array
from uptake.stats.bootstrap import generate_resample_weights

# A bin is `reliable` with this many rows and, if the rows are reweighted, this many negatives.
MIN_BIN_ROWS, MIN_BIN_NEGATIVES = 30, 5
_BIN_COUNT, _REPLICATE_COUNT = 20, 200
ACTIVE_BY_VALUE = f"active_up_to_{_BIN_COUNT}"  # `active` again, with a bin for each small value
_COLUMNS = ["measure", "low", "high", "rows", "positives", "probability", "standard_error", "reliable"]


class _Bins(NamedTuple):
    row_bins: Array  # per row; the value `len(low)` means no bin
    low: Array
    high: Array


def tabulate_adoption(table: ExposureTable, seed: int) -> pd.DataFrame:
    """Return a row per measure and occupied bin.

    If the protocol has `natural_weights`, the probability is at the natural ratio, and its standard error resamples
    topics and users. Otherwise it is the share of positives in the sample, with a binomial standard error.
    """
    rows, summary = table
    if summary.note:
        return pd.DataFrame(columns=_COLUMNS)
    bins = {name: _assign_bins(rows[name].to_numpy(float)) for name in FEATURE_COLUMNS if name not in summary.left_out}
    if rows["active"].nunique() > _BIN_COUNT:
        # Equal-width bins merge the small values, which most rows have.
        values = np.arange(1.0, _BIN_COUNT + 1)
        bins[ACTIVE_BY_VALUE] = _Bins(np.minimum(rows["active"].to_numpy() - 1, _BIN_COUNT), values, values)
    buckets = {name: 2 * measure_bins.row_bins + rows["label"].to_numpy() for name, measure_bins in bins.items()}
    is_reweighted = summary.protocol.natural_weights
    weight = table.compute_natural_weights(rows) if is_reweighted else np.ones(len(rows))
    resampled_errors = _estimate_standard_errors(rows, buckets, weight, seed) if is_reweighted else {}

    frames = []
    for name, (_, low, high) in bins.items():
        negatives, positives = _sum_labels(buckets[name], None)
        row_counts, probability = negatives + positives, _compute_positive_shares(buckets[name], weight)
        binomial_errors = np.sqrt(probability * (1 - probability) / np.maximum(row_counts, 1))
        columns = {
            "rows": row_counts,
            "positives": positives,
            "probability": probability,
            "standard_error": resampled_errors.get(name, binomial_errors),
            # A reweighted negative can represent thousands, so a few of them give an unstable estimate.
            "reliable": (row_counts >= MIN_BIN_ROWS) & (negatives >= (MIN_BIN_NEGATIVES if is_reweighted else 0)),
        }
        frames.append(pd.DataFrame(columns).head(len(low)).assign(measure=name, low=low, high=high))
    result = pd.concat(frames)
    return result.loc[result["rows"] > 0, _COLUMNS].reset_index(drop=True)


def _assign_bins(values: Array) -> _Bins:
    """Use a bin per distinct value, or bins of equal width if there are more than `_BIN_COUNT` values."""
    distinct, inverse = np.unique(values, return_inverse=True)
    if len(distinct) <= _BIN_COUNT:
        known = distinct[~np.isnan(distinct)]  # NaN, an unknown flag, sorts last and so gets no bin
        return _Bins(inverse, known, known)
    edges = np.linspace(distinct[0], distinct[-1], _BIN_COUNT + 1)
    return _Bins(np.searchsorted(edges[1:-1], values, side="right"), edges[:-1], edges[1:])


def _sum_labels(bucket: Array, weight: Array | None) -> Array:
    """Return the weights of the negatives and of the positives per bin. `bucket` is 2 × bin + label."""
    return np.bincount(bucket, weight, 2 * (_BIN_COUNT + 1)).reshape(-1, 2).T


def _compute_positive_shares(bucket: Array, weight: Array) -> Array:
    negatives, positives = _sum_labels(bucket, weight)
    with np.errstate(invalid="ignore"):
        return positives / (negatives + positives)


def _estimate_standard_errors(
    rows: pd.DataFrame, buckets: dict[str, Array], weight: Array, seed: int
) -> dict[str, Array]:
    replicates: dict[str, list[Array]] = {name: [] for name in buckets}
    for draw_counts in generate_resample_weights(rows["topic"], rows["user"], seed, _REPLICATE_COUNT):
        replicate_weight = draw_counts * weight
        for name, bucket in buckets.items():
            replicates[name].append(_compute_positive_shares(bucket, replicate_weight))
    return {name: pd.DataFrame(shares).std().to_numpy() for name, shares in replicates.items()}
