"""The rows that users would make without influence. Times are seconds from the start.

Who acts when, whom they repost and on what topic are drawn independently, so a tie says nothing about a topic unless
both follow from the user's group or head start.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from uptake.data.index import MISSING_ID
from uptake.jit.arrays import Array
from uptake.simulation.parameters import BackgroundParameters

_ANY_GROUP = -1
_IN_GROUP_TIE_SHARE = 0.8
_MEAN_SESSION_OFFSET = 600
_MAX_SOURCE_REDRAWS = 50


class SimulatedRows(NamedTuple):
    """Rows in time order."""

    user: Array
    tie: Array  # `MISSING_ID` for an own post
    topic: Array
    time: Array
    is_caused: Array


class PotentialTies(NamedTuple):
    """The ties that rows can make, sorted by source."""

    user: Array
    source: Array


def draw_background(parameters: BackgroundParameters, rng: Generator) -> tuple[SimulatedRows, PotentialTies]:
    user_count = parameters.user_count
    activity, fame = (rng.lognormal(0, skew, user_count) for skew in (parameters.activity_skew, parameters.fame_skew))
    user, time = _draw_users_and_times(parameters, activity, rng)
    tie_lead = rng.uniform(0, parameters.tie_head_start, user_count) if parameters.tie_head_start else None
    tie, ties = _draw_ties(parameters, user, activity, fame, tie_lead, rng)
    lead = parameters.head_start * np.argsort(np.argsort(fame, kind="stable")) / user_count
    if tie_lead is not None:
        lead += tie_lead
    topic = _draw_topics(parameters, _get_groups(user, user_count, parameters.group_count), time + lead[user], rng)
    return SimulatedRows(user, tie, topic, time, np.zeros(len(time), bool)), ties


def _draw_users_and_times(parameters: BackgroundParameters, activity: Array, rng: Generator) -> tuple[Array, Array]:
    """Times beyond the end of the period wrap around, which keeps the overall rate constant."""
    row_count, period = parameters.row_count, parameters.period
    session_count = math.ceil(row_count / parameters.session_size)
    session_counts = rng.multinomial(session_count, activity / activity.sum())
    user = np.repeat(np.arange(parameters.user_count, dtype=np.int32), session_counts)
    arrival = rng.uniform(0, period, parameters.user_count)
    time = arrival[user] + rng.uniform(0, min(parameters.stay, period), session_count)
    if session_count < row_count:
        session = rng.integers(session_count, size=row_count)
        user, time = user[session], time[session] + rng.exponential(_MEAN_SESSION_OFFSET, row_count)
    time %= period
    order = np.argsort(time)
    return user[order], time[order].astype(np.int64)


def _draw_ties(
    parameters: BackgroundParameters, user: Array, activity: Array, fame: Array, lead: Array | None, rng: Generator
) -> tuple[Array, PotentialTies]:
    """Give each user a list of sources, and each repost one element of its user's list.

    With `lead`, a source is redrawn, a bounded number of times, until its lead exceeds the user's.
    """
    user_count, group_count = parameters.user_count, parameters.group_count
    expected_lengths = parameters.variety * parameters.row_count * activity / activity.sum()
    lengths = np.ceil(expected_lengths).clip(1, user_count).astype(np.int64)
    owner = np.repeat(np.arange(user_count), lengths)
    is_in_group = rng.random(len(owner)) < _IN_GROUP_TIE_SHARE
    group = np.where(is_in_group, _get_groups(owner, user_count, group_count), _ANY_GROUP)
    source = _draw_from_groups(fame, group_count, group, rng)
    if lead is not None:
        for _ in range(_MAX_SOURCE_REDRAWS):
            is_late = lead[source] <= lead[owner]
            source[is_late] = _draw_from_groups(fame, group_count, group[is_late], rng)
    source = np.where(source == owner, (source + 1) % user_count, source)
    keys, tie_by_element = np.unique(source * user_count + owner, return_inverse=True)
    tie = tie_by_element[(lengths.cumsum() - lengths)[user] + rng.integers(lengths[user])]
    tie[rng.random(parameters.row_count) < parameters.own_post_share] = MISSING_ID
    return tie, PotentialTies(keys % user_count, keys // user_count)


def _draw_topics(parameters: BackgroundParameters, group: Array, news_time: Array, rng: Generator) -> Array:
    """Draw a topic per row, then reassign the topics so that their times have the same order as `news_time`."""
    row_count, group_count = parameters.row_count, parameters.group_count
    is_by_taste = rng.random(row_count) < parameters.taste_share
    appeal = rng.lognormal(0, parameters.topic_skew, parameters.topic_count)
    topic = _draw_from_groups(appeal, group_count, np.where(is_by_taste, group, _ANY_GROUP), rng)
    if math.isinf(parameters.topic_life):
        return topic
    # A burst is a topic, or with local news a topic in one group. Topics are reassigned only within a stream.
    stream = np.where(is_by_taste | parameters.local_news, group, _ANY_GROUP)
    burst_count, burst = parameters.topic_count, topic
    if parameters.local_news:
        keys, burst = np.unique(topic * group_count + group, return_inverse=True)
        burst_count = len(keys)
    peak = rng.uniform(0, parameters.period, burst_count)[burst]
    topic_time = peak + (-1 if parameters.deadlines else 1) * rng.exponential(parameters.topic_life, row_count)
    reassigned = np.empty_like(topic)
    reassigned[np.lexsort((news_time, stream))] = topic[np.lexsort((topic_time, stream))]
    return reassigned


def _get_groups(items: Array, item_count: int, group_count: int) -> Array:
    """Return the group of each user or topic. Groups are runs of consecutive numbers."""
    return items.astype(np.int64) * group_count // item_count


def _draw_from_groups(weights: Array, group_count: int, groups: Array, rng: Generator) -> Array:
    """Draw, for each element of `groups`, an item of that group with probability proportional to `weights`."""
    cumulative = np.append(0, weights.cumsum())
    item_groups = _get_groups(np.arange(len(weights)), len(weights), group_count)
    bounds = cumulative[np.searchsorted(item_groups, np.arange(group_count + 1))]
    # `_ANY_GROUP` indexes the appended elements, which span all items.
    low, high = np.append(bounds[:-1], 0), np.append(bounds[1:], cumulative[-1])
    return np.searchsorted(cumulative[1:-1], rng.uniform(low[groups], high[groups]), side="right")
