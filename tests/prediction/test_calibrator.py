import numpy as np
import pandas as pd
import pytest

import uptake
from uptake.durations import HOUR
from uptake.prediction.calibrator import sample_outcomes
from uptake.prediction.candidates import list_candidates
from uptake.prediction.features.context import Moments

START, TOPIC_COUNT, TOPIC_SIZE, REGULAR_COUNT = pd.Timestamp("2024-01-01", tz="UTC"), 150, 150, 30


@pytest.fixture(scope="module")
def sparse_frame():
    """A topic a day. Most users have one row, and a few regular users adopt at a rate that rises, then stays level."""
    rng, tables = np.random.default_rng(0), []
    for topic in range(TOPIC_COUNT):
        regular_users = np.flatnonzero(rng.random(REGULAR_COUNT) < np.interp(topic, [50, 90], [0.03, 0.4]))
        users = rng.permutation(
            [*(f"r{user}" for user in regular_users), *(f"u{topic}_{k}" for k in range(TOPIC_SIZE))]
        )
        author = f"author{topic % 5}"
        users, sources = [author, *users], [None, *[author] * len(users)]
        hours = 24 * topic + np.sort(rng.uniform(0, 6, len(users)))
        times = START + pd.to_timedelta(hours, unit="h").round("s")
        tables.append(pd.DataFrame({"user": users, "topic": f"t{topic}", "time": times, "source": sources}))
    return pd.concat(tables, ignore_index=True)


@pytest.fixture(scope="module")
def sparse_log(sparse_frame):
    return uptake.read_log(sparse_frame)


@pytest.fixture(scope="module")
def sparse_model(sparse_log):
    return uptake.fit(sparse_log, START + pd.Timedelta(days=120), horizon=6, networks=1, max_adoptions=3000)


def test_outcome_weights_sum_to_adopter_and_candidate_counts(sparse_log, sparse_model):
    rows, horizon = sparse_log.index.rows, 6 * HOUR
    moments = Moments(rows.topic[1000::50], rows.time[1000::50] + 1)
    sample, _, has_adopted = sample_outcomes(sparse_log, sparse_model.parameters.scorer, horizon, moments, 1)
    candidate_count = adopter_count = 0
    for topic, time in zip(*moments, strict=True):
        candidates = list_candidates(sparse_log, topic, time)
        candidate_count += len(candidates)
        adopter_count += np.isin(rows.user[(rows.topic == topic) & (rows.time < time + horizon)], candidates).sum()
    assert sample.weights[has_adopted].sum() == pytest.approx(adopter_count, rel=0.05)
    assert sample.weights.sum() == pytest.approx(candidate_count, rel=0.05)
