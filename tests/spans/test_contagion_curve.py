import numpy as np
import pytest

from uptake.spans.contagion_curve import ContagionCurve, fit_contagion_curve


def test_fit_recovers_parameters():
    rng, expected = np.random.default_rng(0), ContagionCurve(0.2, 0.85, 1.5, 4)
    active_counts = rng.geometric(0.25, 200_000) - 1.0
    probability = 0.2 + 0.65 / (1 + np.exp(-1.5 * (active_counts - 4)))
    actual = fit_contagion_curve(active_counts, (rng.random(len(active_counts)) < probability).astype(int))
    assert actual == pytest.approx(expected, rel=0.03)
    np.testing.assert_allclose(actual.predict_probability(active_counts), probability, atol=0.01)


def test_constant_count_gives_base_rate():
    curve = fit_contagion_curve(np.ones(4), np.array([0, 0, 0, 1]))
    assert list(curve.predict_probability(np.array([0, 9]))) == [0.25, 0.25]
