"""Features of the user alone: how much they post, how recently, and at what times of day and week."""

from typing import NamedTuple

from uptake.data.index import Index
from uptake.data.search import count_before
from uptake.durations import DAY, HOUR
from uptake.jit.decorators import inline_kernel
from uptake.prediction.features.context import Moment, UserEvents
from uptake.prediction.features.events import (
    compute_cyclic_distance,
    compute_decay,
    compute_elapsed,
    count_decayed,
    find_recent_events,
)
from uptake.prediction.features.history import History


class ActivityFeatures(NamedTuple):
    """`since_*_k` is the time since the k-th latest event, and `decayed_*_k` a count that decays over span k."""

    rows: float
    topics: float
    reposts: float
    ties: float
    reposted: float
    audience: float
    log_rows_since: float  # idle time in rows of the log, which discounts periods in which nobody posts
    since_first_row: float
    since_row_1: float
    since_row_2: float
    since_row_4: float
    since_row_16: float
    since_repost_1: float
    since_repost_3: float
    since_topic_1: float
    since_topic_3: float
    since_reposted: float
    decayed_rows_0: float
    decayed_rows_1: float
    decayed_rows_2: float
    decayed_rows_3: float
    decayed_rows_4: float
    decayed_reposts_0: float
    decayed_reposts_1: float
    decayed_reposts_2: float
    decayed_reposts_3: float
    decayed_reposts_4: float
    decayed_topics_0: float
    decayed_topics_1: float
    decayed_topics_2: float
    decayed_topics_3: float
    decayed_topics_4: float


class ClockFeatures(NamedTuple):
    """The share of the user's rows near this time of day or week, with a prior of one row at a uniform time."""

    quarter_hour: float
    hour: float
    four_hours: float
    recent_hour: float
    weekday: float
    weekend: float


@inline_kernel
def compute_activity_features(index: Index, history: History, moment: Moment, user: UserEvents) -> ActivityFeatures:
    time, missing, epsilon, activity = moment.time, moment.missing_elapsed, moment.epsilon, index.activity
    reposted = find_recent_events(index.reposted, user.user, time, 0)
    rows = count_decayed(activity, user.rows, time, moment.spans)
    reposts = count_decayed(history.reposts, user.reposts, time, moment.spans)
    topics = count_decayed(history.topics, user.topics, time, moment.spans)
    last_row = activity.value[user.rows.end - 1] if user.rows.total else -1
    return ActivityFeatures(
        rows=user.rows.total + 0.5,
        topics=user.topics.total + 0.5,
        reposts=user.reposts.total + 0.5,
        ties=user.ties.total + 0.5,
        reposted=reposted.total + 0.5,
        audience=count_before(index.audience, user.user, time) + 0.5,
        log_rows_since=float(moment.row_count - last_row),
        since_first_row=compute_elapsed(activity, user.rows, user.rows.total, time, missing) + epsilon,
        since_row_1=compute_elapsed(activity, user.rows, 1, time, missing) + epsilon,
        since_row_2=compute_elapsed(activity, user.rows, 2, time, missing) + epsilon,
        since_row_4=compute_elapsed(activity, user.rows, 4, time, missing) + epsilon,
        since_row_16=compute_elapsed(activity, user.rows, 16, time, missing) + epsilon,
        since_repost_1=compute_elapsed(history.reposts, user.reposts, 1, time, missing) + epsilon,
        since_repost_3=compute_elapsed(history.reposts, user.reposts, 3, time, missing) + epsilon,
        since_topic_1=compute_elapsed(history.topics, user.topics, 1, time, missing) + epsilon,
        since_topic_3=compute_elapsed(history.topics, user.topics, 3, time, missing) + epsilon,
        since_reposted=compute_elapsed(index.reposted, reposted, 1, time, missing) + epsilon,
        decayed_rows_0=rows[0],
        decayed_rows_1=rows[1],
        decayed_rows_2=rows[2],
        decayed_rows_3=rows[3],
        decayed_rows_4=rows[4],
        decayed_reposts_0=reposts[0],
        decayed_reposts_1=reposts[1],
        decayed_reposts_2=reposts[2],
        decayed_reposts_3=reposts[3],
        decayed_reposts_4=reposts[4],
        decayed_topics_0=topics[0],
        decayed_topics_1=topics[1],
        decayed_topics_2=topics[2],
        decayed_topics_3=topics[3],
        decayed_topics_4=topics[4],
    )


@inline_kernel
def compute_clock_features(index: Index, moment: Moment, user: UserEvents) -> ClockFeatures:
    is_weekend, times = _is_weekend(moment.time), index.activity.time
    row_count = total_weight = 1.0
    quarter_hour, hour, four_hours, recent_hour = 0.033, 0.125, 0.42, 0.125
    weekday, weekend = 0.2, 2 / 7 if is_weekend else 5 / 7
    for event in range(user.rows.first, user.rows.end):
        elapsed = moment.time - times[event]
        # The latest 12 hours measure recency, not routine. A post on several topics counts once.
        if elapsed < DAY // 2 or (event > user.rows.first and times[event] == times[event - 1]):
            continue
        hours_apart = compute_cyclic_distance(elapsed, DAY) / HOUR
        days_apart = compute_cyclic_distance(elapsed, 7 * DAY) / DAY
        weight = compute_decay(elapsed, moment.spans[3])
        row_count += 1
        total_weight += weight
        quarter_hour += 1 / (1 + (4 * hours_apart) ** 2)
        hour += 1 / (1 + hours_apart**2)
        four_hours += 1 / (1 + (hours_apart / 4) ** 2)
        recent_hour += weight / (1 + hours_apart**2)
        weekday += 1 / (1 + (2 * days_apart) ** 2)
        weekend += _is_weekend(times[event]) == is_weekend
    return ClockFeatures(
        quarter_hour=quarter_hour / row_count,
        hour=hour / row_count,
        four_hours=four_hours / row_count,
        recent_hour=recent_hour / total_weight,
        weekday=weekday / row_count,
        weekend=weekend / row_count,
    )


@inline_kernel
def _is_weekend(time: int) -> bool:
    return (time // DAY + 3) % 7 >= 5  # 1970 began on a Thursday
