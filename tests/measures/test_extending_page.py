"""Runs the code blocks of docs/extending.md, through the library and the workflow."""

import re
import runpy
import sys

import pandas as pd
import pytest
import yaml
from pandas.testing import assert_frame_equal

import uptake
from tests.pipeline.project import CHECKOUT, Project
from tests.reference.spans import ReferenceLog, encode_times

PLUGIN, SCRIPT, CONFIG = re.findall(r"```\w+\n(.*?)```", (CHECKOUT / "docs/extending.md").read_text("utf-8"), re.DOTALL)


@pytest.fixture
def parties(tmp_path, monkeypatch):
    """Write the page's files to the working directory, and return the parties. Some users have none."""
    frame = uptake.simulate(rows=20_000)
    frame.to_csv(tmp_path / "reposts.csv", index=False)
    users = frame["user"].astype(str).drop_duplicates()
    parties = {user: ("red", "blue")[index % 2] for index, user in enumerate(users) if index % 5}
    pd.DataFrame(parties.items(), columns=["user", "party"]).to_csv(tmp_path / "users.csv", index=False)
    (tmp_path / "my_measures.py").write_text(PLUGIN, "utf-8")
    (tmp_path / "script.py").write_text(SCRIPT, "utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield parties
    sys.modules.pop("my_measures", None)


def test_same_party_matches_reference(parties):
    runpy.run_path("my_measures.py")
    log = uptake.read_log("reposts.csv", user_attributes="users.csv")
    queries, reference = uptake.sample(log, max_pairs=300), ReferenceLog(log.to_frame())
    expected = [
        sum(
            user in parties and parties.get(neighbour) == parties[user]
            for neighbour in reference.find_active_neighbours(user, topic, time, 168, 24)
        )
        for user, topic, time in zip(queries["user"], queries["topic"], encode_times(queries["time"]), strict=True)
    ]
    table = uptake.measure(log, queries, measures=["same_party", "NAN"])
    assert table["same_party"].tolist() == expected
    assert 0 < sum(expected) < table["NAN"].sum()


def test_workflow_matches_library(parties, tmp_path):
    expected = runpy.run_path("script.py")["scores"]
    assert set(expected["features"]) == {"NAN", "same_party", "NAN+same_party"}
    assert set(expected["classifier"]) == {"rf", "hgb"}
    assert expected["auc"].notna().all()

    Project(tmp_path, classifiers={}, **yaml.safe_load(CONFIG)).run()
    keys = ["tau_sus", "tau_fos", "classifier", "features", "split"]
    actual = pd.read_csv("results/mine/spans/scores.csv").set_index(keys)
    expected = expected.set_index(keys)[["auc", "f1"]]
    assert_frame_equal(actual.loc[expected.index, ["auc", "f1"]], expected, check_index_type=False)
    assert "active neighbours of the same party" in (tmp_path / "results/mine/report.html").read_text("utf-8")
