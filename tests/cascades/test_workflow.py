import pandas as pd
import pytest

import uptake
from tests.pipeline.project import Project
from uptake.errors import UptakeError
from uptake.io.results import read_csv
from uptake.pipeline.config.root import validate_config

DATASETS = {"demo": {"simulate": {"rows": 20_000}}}
OPTIONS = {"horizon": "12h", "max_pairs": 300, "split_at": "2024-02-01"}
PLUGIN = """
import uptake
from sklearn.tree import DecisionTreeClassifier

uptake.register_classifier("stump", DecisionTreeClassifier(max_depth=1))
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    directory = tmp_path_factory.mktemp("cascades")
    (directory / "plugin.py").write_text(PLUGIN)
    cascades = OPTIONS | {"classifiers": "stump", "ratios": 2}
    Project(directory, datasets=DATASETS, seed=3, plugins=["plugin.py"], cascades=cascades).run()
    return directory / "results/demo"


def test_stored_rows_match_library(results):
    expected = uptake.exposures(uptake.read_log(uptake.simulate(rows=20_000)), seed=3, **OPTIONS)
    stored = pd.read_parquet(results / "cascades/strict/all/exposures.parquet")
    pd.testing.assert_frame_equal(stored[list(expected)], expected, check_exact=True)


def test_writes_imbalance_scores_and_figures(results):
    imbalance = read_csv(results / "cascades/strict/all/imbalance/multi_train2.csv")
    assert imbalance.dropna(subset="f1")["test_ratio"].tolist() == list(range(1, 10))
    assert len(list(results.glob("figures/cascades/*.png"))) == 7


def test_registered_classifier_reaches_report(results):
    assert read_csv(results / "cascades/strict/all/stump.csv")["auc"].notna().all()
    assert "combined model, stump" in (results / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("cascades", "message"),
    [
        ({"ratios": [10]}, "cascades.ratios.*less than or equal to 9"),
        ({"split_at": "soon"}, "cascades.split_at: The cutoff must be"),
        ({"horizn": 3}, "Did you mean 'horizon'"),
    ],
)
def test_rejects_invalid_config(cascades, message):
    with pytest.raises(UptakeError, match=message):
        validate_config({"datasets": DATASETS, "cascades": cascades})
