"""Regression with a network and a canonical link, for the forecaster and the calibrator."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from uptake.jit.arrays import Array
from uptake.prediction.network import Batch, Network, Schedule, Standardization, average_networks, train_network

_BATCH_SIZE, _NOISE_ROWS = 256, 4096


class Regressor(NamedTuple):
    network: Network
    intercept: float

    def predict(self, values: Array) -> Array:
        """Return the linear predictor, to which the inverse link is yet to be applied."""
        return self.network.compute_outputs(values) + self.intercept


def train_regression_network(
    values: Array,
    targets: Array,
    weights: Array,
    inverse_link: Callable[[Array], Array],
    intercept: float,
    schedule: Schedule,
    rng: np.random.Generator,
    noise_scales: Array | float = 0.0,
) -> Network:
    """Fit `inverse_link(intercept + output)` to the mean of `targets`, drawing rows in proportion to `weights`.

    Gaussian noise with the standard deviations `noise_scales` is added to the inputs, as regularization.
    """
    noise = (rng.normal(size=(_NOISE_ROWS, values.shape[1])) * noise_scales).astype(np.float32)
    batches = iter(rng.choice(len(values), (schedule.step_count, _BATCH_SIZE), p=weights / weights.sum()))
    targets = targets.astype(np.float32)

    def draw_batch() -> Batch:
        rows = next(batches)
        inputs = values[rows] + noise[rng.integers(_NOISE_ROWS, size=_BATCH_SIZE)]
        return inputs, lambda outputs: (inverse_link(outputs + intercept) - targets[rows]) / _BATCH_SIZE

    return train_network(values.shape[1], draw_batch, schedule, rng)


def combine_networks(networks: Sequence[Network], standardization: Standardization, intercept: float) -> Regressor:
    network = average_networks(networks, standardization)
    return Regressor(network, intercept - float(standardization.mean.astype(float) @ network.linear))


def solve_intercept(outputs: Array, targets: Array, weights: Array, inverse_link: Callable[[Array], Array]) -> float:
    """Return the intercept, within ±30, at which the weighted means of the predictions and of `targets` are equal."""
    low, high = -30.0, 30.0
    for _ in range(30):
        middle = (low + high) / 2
        low, high = (
            (middle, high) if (weights * (inverse_link(outputs + middle) - targets)).sum() < 0 else (low, middle)
        )
    return low
