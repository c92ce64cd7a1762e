import math

import numpy as np
import pandas as pd
import pytest

import uptake
from tests.random_logs import LOG_KINDS, generate_case
from uptake.data.queries import encode_queries
from uptake.durations import HOUR
from uptake.prediction.features.context import TimeScales
from uptake.prediction.features.growth import GROWTH_FEATURE_NAMES, compute_growth_features
from uptake.prediction.features.matrix import FEATURE_NAMES, compute_features

SPANS = np.array([0.1, 0.5, 2.0, 8.0, 20.0]) * HOUR
SCALES = TimeScales(SPANS, 100.0 * HOUR)
MICROSECOND = pd.Timedelta(microseconds=1)


def compute_reference_features(frame, user, topic, time):
    """Compute features of most groups directly from the rows."""
    rows = [
        (row.user, row.source if isinstance(row.source, str) else None, row.topic, (time - row.time) / MICROSECOND)
        for row in frame[frame["time"] < time].itertuples()
    ]
    adopters, topics = {}, {}
    for row_user, _, row_topic, elapsed in rows:
        adopters.setdefault(row_topic, {}).setdefault(row_user, elapsed)
        topics.setdefault(row_user, {}).setdefault(row_topic, elapsed)
    own_rows = [elapsed for row_user, _, _, elapsed in rows if row_user == user]
    is_own_post = [source is None for row_user, source, _, _ in rows if row_user == user]
    sources = [source for _, source, row_topic, _ in rows if row_topic == topic]
    topic_adopters, user_topics = adopters.get(topic, {}), topics.get(user, {})
    overlaps = [
        len(adopters[row_topic].keys() & topic_adopters) / (1 + len(adopters[row_topic]))
        for row_topic in user_topics
        if row_topic != topic
    ]
    hour_distances = [abs((elapsed / HOUR + 12) % 24 - 12) for elapsed in set(own_rows) if elapsed >= 12 * HOUR]
    expected = {
        "topic.adopters": len(topic_adopters) + 1,
        "topic.age": max(topic_adopters.values(), default=0) + SPANS[0] / 8,
        "topic.repost_share": (len(sources) - sources.count(None) + 0.5) / (len(sources) + 1),
        "activity.rows": len(own_rows) + 0.5,
        "activity.topics": len(user_topics) + 0.5,
        "activity.reposted": sum(source == user for _, source, _, _ in rows) + 0.5,
        "activity.decayed_rows_2": sum((1 + elapsed / SPANS[2]) ** -2 for elapsed in own_rows) + 0.01,
        "activity.decayed_topics_4": sum((1 + elapsed / SPANS[4]) ** -2 for elapsed in user_topics.values()) + 0.01,
        "clock.hour": (sum(1 / (1 + distance**2) for distance in hour_distances) + 0.125) / (len(hour_distances) + 1),
        "stage.starts_topics": (sum(next(iter(adopters[row_topic])) == user for row_topic in user_topics) + 0.5)
        / (len(user_topics) + 1),
        "shared_topics.overlap": sum(overlaps) / (len(user_topics) + 1) + 1e-3,
        "shared_topics.best_overlap": max(overlaps, default=0) + 2e-3,
        "rhythm.rows_per_post": (len(own_rows) + 1) / (max(len(set(own_rows)), 1) + 1),
        "coactivity.own_post_share": sum(is_own / (lag + 2) for lag, is_own in enumerate(is_own_post[::-1][:64])) + 0.1,
        "shared_ties.source_share": sources.count(user) / max(len(sources), 1) + 1e-3,
    }
    return expected | ({"activity.since_row_4": own_rows[-4] + SPANS[0] / 8} if len(own_rows) >= 4 else {})


def compute_feature_frame(log, queries):
    return pd.DataFrame(
        np.exp(compute_features(log, SCALES, encode_queries(log, queries)).astype(float)), columns=FEATURE_NAMES
    )


@pytest.mark.parametrize("kind", LOG_KINDS)
def test_features_match_reference(kind):
    case = generate_case(2, kind)
    queries = pd.concat([case.queries, case.queries[:3].assign(user="?"), case.queries[:3].assign(topic="?")])
    actual, frame = compute_feature_frame(case.log, queries), case.log.to_frame()
    assert np.isfinite(actual).all(axis=None)
    for position, query in enumerate(queries[["user", "topic", "time"]].itertuples(index=False)):
        expected = compute_reference_features(frame, *query)
        assert actual.loc[position, list(expected)].to_dict() == pytest.approx(expected, rel=1e-5)
    counts = uptake.measure(case.log, queries, math.inf, math.inf, measures="NAN")["NAN"]
    np.testing.assert_allclose(actual["exposure.active"], counts + 0.1, rtol=1e-5)


def test_top_neighbour_is_most_reposted():
    rows = [("u", None, topic, hour) for hour, topic in enumerate("abcd")] + [("w", None, "e", 0)]
    rows += [("v", "u", "a", 0.5), ("v", "u", "b", 1.5), ("v", "w", "f", 0.2), ("u", "v", "a", 4)]
    rows += [("u", None, "x", 10), ("w", "u", "x", 10.5), ("v", None, "g", 11)]
    frame = pd.DataFrame(rows, columns=["user", "source", "topic", "time"]).eval("time = time * 3600")
    actual = compute_feature_frame(
        uptake.read_log(frame), pd.DataFrame({"user": ["v"], "topic": "x", "time": 12 * 3600})
    ).loc[0]
    expected = {
        "exposure.active": 2.1,
        "exposure.reposts": 3.3,
        # Each neighbour by the age of the tie when they adopted, against 8 h, and the time since, against 2 h.
        "exposure.within_3_2": sum(1 / (1 + (a / 8) ** 2) / (1 + (b / 2) ** 2) for a, b in [(8.5, 2), (10.3, 1.5)])
        + 0.01,
        "top_neighbour.reposts": 2.3,
        "top_neighbour.since_last_repost": 10.5 * HOUR + SPANS[0] / 8,
        "top_neighbour.since_first": 2 * HOUR + SPANS[0] / 8,
        "top_neighbour.skipped": 3 + 1,
        "top_neighbour.topics_since_tie": 4 + 1,
        "top_neighbour.own_post": 1 + 1,
        "top_neighbour.followed": 2.2 / 7,
        "top_neighbour.reposts_back": 1.3,
        "top_neighbour.source_share": 0.502,
        "top_neighbour.rows_since": 1.5,
        "top_neighbour.reposts_since": 0.5,
    }
    assert actual[list(expected)].to_dict() == pytest.approx(expected, rel=1e-5)


def read_cascades(cascades):
    """Read topics whose adopters, one letter each, adopt an hour apart. The topics start a day apart."""
    rows = [
        (user, None, topic, 86_400 * day + 3600 * hour)
        for day, (topic, users) in enumerate(cascades.items())
        for hour, user in enumerate(users)
    ]
    return uptake.read_log(pd.DataFrame([*rows, ("y", "z", "tie", 0)], columns=["user", "source", "topic", "time"]))


def test_successors_skip_users_who_have_adopted():
    log = read_cascades({"first": "dabce", "second": "ac", "current": "ba"})
    actual = compute_feature_frame(log, pd.DataFrame({"user": list("ced"), "topic": "current", "time": 3 * 86_400}))
    expected = {
        # The last adopter, a, has three topics. Without b, c follows directly in two, and e comes second in one.
        "succession.next_last": np.array([2 / 3, 0, 0]) + 0.01,
        "succession.near_last": np.array([2 / 3, 1 / 6, 0]) + 5e-3,
        "succession.adjacent_last": np.array([1, 0, 0]) + 0.3,
        "succession.after_last": np.array([2, 1, 0]) + 0.3,
        "succession.before_last": np.array([0, 0, 1]) + 0.3,
    }
    pd.testing.assert_frame_equal(actual[list(expected)], pd.DataFrame(expected), rtol=1e-5)


def test_growth_features_count_adopters_by_horizon():
    log = read_cascades({"first": "fab", "current": "abcdef"})
    values = compute_growth_features(log, 4 * HOUR, log.encode_topics(["current"]), [(24 + 5) * HOUR + 1])
    actual = dict(zip(GROWTH_FEATURE_NAMES, np.exp(values[0]), strict=True))
    expected = {
        "count.adopters": 6 + 1,
        "count.adopters_1_24": 1 + 1,
        "count.adopters_1_2": 3 + 1,
        "count.adopters_1": 5 + 1,
        "context.last_adopter_outcome": (np.log(1 + 2) + 0.3) / (1 + 2),
    }
    assert {name: actual[name] for name in expected} == pytest.approx(expected, rel=1e-5)
