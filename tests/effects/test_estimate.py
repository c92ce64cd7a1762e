"""The public interface: tables, determinism, storage, and logs that support little."""

import json
import math

import numpy as np
import pandas as pd
import pytest

import uptake
from uptake.effects import sample
from uptake.effects.design import CANNOT_TELL, EVIDENCE, NEIGHBOURS_FIRST, TABLE_NAMES
from uptake.effects.verdict import InfluenceTest
from uptake.effects.wording import describe_last_bin

INTERVAL = ["estimate", "low", "high"]
VARIABLES = ["party", "same:party", "size", "kind", "period"]


@pytest.fixture(scope="module")
def frame():
    frame = uptake.simulate(8000, users=120, rows_per_topic=25, days=30)
    return frame.replace({"u1": "=1+1", "u4": "007"})


def read_with_attributes(frame):
    users, topics = sorted(frame["user"].unique()), sorted(frame["topic"].unique())
    return uptake.read_log(
        frame,
        user_attributes=pd.DataFrame({"user": users, "party": [None, *np.resize(["D", "R"], len(users) - 1)]}),
        topic_attributes=pd.DataFrame({"topic": topics, "size": np.resize([1, 2, np.nan], len(topics))}),
    )


@pytest.fixture(scope="module")
def log(frame):
    return read_with_attributes(frame)


@pytest.fixture(scope="module")
def effects(log):
    return uptake.estimate_effects(log, by=VARIABLES, cores=1)


def assert_effects_equal(actual, expected):
    for name in TABLE_NAMES:
        pd.testing.assert_frame_equal(getattr(actual, name), getattr(expected, name), check_exact=True)
    assert (actual.test, actual.reasons, repr(actual)) == (expected.test, expected.reasons, repr(expected))


def test_tables_have_documented_columns(effects):
    assert list(effects.summary.index) == ["before_after_ratio", "discontinuity", "attributable_share", "author"]
    assert list(effects.summary) == INTERVAL
    assert list(effects.by_lag) == ["bin_start", "bin_end", "before", "after", *INTERVAL]
    assert list(effects.by_tie_age) == ["bin_start", "bin_end", *INTERVAL]
    assert list(effects.by_exposure_count) == ["exposure_count", *INTERVAL]
    assert list(effects.by_account) == ["user", *INTERVAL]
    assert list(effects.by_group) == ["variable", "group", *INTERVAL, "p_value"]
    np.testing.assert_allclose(effects.by_lag["estimate"], effects.by_lag["before"] / effects.by_lag["after"])


def test_influence_test_takes_its_values_from_the_model(log, effects):
    test = uptake.influence_test(log, "7d", "1d")
    assert [test.effect, test.low, test.high] == list(effects.summary.loc["before_after_ratio"])
    assert (test.verdict, test.p_value) == (EVIDENCE, effects.p_value)
    assert test.effect == pytest.approx(2 ** (test.coefficients["before"] - test.coefficients["after"]))
    assert test == effects.test != uptake.influence_test(log, seed=1)


def test_results_do_not_depend_on_row_order_or_cores(frame, effects):
    shuffled = read_with_attributes(frame.sample(frac=1, random_state=0))
    assert_effects_equal(uptake.estimate_effects(shuffled, by=VARIABLES, cores=3), effects)


def test_thinning_keeps_the_estimates(log, effects, monkeypatch):
    monkeypatch.setattr(sample, "_MIN_BUDGET", 2.5e7)
    thinned = uptake.estimate_effects(log)
    assert 0.1 < thinned.sampled_share < 0.5
    assert thinned.pair_count == pytest.approx(thinned.sampled_share * effects.pair_count, rel=0.05)
    assert thinned.test.effect == pytest.approx(effects.test.effect, rel=0.15)
    assert thinned.by_account["estimate"].sum() == pytest.approx(effects.by_account["estimate"].sum(), rel=0.1)


def test_saved_effects_load_equal_and_are_safe_in_spreadsheets(effects, tmp_path):
    effects.save(tmp_path)
    assert_effects_equal(uptake.Effects.load(tmp_path), effects)
    assert {"=1+1", "007"} <= set(effects.by_account["user"])
    assert "\n'=1+1," in (tmp_path / "by_account.csv").read_text()


def test_influence_json_has_no_nan_or_infinity(tmp_path):
    InfluenceTest(math.inf, 24, 1, coefficients={"later": math.nan}, reason="Why.").save(tmp_path / "influence.json")
    values = json.loads((tmp_path / "influence.json").read_text(), parse_constant=pytest.fail)
    assert (values["tau_sus"], values["effect"], values["verdict"]) == ("inf", None, CANNOT_TELL)
    loaded = InfluenceTest.load(tmp_path / "influence.json")
    assert loaded.tau_sus == math.inf and math.isnan(loaded.coefficients["later"])


def test_default_bins_are_contiguous_supported_and_end_at_a_sixth_of_the_log(effects):
    for table in (effects.by_lag, effects.by_tie_age):
        assert list(table["bin_start"]) == [0, *table["bin_end"][:-1]]
        assert len(table) > 3 and table["bin_end"].iloc[-1] == 5 * 24
        assert table["estimate"].notna().all()


def test_given_edges_are_not_merged(log):
    effects = uptake.estimate_effects(log, lag_edges=[0, "1s", 24, math.inf], tie_age_edges=["2s", "7d"])
    assert list(effects.by_lag["bin_end"]) == pytest.approx([1 / 3600, 24, math.inf])
    assert list(effects.by_tie_age["estimate"].isna()) == [True, False]
    assert "requires" in effects.reasons["by_lag: up to 1 second"]
    assert describe_last_bin(effects.tie_duration, effects.by_tie_age) == "at least 7 days"
    assert describe_last_bin(effects.influence_duration, effects.by_lag) == "1 day"


def test_missing_values_and_small_groups_have_reasons(frame, log):
    parties = pd.concat([log.user_attributes["party"], pd.Series({"new": "Green"})])
    attributes = pd.DataFrame({"user": parties.index, "party": parties.to_numpy()})
    extended = uptake.read_log(pd.concat([frame, frame[-1:].assign(user="new")]), user_attributes=attributes)
    effects = uptake.estimate_effects(extended, by="party")
    groups = effects.by_group.set_index("group")
    assert list(groups.index) == ["D", "Green", "R"] and list(groups["estimate"].isna()) == [False, True, False]
    assert 0 < groups["p_value"].iloc[0] <= 1
    assert "requires" in effects.reasons["by_group: party = Green"]
    assert "without a value (1)" in effects.reasons["by_group: party"]


def test_numeric_groups_are_named_as_integers(effects):
    assert list(effects.by_group.query("variable == 'size'")["group"]) == ["1", "2"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": ["parti"]}, "Unknown variable 'parti' in by. Choose from party, size, same:party, kind, period"),
        ({"by": "same:size"}, "Unknown variable 'same:size'"),
        ({"lag_edges": [24, 1]}, "lag_edges must be a list of 1 to 100 increasing"),
        ({"lag_edges": 24}, "lag_edges must be a list"),
        ({"tie_age_edges": [-1, 2]}, "tie_age_edges must be a positive"),
        ({"tau_fos": 0}, "tau_fos"),
        ({"seed": -1}, "seed"),
    ],
)
def test_invalid_arguments_are_named(log, options, message):
    with pytest.raises(uptake.UptakeError, match=message):
        uptake.estimate_effects(log, **options)


def read_with_follows(frame, is_mutual):
    follows = frame[["user", "source"]].dropna().set_axis(["user", "followee"], axis=1)[::5]
    reverse = follows.set_axis(["followee", "user"], axis=1)
    return uptake.read_log(frame.drop(columns="source"), pd.concat([follows, reverse]) if is_mutual else follows)


def read_fans(_):
    """Read a log of fans who only ever repost one account, after its own repost: the fit is separated."""
    rows = [(f"star{topic % 3}", "outsider", topic, 1000 * topic) for topic in range(100)]
    rows += [(f"fan{n}{topic % 3}", f"star{topic % 3}", topic, 1000 * topic + 9) for topic in range(100) for n in "abc"]
    return uptake.read_log(pd.DataFrame(rows, columns=["user", "source", "topic", "time"]))


@pytest.mark.parametrize(
    ("read", "reason"),
    [
        (lambda frame: read_with_follows(frame, is_mutual=True), "100% of this log’s ties are mutual"),
        (lambda frame: uptake.read_log(frame.assign(topic="one")), "30 topics; found 0"),
        (lambda frame: uptake.read_log(frame.dropna()[:1]), "30 topics; found 0"),
        (read_fans, "requires 10 pairs"),
    ],
)
def test_unsupported_ratio_cannot_tell(frame, read, reason, tmp_path):
    effects = uptake.estimate_effects(read(frame), by=["kind", "period"])
    assert effects.verdict == CANNOT_TELL and reason in str(effects)
    assert math.isnan(effects.p_value) and effects.summary["estimate"].isna().all()
    effects.save(tmp_path)
    assert_effects_equal(uptake.Effects.load(tmp_path), effects)


def test_follows_have_no_tie_age_and_no_authors(frame):
    effects = uptake.estimate_effects(read_with_follows(frame, is_mutual=False), by="kind")
    assert effects.verdict == EVIDENCE and effects.test.tau_sus == math.inf
    assert effects.by_tie_age.empty and math.isnan(effects.tie_duration)
    assert {"by_tie_age", "author", "by_group: kind = repost"} <= set(effects.reasons)


def test_log_without_own_posts(frame):
    effects = uptake.estimate_effects(uptake.read_log(frame.dropna()), by="kind")
    assert effects.verdict == EVIDENCE and {"author", "by_group: kind = own post"} <= set(effects.reasons)


def test_dates_leave_the_discontinuity_unavailable(frame):
    effects = uptake.estimate_effects(uptake.read_log(frame.assign(time=frame["time"].dt.floor("D"))))
    assert (effects.verdict, effects.p_value, effects.contagion_type) == (NEIGHBOURS_FIRST, 1, "undetermined")
    assert "a step is 1 day" in effects.reasons["discontinuity"] and "at most" in str(effects)
    assert effects.by_lag["bin_end"].iloc[0] == 24


def test_unlimited_spans_leave_out_earlier_and_later(log):
    effects = uptake.estimate_effects(log, math.inf, math.inf)
    assert effects.verdict == EVIDENCE and math.isnan(effects.test.coefficients["later"])
