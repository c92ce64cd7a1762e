"""Features of adoption order: who adopted just after the topic's latest adopters in their other topics."""

from typing import NamedTuple

import numpy as np

from uptake.data.log import Log
from uptake.data.search import count_before
from uptake.jit.decorators import inline_kernel
from uptake.prediction.features.accumulator import Accumulator, allocate_accumulator, clear_accumulator, insert_key
from uptake.prediction.features.context import Moment, UserEvents
from uptake.prediction.features.events import compute_decay, compute_ratio_similarity, find_recent_events
from uptake.prediction.features.history import History

_MAX_ADOPTERS, _MAX_MARKED_ADOPTERS = 16, 256
_TOPIC_DEPTHS = (64, 64, 64, 64, *[16] * (_MAX_ADOPTERS - 4))  # how many topics to read, by rank from the last adopter
_SUCCESSOR_COUNT, _PREDECESSOR_COUNT, _MAX_STEPS = 5, 2, 24

# A topic's row describes the latest adopters' adoptions of that other topic, each weighted by 1 / (1 + their rank).
# `_SIZE` doubles as `IS_USED`. The positions of the last adopter and the previous one count from 1, and 0 is none.
_SIZE, _WEIGHT, _WEIGHTED_POSITION, _LAST_POSITION, _LAST_TIME, _PREVIOUS_POSITION = _TOPIC_COLUMNS = range(6)
# A user's row sums over the adoptions that they followed, skipping users who have adopted this topic.
_USER_COLUMNS = range(12)
_HAS_ADOPTED, _NEXT_LAST, _NEAR_LAST, _NEXT, NEAR, _SIMILAR = _USER_COLUMNS[1:7]
_RECENT, _IMMEDIATE, _ADJACENT, _BEFORE, _BEST = _USER_COLUMNS[7:]


class Successors(NamedTuple):
    topics: Accumulator
    users: Accumulator


class SuccessionFeatures(NamedTuple):
    """`last` is the topic's last adopter; `next` means directly after, and `near` within five users after."""

    since_last: float  # with a far smaller epsilon than other durations, to mark queries just after an adoption
    last_topics: float
    candidates: float
    next_last: float
    near_last: float
    next_any: float
    near_any: float
    near_in_similar_topics: float
    near_in_recent_topics: float
    near_with_short_delay: float
    adjacent_last: float
    near_before: float
    best_topic: float
    after_last: float
    before_last: float
    after_last_0: float
    after_last_1: float
    after_last_recent: float
    simultaneous_with_last: float
    similar_delay: float
    between_last_two: float
    after_any: float
    before_any: float
    close_position: float
    max_weight: float


def allocate_successors(log: Log) -> Successors:
    return Successors(
        allocate_accumulator(len(log.topics), len(_TOPIC_COLUMNS)),
        allocate_accumulator(len(log.users), len(_USER_COLUMNS)),
    )


@inline_kernel
def fill_successors(history: History, moment: Moment, successors: Successors) -> None:
    clear_accumulator(successors.topics)
    clear_accumulator(successors.users)
    marked = find_recent_events(history.adopters, moment.topic, moment.time, _MAX_MARKED_ADOPTERS)
    for adoption in range(marked.first, marked.end):
        insert_key(successors.users, history.adopters.value[adoption])
        successors.users.sums[history.adopters.value[adoption], _HAS_ADOPTED] = 1
    # The second pass needs each topic's total weight from the first.
    for is_second_pass in (False, True):
        for rank in range(min(marked.total, _MAX_ADOPTERS)):
            adopter = history.adopters.value[marked.end - 1 - rank]
            topics = find_recent_events(history.topics, adopter, moment.time, _TOPIC_DEPTHS[rank])
            for event in range(topics.first, topics.end):
                if history.topics.value[event] == moment.topic:
                    continue
                if is_second_pass:
                    _add_successors(
                        history, moment, successors, event, rank, topics.end - topics.first, topics.end - event
                    )
                else:
                    _add_topic(history, moment, successors.topics, event, rank)


@inline_kernel
def _add_topic(history: History, moment: Moment, topics: Accumulator, event: int, rank: int) -> None:
    topic, position = history.topics.value[event], history.position[event]
    sums = topics.sums[topic]
    if insert_key(topics, topic):
        sums[_SIZE] = count_before(history.adopters, topic, moment.time)
    sums[_WEIGHT] += 1 / (rank + 1)
    sums[_WEIGHTED_POSITION] += position / (rank + 1)
    if rank == 0:
        sums[_LAST_POSITION], sums[_LAST_TIME] = position + 1, history.topics.time[event]
    elif rank == 1:
        sums[_PREVIOUS_POSITION] = position + 1


@inline_kernel
def _add_successors(
    history: History, moment: Moment, successors: Successors, event: int, rank: int, topic_count: int, topic_lag: int
) -> None:
    """Add the users around the adoption `event`, made by the adopter of this `rank`, in the order of its topic."""
    topic, adopters, users = history.topics.value[event], history.adopters, successors.users
    start, similarity = adopters.start[topic], successors.topics.sums[topic, _WEIGHT]
    origin, end = start + history.position[event], start + int(successors.topics.sums[topic, _SIZE])
    weight, found_count = 1 / ((rank + 1) * topic_count), 0
    for adoption in range(origin + 1, min(origin + _MAX_STEPS, end)):
        user = adopters.value[adoption]
        sums = users.sums[user]
        if sums[_HAS_ADOPTED]:
            continue
        insert_key(users, user)
        found_count += 1
        near = weight / found_count
        sums[NEAR] += near
        sums[_SIMILAR] += near * similarity**3
        sums[_RECENT] += near * topic_count / topic_lag
        sums[_IMMEDIATE] += near * compute_decay(adopters.time[adoption] - adopters.time[origin], moment.epsilon)
        sums[_BEST] = max(sums[_BEST], similarity / ((rank + 1) * found_count))
        sums[_NEXT] += weight * (found_count == 1)
        if rank == 0:
            sums[_NEAR_LAST] += near
            sums[_NEXT_LAST] += weight * (found_count == 1)
            sums[_ADJACENT] += adoption == origin + 1
        if found_count == _SUCCESSOR_COUNT:
            break
    for adoption in range(max(origin - _PREDECESSOR_COUNT, start), origin):
        insert_key(users, adopters.value[adoption])
        users.sums[adopters.value[adoption], _BEFORE] += weight / (origin - adoption)


@inline_kernel
def compute_succession_features(
    history: History, moment: Moment, successors: Successors, user: UserEvents
) -> SuccessionFeatures:
    spans, adopters = moment.spans, find_recent_events(history.adopters, moment.topic, moment.time, 0)
    since_last, last_topics = moment.missing_elapsed, 0
    if adopters.total:
        since_last = float(moment.time - history.adopters.time[adopters.end - 1])
        last_topics = count_before(history.topics, history.adopters.value[adopters.end - 1], moment.time)
    after_last = before_last = after_last_0 = after_last_1 = after_last_recent = simultaneous = similar_delay = 0.0
    between = after_any = before_any = close_position = max_weight = 0.0
    for event in range(user.topics.first, user.topics.end):
        topic_sums, position = successors.topics.sums[history.topics.value[event]], history.position[event]
        weight = topic_sums[_WEIGHT]
        if weight == 0:
            continue
        offset = position - topic_sums[_WEIGHTED_POSITION] / weight
        after_any += weight * (offset > 0)
        before_any += weight * (offset <= 0)
        close_position += weight**2 / (4 + abs(offset))
        max_weight = max(max_weight, weight)
        if topic_sums[_LAST_POSITION] == 0:
            continue
        delay = abs(history.topics.time[event] - topic_sums[_LAST_TIME])
        simultaneous += compute_decay(delay, spans[0] / 128)
        if position < topic_sums[_LAST_POSITION]:
            before_last += 1
            between += 0 < topic_sums[_PREVIOUS_POSITION] <= position
        else:
            after_last += 1
            after_last_0 += compute_decay(delay, spans[0])
            after_last_1 += compute_decay(delay, spans[1])
            after_last_recent += 1 / (user.topics.end - event)
            similar_delay += compute_ratio_similarity(delay + moment.epsilon, since_last + moment.epsilon)
    sums, size = successors.users.sums[user.user], np.sqrt(user.topics.end - user.topics.first + 1)
    return SuccessionFeatures(
        since_last=since_last + spans[0] / 65_536,
        last_topics=last_topics + 0.5,
        candidates=successors.users.size[0] + 1.0,
        next_last=sums[_NEXT_LAST] + 0.01,
        near_last=sums[_NEAR_LAST] + 5e-3,
        next_any=sums[_NEXT] + 3e-3,
        near_any=sums[NEAR] + 2e-3,
        near_in_similar_topics=sums[_SIMILAR] + 1e-3,
        near_in_recent_topics=sums[_RECENT] + 3e-3,
        near_with_short_delay=sums[_IMMEDIATE] + 1e-3,
        adjacent_last=sums[_ADJACENT] + 0.3,
        near_before=sums[_BEFORE] + 3e-3,
        best_topic=sums[_BEST] + 0.02,
        after_last=after_last + 0.3,
        before_last=before_last + 0.3,
        after_last_0=after_last_0 + 0.02,
        after_last_1=after_last_1 + 0.05,
        after_last_recent=after_last_recent + 0.03,
        simultaneous_with_last=simultaneous + 0.02,
        similar_delay=similar_delay + 0.05,
        between_last_two=between + 0.3,
        after_any=after_any / size + 0.03,
        before_any=before_any / size + 0.03,
        close_position=close_position / size + 2e-3,
        max_weight=max_weight + 0.1,
    )
