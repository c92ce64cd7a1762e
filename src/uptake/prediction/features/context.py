"""What all features of a query share: the model's time scales, the moment, and the user's latest events."""

from typing import NamedTuple

from uptake.data.index import Index
from uptake.data.queries import Queries
from uptake.data.search import find_lower_bound
from uptake.jit.arrays import Array
from uptake.jit.decorators import inline_kernel
from uptake.prediction.features.events import EventWindow, compute_elapsed, find_recent_events
from uptake.prediction.features.history import History

SPAN_COUNT = 5
_MAX_USER_EVENTS = 128


class TimeScales(NamedTuple):
    """A model's durations, in microseconds."""

    spans: Array  # `SPAN_COUNT` ascending decay constants
    missing_elapsed: float  # the time since an event that has not happened; 0 derives it from the log's first row


class Moment(NamedTuple):
    """A topic at a time."""

    topic: int
    time: int
    adopter_count: int
    age: float
    row_count: int  # of the whole log
    epsilon: float  # added to every duration, so that its logarithm is finite
    missing_elapsed: float
    spans: Array


class Moments(NamedTuple):
    topics: Array
    times: Array


class UserEvents(NamedTuple):
    user: int
    rows: EventWindow
    reposts: EventWindow
    topics: EventWindow
    ties: EventWindow


@inline_kernel
def build_moment(index: Index, history: History, scales: TimeScales, topic: int, time: int) -> Moment:
    times, spans = index.rows.time, scales.spans
    adopters = find_recent_events(history.adopters, topic, time, 0)
    return Moment(
        topic=topic,
        time=time,
        adopter_count=adopters.total,
        age=compute_elapsed(history.adopters, adopters, adopters.total, time, 0.0),
        row_count=find_lower_bound(times, 0, len(times), time),
        epsilon=spans[0] / 8,
        missing_elapsed=scales.missing_elapsed or 2.0 * max(time - times[0], 0) + spans[-1],
        spans=spans,
    )


@inline_kernel
def find_user_events(index: Index, history: History, user: int, time: int) -> UserEvents:
    return UserEvents(
        user=user,
        rows=find_recent_events(index.activity, user, time, _MAX_USER_EVENTS),
        reposts=find_recent_events(history.reposts, user, time, _MAX_USER_EVENTS),
        topics=find_recent_events(history.topics, user, time, _MAX_USER_EVENTS),
        ties=find_recent_events(history.neighbours, user, time, _MAX_USER_EVENTS),
    )


@inline_kernel
def find_moment_end(queries: Queries, first: int) -> int:
    """Return the end of the run of queries that have the topic and time of query `first`."""
    end, topics, times = first + 1, queries.topic, queries.time
    while end < len(times) and topics[end] == topics[first] and times[end] == times[first]:
        end += 1
    return end
