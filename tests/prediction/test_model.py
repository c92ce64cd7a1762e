import numpy as np
import pandas as pd
import pytest

import uptake
from uptake.prediction import model as model_module
from uptake.prediction import scorer
from uptake.prediction.features.matrix import FEATURE_NAMES
from uptake.prediction.scorer import normalize_logits


@pytest.fixture
def moment(held_out):
    return tuple(held_out[["topic", "time"]].iloc[0])


def test_score_is_independent_of_batch(log, model, held_out, monkeypatch):
    expected = model.score(log, held_out, cores=1)
    np.testing.assert_array_equal(model.score(log, held_out[::-7]), expected[::-7])
    assert model.score(log, held_out[5:6])[0] == expected[5]
    monkeypatch.setattr(scorer, "_MOMENTS_PER_BATCH", 7)
    monkeypatch.setattr(scorer, "_QUERIES_PER_BATCH", 100)
    np.testing.assert_array_equal(model.score(log, held_out, cores=2), expected)


def test_score_is_log_ratio_to_other_reference_users():
    references = np.full((2, 5), -np.inf)
    references[0, :3], references[1, 0] = np.log([1, 2, 9]), 4
    actual = normalize_logits(np.append(np.log([1, 2, 9, 90]), 4), np.array([0, 0, 0, 0, 1]), references, 1)
    np.testing.assert_allclose(actual, [*np.log([1 / 5.5, 2 / 5, 9 / 1.5, 90 / 1.5]), 3])


def test_unknown_users_and_adopters_get_minimum_score(log, model, held_out):
    adopters = held_out[held_out["label"] == 1].assign(time="2030-01-01")
    for queries in (held_out.assign(user="?"), held_out.assign(time="1999-01-01"), adopters):
        assert set(model.score(log, queries)) == {-20}
    assert model.score(log, held_out).min() > -20
    assert model.score(log, held_out[:0]).shape == (0,)


def test_rank_lists_all_non_adopters(frame, log, model, moment):
    topic, time = moment
    ranking = model.rank(log, topic, time, top=None)
    adopters = frame["user"][(frame["topic"] == topic) & (frame["time"] < time)]
    assert sorted(ranking["user"]) == sorted(set(log.users) - set(adopters))
    assert ranking["score"].is_monotonic_decreasing
    assert ranking["probability"].is_monotonic_decreasing
    assert ranking["probability"].between(0, 1, "neither").all()
    np.testing.assert_array_equal(ranking["score"], model.score(log, ranking.assign(topic=topic, time=time)))
    best = model.rank(log, topic, time.isoformat(), top=3)
    pd.testing.assert_frame_equal(best, ranking[:3])
    assert best.attrs["candidates"] == len(ranking)


def test_exposed_candidates_are_subset_of_full_ranking(log, model, moment):
    topic, time = moment
    ranking = model.rank(log, topic, time, top=None)
    counts = uptake.measure(log, ranking.assign(topic=topic, time=time), np.inf, np.inf, measures="NAN")["NAN"]
    actual = model.rank(log, topic, time, top=None, candidates="exposed")
    pd.testing.assert_frame_equal(actual, ranking[counts > 0].reset_index(drop=True))
    assert 3 < len(actual) == ranking.attrs["exposed"] < len(ranking)


def test_shortlist_keeps_top_users(other_log, model, other_moments, monkeypatch):
    def list_top_users():
        moments = other_moments[:20].itertuples()
        return {
            (row.Index, user) for row in moments for user in model.rank(other_log, row.topic, row.time, top=5)["user"]
        }

    expected = list_top_users()
    monkeypatch.setattr(model_module, "_SHORTLIST_SIZE", 50)
    monkeypatch.setattr(model_module, "_SHORTLIST_PER_RANK", 1)
    assert len(list_top_users() & expected) > 0.75 * len(expected)  # a random shortlist would keep 0.3


def test_unused_topic_is_ranked_by_activity(frame, log, model):
    ranking = model.rank(log, "unused", top=None)
    row_counts = frame["user"].value_counts().reindex(ranking["user"], fill_value=0)
    assert row_counts[:50].mean() > 2 * row_counts[-50:].mean()
    assert ranking["score"].max() < 0
    assert ranking["reasons"].str.startswith("No neighbour has adopted. ").all()
    empty = model.rank(log, "unused", candidates="exposed")
    assert empty.empty
    assert empty.dtypes.equals(ranking.dtypes)


def test_rank_before_first_row_is_empty(log, model, moment):
    assert model.rank(log, moment[0], "1999-01-01").empty
    assert model.rank_topics(log, "1999-01-01").empty


def test_ids_are_normalized_like_log(log, model, moment, held_out):
    topic, time = moment
    pd.testing.assert_frame_equal(model.rank(log, f"#{topic.upper()} ", time), model.rank(log, topic, time))
    respelled = held_out.assign(user="@" + held_out["user"], topic="#" + held_out["topic"])
    np.testing.assert_array_equal(model.score(log, respelled), model.score(log, held_out))
    pd.testing.assert_frame_equal(model.forecast(log, respelled), model.forecast(log, held_out))


def test_top_probabilities_are_calibrated(other_log, model, other_moments):
    predicted = observed = 0
    for topic, time, adopters in other_moments[:150].itertuples(index=False):
        ranking = model.rank(other_log, topic, time)
        predicted += ranking["probability"].sum()
        observed += ranking["user"].isin(adopters).sum()
    assert predicted == pytest.approx(observed, rel=0.25)


def test_probabilities_and_forecast_fall_for_dead_topic(frame, log, model):
    sizes = frame[frame["time"] < "2024-01-04"]["topic"].value_counts()
    times = frame["time"][frame["topic"] == sizes.index[0]].sort_values()
    queries = pd.DataFrame({"topic": sizes.index[0], "time": [times.iloc[len(times) // 4], frame["time"].max()]})
    live, dead = (model.rank(log, *query)["probability"].sum() for query in queries.itertuples(index=False))
    assert live > 3 * dead
    live, dead = model.forecast(log, queries)["expected"]
    assert live > 3 * dead


def test_forecast_beats_constant_and_covers_level(other_log, model, other_moments):
    forecast, observed = model.forecast(other_log, other_moments), other_moments["adopters"].map(len)
    assert list(forecast) == ["expected", "median", "low", "high"]
    assert forecast.index.equals(other_moments.index)
    assert forecast["median"].between(forecast["low"], forecast["high"]).all()
    assert ((np.log1p(forecast["median"]) - np.log1p(observed)) ** 2).mean() < 0.8 * np.log1p(observed).var()
    assert forecast["expected"].sum() == pytest.approx(observed.sum(), rel=0.25)
    for level in (0.5, 0.8, 0.95):
        forecast = model.forecast(other_log, other_moments, level)
        assert observed.between(forecast["low"], forecast["high"]).mean() == pytest.approx(level, abs=0.1)
    assert model.forecast(other_log, other_moments[:0]).empty


def test_rank_topics_lists_topics_with_recent_adopters(frame, log, model):
    adoptions = frame.sort_values("time").drop_duplicates(["user", "topic"])
    end, table = frame["time"].max(), model.rank_topics(log, top=None)
    assert set(table["topic"]) == set(adoptions["topic"][adoptions["time"] >= end - pd.Timedelta(hours=model.horizon)])
    assert table["expected"].is_monotonic_decreasing
    assert table["adopters"].tolist() == adoptions["topic"].value_counts()[table["topic"]].tolist()
    expected = model.forecast(log, table.assign(time=end + pd.Timedelta(microseconds=1)))
    pd.testing.assert_frame_equal(table[list(expected)], expected)


def test_reasons_name_latest_neighbours(model):
    rows = [(user, "a", "old", 0) for user in "vw"] + [("v", source, "old", 9) for source in "abcd"]
    rows += [(user, None, 7, 3600 * hour) for user, hour in zip("abcd", (1, 2, 3, 6), strict=True)]
    log = uptake.read_log(pd.DataFrame(rows, columns=["user", "source", "topic", "time"]))
    reasons = model.rank(log, 7).set_index("user")["reasons"]
    assert reasons["w"].startswith("1 neighbour adopted: a (5 hours ago; reposted once before). ")
    assert reasons["v"].startswith("4 neighbours adopted: d (just now; reposted once before), c (3 hours ago;")
    assert " and 1 more. " in reasons["v"]


@pytest.mark.parametrize(
    ("feature", "evidence"),
    [
        ("exposure.active", "their active neighbours"),
        ("activity.rows", "how much and how lately they post"),
        ("succession.near_any", "adopting just after the latest adopters in other topics"),
    ],
)
def test_reasons_name_weighted_evidence(log, model, moment, feature, evidence):
    parameters, network = model.parameters, model.parameters.scorer.network
    network = network._replace(
        linear=np.float32([name == feature for name in FEATURE_NAMES]), output=0 * network.output
    )
    single_feature = uptake.Model(parameters._replace(scorer=parameters.scorer._replace(network=network)))
    reasons = single_feature.rank(log, *moment, top=None, candidates="exposed")["reasons"]
    assert reasons.iloc[0].endswith(f". Weighed most: {evidence}.")
    assert reasons.iloc[-1].endswith(f". Nothing sets them above the other candidates. Against: {evidence}.")


def test_methods_reject_invalid_arguments(log, model, held_out):
    for call, message in [
        (lambda: model.rank(log, "x", top=0), "top must be"),
        (lambda: model.rank(log, " "), "topic"),
        (lambda: model.rank(log, "x", candidates="some"), "Choose from all, exposed"),
        (lambda: model.score(log, held_out.drop(columns="time")), "No column 'time'"),
        (lambda: model.forecast(log, held_out.drop(columns="topic")), "No column 'topic'"),
        (lambda: model.forecast(log, held_out, level=80), "level must be"),
    ]:
        with pytest.raises(uptake.UptakeError, match=message):
            call()
