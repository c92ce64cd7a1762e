"""From a log to the span study's section, without the workflow."""

import html
from dataclasses import replace

import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import roc_auc_score

import uptake
from tests.spans.study import run_study
from uptake.classifiers.registry import get_classifier
from uptake.measures import registry
from uptake.report import section as section_module
from uptake.report.content import load_content
from uptake.report.opening import select_findings
from uptake.report.page import render_page
from uptake.report.rendering import save_figure
from uptake.report.spans.heat_maps import draw_gain_maps
from uptake.report.spans.section import write_span_section
from uptake.sampling.protocols import PUBLISHED, STRICT
from uptake.simulation import NO_INFLUENCE
from uptake.spans.cells import build_cell_table
from uptake.spans.feature_sets import get_feature_set
from uptake.spans.scoring import CellScorer


@pytest.fixture(scope="module")
def log():
    return uptake.read_log(uptake.simulate(rows=20_000))


@pytest.fixture(scope="module")
def results(log):
    return run_study(log, [168], [24, 25], ["NAN", "PRR", "CPM"], seeds=(0, 1))


@pytest.fixture
def render_section(tmp_path, monkeypatch):
    """Return the opening and the page as text. Figures are built, but saved as blanks, which is faster."""

    def save_blank_figure(figure, directory, name):
        save_figure(Figure((0.1, 0.1)), directory, name)

    def render(log, *results):
        write_span_section(log, list(results), True, tmp_path)
        content = load_content(tmp_path)
        assert [finding.lead for finding in select_findings(content)] == [finding.lead for finding in content.findings]
        opening = " ".join(" ".join([finding.lead, *finding.details]) for finding in content.findings)
        return opening, html.unescape(render_page("Title", [tmp_path], {}))

    monkeypatch.setattr(section_module, "save_figure", save_blank_figure)
    return render


def edit_summary(results, features, **values):
    summary = results.summary.copy()
    summary.loc[summary["features"] == features, list(values)] = list(values.values())
    return replace(results, summaries={0: summary})


def test_summary_matches_scores(results):
    row, tested = results.get_row("NAN"), results.scores.query("features == 'NAN' and split == 'test'")
    assert row.gain == tested.query("best")["auc"].item() - tested["auc"].iloc[-1]
    assert 0 < row.gain_low < row.gain < row.gain_high
    assert row.as_good == f"sus168_fos{49 - row.tau_fos:.0f}"
    assert row.yardstick == "exposed"
    measures = results.ranking.dropna(subset="rank")
    assert list(measures["rank"]) == [1, 2]
    assert list(measures["gap"]) == list(measures["score"] - measures["score"].max())


def test_findings_match_summary(log, results, render_section):
    opening, page = render_section(log, results)
    best, curve = results.ranking.query("rank == 1").iloc[0], results.get_row("CPM")
    assert opening.startswith(f"The most predictive measure is {registry.get_measure(best['features']).description}")
    assert f"{best['score']:.2f} (95% interval {best['score_low']:.2f} to {best['score_high']:.2f})" in opening
    assert "predicts best when ties last 7 days" in opening and "Other spans come close." in opening
    assert "NAN" not in opening
    assert "As good, within one standard error" in page
    assert f"hi = {curve.cpm_final:.3f}" in page


def test_tie_among_most_measures_leads_finding(log, render_section):
    opening, _ = render_section(log, run_study(log, [168], [24], ["NAN", "CDI", "ACC"], max_pairs=3000))
    assert opening.startswith("No measure clearly predicts best: 3 are about equal. The highest single AUC is")


def test_funnel_runs_from_rows_to_splits(log, results, render_section, tmp_path):
    render_section(log, results)
    row_count, *steps, train, validation, test = pd.read_csv(tmp_path / "funnel_strict_all.csv")["Count"]
    assert row_count == len(log)
    assert steps == sorted(steps, reverse=True)
    assert steps[0] == len(log.to_frame().drop_duplicates(["user", "topic"]))
    assert steps[-1] == train + validation + test == len(uptake.sample(log)) // 2


def test_unstable_best_cell_is_reported(log, results, render_section):
    other = edit_summary(results, "NAN", tau_fos=49 - results.get_row("NAN").tau_fos).summary
    opening, page = render_section(log, replace(results, summaries={0: results.summary, 4: other, 7: results.summary}))
    assert "2 of 3 seeds chose this." in opening
    assert "not the same for every seed" in page


def test_other_gains_are_named_without_primary_gain(log, results, render_section):
    opening, page = render_section(log, edit_summary(results, "NAN", gain_low=-0.01))
    gain_count = (results.summary["gain_low"] > 0).sum() - 1
    assert f"do not clearly help when counting active neighbours, but do help {gain_count} other models" in opening
    assert f"lies above 0 for {gain_count} of the 7 measures and models" in page


def test_auc_below_chance_is_explained(log, results, render_section):
    _, page = render_section(log, edit_summary(results, "PRR", score=0.22, score_low=0.2, score_high=0.3))
    assert "clearly below 0.5 for previous reposts:" in page


def test_long_span_is_flagged(log, results, render_section):
    _, page = render_section(uptake.read_log(log.to_frame()[:4000]), results)
    assert "too short to tell 7 days" in page


@pytest.mark.parametrize("seed", range(2))
def test_no_influence_gives_no_finding(render_section, seed):
    log = uptake.read_log(uptake.simulate(rows=20_000, seed=seed, **NO_INFLUENCE["unequal"]))
    opening, page = render_section(log, run_study(log, [168], [24, 25], ["NAN"]))
    assert opening.startswith("No single measure predicts adoption clearly better than chance.")
    assert "Time limits do not clearly help" in opening
    assert "No measure or model is clearly ahead of every yardstick." in page


def test_dominant_topic_is_named_and_excluded(log, render_section, monkeypatch):
    name = "<b>$x^$"

    def build_with_dominant_topic(*arguments):
        table = build_cell_table(*arguments)
        return table._replace(rows=table.rows.assign(topic=table.rows["topic"].mask(table.rows["pair"] % 2 == 0, name)))

    monkeypatch.setattr("tests.spans.study.build_cell_table", build_with_dominant_topic)
    results = run_study(log, [], [], ["NAN"], tree_count=100, max_pairs=3000)
    assert results.dominant_topics.to_dict() == {name: 0.5}
    row, scorer = results.get_row("NAN"), CellScorer(results.reference_table, STRICT, 0)
    rows = scorer.held_out.assign(score=scorer.predict_held_out(get_feature_set("NAN"), get_classifier("rf")))
    others = rows[(rows["split"] == "test") & (rows["topic"] != name)]
    assert row.score_without_dominant == pytest.approx(roc_auc_score(others["label"], others["score"]))
    assert row.score != row.score_without_dominant
    assert (
        f"Without the dominant topic “{name}” it is {row.score_without_dominant:.2f}."
        in render_section(log, results)[0]
    )


@pytest.mark.parametrize(
    ("max_pairs", "expected"), [(500, "The measures cannot be ranked"), (1900, "too little data to choose time spans")]
)
def test_small_sample_names_no_spans(log, render_section, max_pairs, expected):
    opening, page = render_section(log, run_study(log, [168], [24], ["NAN", "CPM"], max_pairs=max_pairs))
    assert expected in opening
    assert "choosing a cell takes 200 pairs on 30 topics" in page


def test_published_and_empty_filters(log, render_section):
    published, empty = (run_study(log, [168], [24], ["NAN"], PUBLISHED, filter) for filter in ("all", "R9999"))
    opening, page = render_section(log, published, empty)
    assert "The published protocol inflates these scores." in opening
    assert "Beside the paper" in page
    assert "no adopter passes the filter" in page


def test_gain_maps_include_thirteenth_measure(log, monkeypatch):
    monkeypatch.setattr(registry, "_registry", dict(registry.get_registered_measures()))
    uptake.register_measure("hour_of_day", lambda log, queries, tau_sus, tau_fos: queries["time"].dt.hour)
    figure = draw_gain_maps(
        run_study(log, [168], [24], registry.get_registered_measures(), tree_count=1, max_pairs=300)
    )
    titles = [text.get_text() for text in figure.axes[0].texts]
    assert len(titles) == 13 and titles[-1] == "hour of day"
