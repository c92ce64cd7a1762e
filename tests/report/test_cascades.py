"""From a log to the cascade study's section, without the workflow."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import uptake
from tests.cascades.samples import FLAGS, build_log, build_table, plant_dominant_topic, plant_signal, simulate_log
from uptake.cascades.adoption import tabulate_adoption
from uptake.cascades.community_table import build_community_table
from uptake.cascades.cutoff import get_cutoff
from uptake.cascades.design import GROUPS, MODELS
from uptake.cascades.exposure_table import ExposureSummary
from uptake.cascades.imbalance import predict_test_rows, score_natural_ratio, score_test_ratios
from uptake.cascades.scoring import score_groups
from uptake.classifiers.registry import get_classifier
from uptake.report.cascades.findings import add_findings, describe_tuned_threshold, explain_low_aucs
from uptake.report.cascades.results import Study
from uptake.report.cascades.section import write_cascade_section
from uptake.report.cascades.tables import add_probability_intervals
from uptake.report.content import load_content
from uptake.report.opening import select_findings
from uptake.report.page import render_findings
from uptake.report.registry import SECTIONS
from uptake.report.section import SectionWriter

SETTINGS = {"rf": {"trees": 5}}


@pytest.fixture
def write_section(tmp_path, monkeypatch):
    """Return a function that writes the section without saving figures, and returns its content as JSON text."""
    monkeypatch.setattr("uptake.report.section.save_figure", lambda *_: None)
    monkeypatch.setattr("uptake.cascades.sampler.FOLD_COUNT", 2)

    def write(log, modify_table=lambda table: None, **options):
        balanced, imbalanced = (build_table(log, ratio, **options) for ratio in (1, 9))
        modify_table(balanced)
        probabilities = {model: {1: predict_test_rows(imbalanced, model, 1, SETTINGS, 0)} for model in MODELS}
        study = Study(
            balanced.summary,
            tabulate_adoption(balanced, 0),
            score_groups(balanced, get_classifier("lr"), 0),
            pd.concat(score_test_ratios(imbalanced, probabilities[model][1], model, 1) for model in MODELS),
            *score_natural_ratio(imbalanced, probabilities, SETTINGS, 0),
        )
        graph = build_community_table(log, get_cutoff(log, options.get("split_at")), "auto", 0).summary
        write_cascade_section(graph, [study], tmp_path)
        return (tmp_path / "section.json").read_text("utf-8")

    return write


def build_star_log(topic_count, adopter_count):
    """Ten followers of one hub, of whom the first `adopter_count` repost each of the hub's topics."""
    rows = [(f"follower{index}", "hub", "old", 0) for index in range(10)]
    for topic in range(1, topic_count + 1):
        rows.append(("hub", None, topic, topic * 500_000))
        rows += [(f"follower{index}", "hub", topic, topic * 500_000 + 60) for index in range(adopter_count)]
    return build_log(rows)


def build_study(test_aucs, fold_aucs):
    """Every AUC is 0.5 unless given, with an interval of ±0.05."""
    rows = [
        {"split": split, "features": name, "auc": aucs.get(name, 0.5)}
        for split, aucs in (("test", test_aucs), ("folds", fold_aucs))
        for name in (*GROUPS, "multi")
    ]
    scores = pd.DataFrame(rows).assign(classifier="rf", pairs=1000, topics=100, note="")
    scores = scores.assign(auc_low=scores["auc"] - 0.05, auc_high=scores["auc"] + 0.05)
    return Study(ExposureSummary("strict", "all", 24, "2024-01-01"), None, scores, None, None, None)


def test_section_names_planted_group(write_section, tmp_path):
    text = write_section(simulate_log(), lambda table: plant_signal(table, "delay"))
    expected = "In cascades, topic age predicts adoption best. Test AUC, against unmatched non-adopters: 0.9"
    assert render_findings([tmp_path]).startswith(expected)
    assert "without topic age. No other group is clearly needed." in text
    assert "Louvain (NetworKit), with modularity 0." in text
    assert "Paper" not in text
    assert "dominant" not in text


def test_section_names_dominant_topic(write_section, tmp_path):
    text = write_section(simulate_log(), lambda table: plant_dominant_topic(table, "=1+1"))
    content = load_content(tmp_path)
    assert select_findings(content) == content.findings
    auc = pd.read_csv(tmp_path / "auc_strict_all.csv").set_index(["features", "split"]).loc["temporal", "auc"]
    assert f"Without topic “=1+1”: {auc['test_without_dominant']:.2f} (" in render_findings([tmp_path])
    assert f"supplies 50% of the test positives. Without it, the test AUC goes from {auc['test']:.3f} to" in text


def test_published_section_includes_paper_values(write_section, tmp_path):
    text = write_section(simulate_log(), protocol="published")
    assert "0.622" in text
    assert "55,381,104" in text
    assert "The published protocol inflates such scores." in render_findings([tmp_path])


def test_section_names_missing_columns(write_section):
    frame = simulate_log().to_frame().drop(columns=FLAGS)
    follows = frame[["user", "source"]].dropna().rename(columns={"source": "followee"})
    text = write_section(uptake.read_log(frame.drop(columns="source"), follows=follows))
    assert "no such column: link (has_link), mention (has_mention) and hashtag (has_hashtag)" in text
    assert "the log names no sources: path length" in text


def test_section_with_too_few_negatives(write_section):
    text = write_section(build_star_log(topic_count=4, adopter_count=9), split_at=1)
    assert "the sample omits 24 positives" in text
    assert "it needs 9 negatives per positive" in text
    assert "too little data to rank" in text


def test_section_without_test_rows(write_section, tmp_path):
    assert "There are no test rows" in write_section(build_star_log(3, 1), split_at=500_001)
    assert render_findings([tmp_path]).startswith("Cascades could not be studied. There are no test rows")
    assert not load_content(tmp_path).methods


def test_section_with_single_fold(write_section):
    last_row = build_star_log(3, 0).to_frame().tail(1).assign(topic="old")
    text = write_section(uptake.read_log(pd.concat([build_star_log(2, 1).to_frame(), last_row])), split_at=1)
    assert "too few training rows to tune a threshold on" in text
    assert "Too few rows remain for a score without it." in text


def test_section_with_invalid_cutoff(write_section):
    text = write_section(simulate_log(), split_at="2030-01-01")
    assert "Cascades could not be studied." in text
    assert "leaves no topics: none begins at or after it. A cutoff that would work is split_at='2024-" in text


@pytest.mark.parametrize(
    ("test_aucs", "expected"),
    [
        ({"temporal": 0.7}, "topic age predicts adoption best."),
        ({"temporal": 0.7, "cascade": 0.65}, "topic age predicts adoption best, by no clear margin."),
        ({"cascade": 0.8}, "topic age leads in training, cascade shape in test."),
        ({"temporal": 0.54}, "nothing clearly predicts adoption, not even topic age."),
    ],
)
def test_lead_follows_intervals(test_aucs, expected, tmp_path):
    section = SectionWriter(SECTIONS["cascades"], tmp_path)
    add_findings(section, build_study(test_aucs, {"temporal": 0.7}))
    assert [finding.lead for finding in section.content.findings] == [f"In cascades, {expected}"]


def test_explains_auc_below_chance():
    assert "clearly below 0.5 for topic age (random forest: 0.220)" in explain_low_aucs(
        build_study({"temporal": 0.22}, {})
    )
    assert not explain_low_aucs(build_study({"temporal": 0.49}, {}))


def test_threshold_verdict_follows_intervals():
    natural = pd.DataFrame({"train_ratio": [1, 2, 3, 1], "lead_low": [0.1, -0.1, -0.2, np.nan], "f1": 0.3})
    natural = natural.assign(model="multi", tuned=natural["lead_low"].isna(), lead_high=natural["lead_low"] + 0.15)
    verdict = describe_tuned_threshold(natural, "multi")
    assert "does not do as well" in verdict
    assert verdict.endswith("worse than 3:1; not clearly different from 2:1; better than 1:1.")
    assert "does as well" in describe_tuned_threshold(natural.drop(2), "multi")


def test_probability_intervals_match_wilson():
    bins = pd.DataFrame({"probability": [0.02, 0], "standard_error": [(0.02 * 0.98 / 50) ** 0.5, 0]})
    intervals = add_probability_intervals(bins)[["probability_low", "probability_high"]]
    assert intervals.loc[0].tolist() == pytest.approx(binomtest(1, 50).proportion_ci(method="wilson"))
    assert intervals.loc[1].isna().all()
