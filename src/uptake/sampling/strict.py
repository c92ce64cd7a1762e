"""The strict protocol's sampler: for a first adoption, an exposed non-adopter with matching activity."""

import numpy as np

from uptake.data.build import build_timelines
from uptake.data.index import MISSING_ID, Index, Timelines
from uptake.data.log import Log
from uptake.data.search import count_before, find_lower_bound
from uptake.durations import HOUR
from uptake.graph.active import (
    UNCONSTRAINED,
    ActiveNeighbours,
    allocate_active_buffer,
    find_active_neighbours,
    prefetch_rows,
)
from uptake.graph.exposure_index import ExposureIndex, build_exposure_index, find_exposure
from uptake.jit.arrays import Array, as_readonly
from uptake.jit.decorators import inline_kernel, kernel
from uptake.jit.intrinsics import prefetch, select_branchless
from uptake.jit.random import allocate_permutation, draw_without_replacement
from uptake.sampling.exposed import find_adoption_range, find_first_active_neighbour, has_adopted
from uptake.sampling.outcomes import FILTERED, NO_ACTIVE_NEIGHBOUR, NO_NEGATIVE

_ACTIVITY_CLASS_COUNT = 32
_MAX_BATCH_SIZE = 32


class StrictSampler:
    def __init__(self, log: Log, filter_times: Array, matched: bool) -> None:
        self._index, self._filter_times, self._matched = log.index, filter_times, matched
        self._exposures = log.get_cached(build_exposure_index)
        self._rows_by_class = log.get_cached(_group_rows_by_activity_class)
        self.candidate_rows = np.sort(log.index.first_adoptions.value)

    def fill_negatives(self, rows: Array, keys: Array, negatives: Array) -> None:
        """Write a user id or an outcome code to `negatives` for each of `rows`, drawn with its element of `keys`."""
        _fill_negatives(
            self._index,
            self._exposures,
            self._rows_by_class,
            self._filter_times,
            self._matched,
            rows,
            keys,
            allocate_permutation(len(self._index.ties.user)),
            np.empty((_MAX_BATCH_SIZE, 2), np.int64),
            allocate_active_buffer(1),
            negatives,
        )


def _group_rows_by_activity_class(log: Log) -> Timelines:
    """Group rows by ⌊log₂(1 + n)⌋, where n counts their user's rows up to and including each."""
    activity = log.index.activity
    row_counts = np.empty(len(log), np.int64)
    row_counts[activity.value] = np.arange(1, len(log) + 1) - np.repeat(activity.start[:-1], np.diff(activity.start))
    return build_timelines(as_readonly(np.frexp(1 + row_counts)[1] - 1), _ACTIVITY_CLASS_COUNT, log.index.rows.time)


@kernel
def _fill_negatives(
    index: Index,
    exposures: ExposureIndex,
    rows_by_class: Timelines,
    filter_times: Array,
    matched: bool,
    rows: Array,
    keys: Array,
    permutation: Array,
    batch: Array,
    active: ActiveNeighbours,
    negatives: Array,
) -> None:
    """Rejection sampling from the smaller of two pools, each of which contains every eligible user.

    One holds the topic's exposures so far, the other the rows that could be a matching user's latest. That keeps both
    large audiences and rare activity classes cheap. A user can appear in a pool many times, but is accepted through
    only one entry, so the draw is uniform.
    """
    ties, adoptions, activity = index.ties, index.adoptions, index.activity
    for positive, row in enumerate(rows):
        prefetch_rows(index, rows, positive)
        user, topic, time = index.rows.user[row], index.rows.topic[row], index.rows.time[row]
        if filter_times[user] >= time:
            negatives[positive] = FILTERED
            continue
        if not find_active_neighbours(ties, adoptions, user, topic, time, UNCONSTRAINED, active):
            negatives[positive] = NO_ACTIVE_NEIGHBOUR
            continue
        row_count, idle_hours, _ = _get_matching_variables(activity, user, time)
        activity_class, idle_class = _floor_log2(row_count), _floor_log2(idle_hours)
        adoptions_start, adoptions_end = find_adoption_range(exposures, topic, time)
        pool_start = exposures.offsets[adoptions_start]
        pool_size = exposures.offsets[adoptions_end] - pool_start
        match_start, match_count = _find_matching_rows(rows_by_class, activity_class, idle_class, time)
        draws_rows = matched and activity_class > 0 and match_count < pool_size
        if draws_rows:
            pool_start, pool_size = match_start, match_count

        negatives[positive], draw_count = NO_NEGATIVE, 0
        while draw_count < pool_size and negatives[positive] == NO_NEGATIVE:
            # Each candidate is `(user, sampled_via)`. Most are rejected, so batches overlap their cache misses.
            batch_size = min(pool_size - draw_count, 2 + draw_count // 2, _MAX_BATCH_SIZE)
            for item in range(batch_size):
                entry = pool_start + draw_without_replacement(permutation, pool_size, keys[positive], draw_count + item)
                if draws_rows:
                    sampled_row = rows_by_class.value[entry]
                    batch[item, 0], batch[item, 1] = index.rows.user[sampled_row], sampled_row
                else:
                    adoption, other = find_exposure(exposures, index.audience, adoptions_start, adoptions_end, entry)
                    batch[item, 0], batch[item, 1] = other, exposures.adoptions.value[adoption]
            draw_count += batch_size
            for other in batch[:batch_size, 0]:
                prefetch(filter_times, other)
                prefetch(activity.time, activity.start[other])
                prefetch(ties.start, other)
            for item in range(batch_size):
                other, sampled_via = batch[item, 0], batch[item, 1]
                if filter_times[other] >= time:
                    continue
                row_count, idle_hours, latest_event = _get_matching_variables(activity, other, time)
                if matched and (row_count >> activity_class != 1) | (idle_hours >> idle_class != 1):
                    continue
                if draws_rows and activity.value[latest_event] != sampled_via:
                    continue
                neighbour = find_first_active_neighbour(ties, adoptions, other, topic, time, UNCONSTRAINED, active)
                is_exposed = neighbour != MISSING_ID if draws_rows else neighbour == sampled_via
                if is_exposed and not has_adopted(adoptions, other, topic, time + 1):
                    negatives[positive] = other
                    break


@inline_kernel
def _get_matching_variables(activity: Timelines, user: int, time: int) -> tuple[int, int, int]:
    """Return 1 + the user's row count, 1 + the idle hours, and the latest event. Matches agree in ⌊log₂⌋ of both."""
    row_count = count_before(activity, user, time)
    latest_event = activity.start[user] + row_count - 1
    idle_hours = select_branchless(row_count > 0, (time - activity.time[latest_event]) // HOUR, 0)
    return 1 + row_count, 1 + idle_hours, latest_event


@inline_kernel
def _find_matching_rows(rows_by_class: Timelines, activity_class: int, idle_class: int, time: int) -> tuple[int, int]:
    """Return the start and count of the rows that would put their user in both classes, if they were the latest."""
    low, high = rows_by_class.start[activity_class], rows_by_class.start[activity_class + 1]
    start = find_lower_bound(rows_by_class.time, low, high, time - ((2 << idle_class) - 1) * HOUR + 1)
    end = find_lower_bound(rows_by_class.time, start, high, time - max(1, ((1 << idle_class) - 1) * HOUR) + 1)
    return start, end - start


@inline_kernel
def _floor_log2(number: int) -> int:
    exponent = 0
    while number >> (exponent + 1):
        exponent += 1
    return exponent
