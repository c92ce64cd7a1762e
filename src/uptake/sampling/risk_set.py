"""The risk set of a topic at a time: users who have an active neighbour and have not adopted, by the earlier rows."""

import numpy as np

from uptake.data.index import MISSING_ID, Index
from uptake.data.log import Log
from uptake.data.queries import Queries
from uptake.data.search import count_before
from uptake.graph.active import UNCONSTRAINED, ActiveNeighbours, allocate_active_buffer, find_active_neighbours
from uptake.graph.exposure_index import ExposureIndex, build_exposure_index, find_exposure
from uptake.jit.arrays import Array
from uptake.jit.decorators import kernel
from uptake.jit.random import allocate_permutation, derive_key, draw_without_replacement, reset_permutation
from uptake.sampling.exposed import find_adoption_range, find_first_active_neighbour, has_adopted

ADOPTED, EXPOSED, UNEXPOSED, UNSEEN = range(4)


def list_risk_set(log: Log, topic: int, time: int) -> Array:
    """Return the users of the risk set, in ascending order."""
    is_at_risk = np.zeros(len(log.users), bool)
    _mark_risk_set(log.index, log.get_cached(build_exposure_index), topic, time, is_at_risk)
    return np.flatnonzero(is_at_risk)


def sample_risk_set(log: Log, topics: Array, times: Array, max_count: int, key: int) -> Array:
    """Draw a row of `max_count` users per topic and time, uniformly without replacement, padded with `MISSING_ID`."""
    users = np.full((len(topics), max_count), MISSING_ID)
    _draw_from_risk_sets(
        log.index,
        log.get_cached(build_exposure_index),
        np.array(topics, np.int64),
        np.array(times),
        key,
        allocate_permutation(len(log.index.ties.user)),
        allocate_active_buffer(1),
        users,
    )
    return users


def get_exposure_status(log: Log, queries: Queries) -> Array:
    """Return per query `ADOPTED`, else `EXPOSED`, else `UNEXPOSED` for a user with an earlier row, else `UNSEEN`."""
    statuses = np.empty(len(queries.user), np.int8)
    queries = Queries(*(np.array(column, np.int64) for column in queries))
    _fill_statuses(log.index, queries, allocate_active_buffer(1), statuses)
    return statuses


def expand_queries(users: Array, topics: Array, times: Array) -> Queries:
    """Flatten a row of `users` per topic and time into queries, omitting `MISSING_ID`."""
    user_counts = (users != MISSING_ID).sum(axis=1)
    return Queries(users[users != MISSING_ID], np.repeat(topics, user_counts), np.repeat(times, user_counts))


@kernel
def _fill_statuses(index: Index, queries: Queries, active: ActiveNeighbours, statuses: Array) -> None:
    for query in range(len(statuses)):
        user, topic, time = queries.user[query], queries.topic[query], queries.time[query]
        if has_adopted(index.adoptions, user, topic, time):
            statuses[query] = ADOPTED
        elif find_active_neighbours(index.ties, index.adoptions, user, topic, time, UNCONSTRAINED, active):
            statuses[query] = EXPOSED
        else:
            statuses[query] = UNEXPOSED if count_before(index.activity, user, time) else UNSEEN


@kernel
def _mark_risk_set(index: Index, exposures: ExposureIndex, topic: int, time: int, is_at_risk: Array) -> None:
    start, end = find_adoption_range(exposures, topic, time)
    for adoption in range(start, end):
        for offset in range(exposures.offsets[adoption + 1] - exposures.offsets[adoption]):
            is_at_risk[index.audience.value[exposures.audience_start[adoption] + offset]] = True
    for adoption in range(start, end):
        is_at_risk[exposures.adoptions.value[adoption]] = False


@kernel
def _draw_from_risk_sets(
    index: Index,
    exposures: ExposureIndex,
    topics: Array,
    times: Array,
    key: int,
    permutation: Array,
    active: ActiveNeighbours,
    users: Array,
) -> None:
    for row in range(len(users)):
        topic, time, user_count, draw_count = topics[row], times[row], 0, 0
        start, end = find_adoption_range(exposures, topic, time)
        size = exposures.offsets[end] - exposures.offsets[start]
        # The topic is not part of the key: its id changes when later rows add topics.
        row_key = derive_key(derive_key(key, time), size)
        while draw_count < size and user_count < users.shape[1]:
            entry = exposures.offsets[start] + draw_without_replacement(permutation, size, row_key, draw_count)
            draw_count += 1
            adoption, user = find_exposure(exposures, index.audience, start, end, entry)
            if has_adopted(index.adoptions, user, topic, time):
                continue
            first = find_first_active_neighbour(index.ties, index.adoptions, user, topic, time, UNCONSTRAINED, active)
            if first == exposures.adoptions.value[adoption]:
                users[row, user_count] = user
                user_count += 1
        reset_permutation(permutation, size, row_key, draw_count)  # two rows can have the same key
