import json

import numpy as np
import pandas as pd
import pytest

import uptake
from tests.pipeline.project import Project
from uptake.report.content import load_content
from uptake.report.effects.section import write_effects_section
from uptake.report.opening import select_findings
from uptake.report.page import render_findings, render_page
from uptake.simulation import NO_INFLUENCE

OPTIONS = {"rows": 8000, "users": 120, "rows_per_topic": 25, "days": 30}


def test_workflow_stores_the_library_result_and_opens_the_report_with_it(tmp_path):
    frame = uptake.simulate(**OPTIONS)
    frame.to_parquet(tmp_path / "log.parquet")
    users = frame["user"].unique()
    pd.DataFrame({"user": users, "party": np.resize(["<script>", "$x^$", "=1+1", "民主"], len(users))}).to_csv(
        tmp_path / "users.csv", index=False
    )
    dataset = {"path": "log.parquet", "user_attributes": "users.csv"}
    Project(tmp_path, datasets={"mine": dataset}, seed=2, influence={"tau_fos": "12h", "by": "party"}).run(cores=1)

    log = uptake.read_log(frame, user_attributes=tmp_path / "users.csv")
    expected = uptake.estimate_effects(log, tau_fos=12, by=["party", "kind"], seed=2)
    results = tmp_path / "results/mine"
    pd.testing.assert_frame_equal(uptake.Effects.load(results / "effects").by_group, expected.by_group)
    assert json.loads((results / "influence.json").read_text())["effect"] == expected.test.effect
    assert str(expected.test) in (results / "findings.txt").read_text(encoding="utf-8")
    content = load_content(results / "figures/influence")
    assert select_findings(content) == content.findings and len(content.references) == 4
    figures = {path.stem for path in (results / "figures/influence").glob("*.png")}
    assert figures == {"event_study", "tie_age", "exposure_count", "groups", "accounts"}
    page = (results / "report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page and "own post" in page


@pytest.mark.parametrize(
    ("options", "clock", "expected"),
    [
        ({"topics": 5}, "s", ["cannot tell whether", "on 30 topics"]),
        (NO_INFLUENCE["alike"], "s", ["no evidence of influence", "at most"]),
        ({}, "D", ["Neighbours adopt first", "at most"]),
    ],
)
def test_other_verdicts_fit_the_opening(options, clock, expected, tmp_path):
    frame = uptake.simulate(**OPTIONS | options)
    log = uptake.read_log(frame.assign(time=frame["time"].dt.floor(clock)))
    write_effects_section(uptake.estimate_effects(log, by="kind"), tmp_path)
    assert all(text in render_findings([tmp_path]) for text in expected)
    assert select_findings(load_content(tmp_path)) == load_content(tmp_path).findings
    assert "nan%" not in render_page("Title", [tmp_path], {})
