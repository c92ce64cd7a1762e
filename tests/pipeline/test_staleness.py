"""What each kind of change reruns. Most tests plan a run, and then restore the shared project."""

import ast
import os
import shutil

import pandas as pd
import pytest
import yaml

import uptake
from tests.pipeline.project import CHECKOUT, SMALL_SPANS, Project, copy_checkout
from uptake.jit.source_hash import find_imported_files

FILTER = "one/spans/strict/all"
CELLS = ("sus168_fos24", "susinf_fosinf")
CELL_FILES = ("measures.parquet", "correlations.csv", "rf.csv")
SCORES = "results/one/spans/scores.csv"
REPORT = "results/one/report.html"
REPORT_FILES = {"one/report.html", "one/findings.txt"}
SECOND_SAMPLE = "two/spans/strict/all/sample.parquet"
CASCADES = {"classifiers": ["lr"], "ratios": [1], "max_pairs": 200}
IMBALANCE = "one/cascades/strict/all/imbalance"


def list_cell_files(cells=CELLS, files=CELL_FILES, directory=FILTER):
    return {f"{directory}/{cell}/{file}" for cell in cells for file in files}


def list_summaries(project):
    files = (project.directory / "results" / FILTER).iterdir()
    names = [file.name for file in files if file.is_file() and file.name != "sample.parquet"]
    assert "summary.csv" in names
    return {f"{FILTER}/{name}" for name in names} | {"one/spans/scores.csv"}


def append_text(project, path, text="\nEDITED = True\n"):
    file = project.workflow / "src/uptake" / path
    file.write_text(file.read_text() + text)


@pytest.fixture(scope="module")
def built_project(tmp_path_factory):
    directory = tmp_path_factory.mktemp("staleness")
    (directory / "parts").mkdir()
    rows = uptake.simulate(rows=4000)
    rows.to_csv(directory / "one.csv", index=False)
    rows.to_csv(directory / "parts/first.csv", index=False)
    ties = rows[["user", "source"]].dropna().drop_duplicates().rename(columns={"source": "followee"})
    ties.to_csv(directory / "follows.csv", index=False)
    rows[["user"]].drop_duplicates().assign(party="a").to_csv(directory / "users.csv", index=False)
    datasets = {"one": "one.csv", "two": {"path": "parts", "follows": "follows.csv", "user_attributes": "users.csv"}}

    project = Project(directory, copy_checkout(directory / "code"), datasets=datasets, spans=SMALL_SPANS)
    project.run(REPORT, SCORES, f"results/{SECOND_SAMPLE}", f"results/{FILTER}/sus168_fos24/nb.csv")
    project.configure(cascades=CASCADES)
    project.run(f"results/{IMBALANCE}/natural.csv", "results/one/influence.json")
    project.configure(cascades=None)
    return project


@pytest.fixture
def project(built_project):
    """The built project, whose config, inputs and code are restored afterwards."""
    config = dict(built_project.config)
    directory = built_project.directory
    paths = [*directory.glob("*.csv"), *directory.glob("parts/*"), *directory.glob("code/**/*.py")]
    contents = {path: path.read_bytes() for path in [*paths, *directory.glob("code/**/*.j2")]}
    yield built_project
    built_project.config = config
    built_project.configure()
    (directory / "parts/second.csv").unlink(missing_ok=True)
    for path, content in contents.items():
        path.write_bytes(content)


def test_plotting_code_reruns_figures_and_report(project):
    append_text(project, "report/spans/section.py")
    assert project.list_planned(REPORT) == {"one/figures/spans", *REPORT_FILES}


def test_template_reruns_report(project):
    append_text(project, "report/page.html.j2", "<!-- edited -->")
    assert project.list_planned(REPORT) == REPORT_FILES


def test_touch_comments_docstrings_key_order_and_cores_rerun_nothing(project):
    for path in [*project.workflow.glob("src/**/*.py"), *project.workflow.glob("workflow/scripts/*.py")]:
        source = path.read_text()
        if docstring := ast.get_docstring(ast.parse(source), clean=False):
            source = source.replace(docstring, f"Edited. {docstring}", 1)
        path.write_text(f"# A comment.\n{source}")
    for path in [*project.workflow.rglob("*.smk"), *project.directory.glob("*.csv")]:
        path.touch()
    reordered = dict(reversed(project.config.items())) | {"spans": dict(reversed(SMALL_SPANS.items()))}
    (project.directory / "config.yaml").write_text("# A comment.\n" + yaml.safe_dump(reordered, sort_keys=False))
    assert project.list_planned(REPORT, f"results/{SECOND_SAMPLE}", cores=1) == set()


def test_added_span_builds_only_its_cell(project):
    project.configure(spans=SMALL_SPANS | {"tau_fos": [24, 8]})
    assert project.list_planned(SCORES) == list_cell_files(["sus168_fos8"]) | list_summaries(project)


def test_added_filter_and_classifier_build_only_their_cells(project):
    project.configure(spans=SMALL_SPANS | {"classifiers": ["rf", "lr"], "filters": ["all", "R5"]})
    new_filter = "one/spans/strict/R5"
    expected = list_summaries(project) | {path.replace(FILTER, new_filter) for path in list_summaries(project)}
    expected |= list_cell_files(files=["lr.csv"]) | list_cell_files(CELLS, [*CELL_FILES, "lr.csv"], new_filter)
    assert project.list_planned(SCORES) == expected | {f"{new_filter}/sample.parquet"}


def test_added_ratio_builds_only_its_models(project):
    project.configure(cascades=CASCADES | {"ratios": [1, 2]})
    added = {f"{IMBALANCE}/{model}_train2.{suffix}" for model in ("multi", "lrcq") for suffix in ("csv", "parquet")}
    natural = {f"{IMBALANCE}/natural.csv", f"{IMBALANCE}/natural_without_dominant.csv"}
    assert project.list_planned(f"results/{IMBALANCE}/natural.csv") == added | natural


def test_added_seed_keeps_results_of_first_seed(project):
    project.configure(seed=[0, 7])
    planned = project.list_planned(SCORES, "results/one/seeds/7/spans/scores.csv")
    assert "one/seeds/7/spans/strict/all/sus168_fos24/rf.csv" in planned
    assert all(path.startswith("one/seeds/7/") for path in planned)


def test_exchanged_params_rerun_their_job(project):
    project.configure(influence={"tau_sus": 24, "tau_fos": 168})
    assert "one/influence.json" in project.list_planned("results/one/influence.json")


def test_classifier_setting_reruns_only_its_scores(project):
    project.configure(classifiers={"rf": {"trees": 21}})
    planned = project.list_planned(SCORES, f"results/{FILTER}/sus168_fos24/nb.csv")
    assert planned == list_cell_files(files=["rf.csv"]) | list_summaries(project)


def test_forced_cell_reruns_with_its_dependents(project):
    planned = project.list_planned(SCORES, "--forcerun", f"results/{FILTER}/sus168_fos24/measures.parquet")
    assert planned == list_cell_files(["sus168_fos24"]) | list_summaries(project)


@pytest.mark.parametrize("name", ["parts/first.csv", "follows.csv", "users.csv"])
def test_older_input_with_new_content_reruns_only_its_dataset(project, name):
    path = project.directory / name
    path.write_bytes(path.read_bytes().replace(b"1", b"2", 1))
    os.utime(path, (0, 0))
    assert project.list_planned(SCORES, f"results/{SECOND_SAMPLE}") == {"two/index", SECOND_SAMPLE}


def test_file_added_to_directory_reruns_its_dataset(project):
    added = shutil.copy(project.directory / "one.csv", project.directory / "parts/second.csv")
    os.utime(added, (0, 0))
    assert project.list_planned(SCORES, f"results/{SECOND_SAMPLE}") == {"two/index", SECOND_SAMPLE}


def test_newer_input_reruns_without_recorded_hashes(project):
    metadata = project.directory / ".snakemake/metadata"
    moved = metadata.rename(project.directory / "metadata")
    try:
        (project.directory / "one.csv").touch()
        assert "one/index" in project.list_planned(SCORES)
    finally:
        moved.replace(metadata)


def test_index_code_reruns_index(project):
    append_text(project, "data/build.py")
    assert project.list_planned("results/one/spans/constants.json") == {"one/index", "one/spans/constants.json"}


def test_deleted_cell_reruns_with_its_dependents(project):
    scores = f"{FILTER}/sus168_fos24/rf.csv"
    path = project.directory / "results" / scores
    moved = path.rename(project.directory / "moved")
    try:
        assert project.list_planned(f"results/{scores}", SCORES) == {scores} | list_summaries(project)
    finally:
        moved.rename(path)


def test_results_are_stale_after_change_whose_first_job_was_interrupted(project):
    project.configure(spans=SMALL_SPANS | {"matched": False})
    path = project.directory / "results" / FILTER / "sample.parquet"
    moved = path.rename(project.directory / "moved")
    try:
        assert f"{FILTER}/sus168_fos24/rf.csv" in project.list_planned(f"results/{FILTER}/sus168_fos24/rf.csv")
    finally:
        moved.rename(path)


def test_inline_kernel_in_another_file_reruns_measures_with_new_code(project, tmp_path):
    copy = Project(shutil.copytree(project.directory, tmp_path / "copy"), tmp_path / "copy/code", **project.config)
    table = copy.directory / "results" / FILTER / "susinf_fosinf/measures.parquet"
    before = pd.read_parquet(table)
    source = copy.workflow / "src/uptake/graph/locality.py"
    source.write_text(source.read_text().replace("return 0.5 * ", "return 100 + 0.5 * "))
    assert copy.list_rewritten(SCORES) == list_cell_files() | list_summaries(project)
    pd.testing.assert_series_equal(pd.read_parquet(table)["LRCQ"], before["LRCQ"] + 100)


def test_code_hashes_cover_every_imported_module():
    for path in set().union(*map(find_imported_files, CHECKOUT.glob("workflow/scripts/*.py"))):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                assert not any(alias.name.partition(".")[0] == "uptake" for alias in node.names), path
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, path
                if node.module.partition(".")[0] == "uptake":
                    stem = CHECKOUT.joinpath("src", *node.module.split("."))
                    assert {stem.with_suffix(".py"), stem / "__init__.py"} & find_imported_files(path), path
