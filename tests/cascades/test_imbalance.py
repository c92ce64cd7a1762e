import numpy as np
import pytest

from tests.cascades.samples import build_table, plant_dominant_topic, plant_signal, simulate_log
from uptake.cascades.imbalance import predict_test_rows, score_natural_ratio, score_test_ratios, tune_threshold


@pytest.fixture
def table():
    return build_table(simulate_log(), ratio=9)


@pytest.mark.parametrize("protocol", ["strict", "published"])
def test_ratios_share_positives(protocol):
    rows = build_table(simulate_log(), ratio=9, protocol=protocol).rows
    assert not rows.duplicated(["user", "topic", "time"]).any()
    for _, split_rows in rows.groupby("split"):
        assert set(split_rows.loc[split_rows["label"] == 1, "ratio"]) == {1}
        negative_counts = split_rows.loc[split_rows["label"] == 0, "ratio"].value_counts()
        assert negative_counts.to_dict() == dict.fromkeys(range(1, 10), split_rows["label"].sum())


def test_test_ratio_lowers_precision_only(table):
    scores = score_test_ratios(table, predict_test_rows(table, "multi", 1, None, 0), "multi", 1)
    assert scores["recall"].nunique() == 1
    assert scores["precision"].is_monotonic_decreasing
    baseline = score_test_ratios(table, np.ones(len(table.select_split("test"))), "multi", 1)
    assert baseline["precision"].tolist() == pytest.approx(1 / (1 + baseline["test_ratio"]))


def test_constant_model_has_base_rate_precision(table):
    plant_dominant_topic(table, "viral")
    probabilities = {"lrcq": {1: np.ones(len(table.select_split("test")))}}
    all_topics, without_dominant = (scores.iloc[0] for scores in score_natural_ratio(table, probabilities, None, 0))
    counts = table.summary.counts["test"]
    assert all_topics["precision"] == pytest.approx(1 / (1 + counts.natural_ratio))
    remaining_count = counts.positives - (table.rows["topic"] == "viral").sum()
    assert without_dominant["natural_ratio"] == pytest.approx(counts.negatives / remaining_count)
    assert without_dominant["precision"] == pytest.approx(1 / (1 + without_dominant["natural_ratio"]))


def test_tuned_threshold_improves_f1_and_ignores_test_rows(table):
    plant_signal(table, "lrcq", 2)
    probabilities = {"lrcq": {1: predict_test_rows(table, "lrcq", 1, None, 0)}}
    untuned, tuned = score_natural_ratio(table, probabilities, None, 0).all_topics.to_dict("records")
    assert tuned["tuned"]
    assert 0.05 < untuned["lead_low"] < untuned["lead"] == tuned["f1"] - untuned["f1"]
    table.rows.loc[table.rows["split"] == "test", "lrcq"] = 0.0
    table.summary.counts["test"].negatives = 1
    assert tune_threshold(table, "lrcq", None, 0) == tuned["threshold"]
