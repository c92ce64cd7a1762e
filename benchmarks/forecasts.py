"""Forecasts and probabilities against outcomes, just after randomly drawn adoptions in the last 20% of a log's rows.

The forecast's baseline is a linear regression of log₂(1 + further adopters) on the logarithms of the topic's size, its
age, and its adopters in the last 1/24, 1/4 and whole horizon.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression

import uptake
from uptake.prediction.features.context import Moments
from uptake.prediction.features.growth import GROWTH_FEATURE_NAMES, compute_growth_features
from uptake.prediction.forecaster import count_further_adopters

BASELINE_FEATURES = ("adopters", "age", "adopters_1_24", "adopters_1_4", "adopters_1")
TRAINING_COUNT, TEST_COUNT = 40_000, 4000


def draw_moments(log, start, end, count):
    rows, first_adoptions = log.index.rows, log.index.first_adoptions
    eligible = first_adoptions.value[(first_adoptions.time >= start) & (first_adoptions.time < end)]
    selected = np.random.default_rng(0).permutation(eligible)[:count]
    return Moments(rows.topic[selected], rows.time[selected] + 1)


def predict_baseline(log, horizon, training, test):
    columns = [GROWTH_FEATURE_NAMES.index(f"count.{name}") for name in BASELINE_FEATURES]
    training_values, test_values = (
        compute_growth_features(log, horizon, *part)[:, columns] for part in (training, test)
    )
    targets = np.log2(1 + count_further_adopters(log, training, horizon))
    return LinearRegression().fit(training_values, targets).predict(test_values).clip(min=0)


def count_top_adopters(model, log, queries):
    """Return the predicted and the observed number of adopters among the top 20 users of all `queries`."""
    frame, horizon = log.to_frame().set_index("topic").sort_index(), pd.Timedelta(hours=model.horizon)
    predicted = observed = 0
    for topic, time in queries.itertuples(index=False):
        ranking, rows = model.rank(log, topic, time), frame.loc[topic:topic]
        predicted += ranking["probability"].sum()
        observed += ranking["user"].isin(rows["user"][rows["time"] < time + horizon]).sum()
    return predicted, observed


def evaluate_log(path, options):
    log = uptake.read_log(path)
    until = log.get_percentile_time(80)
    model = uptake.fit(log, pd.Timestamp(until, unit="us", tz="UTC"), horizon=options.horizon)
    horizon, times = model.parameters.forecaster.horizon, log.index.rows.time
    training = draw_moments(log, times[0], until - horizon, TRAINING_COUNT)
    test = draw_moments(log, until, times[-1] - horizon, TEST_COUNT)
    queries = pd.DataFrame({"topic": log.topics[test.topics], "time": pd.to_datetime(test.times, unit="us", utc=True)})
    forecast, counts = model.forecast(log, queries), count_further_adopters(log, test, horizon)
    error, baseline_error = (
        np.mean((prediction - np.log2(1 + counts)) ** 2)
        for prediction in (np.log2(1 + forecast["median"]), predict_baseline(log, horizon, training, test))
    )
    coverage = np.mean((forecast["low"] <= counts) & (counts <= forecast["high"]))
    predicted, observed = count_top_adopters(model, log, queries[: options.rankings])
    print(
        f"{path.name}, horizon {model.horizon:g} h: squared error {1 - error / baseline_error:.0%} below the "
        f"baseline's; the 80% interval covers {coverage:.0%} ({np.mean(counts == 0):.0%} of outcomes are 0); among the "
        f"top 20 of {options.rankings} rankings, {predicted:.0f} adopters predicted and {observed} observed",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="+", type=Path)
    parser.add_argument("--horizon", help="by default the model's own")
    parser.add_argument("--rankings", type=int, default=300)
    options = parser.parse_args()
    for path in options.logs:
        evaluate_log(path, options)


if __name__ == "__main__":
    main()
