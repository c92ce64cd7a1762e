"""Features of the topic alone, and the profile of its adopters, which is computed once per moment."""

from typing import NamedTuple

import numpy as np

from uptake.data.index import MISSING_ID, Index, Timelines
from uptake.data.log import Log
from uptake.data.search import count_before
from uptake.jit.decorators import inline_kernel
from uptake.prediction.features.accumulator import Accumulator, allocate_accumulator, clear_accumulator, insert_key
from uptake.prediction.features.context import Moment
from uptake.prediction.features.events import compute_decay, compute_elapsed, find_recent_events
from uptake.prediction.features.history import History

# The latest adopters share a budget of events, which bounds the cost of a moment.
_MAX_ADOPTERS, _EVENT_BUDGET, _MAX_EVENTS_PER_ADOPTER = 1024, 16_384, 512

# A topic's row sums over the adopters who also adopted that topic; a user's row, over those with a tie to that user.
DEGREE = 0  # 1 + the topic's adopters, or the user's audience; doubles as `IS_USED`
SHARED = 1  # the number of such adopters
WEIGHTED = 2  # each divided by the square root of their number of topics or ties
LATEST = 3  # and also by their rank from the latest adopter
CONCURRENT = 4  # topics only: each weighted by how close in time they adopted both topics
SOURCE_SHARE, RECENT_SOURCE_SHARE = 4, 5  # users only: the share of the topic's rows that have them as the source
_COLUMN_COUNT = 6


class AdopterProfile(NamedTuple):
    topics: Accumulator
    users: Accumulator


class TopicFeatures(NamedTuple):
    adopters: float
    age: float
    since_1: float
    since_4: float
    since_16: float
    repost_share: float
    followees: float


def allocate_adopter_profile(log: Log) -> AdopterProfile:
    return AdopterProfile(*(allocate_accumulator(len(ids), _COLUMN_COUNT) for ids in (log.topics, log.users)))


@inline_kernel
def fill_adopter_profile(index: Index, history: History, moment: Moment, profile: AdopterProfile) -> TopicFeatures:
    """Fill `profile` for `moment`, and return the features of its topic."""
    clear_accumulator(profile.topics)
    clear_accumulator(profile.users)
    time = moment.time
    adopters = find_recent_events(history.adopters, moment.topic, time, _MAX_ADOPTERS)
    depth = min(_MAX_EVENTS_PER_ADOPTER, _EVENT_BUDGET // max(1, adopters.end - adopters.first))
    for adoption in range(adopters.first, adopters.end):
        adopter, recency = history.adopters.value[adoption], 1 / (adopters.end - adoption)
        topics = find_recent_events(history.topics, adopter, time, depth)
        weight = 1 / np.sqrt(topics.end - topics.first)
        for event in range(topics.first, topics.end):
            other_topic = history.topics.value[event]
            if other_topic != moment.topic:
                _add_adopter(profile.topics, other_topic, history.adopters, time, weight, recency)
                gap = abs(history.topics.time[event] - history.adopters.time[adoption])
                profile.topics.sums[other_topic, CONCURRENT] += compute_decay(gap, moment.spans[1])
        ties = find_recent_events(history.neighbours, adopter, time, depth)
        weight = 1 / np.sqrt(max(1, ties.end - ties.first))
        for tie in range(ties.first, ties.end):
            _add_adopter(profile.users, history.neighbours.value[tie], index.audience, time, weight, recency)

    rows = find_recent_events(history.topic_rows, moment.topic, time, _MAX_ADOPTERS)
    row_count, repost_count = rows.end - rows.first, 0
    recency_total = np.log(1 + row_count / 2.5)  # approximates the sum of the weights below
    for event in range(rows.first, rows.end):
        source = index.rows.source[history.topic_rows.value[event]]
        if source != MISSING_ID:
            repost_count += 1
            _insert_with_degree(profile.users, source, index.audience, time)
            profile.users.sums[source, SOURCE_SHARE] += 1 / row_count
            profile.users.sums[source, RECENT_SOURCE_SHARE] += 1 / (rows.end - event + 2) / recency_total
    return TopicFeatures(
        adopters=moment.adopter_count + 1.0,
        age=moment.age + moment.epsilon,
        since_1=compute_elapsed(history.topic_rows, rows, 1, time, moment.age) + moment.epsilon,
        since_4=compute_elapsed(history.topic_rows, rows, 4, time, moment.age) + moment.epsilon,
        since_16=compute_elapsed(history.topic_rows, rows, 16, time, moment.age) + moment.epsilon,
        repost_share=(repost_count + 0.5) / (row_count + 1),
        followees=profile.users.size[0] + 1.0,
    )


@inline_kernel
def _insert_with_degree(accumulator: Accumulator, key: int, members: Timelines, time: int) -> None:
    if insert_key(accumulator, key):
        accumulator.sums[key, DEGREE] += count_before(members, key, time)


@inline_kernel
def _add_adopter(
    accumulator: Accumulator, key: int, members: Timelines, time: int, weight: float, recency: float
) -> None:
    _insert_with_degree(accumulator, key, members, time)
    accumulator.sums[key, SHARED] += 1
    accumulator.sums[key, WEIGHTED] += weight
    accumulator.sums[key, LATEST] += weight * recency
