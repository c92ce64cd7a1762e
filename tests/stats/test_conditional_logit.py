import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import expit

from tests.reference.effects import compute_dyadic_variance
from tests.reference.statsmodels_fit import fit_with_statsmodels
from uptake.stats import conditional_logit
from uptake.stats.conditional_logit import RIDGE, ConvergenceError, Design, DesignBlock, fit_conditional_logit

CLUSTER_COUNT = 12


def generate_pairs(coefficients, row_count=400):
    """Return sparse rows that follow the model, and their clusters in sorted order."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(row_count, len(coefficients))) * (rng.random((row_count, len(coefficients))) < 0.7)
    x[rng.random(row_count) > expit(x @ coefficients)] *= -1
    clusters = sorted(sorted(rng.choice(CLUSTER_COUNT, 2, replace=False)) for _ in range(row_count))
    return x, np.array(clusters, np.int32)


def build_design(x, clusters):
    """Build a design with one block per lower cluster."""
    blocks = []
    for is_selected in (clusters[:, 0] == cluster for cluster in range(CLUSTER_COUNT)):
        rows = csr_array(x[is_selected])
        blocks.append(DesignBlock(rows.indptr, rows.indices.astype(np.uint8), rows.data, clusters[is_selected]))
    return Design(blocks, x.shape[1], CLUSTER_COUNT)


def test_coefficients_equal_statsmodels():
    x, clusters = generate_pairs([1, -0.5, 0])
    expected = fit_with_statsmodels(x)
    assert fit_conditional_logit(build_design(x, clusters), ridge=0).coefficients == pytest.approx(expected, abs=1e-6)
    assert fit_conditional_logit(build_design(x, clusters)).coefficients == pytest.approx(expected, abs=1e-4)


def test_covariance_equals_reference():
    x, clusters = generate_pairs([1, -0.5, 0])
    fit = fit_conditional_logit(build_design(x, clusters))
    residuals = expit(-x @ fit.coefficients)
    inverse = np.linalg.inv(x.T * residuals * (1 - residuals) @ x + RIDGE * np.eye(3))
    middle = compute_dyadic_variance(x * residuals[:, None], clusters.tolist(), lambda total: np.outer(total, total))
    np.testing.assert_allclose(fit.covariance, inverse @ middle @ inverse, rtol=1e-3)


@pytest.mark.parametrize("scale", [1, 1000])
@pytest.mark.parametrize("initial", [0.0, -30.0])
def test_fit_converges_under_separation_and_extreme_covariates(scale, initial):
    x, clusters = generate_pairs([1, 0, 0])
    x[:, 1], x[:, 2] = np.abs(x[:, 1]) * scale, 0
    coefficients = fit_conditional_logit(build_design(x, clusters), np.full(3, initial)).coefficients
    assert x.T @ expit(-x @ coefficients) == pytest.approx(RIDGE * coefficients, abs=1e-4)


def test_iteration_limit_raises(monkeypatch):
    monkeypatch.setattr(conditional_logit, "_MAX_ITERATIONS", 1)
    with pytest.raises(ConvergenceError, match="1 iterations"):
        fit_conditional_logit(build_design(*generate_pairs([1, 0])))
