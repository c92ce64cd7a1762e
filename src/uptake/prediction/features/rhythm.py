"""Features of when a user posts: their pauses, their schedule, and the activity of their neighbours."""

from typing import NamedTuple

import numpy as np

from uptake.data.index import Index
from uptake.data.search import count_before
from uptake.durations import DAY, HOUR, MINUTE, SECOND
from uptake.jit.decorators import inline_kernel
from uptake.prediction.features.context import Moment, UserEvents
from uptake.prediction.features.events import compute_cyclic_distance, compute_decay, compute_ratio_similarity
from uptake.prediction.features.history import History

_MAX_NEIGHBOURS = 32


class RhythmFeatures(NamedTuple):
    """The user's current pause against their earlier ones. Their ratio estimates the hazard of the next post."""

    pause: float
    pause_density: float
    pause_survival: float
    rows_per_post: float


class ScheduleFeatures(NamedTuple):
    """The share of the user's posts at this phase of each cycle, which is high for scheduled posts."""

    minute: float
    quarter_hour: float
    hour: float
    day: float


class NeighbourhoodFeatures(NamedTuple):
    """Means over a sample of the user's neighbours, on any topic."""

    without_rows: float
    decayed_1: float
    decayed_2: float
    decayed_3: float
    decayed_4: float
    new: float
    inverse_rows: float


@inline_kernel
def compute_rhythm_features(index: Index, moment: Moment, user: UserEvents) -> RhythmFeatures:
    times, epsilon = index.activity.time, moment.spans[0] / 128
    current_pause = float(moment.time - times[user.rows.end - 1]) if user.rows.total else moment.missing_elapsed
    pause_count = density = survival = 0.0
    for event in range(user.rows.first + 1, user.rows.end):
        pause = times[event] - times[event - 1]
        if pause > 0:
            pause_count += 1
            density += compute_ratio_similarity(pause + epsilon, current_pause + epsilon) ** 8
            survival += pause / (pause + current_pause)
    return RhythmFeatures(
        pause=current_pause + epsilon,
        pause_density=(density + 0.2) / (pause_count + 2),
        pause_survival=(survival + 0.3) / (pause_count + 2),
        rows_per_post=(user.rows.end - user.rows.first + 1) / (pause_count + 2),
    )


@inline_kernel
def compute_schedule_features(index: Index, moment: Moment, user: UserEvents) -> ScheduleFeatures:
    times = index.activity.time
    post_count = minute = quarter_hour = hour = day = 0.0
    for event in range(user.rows.first, user.rows.end):
        elapsed = moment.time - times[event]
        if elapsed > 30 * MINUTE and (event == user.rows.first or times[event] > times[event - 1]):
            post_count += 1
            minute += _compare_phase(elapsed, MINUTE, 1.5 * SECOND)
            quarter_hour += _compare_phase(elapsed, 15 * MINUTE, 10.0 * SECOND)
            hour += _compare_phase(elapsed, HOUR, 2.0 * MINUTE)
            day += _compare_phase(elapsed, DAY, 1.0 * MINUTE)
    # Each prior is the mean of a few posts at uniform times.
    return ScheduleFeatures(
        minute=(minute + 0.23) / (post_count + 3),
        quarter_hour=(quarter_hour + 0.17) / (post_count + 5),
        hour=(hour + 0.3) / (post_count + 3),
        day=(day + 0.05) / (post_count + 20),
    )


@inline_kernel
def compute_neighbourhood_features(
    index: Index, history: History, moment: Moment, user: UserEvents
) -> NeighbourhoodFeatures:
    times, time, spans = index.activity.time, moment.time, moment.spans
    size, without_rows = 0.5, 0.25
    decayed_1 = decayed_2 = decayed_3 = decayed_4 = new = inverse_rows = 0.0
    step = 1 + (user.ties.end - user.ties.first) // _MAX_NEIGHBOURS
    for tie in range(user.ties.end - 1, user.ties.first - 1, -step):
        neighbour = history.neighbours.value[tie]
        start, row_count = index.activity.start[neighbour], count_before(index.activity, neighbour, time)
        size += 1
        if row_count == 0:
            without_rows += 1
            continue
        elapsed = time - times[start + row_count - 1]
        decayed_1 += compute_decay(elapsed, spans[1])
        decayed_2 += compute_decay(elapsed, spans[2])
        decayed_3 += compute_decay(elapsed, spans[3])
        decayed_4 += compute_decay(elapsed, spans[4])
        new += compute_decay(time - times[start], spans[4])
        inverse_rows += 1 / np.sqrt(row_count)
    return NeighbourhoodFeatures(
        without_rows=without_rows / size,
        decayed_1=decayed_1 / size + 3e-3,
        decayed_2=decayed_2 / size + 0.01,
        decayed_3=decayed_3 / size + 0.02,
        decayed_4=decayed_4 / size + 0.03,
        new=new / size + 0.02,
        inverse_rows=inverse_rows / size + 0.02,
    )


@inline_kernel
def _compare_phase(elapsed: int, period: int, tolerance: float) -> float:
    return 1 / (1 + (compute_cyclic_distance(elapsed, period) / tolerance) ** 2)
