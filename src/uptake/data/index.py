"""The array structures that hold an indexed log.

Users and topics are encoded as integers in the order of their ids. Times are microseconds since 1970, UTC.
"""

from typing import NamedTuple

from uptake.jit.arrays import Array

MISSING_ID = -1


class Rows(NamedTuple):
    """The unique rows, sorted by time, topic, user and source. An own post has the source `MISSING_ID`."""

    user: Array
    source: Array
    topic: Array
    time: Array


class Timelines(NamedTuple):
    """Events grouped by key. Those of key k are `start[k] : start[k + 1]`, sorted by time."""

    start: Array
    time: Array
    value: Array


class Pairs(NamedTuple):
    """Events grouped by key and user.

    The pairs of key k are `start[k] : start[k + 1]`, sorted by `user`.
    The events of pair p are `events[p] : events[p + 1]`, sorted by `time`.
    """

    start: Array
    user: Array
    events: Array
    time: Array


class Index(NamedTuple):
    """A log's rows, and their groupings that kernels search."""

    rows: Rows
    adoptions: Pairs  # topic → adopter
    adopted_from: Array  # the source of each event in `adoptions`
    reposts: Pairs  # user → source
    ties: Pairs  # user → followee; `reposts` itself if the log has no follows
    audience: Timelines  # user → each user who has a tie to them, at the time of its first event
    activity: Timelines  # user → the indices of their rows
    first_adoptions: Timelines  # user → the indices of the rows in which they first adopt a topic
    reposted: Timelines  # user → the indices of the rows that repost them
