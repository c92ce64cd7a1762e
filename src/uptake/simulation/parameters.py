"""The validated options of `simulate`, which documents them. Durations are in seconds."""

from typing import NamedTuple


class BackgroundParameters(NamedTuple):
    """What users do without influence. `stay` and `topic_life` may be infinite."""

    row_count: int
    user_count: int
    topic_count: int
    group_count: int
    period: int
    own_post_share: float
    variety: float
    activity_skew: float
    fame_skew: float
    topic_skew: float
    stay: float
    session_size: float
    topic_life: float
    taste_share: float
    local_news: bool
    deadlines: bool
    head_start: float
    tie_head_start: float


class ContagionParameters(NamedTuple):
    """How adoptions spread along ties."""

    tau_sus: int
    tau_fos: int
    threshold: int
    authors_only: bool
