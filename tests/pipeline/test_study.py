import re
import zipfile

import pandas as pd
import pytest

import uptake
from tests.pipeline.project import SMALL_SPANS, Project
from tests.report.browser import inspect_page, requires_chromium
from uptake.io.results import read_csv

SPANS = SMALL_SPANS | {"protocols": ["strict", "published"], "filters": ["all", "R9999"], "tau_fos": [8, "1d"]}
SPANS |= {"features": ["NAN", "All", "CPM"], "max_pairs": 4000}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    directory = tmp_path_factory.mktemp("study")
    uptake.simulate(rows=30_000, tau_sus=168, tau_fos=24).to_csv(directory / "mine.csv", index=False)
    project = Project(directory, datasets={"mine": "mine.csv"}, spans=SPANS)
    project.run()
    return project


def assert_scores_match_sweep(study, scores, **options):
    options = {key: SPANS[key] for key in ("tau_sus", "tau_fos", "features", "max_pairs")} | options
    expected = uptake.sweep(
        uptake.read_log(study.directory / "mine.csv"), settings=study.config["classifiers"], **options
    )
    actual = scores[scores["features"].isin(SPANS["features"])].reset_index(drop=True)
    pd.testing.assert_frame_equal(actual, expected, check_exact=True)


@pytest.mark.parametrize("protocol", ["strict", "published"])
def test_workflow_matches_sweep(study, protocol):
    scores = read_csv(study.directory / "results/mine/spans/scores.csv")
    assert_scores_match_sweep(study, scores.query("protocol == @protocol and filter == 'all'"), protocol=protocol)


def test_findings_name_simulated_spans(study):
    findings = (study.directory / "results/mine/findings.txt").read_text()
    assert re.search("ties last 7 days .* remembered for 1 day", findings)


def test_report_explains_empty_filter(study):
    page = (study.directory / "results/mine/report.html").read_text()
    assert "R9999" in page
    assert "no adopter passes the filter" in page


def test_figures_are_saved_in_three_formats(study):
    figures = list(study.directory.glob("results/mine/figures/*/*.png"))
    assert {path.parent.name for path in figures} == {"log", "spans"}
    assert all(path.with_suffix(suffix).stat().st_size for path in figures for suffix in (".png", ".pdf", ".csv"))


@requires_chromium
def test_report_displays_offline(study, tmp_path):
    for state in inspect_page((study.directory / "results/mine/report.html").read_text(), tmp_path):
        assert "R9999" in state["text"]


def test_snakemake_report_has_figures_with_captions(study, tmp_path):
    study.run("--report", tmp_path / "report.zip")
    figures = list(study.directory.glob("results/mine/figures/*/*.png"))
    with zipfile.ZipFile(tmp_path / "report.zip") as archive:
        assert sum(name.endswith(".png") for name in archive.namelist()) == len(figures)
        page = archive.read("report/report.html").decode()
    for figure in figures:
        caption = figure.with_suffix(".caption.html").read_text()
        assert max(re.findall(r"[A-Za-z ]+", caption), key=len) in page


def test_second_run_does_nothing(study):
    assert study.list_rewritten() == set()


def test_cell_outside_grid_and_second_seed_build_only_themselves(study):
    cell, seed_filter = "mine/spans/strict/H5/sus1.5_fosinf", "mine/seeds/7/spans/strict/all"
    rewritten = study.list_rewritten(f"results/{cell}/lr.csv", f"results/{seed_filter}/scores.csv")
    assert {path for path in rewritten if not path.startswith(seed_filter)} == {
        "mine/spans/strict/H5/sample.parquet",
        *(f"{cell}/{name}" for name in ("measures.parquet", "correlations.csv", "lr.csv")),
    }
    assert_scores_match_sweep(study, read_csv(study.directory / "results" / seed_filter / "scores.csv"), seed=7)
