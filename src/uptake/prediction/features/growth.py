"""Features of a topic's growth, from which its further adopters are forecast. Durations are relative to the horizon."""

from typing import NamedTuple

import numpy as np

from uptake.data.index import MISSING_ID, Index, Timelines
from uptake.data.log import Log
from uptake.data.search import count_before, find_lower_bound
from uptake.durations import DAY
from uptake.graph.exposure_index import ExposureIndex, build_exposure_index
from uptake.jit.arrays import Array
from uptake.jit.decorators import inline_kernel, kernel
from uptake.prediction.features.events import EventWindow, compute_elapsed, find_recent_events, write_values
from uptake.prediction.features.history import History, build_history

_MAX_ADOPTERS, _MAX_TOPICS, _MAX_ROWS = 8, 64, 32
_MAX_ELAPSED = 1000  # horizons


class CountFeatures(NamedTuple):
    """The suffix `_1_k` means within the last 1/k of a horizon, and `_k` within the last k horizons."""

    adopters: float
    age: float
    since_adopter_1: float
    since_adopter_2: float
    since_adopter_4: float
    since_adopter_16: float
    adopters_1_384: float
    adopters_1_96: float
    adopters_1_24: float
    adopters_1_10: float
    adopters_1_4: float
    adopters_1_2: float
    adopters_1: float
    adopters_2: float
    adopters_4: float
    adopters_16: float
    rows: float
    rows_1_24: float
    rows_1_4: float
    rows_1: float
    rows_4: float


class ContextFeatures(NamedTuple):
    """The log's activity is relative to that of the last four horizons, since its level drifts."""

    exposures_1_24: float
    exposures_1_4: float
    exposures_1: float
    exposures_16: float
    repost_share: float
    last_source_share: float
    log_rows_1_24: float
    log_rows_1_4: float
    log_rows_1: float
    log_rows_day_ago: float  # in the coming quarter of a horizon, shifted into the past by whole days
    log_rows_week_ago: float  # in the coming horizon, shifted by whole weeks
    daily_cosine: float
    daily_sine: float
    last_adopter_audience: float
    last_adopter_topics: float
    last_adopter_outcome: float  # see `_summarize_outcomes`
    latest_adopters_topics: float
    latest_adopters_outcome: float
    author_reposted: float  # the author is the last row's source, or else its user
    author_reposts_per_topic: float
    author_reposts_per_row: float
    author_recent_reposts_per_row: float


_COUNT_FEATURE_COUNT = len(CountFeatures._fields)
GROWTH_FEATURE_NAMES = (
    *(f"count.{name}" for name in CountFeatures._fields),
    *(f"context.{name}" for name in ContextFeatures._fields),
)


def compute_growth_features(log: Log, horizon: int, topics: Array, times: Array) -> Array:
    """Return the moment × feature matrix. As with the ranker's features, each is a logarithm."""
    values = np.empty((len(topics), len(GROWTH_FEATURE_NAMES)), np.float32)
    history, exposures = log.get_cached(build_history), log.get_cached(build_exposure_index)
    _fill_growth(log.index, history, exposures, horizon, np.array(topics, np.int64), np.array(times, np.int64), values)
    return np.log(values, out=values)


@kernel
def _fill_growth(
    index: Index, history: History, exposures: ExposureIndex, horizon: int, topics: Array, times: Array, values: Array
) -> None:
    for query in range(len(values)):
        topic, time, row = topics[query], times[query], values[query]
        write_values(row, 0, _compute_counts(history.adopters, history.topic_rows, topic, time, horizon))
        write_values(row, _COUNT_FEATURE_COUNT, _compute_context(index, history, exposures, topic, time, horizon))


@inline_kernel
def _compute_counts(adopters: Timelines, rows: Timelines, topic: int, time: int, horizon: int) -> CountFeatures:
    missing, epsilon = float(_MAX_ELAPSED) * horizon, horizon / 10_000
    window = find_recent_events(adopters, topic, time, 0)
    age = compute_elapsed(adopters, window, window.total, time, missing)
    return CountFeatures(
        adopters=window.total + 1.0,
        age=min(age, missing) + epsilon,
        since_adopter_1=min(compute_elapsed(adopters, window, 1, time, age), missing) + epsilon,
        since_adopter_2=min(compute_elapsed(adopters, window, 2, time, age), missing) + epsilon,
        since_adopter_4=min(compute_elapsed(adopters, window, 4, time, age), missing) + epsilon,
        since_adopter_16=min(compute_elapsed(adopters, window, 16, time, age), missing) + epsilon,
        adopters_1_384=_count_recent(adopters, topic, time, horizon // 384),
        adopters_1_96=_count_recent(adopters, topic, time, horizon // 96),
        adopters_1_24=_count_recent(adopters, topic, time, horizon // 24),
        adopters_1_10=_count_recent(adopters, topic, time, horizon // 10),
        adopters_1_4=_count_recent(adopters, topic, time, horizon // 4),
        adopters_1_2=_count_recent(adopters, topic, time, horizon // 2),
        adopters_1=_count_recent(adopters, topic, time, horizon),
        adopters_2=_count_recent(adopters, topic, time, 2 * horizon),
        adopters_4=_count_recent(adopters, topic, time, 4 * horizon),
        adopters_16=_count_recent(adopters, topic, time, 16 * horizon),
        rows=count_before(rows, topic, time) + 1.0,
        rows_1_24=_count_recent(rows, topic, time, horizon // 24),
        rows_1_4=_count_recent(rows, topic, time, horizon // 4),
        rows_1=_count_recent(rows, topic, time, horizon),
        rows_4=_count_recent(rows, topic, time, 4 * horizon),
    )


@inline_kernel
def _compute_context(
    index: Index, history: History, exposures: ExposureIndex, topic: int, time: int, horizon: int
) -> ContextFeatures:
    adopters, times = find_recent_events(history.adopters, topic, time, _MAX_ADOPTERS), index.rows.time
    last_adopter = MISSING_ID
    last_outcome = last_topics = outcome_sum = topic_sum = log_topic_sum = 0.0
    for adoption in range(adopters.first, adopters.end):
        last_adopter, max_topics = history.adopters.value[adoption], _MAX_TOPICS // min(adopters.end - adoption, 4)
        last_outcome, last_topics = _summarize_outcomes(history, last_adopter, max_topics, topic, time, horizon)
        outcome_sum += last_outcome
        topic_sum += last_topics
        log_topic_sum += np.log1p(last_topics)
    repost_share, last_source_share, author = _summarize_sources(index, history, topic, time)
    reposted = find_recent_events(index.reposted, author, time, _MAX_TOPICS)
    day_shift, week_shift = -(-horizon // 4 // DAY) * DAY, -(-horizon // (7 * DAY)) * 7 * DAY
    day_angle, log_rows = 2 * np.pi * (time % DAY) / DAY, _count_log_rows(times, time, 4 * horizon)
    recent_reposts = _count_recent(index.reposted, author, time, 16 * horizon)
    return ContextFeatures(
        exposures_1_24=_count_exposures(exposures, topic, time, horizon // 24),
        exposures_1_4=_count_exposures(exposures, topic, time, horizon // 4),
        exposures_1=_count_exposures(exposures, topic, time, horizon),
        exposures_16=_count_exposures(exposures, topic, time, 16 * horizon),
        repost_share=repost_share,
        last_source_share=last_source_share,
        log_rows_1_24=_count_log_rows(times, time, horizon // 24) / log_rows,
        log_rows_1_4=_count_log_rows(times, time, horizon // 4) / log_rows,
        log_rows_1=_count_log_rows(times, time, horizon) / log_rows,
        log_rows_day_ago=_count_shifted_rows(times, time, horizon // 4, day_shift) / log_rows,
        log_rows_week_ago=_count_shifted_rows(times, time, horizon, week_shift) / log_rows,
        daily_cosine=np.exp(np.cos(day_angle)),
        daily_sine=np.exp(np.sin(day_angle)),
        last_adopter_audience=count_before(index.audience, last_adopter, time) + 1.0,
        last_adopter_topics=last_topics + 1,
        last_adopter_outcome=(last_outcome + 0.3) / (last_topics + 2),
        latest_adopters_topics=np.exp(log_topic_sum / max(adopters.end - adopters.first, 1)),
        latest_adopters_outcome=np.exp(outcome_sum / (topic_sum + 0.5)),
        author_reposted=reposted.total + 1.0,
        author_reposts_per_topic=(reposted.end - reposted.first + 1) / (_count_topic_changes(index, reposted) + 1),
        author_reposts_per_row=(reposted.total + 0.5) / (count_before(index.activity, author, time) + 5),
        author_recent_reposts_per_row=recent_reposts / (_count_recent(index.activity, author, time, 16 * horizon) + 5),
    )


@kernel
def _count_recent(events: Timelines, key: int, time: int, duration: int) -> float:
    """Return 1 + the number of events in `duration`, not counting the microsecond that separates a query from them."""
    return count_before(events, key, time) - count_before(events, key, time - 1 - duration) + 1.0


@inline_kernel
def _count_exposures(exposures: ExposureIndex, topic: int, time: int, duration: int) -> float:
    start, adoptions = exposures.adoptions.start[topic], exposures.adoptions
    first, end = count_before(adoptions, topic, time - 1 - duration), count_before(adoptions, topic, time)
    return exposures.offsets[start + end] - exposures.offsets[start + first] + 1.0


@inline_kernel
def _count_log_rows(times: Array, time: int, duration: int) -> float:
    end = find_lower_bound(times, 0, len(times), time)
    return end - find_lower_bound(times, 0, end, time - 1 - duration) + 1.0


@inline_kernel
def _count_shifted_rows(times: Array, time: int, duration: int, shift: int) -> float:
    """Count the rows in the `duration` from `time` − `shift`, or in the one before `time` if the log had none then."""
    count = _count_log_rows(times, time - shift + duration, duration)
    return count if count > 1 else _count_log_rows(times, time, duration)


@inline_kernel
def _summarize_outcomes(
    history: History, user: int, max_topics: int, topic: int, time: int, horizon: int
) -> tuple[float, float]:
    """Return the weighted sum of log(1 + the adopters within a horizon after) over the user's other adoptions.

    Also returns the sum of the weights. An adoption counts less if its horizon has not ended.
    """
    total = total_weight = 0.0
    adoptions = find_recent_events(history.topics, user, time, max_topics)
    for event in range(adoptions.first, adoptions.end):
        other_topic, adoption_time = history.topics.value[event], history.topics.time[event]
        if other_topic != topic:
            end = min(adoption_time + horizon + 1, time)
            weight = np.sqrt((end - adoption_time) / horizon)
            total += weight * np.log(count_before(history.adopters, other_topic, end) - history.position[event])
            total_weight += weight
    return total, total_weight


@inline_kernel
def _summarize_sources(index: Index, history: History, topic: int, time: int) -> tuple[float, float, int]:
    """Return the shares of the topic's latest rows that are reposts and that have the last source, and the author."""
    rows, sources = find_recent_events(history.topic_rows, topic, time, _MAX_ROWS), index.rows.source
    if not rows.total:
        return 0.5, 0.5, MISSING_ID
    last_row, size = history.topic_rows.value[rows.end - 1], rows.end - rows.first + 1
    repost_count = same_source_count = 0.5
    for event in range(rows.first, rows.end):
        source = sources[history.topic_rows.value[event]]
        repost_count += source != MISSING_ID
        same_source_count += source == sources[last_row]
    author = index.rows.user[last_row] if sources[last_row] == MISSING_ID else sources[last_row]
    return repost_count / size, same_source_count / size, int(author)


@inline_kernel
def _count_topic_changes(index: Index, reposted: EventWindow) -> int:
    """Count the runs of equal topics among these reposts of a user, which approximates their distinct topics."""
    count, previous_topic = 0, MISSING_ID
    for event in range(reposted.first, reposted.end):
        topic = index.rows.topic[index.reposted.value[event]]
        count += topic != previous_topic
        previous_topic = topic
    return count
