"""The workflow as a module, and in a directory made by `uptake init`."""

import shutil

import yaml

from tests.pipeline.project import CHECKOUT, SMALL_SPANS, Project
from uptake.pipeline.bundle import create_project

CONFIG = {"datasets": {"demo": {"simulate": {"rows": 4000}}}, "spans": SMALL_SPANS}
MODULE = f"""
configfile: "config/config.yaml"

module uptake:
    snakefile: "{CHECKOUT}/workflow/Snakefile"
    config: config
"""


def test_snakedeploy_layout_plans_every_study(tmp_path):
    shutil.copytree(CHECKOUT / "config", tmp_path / "config")
    (tmp_path / "workflow").mkdir()
    (tmp_path / "workflow/Snakefile").write_text(f"{MODULE}\nuse rule * from uptake\n")
    project = Project(tmp_path, workflow=None)
    (tmp_path / "config.yaml").unlink()
    assert {"demo/report.html", "demo/figures/cascades", "demo/figures/predictor"} <= project.list_planned()


def test_module_runs_with_prefix_and_modified_rules(tmp_path):
    (tmp_path / "log.csv").write_text("user,source,topic,time\na,,x,1\nb,a,x,2\n")
    project = Project(tmp_path, workflow=None, datasets={"mine": "log.csv"}, seed=[0, 1], spans=SMALL_SPANS)
    project.configure(influence={}, cascades={}, predictor={})
    (tmp_path / "Snakefile").write_text(
        MODULE.replace("config/", "")
        + '    prefix: "study"\n\n'
        + "use rule * from uptake as uptake_*\n\n"
        + "use rule index from uptake as uptake_index with:\n    threads: 1\n"
    )
    project.run("study/results/mine/index")
    planned = project.list_planned()
    assert "study/results/mine/report.html" in planned
    assert "study/results/mine/index" not in planned
    assert all(path.startswith("study/results/mine/") for path in planned)


def test_initialized_directory_includes_installed_workflow_and_own_rules(tmp_path):
    assert create_project(tmp_path) == []
    assert not list(tmp_path.rglob("*.py"))
    snakefile = tmp_path / "Snakefile"
    before, separator, example = snakefile.read_text().partition("For example:\n#\n")
    snakefile.write_text(before.replace("# expand", "expand") + separator + example.replace("# ", ""))
    planned = Project(tmp_path, workflow=None, **CONFIG).list_planned("--configfile", "workflow/presets/marin.yaml")
    assert {"demo/report.html", "demo/score_count.txt"} <= planned


def test_full_copy_runs_its_own_scripts_and_replaces_nothing(tmp_path):
    project = Project(tmp_path, workflow=None, **CONFIG)
    assert create_project(tmp_path, full_copy=True) == ["config.yaml"]
    assert yaml.safe_load((tmp_path / "config.yaml").read_text()) == project.config
    (tmp_path / "workflow/scripts/simulate_log.py").write_text("open(snakemake.output[0], 'w').write('edited')")
    project.run("results/demo/simulated.parquet")
    assert (tmp_path / "results/demo/simulated.parquet").read_text() == "edited"
