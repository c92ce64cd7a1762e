"""A small seeded part of `benchmarks.calibration`."""

from functools import cache

import pytest

import uptake
from uptake.effects.design import EVIDENCE, NEIGHBOURS_FIRST
from uptake.simulation import NO_INFLUENCE

NEWS = NO_INFLUENCE["news"]
AUTHORS_ONLY = {"authors_only": True, "contagion": 0.3, "rows_per_topic": 10, "topic_life": 12}


def run_influence_test(options, rows=15_000, seed=0):
    log = uptake.read_log(uptake.simulate(rows, seed, users=187, **options))
    return uptake.influence_test(log, seed=seed, cores=1)


@cache
def estimate_with_truth(**options):
    frame = uptake.simulate(25_000, users=600, ground_truth=True, **options)
    return frame, uptake.estimate_effects(uptake.read_log(frame), cores=1)


def test_false_evidence_is_rare():
    kinds = [*NO_INFLUENCE.values(), NEWS | {"deadlines": True}, AUTHORS_ONLY]
    tests = [run_influence_test(options) for options in kinds]
    assert all(0.75 < test.effect < 1.25 for test in tests)
    assert sum(test.verdict == EVIDENCE for test in tests) <= 1


@pytest.mark.parametrize("options", [{"fame_skew": 2, "head_start": 48}, {"tie_head_start": 48}])
def test_head_start_raises_the_ratio_without_evidence(options):
    assert run_influence_test(NEWS | options, rows=30_000, seed=1).verdict == NEIGHBOURS_FIRST


def test_weak_contagion_is_evidence():
    assert run_influence_test(NO_INFLUENCE["alike"] | {"contagion": 0.002}, rows=30_000).verdict == EVIDENCE


@pytest.mark.parametrize("options", [{}, {"tastes": 0.7}, {"topic_life": 12, "local_news": True}])
def test_share_and_spans_are_recovered(options):
    frame, effects = estimate_with_truth(**options)
    true_share = frame.drop_duplicates(["user", "topic"])["caused"].mean()
    assert effects.summary.loc["attributable_share", "estimate"] == pytest.approx(true_share, rel=0.2)
    assert effects.verdict == EVIDENCE and effects.contagion_type != "complex"
    lag, age = (table.set_index("bin_end")["estimate"] for table in (effects.by_lag, effects.by_tie_age))
    assert lag[24] > 4 * lag[lag.index > 24].max()
    assert age[168] > 2 * age[240]


@pytest.mark.parametrize(("options", "expected"), [({}, "simple"), ({"threshold": 2, "contagion": 0.6}, "complex")])
def test_contagion_type_follows_the_threshold(options, expected):
    assert estimate_with_truth(**options)[1].contagion_type == expected


def test_strong_accounts_rank_first():
    frame, effects = estimate_with_truth(strong_share=0.1, contagion=0.005)
    assert effects.by_account["user"].head(20).isin(frame["user"][frame["contagion"] > 0.005]).sum() >= 17


def test_groups_that_differ_are_detected():
    by_kind = uptake.estimate_effects(uptake.read_log(uptake.simulate(10_000, users=200)), by="kind").by_group
    own_post, repost = by_kind.itertuples()  # every caused row is a repost
    assert own_post.high < repost.low and repost.p_value < 0.001
