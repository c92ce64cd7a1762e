"""Requires a running SLURM without accounting: `make test-slurm` starts one."""

import os
import re
import shutil
import subprocess

import pytest

from tests.pipeline.project import CHECKOUT, SMALL_SPANS, Project, wait_until

pytestmark = pytest.mark.slurm

PLUGIN = """
import uptake

uptake.register_measure("hour", lambda log, queries, tau_sus, tau_fos: queries["time"].dt.hour)
"""
CONFIG = {
    "datasets": {"demo": {"simulate": {"rows": 20_000}}},
    "plugins": ["plugin.py"],
    "seed": [0, 1],
    "spans": SMALL_SPANS | {"tau_fos": [8, 24], "features": ["NAN", "hour"]},
    "cascades": {"classifiers": ["lr"], "ratios": [1, 2], "max_pairs": 1000},
}
PROFILE = ("--profile", CHECKOUT / "profiles/slurm", "--slurm-init-seconds-before-status-checks", "1")
FIRST_RESULT = "results/demo/simulated.parquet"


def create_project(directory):
    (directory / "plugin.py").write_text(PLUGIN)
    return Project(directory, **CONFIG)


def list_jobs(fields, states="all"):
    command = ["squeue", "--noheader", f"--states={states}", f"--format={fields}"]
    return subprocess.check_output(command, text=True).splitlines()


@pytest.fixture(scope="module")
def local_tables(tmp_path_factory):
    project = create_project(tmp_path_factory.mktemp("local"))
    project.run()
    return project.read_tables()


@pytest.fixture
def replace_command(tmp_path, monkeypatch):
    """Return a function that puts a shell script before a SLURM command on PATH. $REAL is the original."""
    (tmp_path / "bin").mkdir()

    def write_script(name, body):
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\nREAL={shutil.which(name)}\n{body}\n")
        (tmp_path / "bin" / name).chmod(0o755)

    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    return write_script


def test_profile_groups_cells_and_matches_local_run(local_tables, tmp_path):
    project, earlier_jobs = create_project(tmp_path), set(list_jobs("%i %C %k"))
    project.run(*PROFILE, "--slurm-keep-successful-logs")
    assert project.read_tables() == local_tables
    groups = [job.split() for job in set(list_jobs("%i %C %k")) - earlier_jobs if "cells" in job]
    assert {cpu_count for _, cpu_count, _ in groups} == {"1"}
    for job_id, *_ in groups:
        (log,) = tmp_path.glob(f".snakemake/slurm_logs/**/{job_id}.log")
        assert log.read_text().count("Building DAG") == 1
        assert log.read_text().count("Finished jobid") > 2
    assert project.list_rewritten() == set()


def test_run_resumes_after_cancelled_job(local_tables, tmp_path):
    project = create_project(tmp_path)
    project.run("results/demo/spans/strict/all/susinf_fosinf/rf.csv")
    finished = set(project.get_modification_times())
    with project.start("results/demo/spans/scores.csv", *PROFILE, "--retries", "0") as process:
        subprocess.run(["scancel", *wait_until(lambda: list_jobs("%i", "running"))], check=True)
        output, _ = process.communicate(timeout=300)
    assert process.returncode != 0
    assert "CANCELLED" in output

    assert not project.list_rewritten("results/demo/spans/scores.csv", *PROFILE) & finished
    assert project.read_tables().items() <= local_tables.items()
    assert "demo/spans/scores.csv" in project.read_tables()


def test_job_that_sacct_reports_cancelled_by_user_is_retried(tmp_path, replace_command):
    # Imitate accounting, and a controller that has already purged the finished jobs.
    query = f'{shutil.which("squeue")} --noheader --states=all "--format=%i|%T"'
    replace_command("sacct", f'case "$*" in *JobIdRaw*) {query} | sed "s/CANCELLED/CANCELLED by 1000/";; esac')
    replace_command("squeue", '$REAL "$@" | sed "/CANCELLED\\|COMPLETED/d"')
    with create_project(tmp_path).start(FIRST_RESULT, *PROFILE) as process:
        subprocess.run(["scancel", *wait_until(lambda: list_jobs("%i", "running"))], check=True)
        output, _ = process.communicate(timeout=300)
    assert "status is: 'CANCELLED'" in output
    assert process.returncode == 0
    assert (tmp_path / FIRST_RESULT).exists()


def test_purged_jobs_are_resolved_without_accounting(tmp_path, replace_command):
    replace_command("squeue", '$REAL "$@" | sed "/CANCELLED\\|COMPLETED/d"')
    with create_project(tmp_path).start(FIRST_RESULT, *PROFILE, "--latency-wait", "1") as process:
        subprocess.run(["scancel", *wait_until(lambda: list_jobs("%i", "running"))], check=True)
        output, _ = process.communicate(timeout=300)
    assert output.count("status is: 'FAILED'") == 1
    assert process.returncode == 0


def test_run_survives_failed_status_poll(tmp_path, replace_command):
    outage = tmp_path / "outage"
    outage.touch()
    replace_command("squeue", f'test ! -e {outage} && exec $REAL "$@"')
    project = Project(tmp_path, datasets={"demo": {"simulate": {"rows": 20_000}}})
    with project.start(FIRST_RESULT, *PROFILE) as process:
        next(line for line in process.stdout if "Neither squeue nor sacct answered" in line)
        outage.unlink()
        process.communicate(timeout=300)
    assert process.returncode == 0


def test_lasting_outage_stops_run(tmp_path, replace_command):
    replace_command("squeue", "exit 1")
    replace_command("sbatch", "echo 1")
    snakefile = "import uptake.pipeline.slurm\nuptake.pipeline.slurm._STATUS_TIMEOUT = 0\n"
    (tmp_path / "Snakefile").write_text(f'{snakefile}include: "{CHECKOUT}/Snakefile"\n')
    project = Project(tmp_path, workflow=None, datasets=CONFIG["datasets"])
    assert "Neither squeue nor sacct has answered" in project.run(FIRST_RESULT, *PROFILE, succeeds=False)


def submit_one_node_script(directory, sbatch_flags, snakemake_flags):
    """Return the `mem_mb` that Snakemake was given."""
    script = CHECKOUT / "profiles/slurm/one-node.sbatch"
    command = ["sbatch", "--wait", "--cpus-per-task=2", "--output=job.log", *sbatch_flags, script, *snakemake_flags]
    subprocess.run([*command, "--snakefile", CHECKOUT / "Snakefile"], cwd=directory, check=True, timeout=600)
    return int(re.search(r"Provided resources: mem_mb=\D*(\d+)", (directory / "job.log").read_text())[1])


def test_one_node_script_matches_local_run(local_tables, tmp_path):
    project = create_project(tmp_path)
    assert submit_one_node_script(tmp_path, ["--mem-per-cpu=2G"], []) == 4096
    assert project.read_tables() == local_tables


def test_one_node_script_passes_total_memory(tmp_path):
    create_project(tmp_path)
    assert submit_one_node_script(tmp_path, ["--mem=3G"], [FIRST_RESULT]) == 3072
