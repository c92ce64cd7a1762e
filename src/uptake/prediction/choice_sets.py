"""The ranker's training data. A choice set is an adopter and a sample of the users who could have adopted instead."""

from typing import NamedTuple

import numpy as np

from uptake.data.index import MISSING_ID
from uptake.data.log import Log
from uptake.data.queries import Queries
from uptake.data.statistics import Period
from uptake.jit.arrays import Array
from uptake.jit.threads import map_chunks
from uptake.prediction.candidates import build_population, sample_candidates
from uptake.prediction.features.context import TimeScales
from uptake.prediction.features.history import count_adopters, find_previous_adoption_times
from uptake.prediction.features.matrix import FEATURE_NAMES, compute_features, concatenate_queries, select_queries
from uptake.sampling.risk_set import ADOPTED, EXPOSED, expand_queries, get_exposure_status, sample_risk_set

_EXPOSED_NEGATIVES, _HARD_NEGATIVES = 16, 24
_MAX_FIRST_ADOPTER_SHARE = 0.1


class ChoiceSets(NamedTuple):
    """Set s has the rows `start[s] : start[s + 1]`, the adopter's first. The sets are grouped by `SetKinds`."""

    values: Array
    offsets: Array  # per row, −log of the probability with which the user is sampled
    start: Array
    kinds: SetKinds[range]


class SetKinds[Item](NamedTuple):
    exposed: Item  # at the time of the adoption, against uniformly drawn exposed users
    at_adoption: Item  # at that time, against hard negatives from all users
    after_previous: Item  # just after the topic's previous adoption, against hard negatives from all users


class _Sample(NamedTuple):
    users: Array  # set × user, padded with `MISSING_ID`
    offsets: Array
    topics: Array
    times: Array


def sample_first_adoptions(log: Log, period: Period, max_count: int, rng: np.random.Generator) -> Array:
    """Draw the indices of up to `max_count` rows in `period` that are first adoptions, in random order."""
    first_adoptions = log.index.first_adoptions
    rows = first_adoptions.value[(first_adoptions.time >= period.start) & (first_adoptions.time <= period.end)]
    rows.sort()
    return rows[rng.choice(len(rows), min(max_count, len(rows)), replace=False)]


def build_choice_sets(
    log: Log, scales: TimeScales, adoptions: Array, max_count: int, rng: np.random.Generator, cores: int | None
) -> ChoiceSets:
    """Build up to `max_count` sets of each kind, from the earliest eligible elements of the rows `adoptions`."""
    rows = log.index.rows
    positives = Queries(rows.user[adoptions], rows.topic[adoptions], rows.time[adoptions])
    is_first = count_adopters(log, positives.topic, positives.time) == 0
    later = select_queries(positives, ~is_first)
    previous_times = find_previous_adoption_times(log, later.topic, later.time)
    # Sets for first adopters teach the ranking on an unused topic, but are most adoptions in some logs.
    is_kept = ~is_first | (is_first.cumsum() <= _MAX_FIRST_ADOPTER_SHARE * (~is_first).cumsum())
    samples = SetKinds(
        _sample_exposed(log, later, max_count, rng),
        _sample_hard(log, scales, select_queries(positives, np.flatnonzero(is_kept)), max_count // 2, rng),
        _sample_hard(log, scales, later._replace(time=previous_times + 1), max_count, rng),
    )
    queries = concatenate_queries(*(expand_queries(sample.users, sample.topics, sample.times) for sample in samples))
    values = np.empty((len(queries.user), len(FEATURE_NAMES)), np.float32)
    map_chunks(
        lambda chunk: compute_features(log, scales, select_queries(queries, chunk), values[chunk]), len(values), cores
    )
    sizes = np.concatenate([(sample.users != MISSING_ID).sum(axis=1) for sample in samples])
    ends = np.cumsum([len(sample.users) for sample in samples])
    return ChoiceSets(
        values,
        np.concatenate([sample.offsets[sample.users != MISSING_ID] for sample in samples], dtype=np.float32),
        np.append(0, sizes.cumsum()),
        SetKinds(*map(range, [0, *ends[:-1]], ends, strict=True)),
    )


def _sample_exposed(log: Log, positives: Queries, max_count: int, rng: np.random.Generator) -> _Sample:
    user, topics, times = _select_in_time_order(positives, get_exposure_status(log, positives) == EXPOSED, max_count)
    negatives = sample_risk_set(log, topics, times, _EXPOSED_NEGATIVES, int(rng.integers(2**62)))
    # A user who adopts at the same time, such as the adopter, is no negative.
    statuses = get_exposure_status(log, expand_queries(negatives, topics, times + 1))
    negatives[negatives != MISSING_ID] = np.where(statuses == ADOPTED, MISSING_ID, negatives[negatives != MISSING_ID])
    has_negative = (negatives != MISSING_ID).any(axis=1)
    users = np.column_stack([user, negatives])[has_negative]
    return _Sample(users, np.zeros(users.shape), topics[has_negative], times[has_negative])


def _sample_hard(log: Log, scales: TimeScales, positives: Queries, max_count: int, rng: np.random.Generator) -> _Sample:
    """The offsets are McFadden's correction for sampled alternatives. It requires that repeated draws be kept."""
    is_known = log.get_cached(build_population).known_since[positives.user] < positives.time
    user, topics, times = _select_in_time_order(positives, is_known, max_count)
    users = np.tile(user[:, None].astype(np.int64), 1 + _HARD_NEGATIVES)
    probabilities = sample_candidates(log, scales, topics, times, users, _HARD_NEGATIVES, int(rng.integers(2**62)))
    return _Sample(users, -np.log(probabilities, where=users != MISSING_ID, out=probabilities), topics, times)


def _select_in_time_order(queries: Queries, is_eligible: Array, max_count: int) -> Queries:
    selected = np.flatnonzero(is_eligible)[:max_count]
    return select_queries(queries, selected[np.argsort(queries.time[selected], kind="stable")])
