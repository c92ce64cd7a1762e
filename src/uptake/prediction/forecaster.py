"""Forecast how many more users adopt a topic within the horizon.

Networks predict log₂(1 + adopters). Their cross-validated errors give the interval and the expected value.
"""

import math
from typing import NamedTuple

import numpy as np

from uptake.data.log import Log
from uptake.data.statistics import Period
from uptake.jit.arrays import Array
from uptake.jit.threads import map_parallel
from uptake.prediction.features.context import Moments
from uptake.prediction.features.growth import GROWTH_FEATURE_NAMES, compute_growth_features
from uptake.prediction.features.history import count_adopters
from uptake.prediction.network import Network, Schedule, standardize_in_place
from uptake.prediction.regression import Regressor, combine_networks, train_regression_network

QUANTILE_LEVELS = np.array([0.001, 0.005, 0.01, *np.arange(1, 40) / 40, 0.99, 0.995, 0.999])

_DELAYED_SHARE, _UNIFORM_SHARE = 0.3, 0.15
_FOLD_COUNT, _BLOCKS_PER_FOLD = 4, 2
_MAX_BIN_COUNT, _MIN_BIN_SIZE = 20, 300
# Without noise, a network identifies the training topics by their context and memorizes their outcomes.
_NOISE_SCALES = np.array([0.5 * name.startswith("context.") for name in GROWTH_FEATURE_NAMES])


class Forecast(NamedTuple):
    expected: Array
    median: Array
    low: Array
    high: Array


class ErrorTable(NamedTuple):
    """The cross-validated errors in bins of the prediction of log₂(1 + adopters), between which it interpolates."""

    predictions: Array  # each bin's mean
    mean_ratios: Array  # its mean count of adopters, over the mean of its `Forecast.median`
    residuals: Array  # bin × `QUANTILE_LEVELS`, of log₂(1 + adopters + uniform noise on ±0.5) less the prediction

    def compute_interval(self, predictions: Array, level: float) -> tuple[Array, Array]:
        """Return integer bounds between which the count lies with a probability close to `level`."""
        residuals = np.column_stack([np.interp(predictions, self.predictions, column) for column in self.residuals.T])
        low, high = np.empty((2, len(predictions)))
        for query, quantiles in enumerate(np.exp2(predictions[:, None] + residuals) - 1):
            low[query] = max(0, math.ceil(np.interp((1 - level) / 2, QUANTILE_LEVELS, quantiles)))
            # Counts are discrete, so the lower tail can be smaller than its half. The upper tail gets the rest.
            lower_tail = np.interp(low[query] - 0.5, quantiles, QUANTILE_LEVELS) if low[query] else 0
            high[query] = math.floor(np.interp(lower_tail + level, QUANTILE_LEVELS, quantiles))
        return low, high


class Forecaster(NamedTuple):
    horizon: int  # microseconds
    regressor: Regressor
    errors: ErrorTable

    def forecast_adopters(self, log: Log, moments: Moments, level: float) -> Forecast:
        predictions = _apply_softplus(self.regressor.predict(compute_growth_features(log, self.horizon, *moments)))
        median = np.exp2(predictions) - 1
        low, high = self.errors.compute_interval(predictions, level)
        return Forecast(
            expected=median * np.interp(predictions, self.errors.predictions, self.errors.mean_ratios),
            median=median,
            low=np.minimum(low, median),
            high=np.maximum(high, median),
        )


def sample_moments(log: Log, period: Period, horizon: int, adoptions: Array, rng: np.random.Generator) -> Moments:
    """Draw a moment for each of the rows `adoptions`, and keep those whose horizon ends within `period`.

    Most are just after the adoption. The others come later, so that they include topics that have stopped spreading,
    or at a uniform time for a topic's first adoption, so that they include topics that have not started.
    """
    topics, times = log.index.rows.topic[adoptions], log.index.rows.time[adoptions]
    last_time, draws = period.end + 1 - horizon, rng.random(len(adoptions))
    delays = np.where(draws < _DELAYED_SHARE, horizon * 2 ** rng.uniform(-8, 6, len(adoptions)), 0)
    is_uniform = (draws > 1 - _UNIFORM_SHARE) & (count_adopters(log, topics, times) == 0)
    uniform_times = rng.integers(period.start, last_time, len(adoptions), endpoint=True)
    times = np.where(
        is_uniform, uniform_times, times + 1 + np.minimum(delays, period.end - period.start).astype(np.int64)
    )
    return Moments(topics[times <= last_time], times[times <= last_time])


def count_further_adopters(log: Log, moments: Moments, horizon: int) -> Array:
    return count_adopters(log, moments.topics, moments.times + horizon) - count_adopters(log, *moments)


def fit_forecaster(log: Log, horizon: int, moments: Moments, rng: np.random.Generator, cores: int | None) -> Forecaster:
    values, counts = compute_growth_features(log, horizon, *moments), count_further_adopters(log, moments, horizon)
    standardization, targets = standardize_in_place(values), np.log2(1 + counts)
    intercept = float(np.log(np.expm1(targets.mean() + 1e-3)))
    # The folds are blocks of time, since moments that are close in time share their outcome.
    time_ranks = np.argsort(np.argsort(moments.times, kind="stable"), kind="stable")
    folds = time_ranks * _FOLD_COUNT * _BLOCKS_PER_FOLD // len(values) % _FOLD_COUNT
    step_count, topic_count = int(np.clip(len(values) // 16, 200, 800)), len(np.unique(moments.topics))
    schedule = Schedule(
        unit_count=24, step_count=step_count, learning_rate=0.01, weight_decay=min(300 / topic_count, 5)
    )
    predictions, fold_rngs = np.empty(len(values)), rng.spawn(_FOLD_COUNT)

    def train_fold(fold: int) -> Network:
        weights = (folds != fold).astype(float)
        network = train_regression_network(
            values, targets, weights, _apply_softplus, intercept, schedule, fold_rngs[fold], _NOISE_SCALES
        )
        predictions[folds == fold] = _apply_softplus(network.compute_outputs(values[folds == fold]) + intercept)
        return network

    regressor = combine_networks(map_parallel(train_fold, range(_FOLD_COUNT), cores), standardization, intercept)
    return Forecaster(horizon, regressor, _tabulate_errors(predictions, counts, rng))


def _tabulate_errors(predictions: Array, counts: Array, rng: np.random.Generator) -> ErrorTable:
    residuals = np.log2(counts + rng.uniform(0.5, 1.5, len(counts))) - predictions
    bin_count = int(np.clip(len(counts) // _MIN_BIN_SIZE, 1, _MAX_BIN_COUNT))
    bins = np.array_split(np.argsort(predictions, kind="stable"), bin_count)
    return ErrorTable(
        np.array([predictions[rows].mean() for rows in bins]),
        np.array([(counts[rows].sum() + 1) / ((np.exp2(predictions[rows]) - 1).sum() + 1) for rows in bins]),
        np.array([np.quantile(residuals[rows], QUANTILE_LEVELS) for rows in bins]),
    )


def _apply_softplus(values: Array) -> Array:
    return np.logaddexp(0, values)
