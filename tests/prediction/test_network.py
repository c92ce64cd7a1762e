from functools import partial

import numpy as np
import pytest
from scipy.special import expit, log_softmax

from uptake.prediction.network import Network, Schedule, compute_gradient, standardize_in_place
from uptake.prediction.ranker import differentiate_softmax_loss
from uptake.prediction.regression import combine_networks, train_regression_network


def compute_reference_outputs(network, values):
    return values @ network.linear + np.maximum(values @ network.hidden + network.bias, 0) @ network.output


def generate_network(rng, dtype):
    return Network(*(rng.normal(size=shape).astype(dtype) for shape in (5, (5, 3), 3, 3)))


def test_outputs_match_documented_formula():
    rng = np.random.default_rng(0)
    network, values = generate_network(rng, np.float32), rng.normal(size=(40, 5)).astype(np.float32)
    np.testing.assert_allclose(network.compute_outputs(values), compute_reference_outputs(network, values), atol=1e-5)


def test_softmax_gradient_matches_finite_differences():
    rng = np.random.default_rng(1)
    network, values, offsets = generate_network(rng, float), rng.normal(size=(9, 5)), rng.normal(size=9)

    def compute_loss():
        logits = compute_reference_outputs(network, values) + offsets
        return -np.mean([log_softmax(part)[0] for part in np.split(logits, [2, 6])])

    gradient = compute_gradient(network, values, partial(differentiate_softmax_loss, offsets, np.array([2, 4, 3])))
    for weights, slopes in zip(network, gradient, strict=True):
        for index in np.ndindex(weights.shape):
            initial_loss = compute_loss()
            weights[index] += 1e-7
            assert (compute_loss() - initial_loss) / 1e-7 == pytest.approx(slopes[index], abs=1e-4)


def test_regression_recovers_log_odds_from_unstandardized_inputs():
    rng = np.random.default_rng(2)
    inputs = rng.normal([10, -5], [2, 1], (20_000, 2)).astype(np.float32)
    expected, values = 0.5 * inputs[:, 0] - np.abs(inputs[:, 1] + 5) - 5, inputs.copy()
    targets, standardization = rng.random(len(values)) < expit(expected), standardize_in_place(values)
    network = train_regression_network(values, targets, np.ones(len(values)), expit, -1, Schedule(8, 400, 0.03, 0), rng)
    assert np.abs(combine_networks([network], standardization, -1).predict(inputs) - expected).mean() < 0.12
