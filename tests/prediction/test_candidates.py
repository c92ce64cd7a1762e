import numpy as np
import pytest

from tests.random_logs import LOG_KINDS, generate_case
from uptake.data.statistics import find_period
from uptake.prediction.candidates import list_candidates, sample_candidates, sample_population
from uptake.prediction.features.context import Moments
from uptake.prediction.scales import estimate_time_scales


def select_moment(log):
    row = len(log) // 2
    return Moments(log.index.rows.topic[row : row + 1], log.index.rows.time[row : row + 1] + 1)


@pytest.mark.parametrize("kind", LOG_KINDS)
def test_draw_frequencies_match_reported_probabilities(kind):
    log, draw_count = generate_case(1, kind, row_count=600, user_count=80, topic_count=30).log, 200_000
    moment, scales = select_moment(log), estimate_time_scales(log, find_period(log))
    candidates = list_candidates(log, moment.topics[0], moment.times[0])
    users = np.append(candidates, np.zeros(draw_count, int))[None]
    probabilities = sample_candidates(log, scales, *moment, users, draw_count, key=0)[0, : len(candidates)]
    draws = users[0, len(candidates) :]
    assert set(draws) - {-1} == set(candidates)
    expected = probabilities * draw_count
    assert (np.abs(np.bincount(draws[draws >= 0])[candidates] - expected) < 4.5 * np.sqrt(expected)).all()


def test_population_weights_sum_to_candidate_count(log):
    rows, scales = log.index.rows, estimate_time_scales(log, find_period(log))
    moments = Moments(rows.topic[4000::20], rows.time[4000::20] + 1)
    expected = [len(list_candidates(log, *moment)) for moment in zip(*moments, strict=True)]
    assert sample_population(log, scales, moments, 65).weights.sum() == pytest.approx(sum(expected), rel=0.03)
    assert np.bincount(sample_population(log, scales, moments, 300).moments).tolist() == expected
