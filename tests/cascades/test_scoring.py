import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import uptake
from tests.cascades.samples import FLAGS, build_table, plant_dominant_topic, plant_signal, simulate_log
from uptake.cascades.comparison import compare_protocols
from uptake.cascades.design import FEATURE_COLUMNS
from uptake.cascades.scoring import score_groups
from uptake.classifiers.registry import get_classifier
from uptake.simulation import NO_INFLUENCE


@pytest.fixture
def table():
    return build_table(simulate_log())


def score_table(table, classifier="nb"):
    return score_groups(table, get_classifier(classifier), 0).set_index(["features", "split"])


def test_scores_match_scikit_learn(table):
    train, test = table.select_split("train"), table.select_split("test")
    columns, scores = [name for name in FEATURE_COLUMNS if name != "lrcq"], score_table(table, "lr")
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    pooled = cross_val_predict(model, train[columns], train["label"], cv=PredefinedSplit(train["fold"]))
    probability = model.fit(train[columns], train["label"]).predict_proba(test[columns])[:, 1]
    test_scores = scores.loc["multi", "test"]
    assert scores.loc[("multi", "folds"), "f1"] == pytest.approx(f1_score(train["label"], pooled))
    assert test_scores["auc"] == pytest.approx(roc_auc_score(test["label"], probability))
    assert test_scores["auc_low"] < test_scores["auc"] < test_scores["auc_high"]
    assert set(scores.index.unique("split")) == {"test", "folds"}


def test_ablation_identifies_planted_group(table):
    plant_signal(table, "delay")
    losses = score_table(table, "lr").xs("test", level="split").dropna(subset="auc_loss")
    assert losses.loc["without_temporal", "auc_loss_low"] > 0.25
    assert len(losses) == 5
    assert losses.drop("without_temporal")["auc_loss"].abs().max() < 0.01


def test_scores_without_dominant_topic(table):
    plant_dominant_topic(table, "viral")
    scores = score_table(table)
    assert scores.loc[("temporal", "test"), "auc"] == pytest.approx(0.75, abs=0.05)
    reduced = scores.loc["temporal", "test_without_dominant"]
    assert reduced["auc_low"] < 0.5 < reduced["auc_high"]
    assert reduced["pairs"] == scores.loc[("temporal", "test"), "pairs"] - (table.rows["topic"] == "viral").sum()


def test_scores_with_unknown_flags(table):
    plant_signal(table, "has_link", 10)
    table.rows["has_link"] = np.where(table.rows.index % 4 == 0, np.nan, table.rows["has_link"] > 5)
    assert score_table(table).loc[("metadata", "test"), "auc"] > 0.95


def test_missing_group_has_note():
    scores = score_table(build_table(uptake.read_log(simulate_log().to_frame().drop(columns=FLAGS))))
    assert "has none" in scores.loc[("metadata", "test"), "note"]
    assert scores["auc"].isna().sum() == 2
    assert "without_metadata" not in scores.index


@pytest.mark.parametrize(
    ("options", "reason"),
    [({"split_at": 0}, "no graph.*would work is split_at"), ({"filter": "R99999"}, "R99999.*wider filter")],
)
def test_empty_sample_has_notes(options, reason):
    scores = score_table(build_table(simulate_log(), **options))
    assert scores["auc"].isna().all()
    assert scores["note"].str.contains(reason).all()


def test_published_rows_inflate_auc_without_influence():
    log = uptake.read_log(uptake.simulate(60_000, **NO_INFLUENCE["news"]))
    auc = compare_protocols(log, max_pairs=2000).pivot(index=["split", "forest"], columns="rows", values="auc")
    assert (auc["published"] > auc["strict"] + 0.05).all()
