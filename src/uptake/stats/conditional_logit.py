"""A conditional logit for matched pairs on a sparse design, with a dyadic cluster-robust covariance.

Each row x is the covariates of the chosen alternative minus those of the other, so the log-likelihood is Σ log σ(β·x).
"""

import math
from typing import NamedTuple

import numpy as np
lazy from scipy.special import chdtrc

from uptake.errors import UptakeError
from uptake.jit.arrays import Array
from uptake.jit.decorators import kernel
from uptake.jit.intrinsics import get_item
from uptake.jit.threads import map_parallel

RIDGE = 0.001

_MAX_ITERATIONS = 200
_MAX_STEP = 4.0
# Convergence is quadratic, so after a final step of this size the error is about its square.
_STEP_TOLERANCE = 1e-4


class ConvergenceError(UptakeError):
    """Newton's method reached its iteration limit."""


class DesignBlock(NamedTuple):
    """Rows of a design in compressed sparse row format: row r is `start[r] : start[r + 1]`, sorted by `column`.

    A row belongs to the two distinct `clusters[r]`. Rows with equal clusters should be adjacent and in one block;
    otherwise their covariance is counted twice, which is conservative.
    """

    start: Array
    column: Array
    value: Array
    clusters: Array


class Design(NamedTuple):
    """A design matrix, split into the blocks that threads process. Sums do not depend on the number of threads."""

    blocks: list[DesignBlock]
    column_count: int
    cluster_count: int


class LogitFit(NamedTuple):
    coefficients: Array
    covariance: Array


class _Objective(NamedTuple):
    """The penalised log-likelihood, its gradient and its negated Hessian."""

    log_likelihood: float
    gradient: Array
    information: Array


def fit_conditional_logit(
    design: Design, initial: Array | None = None, *, ridge: float = RIDGE, cores: int | None = None
) -> LogitFit:
    """Maximise Σ log σ(β·x) − ridge·|β|²/2 by damped Newton steps.

    Parameters
    ----------
    design
        One row per pair.
    initial
        The starting coefficients; by default 0.
    ridge
        The penalty, which keeps the coefficients finite under separation.
    cores
        The number of threads; by default all.

    Returns
    -------
    LogitFit
        The coefficients and their sandwich covariance. Its middle factor is the sum of the outer products of the scores
        totalled by cluster, minus that of the scores totalled by pair of clusters.

    Raises
    ------
    ConvergenceError
        If the iteration limit is reached.

    References
    ----------
    Aronow, Samii and Assenova (2015). Cluster-robust variance estimation for dyadic data. Political Analysis 23(4).
    """
    coefficients = np.zeros(design.column_count) if initial is None else initial
    objective = _evaluate_objective(design, coefficients, ridge, cores)
    damping = 1.0
    for _ in range(_MAX_ITERATIONS):
        step = np.linalg.solve(objective.information, objective.gradient)
        step_size = np.abs(step).max()
        if step_size < _STEP_TOLERANCE:
            inverse = np.linalg.inv(objective.information)
            return LogitFit(coefficients + step, inverse @ _compute_score_covariance(design, coefficients) @ inverse)
        trial = coefficients + step * damping * min(1, _MAX_STEP / step_size)
        trial_objective = _evaluate_objective(design, trial, ridge, cores)
        # Near the maximum, rounding error decides which of two log-likelihoods is higher.
        if trial_objective.log_likelihood >= objective.log_likelihood * (1 + 1e-12):
            coefficients, objective, damping = trial, trial_objective, 1.0
        else:
            damping /= 2
    raise ConvergenceError(f"The conditional logit did not converge in {_MAX_ITERATIONS} iterations.")


def compute_equality_p_value(design: Design, coefficients: Array, constraints: Array, cores: int | None) -> float:
    """Test that `constraints @ β` is 0, given the fitted `coefficients`. NaN if a covariance is not positive definite.

    The Wald test rejects too often if some constraints rest on few clusters, because the fit absorbs those clusters'
    scores and the sandwich shrinks. The result is therefore the larger of its p-value and that of the score test, whose
    sandwich is evaluated under the null hypothesis.
    """

    def compute_statistic(point: Array) -> tuple[float, Array]:
        """Return the χ² statistic after a Newton step from `point`, and `point` projected onto the null hypothesis."""
        objective = _evaluate_objective(design, point, RIDGE, cores)
        sensitivity = np.linalg.solve(objective.information, constraints.T).T
        violation = constraints @ point + sensitivity @ objective.gradient
        covariance = sensitivity @ _compute_score_covariance(design, point) @ sensitivity.T
        projection = point - sensitivity.T @ np.linalg.solve(sensitivity @ constraints.T, constraints @ point)
        is_definite = np.linalg.eigvalsh(covariance)[0] > 0
        return violation @ np.linalg.solve(covariance, violation) if is_definite else math.nan, projection

    wald_statistic, restricted = compute_statistic(coefficients)
    score_statistic, _ = compute_statistic(restricted)
    return float(chdtrc(len(constraints), np.minimum(wald_statistic, score_statistic)))


def _evaluate_objective(design: Design, coefficients: Array, ridge: float, cores: int | None) -> _Objective:
    size = design.column_count

    def evaluate_block(block: DesignBlock) -> _Objective:
        gradient, information = np.zeros(size), np.zeros((size, size))
        return _Objective(_accumulate_objective(block, coefficients, gradient, information), gradient, information)

    penalty = _Objective(-ridge * coefficients @ coefficients / 2, -ridge * coefficients, ridge * np.eye(size))
    parts = zip(penalty, *map_parallel(evaluate_block, design.blocks, cores), strict=True)
    log_likelihood, gradient, lower_triangle = (np.sum(part, axis=0) for part in parts)
    return _Objective(float(log_likelihood), gradient, lower_triangle + np.tril(lower_triangle, -1).T)


def _compute_score_covariance(design: Design, coefficients: Array) -> Array:
    size = design.column_count
    cluster_scores, dyad_products = np.zeros((design.cluster_count, size)), np.zeros((size, size))
    for block in design.blocks:
        _accumulate_scores(block, coefficients, np.zeros(size), cluster_scores, dyad_products)
    # Unlike BLAS, einsum sums in an order that does not depend on the number of threads.
    return np.einsum("ci,cj->ij", cluster_scores, cluster_scores) - dyad_products


@kernel
def _accumulate_objective(block: DesignBlock, coefficients: Array, gradient: Array, information: Array) -> float:
    """Add to `gradient` and to the lower triangle of `information`, and return the block's log-likelihood."""
    log_likelihood, product = 0.0, 1.0
    for row in range(len(block.clusters)):
        first, end = np.uint64(block.start[row]), np.uint64(block.start[row + 1])
        logit = 0.0
        for index in range(first, end):
            logit += coefficients[block.column[index]] * block.value[index]
        odds = math.exp(-abs(logit))
        probability = 1 / (1 + odds)  # of the likelier alternative
        log_likelihood += min(logit, 0.0)
        # One logarithm of a running product replaces hundreds.
        product *= probability
        if product < 1e-200:
            log_likelihood, product = log_likelihood + math.log(product), 1.0
        residual = odds * probability if logit > 0 else probability
        weight = odds * probability * probability
        for index in range(first, end):
            column, value = block.column[index], block.value[index]
            gradient[column] += residual * value
            for other in range(first, index + np.uint64(1)):
                information[column, block.column[other]] += weight * value * block.value[other]
    return log_likelihood + math.log(product)


@kernel
def _accumulate_scores(
    block: DesignBlock, coefficients: Array, dyad_score: Array, cluster_scores: Array, dyad_products: Array
) -> None:
    """Add the rows' scores to `cluster_scores`, and the outer product of each dyad's total to `dyad_products`."""
    row_count = len(block.clusters)
    for row in range(row_count):
        logit = 0.0
        for index in range(block.start[row], block.start[row + 1]):
            logit += coefficients[get_item(block.column, index)] * get_item(block.value, index)
        residual = 1 / (1 + math.exp(logit))
        for index in range(block.start[row], block.start[row + 1]):
            dyad_score[get_item(block.column, index)] += residual * get_item(block.value, index)
        low, high = block.clusters[row, 0], block.clusters[row, 1]
        if row + 1 < row_count and block.clusters[row + 1, 0] == low and block.clusters[row + 1, 1] == high:
            continue
        for column in range(len(dyad_score)):
            score = dyad_score[column]
            if score != 0:
                cluster_scores[low, column] += score
                cluster_scores[high, column] += score
                for other in range(len(dyad_score)):
                    dyad_products[column, other] += score * dyad_score[other]
        dyad_score[:] = 0.0
