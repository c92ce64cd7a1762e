"""A neural network with one hidden layer and a linear term, and its training with AdamW.

The ranker, the forecaster and the calibrator are such networks. They differ in their inputs and their loss.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from uptake.jit.arrays import Array
from uptake.jit.decorators import kernel

_MAX_SCALING_ROWS = 100_000

# A batch is its standardized inputs, and a function from the network's outputs to the loss's gradient in them.
type Batch = tuple[Array, Callable[[Array], Array]]


class Network(NamedTuple):
    """output = x · linear + max(x · hidden + bias, 0) · output"""

    linear: Array
    hidden: Array  # feature × unit
    bias: Array
    output: Array

    def compute_outputs(self, values: Array) -> Array:
        outputs = np.empty(len(values))
        _fill_outputs(self, np.ascontiguousarray(values, np.float32), np.empty(len(self.bias), np.float32), outputs)
        return outputs


class Standardization(NamedTuple):
    mean: Array
    scale: Array


class Schedule(NamedTuple):
    unit_count: int
    step_count: int
    learning_rate: float  # at the first step; it decreases linearly to 0
    weight_decay: float


@kernel
def _fill_outputs(network: Network, values: Array, units: Array, outputs: Array) -> None:
    """Unlike a matrix product, this rounds a row in the same way in any batch."""
    hidden = network.hidden
    for query in range(len(values)):
        row, output = values[query], 0.0
        for unit in range(len(units)):
            units[unit] = network.bias[unit]
        for feature in range(len(row)):
            value = row[feature]
            output += value * network.linear[feature]
            for unit in range(len(units)):
                units[unit] += value * hidden[feature, unit]
        for unit in range(len(units)):
            output += max(units[unit], np.float32(0)) * network.output[unit]
        outputs[query] = output


def standardize_in_place(values: Array) -> Standardization:
    """Center and scale the columns of `values`. Constant columns get the scale 0, and so no weight."""
    sample = values[:: 1 + len(values) // _MAX_SCALING_ROWS]
    mean = sample.mean(axis=0, dtype=np.float64).astype(np.float32)
    scale = np.where(np.ptp(sample, axis=0) > 0, 1 / (sample.std(axis=0, dtype=np.float64) + 0.05), 0)
    values -= mean
    values *= scale.astype(np.float32)
    return Standardization(mean, scale.astype(np.float32))


def average_networks(networks: Sequence[Network], standardization: Standardization) -> Network:
    """Return one wider network that takes unstandardized inputs. Its output is the members' mean plus a constant."""
    linear, hidden, bias, output = zip(*networks, strict=True)
    mean, scale = standardization
    weights = np.hstack(hidden) * scale[:, None]
    offsets = np.hstack(bias) - (mean[:, None] * weights).sum(axis=0)
    return Network(np.mean(linear, axis=0) * scale, weights, offsets, np.hstack(output) / np.float32(len(networks)))


def train_network(
    feature_count: int, draw_batch: Callable[[], Batch], schedule: Schedule, rng: np.random.Generator
) -> Network:
    """Minimize the loss of the batches from `draw_batch`."""
    unit_count, step_count, learning_rate, weight_decay = schedule
    initial_weights = (
        np.zeros(feature_count),
        rng.normal(0, 0.5 / feature_count**0.5, (feature_count, unit_count)),
        np.zeros(unit_count),
        rng.normal(0, 0.05, unit_count),
    )
    # The layers are views of one vector, so that a step costs few NumPy calls.
    parameters = np.concatenate(initial_weights, axis=None, dtype=np.float32)
    parts = np.split(parameters, np.cumsum([weights.size for weights in initial_weights[:-1]]))
    network = Network(*(part.reshape(weights.shape) for part, weights in zip(parts, initial_weights, strict=True)))
    first_moment, second_moment = np.zeros_like(parameters), np.zeros_like(parameters)
    for step in range(1, step_count + 1):
        gradient = np.concatenate(compute_gradient(network, *draw_batch()), axis=None)
        first_moment += 0.1 * (gradient - first_moment)
        second_moment += 0.01 * (gradient**2 - second_moment)
        direction = first_moment / (1 - 0.9**step) / (np.sqrt(second_moment / (1 - 0.99**step)) + 1e-8)
        parameters -= learning_rate * (1 - step / step_count) * (direction + weight_decay * parameters)
    return network


def compute_gradient(network: Network, values: Array, differentiate_loss: Callable[[Array], Array]) -> Network:
    """Backpropagate a batch's loss to the weights."""
    units = np.maximum(values @ network.hidden + network.bias, 0)
    errors = differentiate_loss(units @ network.output + values @ network.linear)
    unit_errors = (units > 0) * errors[:, None] * network.output
    return Network(errors @ values, values.T @ unit_errors, unit_errors.sum(axis=0), errors @ units)
