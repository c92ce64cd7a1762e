import pandas as pd
import pytest

from tests.pipeline.project import SMALL_SPANS, Project
from uptake.errors import UptakeError
from uptake.pipeline.config.root import validate_config

DATASETS = {"demo": {"simulate": {"rows": 4000}}}
FILES = {
    "offsets.py": "OFFSET = 100\n",
    "hour.py": """
import uptake
from offsets import OFFSET

uptake.register_measure("hour", lambda log, queries, tau_sus, tau_fos: queries["time"].dt.hour + OFFSET)
""",
    "stump.py": """
import uptake
from sklearn.tree import DecisionTreeClassifier

uptake.register_classifier("stump", DecisionTreeClassifier(max_depth=1))
""",
}
CELL = "demo/spans/strict/all/sus168_fos24"


@pytest.fixture(scope="module")
def built_project(tmp_path_factory):
    directory = tmp_path_factory.mktemp("plugins")
    (directory / "plugins").mkdir()
    for name, source in FILES.items():
        (directory / "plugins" / name).write_text(source)
    spans = SMALL_SPANS | {"features": ["hour", ["NAN", "hour"]], "classifiers": ["rf", "stump"]}
    project = Project(directory, datasets=DATASETS, plugins=["plugins/hour.py", "plugins/stump.py"], spans=spans)
    project.run()
    return project


def list_planned_after_edit(project, name):
    path = project.directory / "plugins" / name
    path.write_text(FILES[name] + "EDITED = True\n")
    try:
        return project.list_planned()
    finally:
        path.write_text(FILES[name])


def test_registered_names_reach_scores_and_report(built_project):
    results = built_project.directory / "results"
    assert pd.read_parquet(results / CELL / "measures.parquet")["hour"].between(100, 123).all()
    scores = pd.read_csv(results / CELL / "stump.csv").set_index("features")
    assert scores.loc[["hour", "NAN+hour"], "auc"].notna().all()
    assert "NAN+hour" in (results / "demo/report.html").read_text()


def test_classifier_edit_reruns_only_its_scores(built_project):
    planned = list_planned_after_edit(built_project, "stump.py")
    assert {path for path in planned if path.startswith(CELL)} == {f"{CELL}/stump.csv"}
    assert "demo/report.html" in planned


def test_edit_of_module_that_measure_imports_reruns_cells_only(built_project):
    planned = list_planned_after_edit(built_project, "offsets.py")
    assert f"{CELL}/measures.parquet" in planned
    assert not planned & {"demo/index", "demo/spans/strict/all/sample.parquet", "demo/figures/log"}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (None, "broken.py does not exist"),
        ("x = 1\n1 / 0", "broken.py failed at line 2: ZeroDivisionError"),
        ("def f(:", "broken.py failed: SyntaxError: .*line 1"),
        ("raise SystemExit(0)", "broken.py failed at line 1: SystemExit"),
    ],
)
def test_failing_file_is_the_only_error(tmp_path, source, message):
    if source:
        (tmp_path / "broken.py").write_text(source)
    config = {"datasets": DATASETS, "plugins": str(tmp_path / "broken.py"), "spans": {"classifiers": ["mine"]}}
    with pytest.raises(UptakeError, match=message) as error:
        validate_config(config)
    assert "'mine'" not in str(error.value)
