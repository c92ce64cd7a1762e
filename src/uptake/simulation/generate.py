"""`simulate`: validate the options, draw the rows and format them as a log."""

import math
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from uptake.data.index import MISSING_ID
from uptake.data.log import to_datetime_index
from uptake.durations import DAY, HOUR, SECOND, Duration, parse_hours
from uptake.errors import UptakeError
from uptake.jit.arrays import Array
from uptake.simulation.background import PotentialTies, SimulatedRows, draw_background
from uptake.simulation.contagion import MIN_PROBABILITY, spread_adoptions
from uptake.simulation.parameters import BackgroundParameters, ContagionParameters
from uptake.validation import validate_integer

_START_TIME = 1_704_067_200  # 2024-01-01, in Unix seconds
_FLAG_SHARES = {"has_link": 0.4, "has_mention": 0.3, "has_hashtag": 0.5}
_MAX_SKEW = 5


def simulate(
    rows: int = 80_000,
    seed: int = 0,
    *,
    users: int | None = None,
    topics: int | None = None,
    rows_per_topic: float = 60,
    days: float = 60,
    contagion: float | None = None,
    tau_sus: Duration = 168,
    tau_fos: Duration = 24,
    threshold: int = 1,
    strong_share: float = 0,
    strong_factor: float = 40,
    authors_only: bool = False,
    own_posts: float = 0.2,
    variety: float = 1,
    groups: int | None = None,
    activity_skew: float = 0.5,
    fame_skew: float = 0.5,
    topic_skew: float = 0.5,
    topic_life: Duration = "7d",
    deadlines: bool = False,
    stay: Duration = math.inf,
    sitting: float = 1,
    tastes: float = 0,
    local_news: bool = False,
    head_start: Duration = 0,
    tie_head_start: Duration = 0,
    ground_truth: bool = False,
) -> pd.DataFrame:
    """Simulate a log with known influence, or with none.

    Users post and repost spontaneously. In addition, an adoption spreads to each user who reposted the adopter within
    `tau_sus`, with probability `contagion`: that user reposts it at a uniform time within `tau_fos`.

    Parameters
    ----------
    rows, seed
        The number of rows, and the seed of every draw.
    users, topics, rows_per_topic
        The numbers of users and topics to draw from. By default there is a user per 160 rows, and a topic per
        `rows_per_topic`.
    days
        The length of the log.
    contagion
        The probability that an adoption spreads along a tie; 0 gives no influence. By default an adoption reaches
        about half a user.
    tau_sus, tau_fos
        The planted spans.
    threshold
        An adoption spreads to a user only if, with it, this many of their neighbours adopted within `tau_fos`. Above 1,
        contagion is complex.
    strong_share, strong_factor
        A random `strong_share` of the users have `strong_factor` times the `contagion`, at most 1.
    authors_only
        Whether a topic's first row is its only own post, and the only adoption that spreads.
    own_posts
        The share of own posts among the spontaneous rows.
    variety
        The number of accounts from which a user picks sources, per row of theirs. Less gives fewer, stronger ties.
    groups
        The number of communities, which hold most of their members' ties. By default one per 50 users.
    activity_skew, fame_skew, topic_skew
        The standard deviation of the logarithm of a user's rate of rows, of their probability of being picked as a
        source, and of a topic's size. 0 makes all equal; 2 gives the tails of a real platform.
    topic_life
        The mean time from a topic's start to a row on it. Hours give news; `inf` gives steady topics.
    deadlines
        Whether topics build up over `topic_life` and stop at once, instead of starting at once and fading.
    stay
        For how long each user is active.
    sitting
        The mean number of rows in a session, which are minutes apart.
    tastes
        The share of rows that are on the topics of the user's own group.
    local_news
        Whether a topic starts at a different time in each group.
    head_start
        How much sooner the most famous user hears of a topic than the least famous.
    tie_head_start
        Each user hears of topics up to this much sooner, and picks sources who hear sooner still.
    ground_truth
        Whether to add the columns `caused` (the row spread from its source) and `contagion` (the user's probability).

    Returns
    -------
    pandas.DataFrame
        `user`, `source`, `topic` and `time` in time order, and three flags that affect nothing.

    Raises
    ------
    UptakeError
        If an option is invalid.

    Examples
    --------
    >>> list(simulate(rows=1000, contagion=0))
    ['user', 'source', 'topic', 'time', 'has_link', 'has_mention', 'has_hashtag']
    """
    rows = validate_integer(rows, "rows", minimum=1)
    users = max(20, rows // 160) if users is None else validate_integer(users, "users", minimum=2)
    if topics is None:
        topics = math.ceil(rows / _validate_number(rows_per_topic, "rows_per_topic", minimum=1))
    topics = validate_integer(topics, "topics", minimum=1)
    groups = math.ceil(users / 50) if groups is None else validate_integer(groups, "groups", minimum=1)
    period = _validate_number(days, "days", minimum=0.01, maximum=36_500) * (DAY // SECOND)
    spreading = ContagionParameters(
        tau_sus=round(min(_parse_seconds(tau_sus, "tau_sus"), period)),
        tau_fos=round(min(_parse_seconds(tau_fos, "tau_fos"), period)),
        threshold=validate_integer(threshold, "threshold", minimum=1),
        authors_only=_validate_boolean(authors_only, "authors_only"),
    )
    background = BackgroundParameters(
        row_count=rows,
        user_count=users,
        topic_count=topics,
        group_count=min(groups, users, topics),
        period=round(period),
        own_post_share=_validate_number(own_posts, "own_posts", maximum=1) * (not authors_only),
        variety=_validate_number(variety, "variety", maximum=10),
        activity_skew=_validate_number(activity_skew, "activity_skew", maximum=_MAX_SKEW),
        fame_skew=_validate_number(fame_skew, "fame_skew", maximum=_MAX_SKEW),
        topic_skew=_validate_number(topic_skew, "topic_skew", maximum=_MAX_SKEW),
        stay=_parse_seconds(stay, "stay"),
        session_size=_validate_number(sitting, "sitting", minimum=1),
        topic_life=_parse_seconds(topic_life, "topic_life"),
        taste_share=_validate_number(tastes, "tastes", maximum=1),
        local_news=_validate_boolean(local_news, "local_news"),
        deadlines=_validate_boolean(deadlines, "deadlines"),
        head_start=0 if head_start == 0 else min(_parse_seconds(head_start, "head_start"), period),
        tie_head_start=0 if tie_head_start == 0 else min(_parse_seconds(tie_head_start, "tie_head_start"), period),
    )
    if contagion is None:
        mean_audience = rows / users * spreading.tau_sus / background.period
        contagion = 0.5 / max(mean_audience, 2)
    probabilities = np.full(users, _validate_number(contagion, "contagion", maximum=1))
    strong_count = round(users * _validate_number(strong_share, "strong_share", maximum=1))
    strong_probability = min(1, contagion * _validate_number(strong_factor, "strong_factor"))
    _validate_boolean(ground_truth, "ground_truth")

    rng = np.random.default_rng(validate_integer(seed, "seed"))
    flags = {name: rng.random(topics) < share for name, share in _FLAG_SHARES.items()}
    drawn, ties = draw_background(background, rng)
    if strong_count:
        probabilities[rng.choice(users, strong_count, replace=False)] = strong_probability
    if authors_only or probabilities.max() > MIN_PROBABILITY:
        drawn = spread_adoptions(drawn, ties, probabilities, spreading, rng)
    columns: dict[str, Array] = {name: values[drawn.topic] for name, values in flags.items()}
    if ground_truth:
        columns |= {"caused": drawn.is_caused, "contagion": probabilities[drawn.user]}
    return _format_rows(drawn, ties, background).assign(**columns)


def _format_rows(rows: SimulatedRows, ties: PotentialTies, parameters: BackgroundParameters) -> pd.DataFrame:
    user_ids, topic_ids = (
        (prefix + pd.RangeIndex(count).astype("str")).array
        for prefix, count in (("u", parameters.user_count), ("t", parameters.topic_count))
    )
    source = np.where(rows.tie == MISSING_ID, MISSING_ID, ties.source[rows.tie])
    return pd.DataFrame(
        {
            "user": user_ids.take(rows.user),
            "source": user_ids.take(source, allow_fill=True),
            "topic": topic_ids.take(rows.topic),
            "time": to_datetime_index((_START_TIME + rows.time) * SECOND),
        }
    )


def _parse_seconds(duration: Duration, label: str) -> float:
    return parse_hours(duration, label) * (HOUR // SECOND)


def _validate_number(value: Any, label: str, minimum: float = 0, maximum: float = 1e9) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not minimum <= float(value) <= maximum:
        raise UptakeError(f"{label} must be a number from {minimum:,g} to {maximum:,.0f}, not {value!r}.")
    return float(value)


def _validate_boolean(value: object, label: str) -> bool:
    if not isinstance(value, bool):
        raise UptakeError(f"{label} must be true or false, not {value!r}.")
    return value
