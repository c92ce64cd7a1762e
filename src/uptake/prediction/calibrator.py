"""Turn logits into probabilities of adoption within the horizon.

The calibrator is a logistic model. It takes a user's share of the total rate of adoption, and the topic's forecast.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logsumexp

from uptake.data.log import Log
from uptake.jit.arrays import Array
from uptake.prediction.candidates import PopulationSample, build_population, sample_population
from uptake.prediction.features.context import Moments
from uptake.prediction.features.growth import GROWTH_FEATURE_NAMES, compute_growth_features
from uptake.prediction.features.history import build_history, count_adopters
from uptake.prediction.features.matrix import concatenate_queries, select_queries
from uptake.prediction.forecaster import Forecaster
from uptake.prediction.network import Schedule, standardize_in_place
from uptake.prediction.regression import Regressor, combine_networks, solve_intercept, train_regression_network
from uptake.prediction.scorer import Scorer
from uptake.sampling.risk_set import ADOPTED, expand_queries, get_exposure_status

_TOPIC_INPUTS = ("count.adopters", "count.since_adopter_1")
CALIBRATOR_INPUT_NAMES = ("log_share", "forecast", *_TOPIC_INPUTS)

_TRAINING_DRAWS, _RANKING_DRAWS = 65, 2080
_ADOPTER_DRAWS = 64
_MIN_BATCH_ODDS = 1 / 4  # of an adopter against a non-adopter in a training batch
_RECENCY_RATE = 3  # the log of the ratio of the latest moment's weight to the earliest's
_LOG_SHARE_GRID = np.linspace(-30, 0, 121)
_SCHEDULE = Schedule(unit_count=8, step_count=600, learning_rate=0.03, weight_decay=0.02)


class Outcomes(NamedTuple):
    """A weighted sample of candidates, and whether each adopted within the horizon."""

    sample: PopulationSample
    log_shares: Array
    has_adopted: Array


def estimate_log_total(log: Log, scorer: Scorer, moment: Moments) -> float:
    """Estimate the log of the sum of exp(logit) over all candidates at the single `moment`."""
    sample = sample_population(log, scorer.scales, moment, _RANKING_DRAWS)
    return float(logsumexp(scorer.compute_logits(log, sample.queries, 1) + np.log(sample.weights)))


def predict_probabilities(
    log: Log, forecaster: Forecaster, calibrator: Regressor, moments: Moments, indices: Array, log_shares: Array
) -> Array:
    """Return the probability for each of `log_shares`. `indices` gives the index of each one's moment."""
    grid, moment_count = _LOG_SHARE_GRID, len(moments.times)
    inputs = _build_inputs(
        log, forecaster, moments, np.arange(moment_count).repeat(len(grid)), np.tile(grid, moment_count)
    )
    # A running minimum from the top of the grid makes the probability monotonic in the score.
    log_odds = np.minimum.accumulate(calibrator.predict(inputs).reshape(-1, len(grid))[:, ::-1], axis=1)[:, ::-1]
    positions = indices * len(grid) + np.interp(log_shares, grid, np.arange(len(grid)))
    return expit(np.interp(positions, np.arange(log_odds.size), log_odds.ravel()))


def sample_outcomes(log: Log, scorer: Scorer, horizon: int, moments: Moments, cores: int | None) -> Outcomes:
    """Draw a case-control sample: in a large population, a sample that ignores the outcome has almost no adopters."""
    controls = sample_population(log, scorer.scales, moments, _TRAINING_DRAWS)
    cases = _sample_adopters(log, horizon, moments)
    statuses = get_exposure_status(log, controls.queries._replace(time=controls.queries.time + horizon))
    indices = np.append(controls.moments, cases.moments)
    # Adjacent queries of one moment share its profiles.
    order = np.argsort(indices, kind="stable")
    order = order[np.append(statuses != ADOPTED, np.ones(len(cases.moments), bool))[order]]
    queries = select_queries(concatenate_queries(controls.queries, cases.queries), order)
    sample = PopulationSample(queries, indices[order], np.append(controls.weights, cases.weights)[order])

    logits, log_totals = scorer.compute_logits(log, queries, cores), np.full(len(moments.times), -np.inf)
    np.logaddexp.at(log_totals, sample.moments, logits + np.log(sample.weights))
    return Outcomes(sample, np.maximum(logits - log_totals[sample.moments], _LOG_SHARE_GRID[0]), order >= len(statuses))


def fit_calibrator(
    log: Log, scorer: Scorer, forecaster: Forecaster, moments: Moments, rng: np.random.Generator, cores: int | None
) -> Regressor:
    sample, log_shares, targets = sample_outcomes(log, scorer, forecaster.horizon, moments, cores)
    # Weighting by share emphasizes the top of each ranking. A cap on the weights would bias the fit towards the users
    # whom `sample_population` favours. Later moments weigh more, because adoption rates drift as a log grows.
    time_quantiles = np.searchsorted(np.sort(moments.times), moments.times) / len(moments.times)
    weights = sample.weights * np.exp(log_shares + _RECENCY_RATE * time_quantiles[sample.moments])
    # Oversampling adopters shifts the log odds by a constant, which the final intercept removes.
    factor = _MIN_BATCH_ODDS * weights[~targets].sum() / weights[targets].sum() if targets.any() else 1
    batch_weights = np.where(targets, max(factor, 1), 1) * weights
    values = _build_inputs(log, forecaster, moments, sample.moments, log_shares)
    standardization = standardize_in_place(values)
    intercept = solve_intercept(np.zeros(len(values)), targets, batch_weights, expit)
    network = train_regression_network(values, targets, batch_weights, expit, intercept, _SCHEDULE, rng)
    intercept = solve_intercept(network.compute_outputs(values), targets, weights, expit)
    return combine_networks([network], standardization, intercept)


def _sample_adopters(log: Log, horizon: int, moments: Moments) -> PopulationSample:
    """Sample the candidates who adopt within `horizon` of each moment, at equal steps in their order of adoption."""
    adopters, earlier_counts = log.get_cached(build_history).adopters, count_adopters(log, *moments)
    counts = count_adopters(log, moments.topics, moments.times + horizon) - earlier_counts
    steps = np.maximum(counts / _ADOPTER_DRAWS, 1)
    indices, draws = np.nonzero(np.arange(_ADOPTER_DRAWS) < counts[:, None])
    offsets = earlier_counts[indices] + ((draws + 0.5) * steps[indices]).astype(np.int64)
    users = adopters.value[adopters.start[moments.topics[indices]] + offsets].astype(np.int64)
    is_candidate = log.get_cached(build_population).known_since[users] < moments.times[indices]
    users, indices = users[is_candidate], indices[is_candidate]
    queries = expand_queries(users[:, None], moments.topics[indices], moments.times[indices])
    return PopulationSample(queries, indices, steps[indices])


def _build_inputs(log: Log, forecaster: Forecaster, moments: Moments, indices: Array, log_shares: Array) -> Array:
    growth = compute_growth_features(log, forecaster.horizon, *moments)
    columns = {name: growth[indices, GROWTH_FEATURE_NAMES.index(name)] for name in _TOPIC_INPUTS}
    columns |= {"log_share": log_shares, "forecast": forecaster.regressor.predict(growth)[indices]}
    return np.column_stack([columns[name] for name in CALIBRATOR_INPUT_NAMES]).astype(np.float32)
