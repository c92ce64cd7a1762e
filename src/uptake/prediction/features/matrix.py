"""The feature matrix. Each feature is the logarithm of a positive number, so that ratios of features are linear.

The small constant in each formula is the value below which differences do not matter. Saved models depend on these
formulas: to change a feature, add one with a new name and a new file version.
"""

from collections import namedtuple
from itertools import accumulate
from typing import Any

import numpy as np

from uptake.data.index import Index
from uptake.data.log import Log
from uptake.data.queries import Queries
from uptake.jit.arrays import Array
from uptake.jit.decorators import kernel
from uptake.prediction.features.activity import (
    ActivityFeatures,
    ClockFeatures,
    compute_activity_features,
    compute_clock_features,
)
from uptake.prediction.features.coactivity import (
    CoactivityFeatures,
    PosterProfile,
    allocate_poster_profile,
    compute_coactivity_features,
    fill_poster_profile,
)
from uptake.prediction.features.context import TimeScales, build_moment, find_moment_end, find_user_events
from uptake.prediction.features.events import write_values
from uptake.prediction.features.exposure import (
    ExposureFeatures,
    ExposureWorkspace,
    TopNeighbourFeatures,
    allocate_exposure_workspace,
    compute_exposure_features,
    compute_top_neighbour_features,
)
from uptake.prediction.features.history import History, build_history
from uptake.prediction.features.rhythm import (
    NeighbourhoodFeatures,
    RhythmFeatures,
    ScheduleFeatures,
    compute_neighbourhood_features,
    compute_rhythm_features,
    compute_schedule_features,
)
from uptake.prediction.features.similarity import (
    SharedTieFeatures,
    SharedTopicFeatures,
    StageFeatures,
    compute_shared_tie_features,
    compute_shared_topic_features,
    compute_stage_features,
)
from uptake.prediction.features.succession import (
    SuccessionFeatures,
    Successors,
    allocate_successors,
    compute_succession_features,
    fill_successors,
)
from uptake.prediction.features.topic import (
    AdopterProfile,
    TopicFeatures,
    allocate_adopter_profile,
    fill_adopter_profile,
)

_GROUPS = {
    "topic": TopicFeatures._fields,
    "activity": ActivityFeatures._fields,
    "clock": ClockFeatures._fields,
    "stage": StageFeatures._fields,
    "shared_topics": SharedTopicFeatures._fields,
    "shared_ties": SharedTieFeatures._fields,
    "exposure": ExposureFeatures._fields,
    "top_neighbour": TopNeighbourFeatures._fields,
    "succession": SuccessionFeatures._fields,
    "coactivity": CoactivityFeatures._fields,
    "rhythm": RhythmFeatures._fields,
    "schedule": ScheduleFeatures._fields,
    "neighbourhood": NeighbourhoodFeatures._fields,
}
FEATURE_NAMES = tuple(f"{group}.{name}" for group, names in _GROUPS.items() for name in names)

_Offsets = namedtuple("_Offsets", [*_GROUPS, "end"])  # type: ignore[misc]
_OFFSETS: Any = _Offsets(*accumulate(map(len, _GROUPS.values()), initial=0))


def compute_features(log: Log, scales: TimeScales, queries: Queries, out: Array | None = None) -> Array:
    """Return the query × feature matrix. Consecutive queries with the same topic and time share most of the work."""
    values = np.empty((len(queries.user), len(FEATURE_NAMES)), np.float32) if out is None else out
    queries = Queries(*(np.array(column, np.int64) for column in queries))
    _fill_features(
        log.index,
        log.get_cached(build_history),
        scales,
        queries,
        allocate_adopter_profile(log),
        allocate_successors(log),
        allocate_poster_profile(log),
        allocate_exposure_workspace(log),
        values,
    )
    return np.log(values, out=values)


def select_queries(queries: Queries, selection: slice | Array) -> Queries:
    return Queries(*(column[selection] for column in queries))


def concatenate_queries(*parts: Queries) -> Queries:
    return Queries(*map(np.concatenate, zip(*parts, strict=True)))


@kernel
def _fill_features(
    index: Index,
    history: History,
    scales: TimeScales,
    queries: Queries,
    adopters: AdopterProfile,
    successors: Successors,
    posters: PosterProfile,
    workspace: ExposureWorkspace,
    values: Array,
) -> None:
    end = 0
    while end < len(values):
        first, end = end, find_moment_end(queries, end)
        moment = build_moment(index, history, scales, queries.topic[first], queries.time[first])
        topic_features = fill_adopter_profile(index, history, moment, adopters)
        fill_successors(history, moment, successors)
        fill_poster_profile(index, history, moment, posters)
        for query in range(first, end):
            row, user = values[query], find_user_events(index, history, queries.user[query], moment.time)
            exposure, member = compute_exposure_features(index, history, moment, user, workspace, query)
            top = compute_top_neighbour_features(index, history, moment, adopters, user, workspace, query, member)
            write_values(row, _OFFSETS.topic, topic_features)
            write_values(row, _OFFSETS.activity, compute_activity_features(index, history, moment, user))
            write_values(row, _OFFSETS.clock, compute_clock_features(index, moment, user))
            write_values(row, _OFFSETS.stage, compute_stage_features(history, moment, user))
            write_values(row, _OFFSETS.shared_topics, compute_shared_topic_features(history, moment, adopters, user))
            write_values(row, _OFFSETS.shared_ties, compute_shared_tie_features(history, moment, adopters, user))
            write_values(row, _OFFSETS.exposure, exposure)
            write_values(row, _OFFSETS.top_neighbour, top)
            write_values(row, _OFFSETS.succession, compute_succession_features(history, moment, successors, user))
            write_values(row, _OFFSETS.coactivity, compute_coactivity_features(index, history, moment, posters, user))
            write_values(row, _OFFSETS.rhythm, compute_rhythm_features(index, moment, user))
            write_values(row, _OFFSETS.schedule, compute_schedule_features(index, moment, user))
            write_values(row, _OFFSETS.neighbourhood, compute_neighbourhood_features(index, history, moment, user))
