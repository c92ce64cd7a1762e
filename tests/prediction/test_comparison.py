import math

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import uptake
from tests.pipeline.project import Project
from tests.random_logs import generate_case
from uptake.data.queries import Queries
from uptake.durations import Cell
from uptake.io.results import read_csv
from uptake.prediction import hits
from uptake.prediction.comparison import compare_models
from uptake.prediction.design import BASELINES, PAPER_MODELS
from uptake.report.content import load_content
from uptake.report.opening import select_findings
from uptake.report.prediction import write_prediction_section

CELLS, SETTINGS = [Cell(168, 24), Cell(0.01, 0.01)], {"rf": {"trees": 10}}
OPTIONS = {"max_pairs": 1000, "max_adoptions": 600, "ranked": 200, "horizon": 12}


def compare(log, **options):
    return compare_models(log, CELLS, **OPTIONS | options, seed=0, settings=SETTINGS)


def write_section(comparison, directory):
    write_prediction_section(*comparison, directory)
    return load_content(directory)


@pytest.fixture(scope="module")
def early_log(frame):
    return uptake.read_log(frame[:2500])


@pytest.fixture(scope="module")
def comparison(early_log):
    return compare(early_log)


def test_results_match_public_calls(early_log, comparison):
    summary, rows, forecasts = comparison.summary.set_index("model"), comparison.rows, comparison.forecasts
    model = uptake.fit(early_log, rows["time"].min(), horizon=12, networks=2, max_adoptions=600)
    np.testing.assert_array_equal(rows["predictor"], model.score(early_log, rows))
    for name in ("predictor", *PAPER_MODELS, *BASELINES):
        assert summary.loc[name, "auc"] == pytest.approx(roc_auc_score(rows["label"], rows[name]))
    assert (summary["auc_low"] <= summary["auc"]).all()
    assert (summary["tau_fos"].dropna() > 0.01).all()
    expected = model.forecast(early_log, forecasts)
    pd.testing.assert_frame_equal(forecasts[list(expected)], expected)

    tops = [(row.user, model.rank(early_log, row.topic, row.time, 10, "exposed")) for row in rows[::2].itertuples()]
    hit_rate, chance = np.mean([(user in set(top["user"]), len(top) / top.attrs["exposed"]) for user, top in tops], 0)
    assert summary.loc[["predictor", "chance"], "top_ten"].tolist() == pytest.approx([hit_rate, chance])
    assert summary.loc["predictor", "hits_10"] > 2 * summary.loc["chance", "hits_10"]


def test_baselines_and_outcomes_match_rows(frame, comparison):
    rows, horizon = frame[:2500].drop_duplicates(), pd.Timedelta(hours=12)
    for query in comparison.rows[:20].itertuples():
        times = rows["time"][(rows["user"] == query.user) & (rows["time"] < query.time)]
        assert (query.most_active, query.most_active_lately) == (len(times), (times >= query.time - horizon).sum())
    for query in comparison.forecasts[:20].itertuples():
        times = rows[rows["topic"] == query.topic].groupby("user")["time"].min()
        assert query.observed == times.between(query.time, query.time + horizon, "left").sum()


def test_hits_share_tied_ranks_and_use_weights():
    scores, adoptions = np.array([2] * 3 + [1] * 4 + [0]), Queries(*np.array([[4], [0], [0]]))
    queries, weights = Queries(np.arange(8), *np.zeros((2, 8), int)), np.array([3.0] * 3 + [1] * 5)
    rankings = hits.Rankings(adoptions, queries, np.zeros(8, int), weights, np.array([True]))
    assert rankings.compute_hits({"model": scores}, 10)["model"].tolist() == [0.25]


def test_sampled_hit_rate_approximates_exact(log, model, monkeypatch):
    def compute_hit_rate():
        rows, scorer = log.index.first_adoptions.value[::25], model.parameters.scorer
        adoptions = Queries(log.index.rows.user[rows], log.index.rows.topic[rows], log.index.rows.time[rows])
        rankings = hits.sample_next_adopter_rankings(log, scorer.scales, adoptions, 200)
        return rankings.compute_hits({"model": scorer.compute_logits(log, rankings.queries, 1)}, 10)["model"].mean()

    expected = compute_hit_rate()
    monkeypatch.setattr(hits, "_DRAWS_PER_RANKING", 130)
    assert compute_hit_rate() == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize(
    ("change", "finding", "paragraph"),
    [
        ({"auc": 0.8, "lead": 0.1, "lead_low": 0.05}, "top ten of all users", "has 50% less error"),
        ({"lead_low": -0.1, "lead_high": 0.1, "ranked_all": 0}, "top ten of the exposed", "about as well as"),
        ({"lead_low": -0.2, "lead_high": -0.1, "auc_low": 0.49}, "cannot be told clearly better", "does worse than"),
        ({"hits_10": 0.2}, "in 20% of cases", "after whom they adopted"),
        ({"topics": 5}, "too little data", "interval for a topic’s further adopters covers"),
    ],
)
def test_section_wording_follows_intervals(comparison, change, finding, paragraph, tmp_path, monkeypatch):
    monkeypatch.setattr("uptake.report.section.save_figure", lambda *arguments: None)
    summary = comparison.summary.assign(**{"auc_low": 0.6, "pairs": 999, "topics": 99} | change)
    content = write_section(comparison._replace(summary=summary), tmp_path)
    assert finding in content.findings[0].lead
    assert select_findings(content) == content.findings
    assert paragraph in str(content.blocks)


def test_section_names_dominant_topic_and_unchecked_horizon(comparison, tmp_path):
    rows = comparison.rows.assign(topic=np.resize(["viral", "viral", "other", "other"], len(comparison.rows)))
    content = write_section(comparison._replace(rows=rows, forecasts=comparison.forecasts[:0]), tmp_path)
    assert "of the test pairs. Without it" in str(content.blocks)
    assert "cannot be checked" in str(content.blocks)


@pytest.mark.parametrize(("row_count", "note"), [(2, "Nothing to learn from"), (200, "Too little to learn from")])
def test_small_log_reports_cause(frame, row_count, note, tmp_path):
    assert note in str(write_section(compare(uptake.read_log(frame[:row_count])), tmp_path).blocks)


def test_follows_without_sources_or_validation_rows(tmp_path):
    comparison = compare(generate_case(0, "no sources").log, max_pairs=4, ranked=5, horizon=None)
    assert comparison.summary["auc"].notna().all()
    assert set(comparison.summary["tau_sus"].dropna()) == {math.inf}
    assert "too little data" in write_section(comparison, tmp_path).findings[0].lead


def test_workflow_matches_library_and_reports_small_log(frame, comparison, tmp_path):
    frame[:2500].to_csv(tmp_path / "early.csv", index=False)
    frame[:3].to_csv(tmp_path / "small.csv", index=False)
    options = OPTIONS | {"cells": [list(cell) for cell in CELLS]}
    datasets = {"early": "early.csv", "small": "small.csv"}
    project = Project(tmp_path, datasets=datasets, predictor=options, classifiers=SETTINGS)
    project.run("results/early/figures/predictor", "results/small/figures/predictor", cores=1)
    actual = read_csv(tmp_path / "results/early/predictor/comparison.csv")
    pd.testing.assert_frame_equal(actual, comparison.summary, check_exact=True, check_dtype=False)
    assert (tmp_path / "results/early/figures/predictor/reliability.png").is_file()
    assert "Nothing to learn from" in str(load_content(tmp_path / "results/small/figures/predictor").blocks)
