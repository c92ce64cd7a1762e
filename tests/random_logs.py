"""Small random logs on a half-hour grid, so that rows often share a time or lie on the boundary of a window."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

import uptake
from tests.reference.spans import ReferenceLog

LOG_KINDS = ("reposts", "timed follows", "untimed follows", "no sources")


class RandomCase(NamedTuple):
    frame: pd.DataFrame
    follows: pd.DataFrame | None
    log: uptake.Log
    reference: ReferenceLog
    queries: pd.DataFrame


def to_timestamp(hours):
    """Convert hours since the start of a random log to pandas times."""
    return pd.Timestamp("2024-03-01", tz="UTC") + pd.to_timedelta(hours, unit="h")


@cache
def generate_case(seed, kind="reposts", row_count=400, user_count=14, topic_count=12, hours=40):
    """Return a log of one of `LOG_KINDS` with 150 queries. The result is cached, so callers must not modify it."""
    rng = np.random.default_rng(seed)
    weights = rng.lognormal(size=user_count)

    def draw_users(size):
        return rng.choice([f"u{number}" for number in range(user_count)], size, p=weights / weights.sum())

    def draw_times(size):
        return to_timestamp(rng.integers(2 * hours, size=size) / 2)

    def draw_events(size):
        return pd.DataFrame(
            {"user": draw_users(size), "topic": rng.integers(topic_count, size=size).astype(str)}
        ).assign(time=draw_times(size))

    frame = draw_events(row_count)
    own_post_share = 1 if kind == "no sources" else 0.2
    frame["source"] = pd.Series(draw_users(row_count)).mask(rng.random(row_count) < own_post_share)
    frame = pd.concat([frame, frame.sample(row_count // 10, random_state=seed)], ignore_index=True)
    follows = None
    if kind != "reposts":
        follows = pd.DataFrame({"user": draw_users(8 * user_count), "followee": draw_users(8 * user_count)})
    if kind == "timed follows":
        follows["time"] = pd.Series(draw_times(len(follows))).mask(rng.random(len(follows)) < 0.2)

    on_grid = draw_events(90)
    off_grid = on_grid[:30].assign(time=on_grid["time"][:30] + pd.Timedelta(microseconds=1))
    queries = pd.concat([on_grid, off_grid, frame[["user", "topic", "time"]][:30]], ignore_index=True)
    return RandomCase(frame, follows, uptake.read_log(frame, follows), ReferenceLog(frame, follows), queries)
