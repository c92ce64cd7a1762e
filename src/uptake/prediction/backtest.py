"""A model's probabilities and forecasts against what happened."""

import numpy as np
import pandas as pd

from uptake.data.log import Log, to_datetime_index
from uptake.prediction.calibrator import predict_probabilities, sample_outcomes
from uptake.prediction.design import FORECAST_LEVEL
from uptake.prediction.features.context import Moments
from uptake.prediction.forecaster import Forecaster, count_further_adopters
from uptake.prediction.regression import Regressor
from uptake.prediction.scorer import Scorer

RELIABILITY_COLUMNS = ["bin_start", "bin_end", "users", "predicted", "observed", "observed_low", "observed_high"]
FORECAST_COLUMNS = ["topic", "time", "expected", "median", "low", "high", "observed"]

_PROBABILITY_EDGES = np.array([0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1])


def tabulate_forecasts(log: Log, forecaster: Forecaster, moments: Moments) -> pd.DataFrame:
    """Return a row per moment, with the forecast and the observed number of further adopters."""
    table = {
        "topic": log.topics.take(moments.topics),
        "time": to_datetime_index(moments.times),
        **forecaster.forecast_adopters(log, moments, FORECAST_LEVEL)._asdict(),
        "observed": count_further_adopters(log, moments, forecaster.horizon),
    }
    return pd.DataFrame(table)[FORECAST_COLUMNS]


def tabulate_reliability(
    log: Log, scorer: Scorer, forecaster: Forecaster, calibrator: Regressor, moments: Moments, cores: int | None
) -> pd.DataFrame:
    """Bin candidates by their probability, and estimate each bin's size and share of adopters, with a 95% interval."""
    sample, log_shares, has_adopted = sample_outcomes(log, scorer, forecaster.horizon, moments, cores)
    predicted = predict_probabilities(log, forecaster, calibrator, moments, sample.moments, log_shares)
    bins = np.searchsorted(_PROBABILITY_EDGES[1:-1], predicted, "right")
    rows = []
    for index in np.unique(bins):
        outcomes, topics = has_adopted[bins == index], sample.queries.topic[bins == index]
        weights = sample.weights[bins == index]
        observed, expected = (np.average(values, weights=weights) for values in (outcomes, predicted[bins == index]))
        # The standard error is clustered by topic, since users of one topic adopt together.
        margin = 1.96 * np.linalg.norm(np.bincount(topics, weights * (outcomes - observed))) / weights.sum()
        bounds = np.clip([observed - margin, observed + margin], 0, 1) if margin else (np.nan, np.nan)
        edges = _PROBABILITY_EDGES[index : index + 2]
        rows.append((*edges, round(weights.sum()), expected, observed, *bounds))
    return pd.DataFrame(rows, columns=RELIABILITY_COLUMNS)
