"""Features of a user's similarity to the topic's adopters: in timing, in topics and in ties."""

from typing import NamedTuple

import numpy as np

from uptake.jit.decorators import inline_kernel
from uptake.prediction.features.context import Moment, UserEvents
from uptake.prediction.features.events import compute_decay, compute_ratio_similarity
from uptake.prediction.features.history import History
from uptake.prediction.features.topic import (
    CONCURRENT,
    DEGREE,
    LATEST,
    RECENT_SOURCE_SHARE,
    SHARED,
    SOURCE_SHARE,
    WEIGHTED,
    AdopterProfile,
)


class StageFeatures(NamedTuple):
    """Whether the user tends to adopt topics at this topic's current age and size."""

    similar_age: float
    similar_position: float
    starts_topics: float
    relative_age: float
    relative_position: float


class SharedTopicFeatures(NamedTuple):
    """Over the user's topics: the share of each one's adopters who have adopted this topic too."""

    shared: float
    cosine: float
    overlap: float
    latest: float
    concurrent: float
    best_overlap: float
    decayed_1: float
    decayed_2: float
    decayed_3: float
    decayed_concurrent: float
    last_topics: float


class SharedTieFeatures(NamedTuple):
    """Whether the adopters have ties to the user, and to the accounts that the user follows and reposts."""

    source_share: float
    recent_source_share: float
    followers: float
    weighted_followers: float
    latest_followers: float
    cosine: float
    overlap: float
    latest: float
    tie_source_share: float
    tie_recent_source_share: float
    repost_source_share: float
    repost_recent_source_share: float
    repost_overlap: float
    decayed_repost_source_share: float


@inline_kernel
def compute_stage_features(history: History, moment: Moment, user: UserEvents) -> StageFeatures:
    similar_age = similar_position = 0.3
    start_count = relative_age = relative_position = 0.5
    age, position = moment.age + moment.spans[0], moment.adopter_count + 0.5
    for event in range(user.topics.first, user.topics.end):
        topic_start = history.adopters.time[history.adopters.start[history.topics.value[event]]]
        past_age = history.topics.time[event] - topic_start + moment.spans[0]
        past_position = history.position[event] + 0.5
        similar_age += compute_ratio_similarity(past_age, age)
        similar_position += compute_ratio_similarity(past_position, position)
        start_count += history.position[event] == 0
        relative_age += past_age / (past_age + age)
        relative_position += past_position / (past_position + position)
    size = user.topics.end - user.topics.first + 1
    return StageFeatures(
        similar_age=similar_age / size,
        similar_position=similar_position / size,
        starts_topics=start_count / size,
        relative_age=relative_age / size,
        relative_position=relative_position / size,
    )


@inline_kernel
def compute_shared_topic_features(
    history: History, moment: Moment, profile: AdopterProfile, user: UserEvents
) -> SharedTopicFeatures:
    shared = cosine = overlap = latest = concurrent = best_overlap = 0.0
    decayed_1 = decayed_2 = decayed_3 = decayed_concurrent = last_topics = 0.0
    for event in range(user.topics.first, user.topics.end):
        sums = profile.topics.sums[history.topics.value[event]]
        if sums[DEGREE] == 0:
            continue
        share, elapsed = sums[SHARED] / sums[DEGREE], moment.time - history.topics.time[event]
        shared += 1
        cosine += sums[WEIGHTED] / np.sqrt(sums[DEGREE])
        overlap += share
        latest += sums[LATEST] / sums[DEGREE]
        concurrent += sums[CONCURRENT] / sums[DEGREE]
        best_overlap = max(best_overlap, share)
        decayed_1 += share * compute_decay(elapsed, moment.spans[1])
        decayed_2 += share * compute_decay(elapsed, moment.spans[2])
        decayed_3 += share * compute_decay(elapsed, moment.spans[3])
        decayed_concurrent += sums[CONCURRENT] / sums[DEGREE] * compute_decay(elapsed, moment.spans[2])
        last_topics += share / (user.topics.end - event)
    size = user.topics.end - user.topics.first + 1
    return SharedTopicFeatures(
        shared=shared + 0.5,
        cosine=cosine / np.sqrt(size) + 3e-3,
        overlap=overlap / size + 1e-3,
        latest=latest / np.sqrt(size) + 3e-4,
        concurrent=concurrent + 1e-3,
        best_overlap=best_overlap + 2e-3,
        decayed_1=decayed_1 + 1e-3,
        decayed_2=decayed_2 + 1e-3,
        decayed_3=decayed_3 + 1e-3,
        decayed_concurrent=decayed_concurrent + 1e-3,
        last_topics=last_topics + 1e-3,
    )


@inline_kernel
def compute_shared_tie_features(
    history: History, moment: Moment, profile: AdopterProfile, user: UserEvents
) -> SharedTieFeatures:
    cosine = overlap = latest = tie_share = tie_recent_share = 0.0
    for tie in range(user.ties.first, user.ties.end):
        sums = profile.users.sums[history.neighbours.value[tie]]
        if sums[DEGREE]:
            cosine += sums[WEIGHTED] / np.sqrt(sums[DEGREE])
            overlap += sums[SHARED] / sums[DEGREE]
            latest += sums[LATEST] / sums[DEGREE]
            tie_share += sums[SOURCE_SHARE]
            tie_recent_share += sums[RECENT_SOURCE_SHARE]

    repost_overlap = repost_share = repost_recent_share = decayed_share = 0.0
    for event in range(user.reposts.first, user.reposts.end):
        sums = profile.users.sums[history.reposts.value[event]]
        if sums[DEGREE]:
            elapsed = moment.time - history.reposts.time[event]
            repost_share += sums[SOURCE_SHARE]
            repost_recent_share += sums[RECENT_SOURCE_SHARE]
            repost_overlap += sums[SHARED] / sums[DEGREE]
            decayed_share += sums[RECENT_SOURCE_SHARE] * compute_decay(elapsed, moment.spans[2])

    own_sums = profile.users.sums[user.user]
    tie_count, repost_count = user.ties.end - user.ties.first + 1, user.reposts.end - user.reposts.first + 1
    return SharedTieFeatures(
        source_share=own_sums[SOURCE_SHARE] + 1e-3,
        recent_source_share=own_sums[RECENT_SOURCE_SHARE] + 1e-3,
        followers=own_sums[SHARED] + 0.3,
        weighted_followers=own_sums[WEIGHTED] + 0.03,
        latest_followers=own_sums[LATEST] + 3e-3,
        cosine=cosine / np.sqrt(tie_count) + 3e-3,
        overlap=overlap / tie_count + 1e-3,
        latest=latest / np.sqrt(tie_count) + 3e-4,
        tie_source_share=tie_share + 3e-3,
        tie_recent_source_share=tie_recent_share + 3e-3,
        repost_source_share=repost_share / repost_count + 1e-3,
        repost_recent_source_share=repost_recent_share + 3e-3,
        repost_overlap=repost_overlap / repost_count + 1e-3,
        decayed_repost_source_share=decayed_share + 1e-3,
    )
