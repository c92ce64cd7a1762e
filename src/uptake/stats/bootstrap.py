"""Scores with 95% intervals from the pigeonhole bootstrap, which resamples topics and users independently.

Owen (2007), "The pigeonhole bootstrap", Annals of Applied Statistics 1(2), 386–411.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import batched

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from uptake.jit.arrays import Array
from uptake.stats.metrics import DEFAULT_THRESHOLD, DRAW_COUNT_DTYPE, rank_predictions, score_ranked, score_resamples

REPLICATES = 1000
_MAX_BATCH_SIZE = 64
_MAX_BATCH_ELEMENTS = 2**25


@dataclass(frozen=True)
class Estimate:
    """A statistic with its bootstrap replicates. Subtracting two from the same resamples gives a paired difference."""

    value: float
    replicates: Array

    def __sub__(self, other: Estimate) -> Estimate:
        return Estimate(self.value - other.value, self.replicates - other.replicates)

    @property
    def interval(self) -> tuple[float, float]:
        """The central 95% of the replicates that are not NaN."""
        defined = self.replicates[~np.isnan(self.replicates)]
        low, high = np.percentile(defined, [2.5, 97.5]) if len(defined) else (math.nan, math.nan)
        return float(low), float(high)

    @property
    def standard_error(self) -> float:
        return float(np.nanstd(self.replicates, ddof=1))

    def to_columns(self, name: str) -> dict[str, float]:
        """Return the value and its interval under the keys of `list_interval_columns(name)`."""
        return dict(zip(list_interval_columns(name), (self.value, *self.interval), strict=True))


def list_interval_columns(*names: str) -> list[str]:
    """List the columns that hold each named estimate and its interval.

    >>> list_interval_columns("auc")
    ['auc', 'auc_low', 'auc_high']
    """
    return [name + suffix for name in names for suffix in ("", "_low", "_high")]


def estimate_scores[Model](
    rows: pd.DataFrame,
    probabilities: Mapping[Model, ArrayLike],
    seed: int,
    *,
    weight: ArrayLike | None = None,
    thresholds: Mapping[Model, float] | None = None,
    replicate_count: int = REPLICATES,
) -> dict[Model, dict[str, Estimate]]:
    """Estimate every metric of every model on `rows`, which has the columns `label`, `topic` and `user`.

    All models share the resamples. A model that is absent from `thresholds` has the threshold 0.5.

    >>> rows = pd.DataFrame({"label": [0, 1, 1, 0], "topic": list("aabb"), "user": list("wxyz")})
    >>> scores = estimate_scores(rows, {"fitted": [0.1, 0.9, 0.4, 0.6], "constant": [0.5] * 4}, seed=0)
    >>> (scores["fitted"]["auc"] - scores["constant"]["auc"]).to_columns("lead")
    {'lead': 0.25, 'lead_low': -0.5, 'lead_high': 0.5}
    """
    ranked = {
        model: rank_predictions(rows["label"], probability, weight, (thresholds or {}).get(model, DEFAULT_THRESHOLD))
        for model, probability in probabilities.items()
    }
    batches = [
        {model: score_resamples(predictions, draw_counts) for model, predictions in ranked.items()}
        for draw_counts in _generate_draw_counts(rows["topic"], rows["user"], seed, replicate_count)
    ]
    return {
        model: {
            metric: Estimate(value, np.concatenate([batch[model][metric] for batch in batches]))
            for metric, value in score_ranked(predictions).items()
        }
        for model, predictions in ranked.items()
    }


def estimate_means[Name](rows: pd.DataFrame, values: Mapping[Name, Array], seed: int) -> dict[Name, Estimate]:
    """Estimate the mean of each array in `values`, which has an element per row, on shared resamples."""
    weights = np.array([row for row in generate_resample_weights(rows["topic"], rows["user"], seed) if row.any()])
    return {
        name: Estimate(float(column.mean()), (weights * column).sum(axis=1) / weights.sum(axis=1))
        for name, column in values.items()
    }


def estimate_maximum(estimates: Sequence[Estimate]) -> Estimate:
    """Estimate the largest of several statistics. It is chosen again in each resample."""
    return Estimate(
        max(estimate.value for estimate in estimates), np.max([estimate.replicates for estimate in estimates], axis=0)
    )


def generate_resample_weights(
    topic: ArrayLike, user: ArrayLike, seed: int, replicate_count: int = REPLICATES
) -> Iterator[Array]:
    """Yield row weights: the number of draws of the row's topic times the number of draws of its user.

    Different tables get the same draws if their ids are categorical, with equal categories.
    """
    for draw_counts in _generate_draw_counts(topic, user, seed, replicate_count):
        for weights in np.ascontiguousarray(draw_counts.T):
            yield weights.astype(np.int64)


def _generate_draw_counts(topic: ArrayLike, user: ArrayLike, seed: int, replicate_count: int) -> Iterator[Array]:
    """Yield the row weights in batches of shape (row, resample)."""
    rng, groupings = np.random.default_rng(seed), [pd.Categorical(topic), pd.Categorical(user)]
    batch_size = min(_MAX_BATCH_SIZE, 1 + _MAX_BATCH_ELEMENTS // max(len(groupings[0]), 1))
    for batch in batched(range(replicate_count), batch_size, strict=False):
        group_draws = [np.empty((len(batch), len(ids.categories)), DRAW_COUNT_DTYPE) for ids in groupings]
        for resample in range(len(batch)):
            for draws in group_draws:
                group_count = draws.shape[1]
                draws[resample] = np.bincount(rng.integers(group_count, size=group_count), minlength=group_count)
        topic_draws, user_draws = (
            np.ascontiguousarray(draws.T).take(ids.codes, axis=0)
            for draws, ids in zip(group_draws, groupings, strict=True)
        )
        yield np.multiply(topic_draws, user_draws, out=topic_draws)
