import numpy as np
import pytest
from scipy.stats import chisquare

import uptake
from tests.random_logs import LOG_KINDS, generate_case
from uptake.data.queries import encode_queries
from uptake.sampling.risk_set import EXPOSED, expand_queries, get_exposure_status, list_risk_set, sample_risk_set


@pytest.mark.parametrize("kind", LOG_KINDS)
def test_exhaustive_sample_equals_risk_set(kind):
    case = generate_case(0, kind)
    _, topics, times = encode_queries(case.log, case.queries)
    all_users = np.tile(np.arange(len(case.log.users)), (len(times), 1))
    exposed = (
        get_exposure_status(case.log, expand_queries(all_users, topics, times)).reshape(all_users.shape) == EXPOSED
    )
    assert exposed.sum() > 100
    # Each query is repeated, so its second draw depends on the reset of the permutation.
    sampled = sample_risk_set(case.log, topics.repeat(2), times.repeat(2), all_users.shape[1], key=5)
    np.testing.assert_array_equal(sampled[::2], sampled[1::2])
    for topic, time, users, expected in zip(topics, times, sampled[::2], exposed, strict=True):
        assert sorted(users[users >= 0]) == list(list_risk_set(case.log, topic, time)) == list(np.flatnonzero(expected))


def test_sample_is_uniform_regardless_of_active_neighbour_count():
    log = uptake.read_log(uptake.simulate(rows=10_000))
    _, topics, times = encode_queries(log, uptake.sample(log, max_pairs=50)[-1:])
    risk_set = list_risk_set(log, topics[0], times[0])
    assert len(risk_set) > 10
    users = np.concatenate([sample_risk_set(log, topics, times, 4, key)[0] for key in range(1000)])
    assert chisquare(np.bincount(users, minlength=len(log.users))[risk_set]).pvalue > 0.01
