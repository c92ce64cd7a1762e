"""Filters on the users who can be sampled."""

import numpy as np

from uptake.data.index import MISSING_ID, Rows, Timelines
from uptake.data.log import Log
from uptake.durations import MAX_TIME, MIN_TIME
from uptake.jit.arrays import Array
from uptake.jit.decorators import kernel
from uptake.sampling.filter_names import normalize_filter


def compute_filter_times(log: Log, filter: str, since: int = MIN_TIME) -> Array:
    """Return, per user, the time of the row that satisfies the filter, counting from `since`, or `MAX_TIME`."""
    name = normalize_filter(filter)
    if name == "all":
        return np.full(len(log.users), MIN_TIME)
    filter_times = np.full(len(log.users), MAX_TIME)
    last_user_by_topic = np.full(len(log.topics), MISSING_ID)
    index = log.index
    _fill_filter_times(
        index.rows,
        index.activity,
        since,
        int(name[1:]),
        name[0] == "H",
        log.has_sources,
        last_user_by_topic,
        filter_times,
    )
    return filter_times


@kernel
def _fill_filter_times(
    rows: Rows,
    activity: Timelines,
    since: int,
    min_count: int,
    distinct_topics: bool,
    reposts_only: bool,
    last_user_by_topic: Array,
    filter_times: Array,
) -> None:
    for user in range(len(filter_times)):
        count = 0
        for event in range(activity.start[user], activity.start[user + 1]):
            row = activity.value[event]
            if activity.time[event] < since or (reposts_only and rows.source[row] == MISSING_ID):
                continue
            count += not distinct_topics or last_user_by_topic[rows.topic[row]] != user
            last_user_by_topic[rows.topic[row]] = user
            if count == min_count:
                filter_times[user] = activity.time[event]
                break
