import math

import pytest

import uptake
from uptake.simulation import NO_INFLUENCE

VARIANTS = [{"head_start": 6}, {"tie_head_start": 6}, {"deadlines": True}, {"authors_only": True}, {"threshold": 2}]


def simulate_with_hours(**options):
    return uptake.simulate(10_000, **options).assign(hour=lambda frame: frame["time"].astype("int64") / 3.6e9)


@pytest.mark.parametrize("options", [{}, {"contagion": 1}, *VARIANTS, *NO_INFLUENCE.values()])
def test_seed_determines_a_log_of_the_requested_size(options):
    frame = uptake.simulate(3000, seed=1, users=40, topics=70, **options)
    assert len(frame) == 3000
    assert frame["time"].is_monotonic_increasing
    assert frame["user"].nunique() <= 40 and frame["topic"].nunique() <= 70
    assert frame["source"].isna().any() and not (frame["source"] == frame["user"]).any()
    assert frame.equals(uptake.simulate(3000, seed=1, users=40, topics=70, **options))
    assert not frame.equals(uptake.simulate(3000, seed=2, users=40, topics=70, **options))


@pytest.mark.parametrize("rows", [1, 2, 30])
def test_tiny_logs(rows):
    assert len(uptake.simulate(rows, tau_sus=math.inf, tau_fos=math.inf)) == rows


def test_caused_rows_respect_planted_spans():
    frame = uptake.simulate(10_000, tau_sus=48, tau_fos=6, ground_truth=True)
    caused = frame[frame["caused"]]
    assert len(caused) > 1000 and caused["source"].notna().all()
    assert (uptake.measure(uptake.read_log(frame), caused, 48, 6, measures="NAN")["NAN"] > 0).all()
    assert frame.drop(columns=["caused", "contagion"]).equals(uptake.simulate(10_000, tau_sus=48, tau_fos=6))
    assert not uptake.simulate(1000, contagion=0, ground_truth=True)["caused"].any()


def test_threshold_requires_that_many_active_neighbours():
    frame = uptake.simulate(10_000, threshold=3, contagion=0.3, ground_truth=True)
    caused = frame[frame["caused"]]
    # The neighbours adopt within 24 hours of each other, and the user up to 24 hours later.
    counts = uptake.measure(uptake.read_log(frame), caused, math.inf, 48, measures="NAN")["NAN"]
    assert len(caused) > 100 and (counts >= 3).mean() > 0.8


def test_strong_accounts_cause_most_rows():
    frame = uptake.simulate(10_000, users=200, contagion=0.005, strong_share=0.1, ground_truth=True)
    strong_users = frame["user"][frame["contagion"] == 0.2].unique()
    assert len(strong_users) == 20 and frame["source"][frame["caused"]].isin(strong_users).mean() > 0.7


def test_only_authors_spread():
    frame = uptake.simulate(5000, authors_only=True, contagion=0.3, ground_truth=True)
    assert frame["source"].isna().equals(~frame["topic"].duplicated())
    authors = frame.groupby("topic")["user"].transform("first")
    assert frame["caused"].sum() > 100 and (frame["source"] == authors)[frame["caused"]].all()


def test_sources_hear_news_sooner_with_tie_head_start():
    frame = simulate_with_hours(**NO_INFLUENCE["news"], tie_head_start=48)
    delays = (frame["hour"] - frame.groupby("topic")["hour"].transform("median")).groupby(frame["user"]).median()
    reposts = frame.dropna()
    assert (reposts["source"].map(delays) < reposts["user"].map(delays)).mean() > 0.85


def test_deadlines_reverse_the_skew_of_news():
    news, deadlines = (simulate_with_hours(**NO_INFLUENCE["news"], deadlines=value) for value in (False, True))
    assert news.groupby("topic")["hour"].skew().median() > 1 > -1 > deadlines.groupby("topic")["hour"].skew().median()


def test_scenarios_contain_their_confounders():
    logs = {kind: simulate_with_hours(**options) for kind, options in NO_INFLUENCE.items()}

    def compute_spread(kind, column):
        return logs[kind].groupby(column)["hour"].std().median()

    def compute_gap(kind):
        return logs[kind].groupby("user")["hour"].diff().median()

    def compute_repeat_share(kind):
        return logs[kind].duplicated(["user", "topic"]).mean()

    assert logs["unequal"]["user"].value_counts().std() > 5 * logs["alike"]["user"].value_counts().std()
    assert compute_spread("churn", "user") < compute_spread("alike", "user") / 2
    assert compute_gap("sittings") < 1 < compute_gap("alike")
    assert compute_spread("news", "topic") < 24 < compute_spread("alike", "topic")
    assert compute_repeat_share("tastes") > 1.1 * compute_repeat_share("alike")
    assert logs["small_topics"]["topic"].value_counts().mean() < 6


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("rows", 0),
        ("contagion", 2),
        ("tastes", "many"),
        ("users", 1),
        ("tau_fos", -1),
        ("local_news", "no"),
        ("threshold", 0),
        ("strong_share", 2),
    ],
)
def test_invalid_option_is_named(name, value):
    with pytest.raises(uptake.UptakeError, match=name):
        uptake.simulate(**{name: value})
