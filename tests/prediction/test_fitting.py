import numpy as np
import pandas as pd
import pytest

import uptake
from tests.random_logs import LOG_KINDS, generate_case, to_timestamp
from uptake.durations import DAY
from uptake.stats.metrics import compute_scores

SMALL = {"networks": 1, "max_adoptions": 300}


def select_before(table, time):
    return table if table is None or "time" not in table else table[~(table["time"] >= time)]


def compute_test_auc(log, **options):
    rows = uptake.sample(log, matched=False, **options).query("split == 'test'")
    model = uptake.fit(log, rows["time"].min(), networks=1, max_adoptions=1000)
    return compute_scores(rows["label"], model.score(log, rows))["auc"]


@pytest.fixture(scope="module")
def small_model(frame):
    return uptake.fit(uptake.read_log(frame[:1500]), **SMALL)


def test_auc_exceeds_active_neighbour_count(log, model, held_out):
    actual = compute_scores(held_out["label"], model.score(log, held_out))["auc"]
    baseline = compute_scores(held_out["label"], uptake.measure(log, held_out, measures="NAN")["NAN"])["auc"]
    assert actual > baseline + 0.03 > 0.55


def test_auc_is_chance_without_signal():
    log = uptake.read_log(uptake.simulate(8000, users=200, contagion=0, activity_skew=0, groups=1))
    assert compute_test_auc(log) == pytest.approx(0.5, abs=0.04)


def test_fit_with_follows_and_no_sources(frame):
    follows = frame.dropna()[["user", "source"]][:2000].rename(columns={"source": "followee"})
    assert compute_test_auc(uptake.read_log(frame.drop(columns="source"), follows), max_pairs=2000) > 0.6


def test_fit_learns_adoption_order_without_ties():
    """Each topic passes through eight consecutive users of a ring. Ties are random, so only the order predicts."""
    rng = np.random.default_rng(0)
    starts = rng.integers(60, size=150)
    rows = [
        ((start + step) % 60, topic, 3000 * topic + 60 * step)
        for topic, start in enumerate(starts)
        for step in range(8)
    ]
    follows = pd.DataFrame(rng.integers(60, size=(300, 2)), columns=["user", "followee"])
    log = uptake.read_log(pd.DataFrame(rows, columns=["user", "topic", "time"]), follows)
    model = uptake.fit(log, 3000 * 130, **SMALL)
    firsts = [model.rank(log, topic, 3000 * topic + 121, top=1)["user"][0] for topic in range(130, 150)]
    assert firsts == [str((start + 3) % 60) for start in starts[130:]]


@pytest.mark.parametrize("kind", LOG_KINDS)
def test_future_rows_change_no_result(kind, tmp_path):
    case, until = generate_case(1, kind, row_count=900, user_count=120, topic_count=40), to_timestamp(25)
    model = uptake.fit(case.log, until, **SMALL)
    model.save(tmp_path / "whole")
    early = uptake.read_log(select_before(case.frame, until), select_before(case.follows, until))
    uptake.fit(early, **SMALL).save(tmp_path / "early")
    assert (tmp_path / "whole").read_bytes() == (tmp_path / "early").read_bytes()

    for time in map(to_timestamp, (1, 9.5, 31)):
        past = uptake.read_log(select_before(case.frame, time), select_before(case.follows, time))
        queries = case.queries.assign(time=time)
        np.testing.assert_array_equal(model.score(past, queries), model.score(case.log, queries))
        pd.testing.assert_frame_equal(model.rank(past, "3", time, None), model.rank(case.log, "3", time, None))
        pd.testing.assert_frame_equal(model.forecast(past, queries), model.forecast(case.log, queries))
        pd.testing.assert_frame_equal(model.rank_topics(past, time), model.rank_topics(case.log, time))


def test_model_depends_on_seed_but_not_cores_or_row_order(frame, tmp_path):
    def serialize_model(rows, **options):
        uptake.fit(uptake.read_log(rows), networks=2, max_adoptions=300, **options).save(tmp_path / "model")
        return (tmp_path / "model").read_text().partition('"typical_logit"')[2]

    expected = serialize_model(frame[:900], cores=1)
    assert serialize_model(frame[:900][::-1], cores=2) == expected
    assert serialize_model(frame[:900], seed=1, cores=1) != expected


def test_spans_and_horizon_scale_with_log(frame, small_model):
    start = frame["time"].min()
    model = uptake.fit(uptake.read_log(frame[:1500].assign(time=start + (frame["time"] - start) / 100)), **SMALL)
    actual, expected = (each.parameters.scorer.scales.spans for each in (model, small_model))
    np.testing.assert_allclose(actual * 100, expected, rtol=1e-4)
    assert 30 < small_model.horizon / model.horizon < 400


@pytest.mark.parametrize("year", [1970, 2099])
def test_outlier_time_changes_no_default(frame, small_model, year):
    outlier = pd.DataFrame({"user": ["x"], "topic": "x", "time": pd.Timestamp(f"{year}-01-01", tz="UTC")})
    clean, log = uptake.read_log(frame[:1500]), uptake.read_log(pd.concat([frame[:1500], outlier]))
    model, topic = uptake.fit(log, **SMALL), frame["topic"][1499]
    np.testing.assert_allclose(model.parameters.scorer.scales.spans, small_model.parameters.scorer.scales.spans)
    assert (model.horizon, model.training.last_row) == (small_model.horizon, small_model.training.last_row)
    actual, expected = (small_model.rank(each, topic, top=10) for each in (log, clean))
    pd.testing.assert_frame_equal(actual[["user", "score"]], expected[["user", "score"]], atol=0.01)


def test_old_original_posts_do_not_lengthen_horizon(frame, small_model):
    rows = frame[:1500]
    originals = rows.drop_duplicates("topic").assign(source=None)
    originals["time"] -= pd.to_timedelta(20 * np.arange(1, len(originals) + 1), "D")
    assert uptake.fit(uptake.read_log(pd.concat([originals, rows])), **SMALL).horizon <= 4 * small_model.horizon


def test_date_only_times_bound_spans_and_horizon(frame):
    log = uptake.read_log(frame[:3000].assign(time=frame["time"].dt.floor("D")))
    model = uptake.fit(log, **SMALL)
    assert model.parameters.scorer.scales.spans[0] == pytest.approx(DAY)
    assert model.horizon == 24
    with pytest.raises(uptake.UptakeError, match=r"horizon must lie between .*\(1 day\)"):
        uptake.fit(log, horizon="1h")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"until": "2001-01-01"}, "No row lies before"),
        ({"until": "soon"}, "until must be"),
        ({"until": "2024-01-01 01:00"}, "Too little to learn from.*or a later until"),
        ({"horizon": "soon"}, "horizon must be"),
        ({"horizon": np.inf}, "horizon must lie between"),
        ({"max_adoptions": 5}, "max_adoptions must be"),
    ],
)
def test_fit_rejects_invalid_arguments(log, options, message):
    with pytest.raises(uptake.UptakeError, match=message):
        uptake.fit(log, **options)


@pytest.mark.parametrize("row_count", [3, 12])
def test_fit_rejects_tiny_log(frame, row_count):
    with pytest.raises(uptake.UptakeError, match="Too little to learn from"):
        uptake.fit(uptake.read_log(frame.dropna()[:row_count]))
