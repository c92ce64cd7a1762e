"""What `inspect` and `run` report about a log before any study runs."""

import shlex
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from uptake.cascades.diagnostics import assess_sufficiency
from uptake.cascades.sampler import SamplingOptions
from uptake.data.log import NO_TIES, Log, to_datetime_index
from uptake.data.statistics import count_users, estimate_resolution, find_outlier_rows, find_period
from uptake.durations import HOUR, MAX_TIME, describe_duration
from uptake.effects import design as effects_design
from uptake.sampling.filters import compute_filter_times
from uptake.sampling.pairs import draw_sample
from uptake.sampling.protocols import MIN_PAIRS, MIN_TOPICS, STRICT, is_insufficient

_FILTERS = ("all", "R30", "R60", "R100", "H20", "H40")
_COLLECTION_TOPIC_SHARE = 0.8
_EXAMPLE_COUNT = 3
_MAX_ID_LENGTH = 70
_REQUIREMENT = f"{MIN_PAIRS} pairs on {MIN_TOPICS} topics"


class Assessment(NamedTuple):
    """Whether a log has enough data for one study."""

    study: str  # its key in the config
    is_sufficient: bool
    message: str


def describe_log(log: Log) -> Iterator[str]:
    """Yield lines on how the log was read, what it holds, and what looks wrong in it."""
    yield from log.notes
    yield ""
    yield from (f"{label:12}{value}" for label, value in _summarize_log(log).items())
    yield from _describe_outliers(log)
    yield from _describe_collection_topics(log)


def describe_studies(log: Log, horizon: str) -> Iterator[str]:
    """Yield lines on how many users pass each usual filter, and whether each study has enough data."""
    counts = (f"{name} {np.count_nonzero(compute_filter_times(log, name) < MAX_TIME):,}" for name in _FILTERS)
    yield f"\nUsers left by each filter: {', '.join(counts)}\n"
    if len(log.index.ties.user):
        yield from (assessment.message for assessment in assess_studies(log, horizon))
    else:
        yield f"Not enough data. {NO_TIES}"


def assess_studies(log: Log, horizon: str) -> list[Assessment]:
    """Assess each study under the default settings of `run`."""
    return [*_assess_effects(log), _assess_span_study(log), _assess_cascade_study(log, horizon)]


def _summarize_log(log: Log) -> dict[str, str]:
    period, user_counts = find_period(log), count_users(log)
    start, end = to_datetime_index(np.array(period))
    users = f"{user_counts.acting:,} who post or repost"
    if user_counts.passive:
        users += f", and {user_counts.passive:,} who are only reposted{' or in the follows' if log.has_follows else ''}"
    if user_counts.passive_repost_share:
        users += (
            f". {user_counts.passive_repost_share:.0%} of the reposts point to the latter, "
            "who can never be active neighbours"
        )
    topic_sizes = np.bincount(log.index.rows.topic)
    largest = np.argsort(-topic_sizes, kind="stable")[:_EXAMPLE_COUNT]
    summary = {
        "Rows": f"{len(log):,}, of which {len(log.index.reposts.time):,} are reposts",
        "Duplicates": f"{log.duplicates:,}, counted once",
        "Users": users,
        "Topics": f"{len(log.topics):,}",
        "Largest": ", ".join(f"{log.topics[topic][:_MAX_ID_LENGTH]} ({topic_sizes[topic]:,})" for topic in largest),
        "Follows" if log.has_follows else "Ties": f"{len(log.index.ties.user):,}",
        "Period": f"{start:%Y-%m-%d %H:%M} to {end:%Y-%m-%d %H:%M} UTC, "
        + describe_duration((period.end - period.start) / HOUR),
        "Resolution": describe_duration(log.get_cached(estimate_resolution) / HOUR),
    }
    column_lists = {
        "Attributes": [*log.user_attributes.columns, *log.topic_attributes.columns],
        "Ignored": log.ignored_columns,
    }
    return summary | {label: ", ".join(columns) for label, columns in column_lists.items() if columns}


def _describe_outliers(log: Log) -> Iterator[str]:
    if not len(outliers := find_outlier_rows(log)):
        return
    yield (
        f"\nRows dated far outside this period: {len(outliers):,}. They are kept, but no default span or time is "
        "derived from them. --since and --until leave them out."
    )
    rows = log.index.rows
    if len(outliers) > 2 * _EXAMPLE_COUNT:
        outliers = np.append(outliers[:_EXAMPLE_COUNT], outliers[-_EXAMPLE_COUNT:])
    examples = log.decode_rows(rows.user[outliers], rows.topic[outliers], rows.time[outliers])
    for user, topic, time in examples.itertuples(index=False):
        yield f"  {time:%Y-%m-%d %H:%M}  user {user[:_MAX_ID_LENGTH]!r}, topic {topic[:_MAX_ID_LENGTH]!r}"


def _describe_collection_topics(log: Log) -> Iterator[str]:
    shares = np.bincount(log.index.rows.topic) / _count_posts(log)
    for topic in np.flatnonzero(shares >= _COLLECTION_TOPIC_SHARE)[:_EXAMPLE_COUNT] if len(shares) > 1 else ():
        name = log.topics[topic]
        yield (
            f"\nThe topic {name!r} is on nearly every post ({min(shares[topic], 1):.0%}). If the data was collected "
            f"by it, users who did not adopt it are missing: leave it out with --exclude-topic {shlex.quote(name)}."
        )


def _count_posts(log: Log) -> int:
    """Count the distinct pairs of user and time: a post with three hashtags is three rows."""
    activity = log.index.activity
    is_first = np.append(True, activity.time[1:] != activity.time[:-1])
    is_first[activity.start[activity.start < len(is_first)]] = True
    return int(is_first.sum())


def _assess_effects(log: Log) -> Iterator[Assessment]:
    """Yield only a negative assessment: any other would take the fit itself."""
    if len(log.topics) < effects_design.MIN_TOPICS:
        message = f"Effects model: not enough data. It needs {effects_design.MIN_TOPICS} topics, not {len(log.topics)}."
        yield Assessment("influence", False, message)


def _assess_span_study(log: Log) -> Assessment:
    positives = draw_sample(log).rows.query("label == 1")
    for split in STRICT.held_out_splits:
        topics = positives["topic"][positives["split"] == split]
        if is_insufficient(len(topics), topics.nunique()):
            message = (
                f"Span study: not enough data to choose spans. Its {split} split has {len(topics):,} pairs on "
                f"{topics.nunique():,} topics, and needs {_REQUIREMENT}."
            )
            return Assessment("spans", False, message)
    message = f"Span study: enough data, with {len(positives):,} pairs of an adopter and a non-adopter."
    return Assessment("spans", True, message)


def _assess_cascade_study(log: Log, horizon: str) -> Assessment:
    is_sufficient, description = assess_sufficiency(log, SamplingOptions.parse(log, horizon=horizon))
    return Assessment("cascades", is_sufficient, f"Cascade study: {description}")
