"""CPM, the complex contagion model: a logistic curve in the number of active neighbours."""

from typing import NamedTuple

import numpy as np
lazy from scipy.optimize import minimize
lazy from scipy.special import expit

from uptake.jit.arrays import Array

_PROBABILITY_BOUNDS = (1e-6, 1 - 1e-6)  # keep the log-likelihood finite


class ContagionCurve(NamedTuple):
    """p(n) = initial + (final − initial) / (1 + exp(−steepness · (n − midpoint))), for n active neighbours."""

    initial: float
    final: float
    steepness: float
    midpoint: float

    def predict_probability(self, active_counts: Array) -> Array:
        return self.initial + (self.final - self.initial) * expit(self.steepness * (active_counts - self.midpoint))


def fit_contagion_curve(active_counts: Array, label: Array) -> ContagionCurve:
    """Fit the curve by maximum likelihood. If `active_counts` is constant, so is the curve."""
    counts, inverse = np.unique(active_counts, return_inverse=True)
    if len(counts) == 1:
        return ContagionCurve(float(label.mean()), float(label.mean()), 0.0, float(counts[0]))
    positives, negatives = (np.bincount(inverse, weights) / len(label) for weights in (label, 1 - label))

    def compute_loss_and_gradient(parameters: Array) -> tuple[float, Array]:
        initial, final, steepness, midpoint = parameters
        sigmoid = expit(steepness * (counts - midpoint))
        probability = initial + (final - initial) * sigmoid
        by_probability = negatives / (1 - probability) - positives / probability
        by_logit = by_probability * (final - initial) * sigmoid * (1 - sigmoid)
        gradient = [
            by_probability * (1 - sigmoid),
            by_probability * sigmoid,
            by_logit * (counts - midpoint),
            -by_logit * steepness,
        ]
        return -(positives * np.log(probability) + negatives * np.log1p(-probability)).sum(), np.sum(gradient, axis=1)

    # The likelihood has local optima in `midpoint`. A falling curve has `final` < `initial`, so `steepness` is ≥ 0.
    bounds = [_PROBABILITY_BOUNDS, _PROBABILITY_BOUNDS, (0, 50), (None, None)]
    midpoints = np.unique(np.quantile(active_counts[active_counts > counts[0]], [0, 0.5, 0.9])) - 0.5
    fits = [
        minimize(compute_loss_and_gradient, [0.4, 0.6, 1, midpoint], jac=True, bounds=bounds, tol=1e-12)
        for midpoint in midpoints
    ]
    return ContagionCurve(*min(fits, key=lambda fit: fit.fun).x.tolist())
