"""One workflow run on three datasets: with contagion, without it, and with too little data."""

import math

import pandas as pd
import pytest
from scipy.stats import norm

from tests.pipeline.project import Project
from tests.report.browser import inspect_page, requires_chromium
from uptake.effects.result import Effects
from uptake.io.results import read_csv
from uptake.report.content import load_content
from uptake.report.opening import count_words, select_findings
from uptake.report.page import render_findings
from uptake.simulation import NO_INFLUENCE

DATASETS = {
    "contagious": {"simulate": {"rows": 40_000, "rows_per_topic": 30}},
    "independent": {"simulate": {"rows": 40_000, "rows_per_topic": 30, **NO_INFLUENCE["alike"]}},
    "tiny": {"path": "tiny.csv"},
}
SPANS = {"tau_sus": [168], "tau_fos": [24], "features": ["NAN", "PNE", "HUB", "CLT"], "max_pairs": 2500}
SECTION_NAMES = ("datasets", "effects", "measures", "spans", "cascades")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    directory = tmp_path_factory.mktemp("comparison")
    (directory / "tiny.csv").write_text("user,source,topic,time\na,,x,0\nb,a,x,60\nb,a,y,120\n")
    project = Project(directory, datasets=DATASETS, influence={}, spans=SPANS, cascades={"max_pairs": 1000})
    project.run("results/comparison.html")
    return project


@pytest.fixture(scope="module")
def results(project):
    return project.directory / "results"


@pytest.fixture(scope="module")
def table(results):
    return read_csv(results / "comparison.csv")


def test_contrast_matches_z_test(results, table):
    contagious, independent = (Effects.load(results / dataset / "effects") for dataset in ("contagious", "independent"))
    (contrast,) = table.query("quantity == 'ratio' and name == 'before_after_ratio'").itertuples()
    assert (contrast.dataset, contrast.other_dataset) == ("contagious", "independent")
    assert contrast.estimate == pytest.approx(contagious.test.effect / independent.test.effect)
    error = math.hypot(*(effects.standard_errors["before_after_ratio"] for effects in (contagious, independent)))
    assert contrast.p_value == pytest.approx(2 * norm.sf(math.log(contrast.estimate) / error), rel=1e-6, abs=0)
    assert 1 < contrast.low < contrast.estimate < contrast.high


def test_ranks_and_spans_match_summary(results, table):
    summary = read_csv(results / "contagious/spans/strict/all/summary.csv").set_index("features")
    rows = table.query("study == 'spans' and dataset == 'contagious'").set_index(["quantity", "name"])
    assert rows.loc["auc", "rank"].to_dict() == summary["rank"].dropna().to_dict()
    assert rows.loc[("gain", "NAN"), ["tau_sus", "tau_fos"]].tolist() == [168, 24]


def test_insufficient_dataset_has_reasons(table):
    rows = table.query("dataset == 'tiny' and quantity in ['estimate', 'auc', 'gain']")
    assert set(rows["study"]) == {"effects", "spans", "cascades"}
    assert rows["estimate"].isna().all()
    assert (rows["note"] != "").all()


def test_findings_fit_opening(results):
    directories = [results / "comparison.figures" / name for name in SECTION_NAMES]
    opening = render_findings(directories)
    assert opening.startswith("Simulated data: contagious and independent.")
    assert "influence in contagious. It is lacking in independent. The data cannot tell in tiny." in opening
    assert "The strength of the effect differs between datasets" in opening
    assert "In contagious, a tie counts for 7 days and an adoption counts for 1 day." in opening
    assert count_words(opening) <= 200
    for content in map(load_content, directories):
        assert select_findings(content) == content.findings


def test_curves_include_each_dataset(results):
    curves = pd.read_csv(results / "comparison.figures/effects/by_lag.csv").dropna(subset="estimate")
    assert set(curves["dataset"]) == {"contagious", "independent"}


@requires_chromium
def test_page_renders(results, tmp_path):
    assert inspect_page((results / "comparison.html").read_text("utf-8"), tmp_path)


def test_default_target_requires_two_datasets(tmp_path):
    project = Project(tmp_path, datasets=dict.fromkeys("ab", DATASETS["contagious"]))
    assert {"comparison.html", "comparison.csv"} <= project.list_planned()
    project.configure(datasets={"a": DATASETS["contagious"]})
    assert "comparison.html" not in project.list_planned()


@pytest.mark.parametrize("enabled", [{}, {"influence": {}, "spans": SPANS, "cascades": {}}])
def test_without_any_result(project, enabled, tmp_path):
    datasets = {name: str(project.directory / "tiny.csv") for name in "ab"}
    Project(tmp_path, datasets=datasets, **enabled).run("results/comparison.html")
    page = (tmp_path / "results/comparison.html").read_text("utf-8")
    assert ("not compared: influence, spans and cascades" in page) == (not enabled)
    assert ("No dataset has enough data to select time spans." in page) == bool(enabled)
