"""Tests of whether independent estimates of one quantity differ.

Cochran (1954), "The combination of estimates from different experiments", Biometrics 10(1), 101–129.
Holm (1979), "A simple sequentially rejective multiple test procedure", Scandinavian Journal of Statistics 6(2), 65–70.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from uptake.jit.arrays import Array


def compute_equality_p_value(estimates: ArrayLike, standard_errors: ArrayLike) -> float:
    """Return the p-value of Cochran's Q, which for two estimates is a two-sided z-test. It is NaN for fewer.

    >>> round(compute_equality_p_value([0, 0.98], [0.3, 0.4]), 3)
    0.05
    """
    estimates, weights = np.asarray(estimates, float), np.asarray(standard_errors, float) ** -2
    if len(estimates) < 2:
        return math.nan
    statistic = np.sum(weights * (estimates - np.average(estimates, weights=weights)) ** 2)
    return float(chdtrc(len(estimates) - 1, statistic))


def adjust_p_values(p_values: ArrayLike) -> Array:
    """Apply Holm's correction for multiple tests.

    >>> adjust_p_values([0.04, 0.01, 0.03])
    array([0.06, 0.03, 0.06])
    """
    p_values = np.asarray(p_values, float)
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(p_values), 0, -1))
    return np.minimum(adjusted, 1)
