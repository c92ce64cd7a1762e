"""Features of a user's active neighbours: their number, the strength of the ties, and how recently they adopted."""

from typing import NamedTuple

import numpy as np

from uptake.data.index import MISSING_ID, Index
from uptake.data.log import Log
from uptake.data.search import count_before, count_pair_events, find_pair
from uptake.graph.active import (
    UNCONSTRAINED,
    ActiveNeighbours,
    allocate_active_buffer,
    find_active_neighbours,
    get_max_degree,
)
from uptake.jit.arrays import Array
from uptake.jit.decorators import inline_kernel
from uptake.prediction.features.context import SPAN_COUNT, Moment, UserEvents
from uptake.prediction.features.events import compute_decay, compute_ratio_similarity, find_recent_events
from uptake.prediction.features.history import History
from uptake.prediction.features.topic import RECENT_SOURCE_SHARE, SOURCE_SHARE, AdopterProfile

_MAX_NEIGHBOUR_TOPICS = 64
_SUS_SPANS, _FOS_SPANS = (2, 3, 4), (1, 2, 3)  # the indices of the spans that stand for τ_sus and τ_fos


class ExposureFeatures(NamedTuple):
    """Sums over the active neighbours. A numeric suffix is the index of the span over which each one decays."""

    active: float
    active_share: float
    reposts: float
    repost_rate: float
    follow_rate: float
    best_repost_rate: float
    best_follow_rate: float
    decayed_0: float
    decayed_1: float
    decayed_2: float
    decayed_3: float
    repost_rate_0: float
    repost_share_1: float
    repost_rate_2: float
    follow_rate_0: float
    follow_rate_2: float
    own_posts: float
    since_first: float
    inverse_audience: float
    inverse_skipped: float
    within_2_1: float  # NAN with soft edges, at τ_sus = span 2 and τ_fos = span 1
    within_2_2: float
    within_2_3: float
    within_3_1: float
    within_3_2: float
    within_3_3: float
    within_4_1: float
    within_4_2: float
    within_4_3: float


class TopNeighbourFeatures(NamedTuple):
    """The active neighbour with the highest heuristic weight, in detail."""

    reposts: float
    repost_share: float
    since_last_repost: float
    since_first_repost: float
    skipped: float
    topics_since_tie: float
    topics: float
    since_first: float
    since_latest: float
    own_post: float
    rows: float
    shared: float
    followed: float
    similar_delay: float
    recently_shared: float
    reposts_back: float
    audience: float
    reposted: float
    source_share: float
    recent_source_share: float
    rows_since: float  # the user's rows since the adoption: each was an opportunity to adopt
    reposts_since: float


class ExposureWorkspace(NamedTuple):
    active: ActiveNeighbours
    adopted_by: Array  # per topic, 1 + the index of the last query whose user had adopted it
    adopted_at: Array  # and the time of that adoption
    soft_counts: Array  # index of τ_sus × index of τ_fos


class _TieHistory(NamedTuple):
    reposts: int
    since_first_repost: float
    since_last_repost: float
    topics: int  # that the neighbour has adopted
    topics_since_tie: int  # those of them since the user's first repost
    skipped: int  # those since the user's last repost


class _TopicOverlap(NamedTuple):
    """Which of the neighbour's latest topics the user adopted."""

    topics: int
    shared: float
    recently_shared: float
    followed: float  # after the neighbour
    similar_delay: float  # and with a delay similar to the time since the neighbour adopted this topic


class _Adoption(NamedTuple):
    """The neighbour's rows on the topic."""

    rows: int
    first_time: int
    latest_time: int
    is_own_post: bool


def allocate_exposure_workspace(log: Log) -> ExposureWorkspace:
    active = allocate_active_buffer(log.get_cached(_get_max_degree))
    adopted_by, adopted_at = (np.zeros(len(log.topics), np.int64) for _ in range(2))
    return ExposureWorkspace(active, adopted_by, adopted_at, np.empty((SPAN_COUNT, SPAN_COUNT)))


def _get_max_degree(log: Log) -> int:
    return get_max_degree(log.index.ties)


@inline_kernel
def compute_exposure_features(
    index: Index, history: History, moment: Moment, user: UserEvents, workspace: ExposureWorkspace, query: int
) -> tuple[ExposureFeatures, int]:
    """Also return the index of the top neighbour in `workspace.active`, or −1. `query` tags the workspace's entries."""
    time, spans, active, soft_counts = moment.time, moment.spans, workspace.active, workspace.soft_counts
    count = find_active_neighbours(index.ties, index.adoptions, user.user, moment.topic, time, UNCONSTRAINED, active)
    for event in range(user.topics.first, user.topics.end if count else 0):
        workspace.adopted_by[history.topics.value[event]] = query + 1
        workspace.adopted_at[history.topics.value[event]] = history.topics.time[event]
    for sus in _SUS_SPANS:
        for fos in _FOS_SPANS:
            soft_counts[sus, fos] = 0.01
    top_member, top_weight = -1, 0.0
    reposts = repost_rates = follow_rates = best_repost_rate = best_follow_rate = 0.0
    decayed_0 = decayed_1 = decayed_2 = decayed_3 = repost_rate_0 = repost_share_1 = repost_rate_2 = 0.0
    follow_rate_0 = follow_rate_2 = own_posts = since_first = inverse_audience = inverse_skipped = 0.0
    for member in range(count):
        neighbour = index.ties.user[active.tie[member]]
        tie = _summarize_tie(index, history, moment, user.user, neighbour)
        adoption = _summarize_adoption(index, active.adoption[member], time)
        overlap = _compute_overlap(history, moment, neighbour, adoption, workspace, query)
        repost_rate = (tie.reposts + 0.1) / (tie.topics_since_tie + 5)
        follow_rate = (overlap.followed + 0.2) / (overlap.topics + 5)
        elapsed = time - adoption.latest_time
        decay_0, decay_1 = 1 / (1 + elapsed / spans[0]), 1 / (1 + elapsed / spans[1])
        decay_2 = 1 / (1 + elapsed / spans[2])
        reposts += tie.reposts
        repost_rates += repost_rate
        follow_rates += follow_rate
        best_repost_rate, best_follow_rate = max(best_repost_rate, repost_rate), max(best_follow_rate, follow_rate)
        decayed_0 += decay_0**2
        decayed_1 += decay_1**2
        decayed_2 += decay_2**2
        decayed_3 += compute_decay(elapsed, spans[3])
        repost_rate_0 += repost_rate * decay_0
        repost_share_1 += tie.reposts / (user.reposts.total + 1) * decay_1
        repost_rate_2 += repost_rate * decay_2
        follow_rate_0 += follow_rate * decay_0
        follow_rate_2 += follow_rate * decay_2
        own_posts += adoption.is_own_post
        since_first = max(since_first, time - adoption.first_time)
        inverse_audience += 1 / (1 + count_before(index.audience, neighbour, time))
        inverse_skipped += 1 / (1 + tie.skipped)
        tie_age = min(_compute_tie_age(index, active, member), moment.missing_elapsed)
        _add_soft_counts(spans, tie_age, elapsed, soft_counts)
        weight = (repost_rate + follow_rate) * decay_1 * (1 + adoption.is_own_post) / (1 + tie_age / spans[3])
        if weight > top_weight:
            top_member, top_weight = member, weight
    since_first = since_first if count else moment.missing_elapsed
    features = ExposureFeatures(
        active=count + 0.1,
        active_share=(count + 0.1) / (user.ties.total + 1),
        reposts=reposts + 0.3,
        repost_rate=repost_rates + 1e-3,
        follow_rate=follow_rates + 1e-3,
        best_repost_rate=best_repost_rate + 1e-3,
        best_follow_rate=best_follow_rate + 1e-3,
        decayed_0=decayed_0 + 1e-4,
        decayed_1=decayed_1 + 1e-3,
        decayed_2=decayed_2 + 1e-3,
        decayed_3=decayed_3 + 1e-2,
        repost_rate_0=repost_rate_0 + 1e-6,
        repost_share_1=repost_share_1 + 1e-5,
        repost_rate_2=repost_rate_2 + 1e-4,
        follow_rate_0=follow_rate_0 + 1e-6,
        follow_rate_2=follow_rate_2 + 1e-4,
        own_posts=own_posts + 0.5,
        since_first=since_first + moment.epsilon,
        inverse_audience=inverse_audience + 1e-4,
        inverse_skipped=inverse_skipped + 3e-3,
        within_2_1=soft_counts[2, 1],
        within_2_2=soft_counts[2, 2],
        within_2_3=soft_counts[2, 3],
        within_3_1=soft_counts[3, 1],
        within_3_2=soft_counts[3, 2],
        within_3_3=soft_counts[3, 3],
        within_4_1=soft_counts[4, 1],
        within_4_2=soft_counts[4, 2],
        within_4_3=soft_counts[4, 3],
    )
    return features, top_member


@inline_kernel
def compute_top_neighbour_features(
    index: Index,
    history: History,
    moment: Moment,
    profile: AdopterProfile,
    user: UserEvents,
    workspace: ExposureWorkspace,
    query: int,
    member: int,
) -> TopNeighbourFeatures:
    """Describe `workspace.active[member]`. The member −1 is an unknown user who adopted `missing_elapsed` ago."""
    time, epsilon, missing_time = moment.time, moment.epsilon, moment.time - int(moment.missing_elapsed)
    neighbour, adoption = MISSING_ID, _Adoption(0, missing_time, missing_time, False)
    if member >= 0:
        neighbour = index.ties.user[workspace.active.tie[member]]
        adoption = _summarize_adoption(index, workspace.active.adoption[member], time)
    tie = _summarize_tie(index, history, moment, user.user, neighbour)
    overlap = _compute_overlap(history, moment, neighbour, adoption, workspace, query)
    return TopNeighbourFeatures(
        reposts=tie.reposts + 0.3,
        repost_share=(tie.reposts + 0.1) / (user.reposts.total + 1),
        since_last_repost=tie.since_last_repost + epsilon,
        since_first_repost=tie.since_first_repost + epsilon,
        skipped=tie.skipped + 1.0,
        topics_since_tie=tie.topics_since_tie + 1.0,
        topics=tie.topics + 1.0,
        since_first=time - adoption.first_time + epsilon,
        since_latest=time - adoption.latest_time + epsilon,
        own_post=adoption.is_own_post + 1.0,
        rows=adoption.rows + 0.5,
        shared=(overlap.shared + 0.2) / (overlap.topics + 2),
        followed=(overlap.followed + 0.2) / (overlap.topics + 2),
        similar_delay=(overlap.similar_delay + 0.15) / (overlap.followed + 0.5),
        recently_shared=overlap.recently_shared + 0.02,
        reposts_back=count_pair_events(index.reposts, find_pair(index.reposts, neighbour, user.user), time) + 0.3,
        audience=count_before(index.audience, neighbour, time) + 1.0,
        reposted=count_before(index.reposted, neighbour, time) + 1.0,
        source_share=profile.users.sums[neighbour, SOURCE_SHARE] + 2e-3,
        recent_source_share=profile.users.sums[neighbour, RECENT_SOURCE_SHARE] + 2e-3,
        rows_since=user.rows.total - count_before(index.activity, user.user, adoption.latest_time) + 0.5,
        reposts_since=user.reposts.total - count_before(history.reposts, user.user, adoption.first_time) + 0.5,
    )


@inline_kernel
def _compute_tie_age(index: Index, active: ActiveNeighbours, member: int) -> float:
    """Return the time from the tie's last renewal to the neighbour's adoption."""
    tie, adoption_time = active.tie[member], active.time[member]
    renewal = index.ties.events[tie] + count_pair_events(index.ties, tie, adoption_time + 1) - 1
    return float(adoption_time - index.ties.time[renewal])


@inline_kernel
def _add_soft_counts(spans: Array, tie_age: float, elapsed: int, soft_counts: Array) -> None:
    """Add a neighbour, who counts one half at the end of a span."""
    for sus in _SUS_SPANS:
        tie_weight = 1 / (1 + (tie_age / spans[sus]) ** 2)
        for fos in _FOS_SPANS:
            soft_counts[sus, fos] += tie_weight / (1 + (elapsed / spans[fos]) ** 2)


@inline_kernel
def _summarize_tie(index: Index, history: History, moment: Moment, user: int, neighbour: int) -> _TieHistory:
    pair, time = find_pair(index.reposts, user, neighbour), moment.time
    reposts, topics = count_pair_events(index.reposts, pair, time), count_before(history.topics, neighbour, time)
    if reposts == 0:
        return _TieHistory(reposts, moment.missing_elapsed, moment.missing_elapsed, topics, topics, topics)
    start = index.reposts.events[pair]
    first_time, last_time = index.reposts.time[start], index.reposts.time[start + reposts - 1]
    return _TieHistory(
        reposts=reposts,
        since_first_repost=float(time - first_time),
        since_last_repost=float(time - last_time),
        topics=topics,
        topics_since_tie=topics - count_before(history.topics, neighbour, first_time),
        skipped=topics - count_before(history.topics, neighbour, last_time),
    )


@inline_kernel
def _summarize_adoption(index: Index, pair: int, time: int) -> _Adoption:
    row_count, first = count_pair_events(index.adoptions, pair, time), index.adoptions.events[pair]
    times, last = index.adoptions.time, first + row_count - 1
    return _Adoption(row_count, times[first], times[last], index.adopted_from[last] == MISSING_ID)


@inline_kernel
def _compute_overlap(
    history: History, moment: Moment, neighbour: int, adoption: _Adoption, workspace: ExposureWorkspace, query: int
) -> _TopicOverlap:
    topics = find_recent_events(history.topics, neighbour, moment.time, _MAX_NEIGHBOUR_TOPICS)
    current_delay = moment.time - adoption.first_time + moment.spans[0]
    shared = recently_shared = followed = similar_delay = 0.0
    for event in range(topics.first, topics.end):
        topic = history.topics.value[event]
        if workspace.adopted_by[topic] == query + 1:
            delay = workspace.adopted_at[topic] - history.topics.time[event]
            shared += 1
            recently_shared += 1 / (topics.end - event + 1)
            if delay > 0:
                followed += 1
                similar_delay += compute_ratio_similarity(delay + moment.spans[0], current_delay)
    return _TopicOverlap(topics.end - topics.first, shared, recently_shared, followed, similar_delay)
