"""Features that compare a user's latest rows with those of the users who posted on the topic most recently.

The similarity features read first adoptions only. These also read repeated rows, which show what is current in a
long-lived topic such as a hashtag.
"""

from typing import NamedTuple

import numpy as np

from uptake.data.index import MISSING_ID, Index
from uptake.data.log import Log
from uptake.data.search import count_before
from uptake.jit.decorators import inline_kernel
from uptake.prediction.features.accumulator import Accumulator, allocate_accumulator, clear_accumulator, insert_key
from uptake.prediction.features.context import Moment, UserEvents
from uptake.prediction.features.events import compute_decay, find_recent_events
from uptake.prediction.features.history import History

_MAX_TOPIC_ROWS, _MAX_POSTER_ROWS = 32, 32

# Sums over the posters' latest rows, by those rows' topics and sources. `_INVERSE_POPULARITY` doubles as `IS_USED`.
_INVERSE_POPULARITY, _SHARED, _CONCURRENT = range(3)
# Users only: sums over their own rows on the topic, weighted by rank and by age. Reposts count less.
_POSTED, _RECENTLY_POSTED = 3, 4
_COLUMN_COUNT = 5


class PosterProfile(NamedTuple):
    topics: Accumulator
    users: Accumulator


class CoactivityFeatures(NamedTuple):
    """A poster is the user of one of the topic's latest rows."""

    topics: float
    recent_topics: float
    concurrent_topics: float
    recent_concurrent_topics: float
    sources: float
    recent_sources: float
    reposts_of_posters: float
    reposts_of_recent_posters: float
    recent_reposts_of_posters: float
    reposted_by_posters: float
    own_post_share: float
    session_rows: float


def allocate_poster_profile(log: Log) -> PosterProfile:
    return PosterProfile(*(allocate_accumulator(len(ids), _COLUMN_COUNT) for ids in (log.topics, log.users)))


@inline_kernel
def fill_poster_profile(index: Index, history: History, moment: Moment, profile: PosterProfile) -> None:
    clear_accumulator(profile.topics)
    clear_accumulator(profile.users)
    rows, time = index.rows, moment.time
    topic_rows = find_recent_events(history.topic_rows, moment.topic, time, _MAX_TOPIC_ROWS)
    for topic_event in range(topic_rows.first, topic_rows.end):
        post = history.topic_rows.value[topic_event]
        poster, weight = rows.user[post], 1 / (topic_rows.end - topic_event + 1)
        _insert_source(index, profile.users, poster, time)
        if rows.source[post] == MISSING_ID or topic_event == topic_rows.end - 1:
            profile.users.sums[poster, _POSTED] += weight
        age_ratio = (time - history.topic_rows.time[topic_rows.end - 1] + moment.spans[1]) / (
            time - rows.time[post] + moment.spans[1]
        )
        profile.users.sums[poster, _RECENTLY_POSTED] += age_ratio**2 * (1.0 if rows.source[post] == MISSING_ID else 0.2)
        poster_rows = find_recent_events(index.activity, poster, time, _MAX_POSTER_ROWS)
        weight /= np.sqrt(poster_rows.end - poster_rows.first)
        for event in range(poster_rows.first, poster_rows.end):
            row = index.activity.value[event]
            topic, source = rows.topic[row], rows.source[row]
            if topic != moment.topic:
                if insert_key(profile.topics, topic):
                    profile.topics.sums[topic, _INVERSE_POPULARITY] = 1 / np.sqrt(
                        count_before(history.topic_rows, topic, time)
                    )
                closeness = compute_decay(abs(index.activity.time[event] - rows.time[post]), moment.spans[0])
                profile.topics.sums[topic, _SHARED] += weight
                profile.topics.sums[topic, _CONCURRENT] += weight * closeness
            if source != MISSING_ID:
                _insert_source(index, profile.users, source, time)
                profile.users.sums[source, _SHARED] += weight


@inline_kernel
def _insert_source(index: Index, users: Accumulator, user: int, time: int) -> None:
    if insert_key(users, user):
        users.sums[user, _INVERSE_POPULARITY] = 1 / np.sqrt(1 + count_before(index.reposted, user, time))


@inline_kernel
def compute_coactivity_features(
    index: Index, history: History, moment: Moment, profile: PosterProfile, user: UserEvents
) -> CoactivityFeatures:
    topics = recent_topics = concurrent = recent_concurrent = own_posts = session_rows = 0.0
    first = max(user.rows.first, user.rows.end - 2 * _MAX_POSTER_ROWS)
    for event in range(first, user.rows.end):
        row, recency = index.activity.value[event], 1 / (user.rows.end - event + 1)
        sums = profile.topics.sums[index.rows.topic[row]]
        decay = compute_decay(moment.time - index.activity.time[event], moment.spans[2])
        topics += sums[_SHARED] * sums[_INVERSE_POPULARITY]
        recent_topics += sums[_SHARED] * sums[_INVERSE_POPULARITY] * decay
        concurrent += sums[_CONCURRENT] * sums[_INVERSE_POPULARITY]
        recent_concurrent += sums[_CONCURRENT] * sums[_INVERSE_POPULARITY] * decay
        own_posts += recency * (index.rows.source[row] == MISSING_ID)
        session_rows += 8 / (8 + moment.row_count - row)
    sources = recent_sources = of_posters = of_recent_posters = recent_of_posters = 0.0
    for event in range(user.reposts.first, user.reposts.end):
        sums, recency = profile.users.sums[history.reposts.value[event]], 1 / (user.reposts.end - event + 2)
        sources += sums[_SHARED] * sums[_INVERSE_POPULARITY]
        recent_sources += sums[_SHARED] * sums[_INVERSE_POPULARITY] * recency
        of_posters += sums[_POSTED]
        of_recent_posters += sums[_RECENTLY_POSTED]
        recent_of_posters += sums[_RECENTLY_POSTED] * compute_decay(
            moment.time - history.reposts.time[event], moment.spans[3]
        )
    row_count, repost_count = user.rows.end - first + 1, user.reposts.end - user.reposts.first + 1
    return CoactivityFeatures(
        topics=topics / row_count + 1e-4,
        recent_topics=recent_topics + 1e-4,
        concurrent_topics=concurrent / row_count + 1e-5,
        recent_concurrent_topics=recent_concurrent + 1e-5,
        sources=sources / repost_count + 1e-4,
        recent_sources=recent_sources + 1e-4,
        reposts_of_posters=of_posters / repost_count + 1e-3,
        reposts_of_recent_posters=of_recent_posters + 0.01,
        recent_reposts_of_posters=recent_of_posters + 3e-3,
        reposted_by_posters=profile.users.sums[user.user, _SHARED] + 5e-3,
        own_post_share=own_posts + 0.1,
        session_rows=session_rows + 1e-3,
    )
