"""The positive and the negative exposures, indexed so that any of them can be decoded without listing the others."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from uptake.cascades.cutoff import Cascades
from uptake.data.index import MISSING_ID, Pairs, Timelines
from uptake.data.log import Log
from uptake.data.search import count_before, find_lower_bound, find_pair
from uptake.durations import MAX_TIME
from uptake.graph.active import ActiveNeighbours, Spans, allocate_active_buffer, find_active_neighbours, get_max_degree
from uptake.graph.exposure_index import ExposureIndex, build_exposure_index, find_exposure
from uptake.jit.arrays import Array, as_readonly
from uptake.jit.decorators import inline_kernel, kernel
from uptake.jit.threads import map_chunks
from uptake.sampling.exposed import find_first_active_neighbour

USER, TOPIC, TIME = range(3)  # the columns of an array of exposures


class Population(NamedTuple):
    """Everything that determines who is exposed, and with which label."""

    graph: Pairs
    cascades: Cascades
    passes_filter: Array  # per user
    horizon: int  # microseconds
    last_exposure: bool


class Pool(NamedTuple):
    """A sequence of candidates, ordered by topic, that holds each exposure of one label exactly once."""

    topic_sizes: Array
    fill_rows: Callable[[Array, Array], None]  # takes ascending indices and the rows to write

    @property
    def size(self) -> int:
        return int(self.topic_sizes.sum())

    def decode_rows(self, indices: Array, cores: int | None) -> Array:
        """Return the user, topic and time of each candidate. The user is `MISSING_ID` if it is not an exposure."""
        order = np.argsort(indices)  # nearby candidates share cache lines
        sorted_indices, sorted_rows = indices[order], np.empty((len(indices), 3), np.int64)
        map_chunks(lambda chunk: self.fill_rows(sorted_indices[chunk], sorted_rows[chunk]), len(indices), cores)
        rows = np.empty_like(sorted_rows)
        rows[order] = sorted_rows
        return rows


def build_positive_pool(population: Population, max_times: Array) -> Pool:
    """Index the exposures that end in adoption, up to each topic's `max_times`. Every candidate is an exposure."""
    adopters = population.cascades.adopters
    max_degree, max_adopter_count = get_max_degree(population.graph), get_max_degree(adopters)
    offsets = np.zeros(len(adopters.user) + 1, np.int64)

    def allocate_workspace() -> tuple[ActiveNeighbours, Array]:
        return allocate_active_buffer(max_degree), np.zeros(max_adopter_count, bool)

    def fill_rows(indices: Array, rows: Array) -> None:
        _decode_positives(population, max_times, offsets, indices, *allocate_workspace(), rows)

    _count_positives(population, max_times, *allocate_workspace(), offsets)
    return Pool(np.diff(offsets[adopters.start]), fill_rows)


def build_negative_pools(log: Log, cutoff: int, population: Population, max_times: list[Array]) -> list[Pool]:
    """Index the pairs of an adoption and a member of the adopter's audience, once per array in `max_times`."""
    # Dropping users who fail the filter here keeps a narrow filter from rejecting nearly every draw.
    all_audience = log.index.audience
    kept = np.flatnonzero(population.passes_filter[all_audience.value] & (all_audience.time < cutoff))
    columns = np.searchsorted(kept, all_audience.start), all_audience.time[kept], all_audience.value[kept]
    audience = Timelines(*map(as_readonly, columns))
    all_exposures = build_exposure_index(replace(log, index=log.index._replace(audience=audience)), cutoff)
    adoptions = all_exposures.adoptions

    def build_pool(topic_max_times: Array) -> Pool:
        is_included = adoptions.time <= np.repeat(topic_max_times, np.diff(adoptions.start))
        offsets = as_readonly(np.append(0, np.cumsum(np.diff(all_exposures.offsets) * is_included)))
        exposures = all_exposures._replace(offsets=offsets)

        def fill_rows(indices: Array, rows: Array) -> None:
            _decode_negatives(population, exposures, audience, indices, allocate_active_buffer(1), rows)

        return Pool(np.diff(offsets[adoptions.start]), fill_rows)

    return list(map(build_pool, max_times))


@kernel
def _count_positives(
    population: Population, max_times: Array, active: ActiveNeighbours, is_listed: Array, offsets: Array
) -> None:
    start = population.cascades.adopters.start
    for topic in range(len(start) - 1):
        for adopter in range(start[topic], start[topic + 1]):
            count = _list_positive_times(population, topic, adopter, max_times[topic], active, is_listed)
            offsets[adopter + 1] = offsets[adopter] + count


@kernel
def _decode_positives(
    population: Population,
    max_times: Array,
    offsets: Array,
    indices: Array,
    active: ActiveNeighbours,
    is_listed: Array,
    rows: Array,
) -> None:
    adopters = population.cascades.adopters
    adopter = topic = -1
    for row, index in enumerate(indices):
        if index >= offsets[adopter + 1]:
            adopter = find_lower_bound(offsets, 0, len(offsets), index + 1) - 1
            topic = find_lower_bound(adopters.start, 0, len(adopters.start), adopter + 1) - 1
            _list_positive_times(population, topic, adopter, max_times[topic], active, is_listed)
        rows[row, USER], rows[row, TOPIC] = adopters.user[adopter], topic
        rows[row, TIME] = active.time[index - offsets[adopter]]


@inline_kernel
def _list_positive_times(
    population: Population, topic: int, adopter: int, max_time: int, active: ActiveNeighbours, is_listed: Array
) -> int:
    """Write the times of the positive exposures that precede an adoption to `active.time`, and return their count."""
    adopters = population.cascades.adopters
    user, spans = adopters.user[adopter], Spans(MAX_TIME, population.horizon)
    if not population.passes_filter[user]:
        return 0
    active_count = find_active_neighbours(
        population.graph, adopters, user, topic, adopters.time[adopter], spans, active
    )
    if population.last_exposure:
        for neighbour in range(active_count):
            active.time[0] = max(active.time[0], active.time[neighbour])
        return int(active_count > 0 and active.time[0] <= max_time)
    # Simultaneous adoptions are one exposure. Each distinct time is identified by its rank in the topic's timeline.
    time_count = 0
    for neighbour in range(active_count):
        rank = count_before(population.cascades.timelines, topic, active.time[neighbour])
        if active.time[neighbour] <= max_time and not is_listed[rank]:
            is_listed[rank] = True
            active.time[time_count], active.adoption[time_count] = active.time[neighbour], rank
            time_count += 1
    for index in range(time_count):
        is_listed[active.adoption[index]] = False
    return time_count


@kernel
def _decode_negatives(
    population: Population,
    exposures: ExposureIndex,
    audience: Timelines,
    indices: Array,
    active: ActiveNeighbours,
    rows: Array,
) -> None:
    graph, adopters, events = population.graph, population.cascades.adopters, exposures.adoptions
    for row, index in enumerate(indices):
        event, user = find_exposure(exposures, audience, 0, len(exposures.offsets), index)
        topic, time = find_lower_bound(events.start, 0, len(events.start), event + 1) - 1, events.time[event]
        rows[row, USER], rows[row, TOPIC], rows[row, TIME] = MISSING_ID, topic, time
        adopter = find_pair(adopters, topic, user)
        if adopter >= 0 and adopters.time[adopter] - time <= population.horizon:
            continue
        # This query's window is everything after `time`.
        if population.last_exposure and find_active_neighbours(
            graph, adopters, user, topic, time + MAX_TIME + 1, Spans(MAX_TIME, MAX_TIME), active
        ):
            continue
        # Of neighbours who adopt simultaneously, only the first represents the exposure.
        if event > events.start[topic] and events.time[event - 1] == time:
            first = find_first_active_neighbour(graph, adopters, user, topic, time + 1, Spans(MAX_TIME, 1), active)
            if first != events.value[event]:
                continue
        rows[row, USER] = user
