"""A cheap distribution over users that favours likely adopters. It supplies hard negatives and shortlists.

It is a mixture of the topic's successors, its exposed users, the authors of the log's latest rows, and all users. Its
probabilities are exact, so samples from it can be weighted back to the whole population.
"""

from typing import Any, NamedTuple

import numpy as np

from uptake.data.index import MISSING_ID, Index
from uptake.data.log import Log
from uptake.data.queries import Queries
from uptake.data.search import count_before, find_lower_bound
from uptake.durations import MAX_TIME
from uptake.graph.active import UNCONSTRAINED, ActiveNeighbours, find_active_neighbours
from uptake.graph.exposure_index import ExposureIndex, build_exposure_index, find_exposure
from uptake.jit.arrays import Array, as_readonly
from uptake.jit.decorators import inline_kernel, kernel
from uptake.jit.random import derive_key
from uptake.jit.threads import map_chunks
from uptake.prediction.features.context import Moment, Moments, TimeScales, build_moment
from uptake.prediction.features.exposure import allocate_exposure_workspace
from uptake.prediction.features.history import History, build_history
from uptake.prediction.features.succession import NEAR, Successors, allocate_successors, fill_successors
from uptake.sampling.exposed import find_adoption_range, has_adopted
from uptake.sampling.risk_set import expand_queries

# A draw picks one of these slots uniformly. Where its component is empty, the draw is void.
_SUCCESSOR_SLOTS, _EXPOSURE_SLOTS, _UNIFORM_SLOTS = 4, 3, 2
_ROW_WINDOWS = (64, 2048, 65_536, 2**31)  # a slot each: the author of one of the log's latest so many rows
_SLOT_COUNT = _SUCCESSOR_SLOTS + _EXPOSURE_SLOTS + _UNIFORM_SLOTS + len(_ROW_WINDOWS)
_POPULATION_KEY = 2


class Population(NamedTuple):
    """A user is known from their first appearance: as the user or source of a row, or in a follow."""

    known_since: Array  # per user
    users: Array  # in order of first appearance
    times: Array  # `known_since[users]`


class PopulationSample(NamedTuple):
    """An importance sample of the users who have not adopted, at several moments."""

    queries: Queries
    moments: Array  # per query, the index of its moment
    weights: Array  # per query, the inverse of the probability that the user is in the sample


class _Proposal(NamedTuple):
    """The sizes of the mixture's components at one moment."""

    successor_weight: float
    first_adoption: int
    adoption_end: int
    exposure_count: int
    user_count: int


def build_population(log: Log) -> Population:
    index, known_since = log.index, np.full(len(log.users), MAX_TIME)
    for timelines in (index.activity, index.reposted, index.audience, log.get_cached(build_history).neighbours):
        users = np.flatnonzero(np.diff(timelines.start))
        known_since[users] = np.minimum(known_since[users], timelines.time[timelines.start[users]])
    order = np.argsort(known_since, kind="stable")
    return Population(as_readonly(known_since), as_readonly(order), as_readonly(known_since[order]))


def list_candidates(log: Log, topic: int, time: int) -> Array:
    """Return the users who are known before `time` and have not adopted `topic`, in ascending order."""
    population, adopters = log.get_cached(build_population), log.get_cached(build_history).adopters
    events, is_candidate = slice(adopters.start[topic], adopters.start[topic + 1]), np.zeros(len(log.users), bool)
    is_candidate[population.users[: np.searchsorted(population.times, time)]] = True
    is_candidate[adopters.value[events][adopters.time[events] < time]] = False
    return np.flatnonzero(is_candidate)


def select_shortlist(
    log: Log, scales: TimeScales, topic: int, time: int, users: Array, size: int, cores: int | None
) -> Array:
    """Return the `size` elements of `users` that the mixture favours most, in their order."""
    if len(users) <= size:
        return users
    probabilities = np.empty(len(users))

    def fill_chunk(chunk: slice) -> None:
        topics, times = np.array([topic]), np.array([time])
        probabilities[chunk] = sample_candidates(log, scales, topics, times, users[None, chunk].copy(), 0, 0)[0]

    log.get_cached(build_exposure_index)  # before the threads start, so that it is built once
    map_chunks(fill_chunk, len(users), cores)
    # Among equally favoured users, the newest comes first: they have the latest rows.
    known_since = log.get_cached(build_population).known_since[users]
    threshold = np.partition(probabilities, -size)[-size]
    is_selected, ties = probabilities > threshold, np.flatnonzero(probabilities == threshold)
    is_selected[ties[np.argsort(-known_since[ties], kind="stable")[: size - is_selected.sum()]]] = True
    return users[is_selected]


def sample_population(log: Log, scales: TimeScales, moments: Moments, draw_count: int) -> PopulationSample:
    """Sample each moment's candidates with `draw_count` draws from the mixture. If they are no more, list them all."""
    population = log.get_cached(build_population)
    users = np.empty((len(moments.times), draw_count), np.int64)
    probabilities = sample_candidates(log, scales, *moments, users, draw_count, _POPULATION_KEY)
    order = np.argsort(users, axis=1, kind="stable")
    users, probabilities = (np.take_along_axis(values, order, axis=1) for values in (users, probabilities))
    users[:, 1:][users[:, 1:] == users[:, :-1]] = MISSING_ID
    inclusion = -np.expm1(draw_count * np.log1p(-probabilities.clip(max=0.999)))
    for row in np.flatnonzero(np.searchsorted(population.times, moments.times) <= draw_count):
        candidates = list_candidates(log, moments.topics[row], moments.times[row])
        users[row], inclusion[row] = MISSING_ID, 1
        users[row, : len(candidates)] = candidates
    is_sampled = users != MISSING_ID
    return PopulationSample(expand_queries(users, *moments), np.nonzero(is_sampled)[0], 1 / inclusion[is_sampled])


def sample_candidates(
    log: Log, scales: TimeScales, topics: Array, times: Array, users: Array, draw_count: int, key: int
) -> Array:
    """Fill the last `draw_count` columns of `users` (moment × column) with independent draws from the mixture.

    A void draw, or one of a user who has adopted, gives `MISSING_ID`. Returns the probability of drawing each of
    `users`, including those in the other columns.
    """
    probabilities = np.zeros(users.shape)
    _fill_candidates(
        log.index,
        log.get_cached(build_history),
        log.get_cached(build_exposure_index),
        log.get_cached(build_population),
        scales,
        np.array(topics, np.int64),
        np.array(times, np.int64),
        draw_count,
        key,
        allocate_successors(log),
        np.empty(len(log.users)),
        allocate_exposure_workspace(log).active,
        users,
        probabilities,
    )
    return probabilities


@kernel
def _fill_candidates(
    index: Index,
    history: History,
    exposures: ExposureIndex,
    population: Population,
    scales: TimeScales,
    topics: Array,
    times: Array,
    draw_count: int,
    key: int,
    successors: Successors,
    cumulative_weights: Array,
    active: ActiveNeighbours,
    users: Array,
    probabilities: Array,
) -> None:
    for row in range(len(users)):
        moment = build_moment(index, history, scales, topics[row], times[row])
        fill_successors(history, moment, successors)
        proposal = _build_proposal(exposures, population, moment, successors, cumulative_weights)
        # Not keyed by the topic's code, which changes when later rows add topics.
        moment_key = derive_key(derive_key(key, moment.time), moment.adopter_count)
        for draw in range(draw_count):
            draw_key = derive_key(moment_key, draw)
            # Cycling through the slots from a random offset stratifies the sample.
            slot = (moment_key + draw) % _SLOT_COUNT
            user = _draw_user(
                index, exposures, population, moment, successors, cumulative_weights, proposal, slot, draw_key
            )
            is_adopter = has_adopted(index.adoptions, user, moment.topic, moment.time)
            users[row, users.shape[1] - draw_count + draw] = MISSING_ID if is_adopter else user
        for column in range(users.shape[1]):
            if users[row, column] != MISSING_ID:
                probabilities[row, column] = _compute_probability(
                    index, moment, successors, proposal, active, users[row, column]
                )


@inline_kernel
def _build_proposal(
    exposures: ExposureIndex, population: Population, moment: Moment, successors: Successors, cumulative_weights: Array
) -> _Proposal:
    total = 0.0
    for position in range(successors.users.size[0]):
        total += successors.users.sums[successors.users.keys[position], NEAR]
        cumulative_weights[position] = total
    first, end = find_adoption_range(exposures, moment.topic, moment.time)
    user_count = find_lower_bound(population.times, 0, len(population.times), moment.time)
    return _Proposal(total, first, end, exposures.offsets[end] - exposures.offsets[first], user_count)


@inline_kernel
def _draw_user(
    index: Index,
    exposures: ExposureIndex,
    population: Population,
    moment: Moment,
    successors: Successors,
    cumulative_weights: Array,
    proposal: _Proposal,
    slot: int,
    key: int,
) -> int:
    if slot < len(_ROW_WINDOWS):
        window = min(_ROW_WINDOWS[slot], moment.row_count)
        return index.rows.user[moment.row_count - 1 - key % window] if window else MISSING_ID
    slot -= len(_ROW_WINDOWS)
    if slot < _UNIFORM_SLOTS:
        return population.users[key % proposal.user_count] if proposal.user_count else MISSING_ID
    slot -= _UNIFORM_SLOTS
    if slot < _EXPOSURE_SLOTS:
        if not proposal.exposure_count:
            return MISSING_ID
        exposure = exposures.offsets[proposal.first_adoption] + key % proposal.exposure_count
        return find_exposure(exposures, index.audience, proposal.first_adoption, proposal.adoption_end, exposure)[1]
    if not proposal.successor_weight:
        return MISSING_ID
    bound: Any = proposal.successor_weight * (key % 2**50 + 1) / 2**50  # the search accepts floats too
    return successors.users.keys[find_lower_bound(cumulative_weights, 0, successors.users.size[0] - 1, bound)]


@inline_kernel
def _compute_probability(
    index: Index, moment: Moment, successors: Successors, proposal: _Proposal, active: ActiveNeighbours, user: int
) -> float:
    total = _UNIFORM_SLOTS / max(proposal.user_count, 1)
    if proposal.successor_weight:
        total += _SUCCESSOR_SLOTS * successors.users.sums[user, NEAR] / proposal.successor_weight
    if proposal.exposure_count:
        count = find_active_neighbours(
            index.ties, index.adoptions, user, moment.topic, moment.time, UNCONSTRAINED, active
        )
        total += _EXPOSURE_SLOTS * count / proposal.exposure_count
    start = index.activity.start[user]
    end = start + count_before(index.activity, user, moment.time)
    for window in _ROW_WINDOWS:
        row_count = end - find_lower_bound(index.activity.value, start, end, moment.row_count - window)
        total += row_count / max(min(window, moment.row_count), 1)
    return total / _SLOT_COUNT
