import os
import resource
import signal
import sys
from pathlib import Path

import pandas as pd
import psutil
import pytest

from tests.pipeline.project import SMALL_SPANS, Project, wait_until

CONFIG = {"datasets": {"demo": {"simulate": {"rows": 8000}}}, "spans": SMALL_SPANS | {"tau_fos": [8, 24]}}
CELL = "results/demo/spans/strict/all/sus168_fos24"


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("uninterrupted"), **CONFIG)
    project.run("spans", cores=1)
    return project


@pytest.mark.skipif(sys.platform != "linux", reason="jobs are forked on Linux only")
def test_every_job_is_forked_and_benchmarked(uninterrupted):
    paths = uninterrupted.directory.glob("results/demo/benchmarks/**/*.tsv")
    records = pd.concat(pd.read_csv(path, sep="\t") for path in paths)
    assert (records[["s", "cpu_time", "max_rss"]] > 0).all(axis=None)
    assert records["max_vms"].isna().all()  # Snakemake measures it for a job in a new interpreter


def test_invalid_logs_get_one_message_each_and_no_traceback(tmp_path):
    logs = {
        "time": "user,source,topic\na,b,x\n",
        "no rows": "user,source,topic,time\n",
        "'soon'": "user,source,topic,time\na,b,x,1\nb,a,x,soon\n",
        "no ties": "user,source,topic,time\na,,x,1\nb,b,x,2\n",
    }
    for index, text in enumerate(logs.values()):
        (tmp_path / f"{index}.csv").write_text(text)
    project = Project(tmp_path, datasets={f"log{index}": f"{index}.csv" for index in range(4)}, spans=SMALL_SPANS)
    output = project.run("--keep-going", succeeds=False)
    assert output.count("\nError: ") == len(logs)
    for index, message in enumerate(logs):
        logged = (tmp_path / f"results/log{index}/logs/index.log").read_text()
        assert message in logged
        assert f"\nError: {logged}" in output
    assert "Traceback" not in output
    assert not project.get_modification_times()


def test_invalid_config_stops_run_before_any_job(tmp_path):
    output = Project(tmp_path, **CONFIG | {"spans": {"tau_sos": [8]}}).run(succeeds=False)
    assert "spans: Unknown key 'tau_sos'. Did you mean" in output
    assert "Traceback" not in output
    assert not (tmp_path / "results").exists()


def test_concurrent_run_is_refused_and_killed_run_resumes(tmp_path, uninterrupted):
    project = Project(tmp_path, **CONFIG)
    with project.start("spans") as process:
        next(line for line in process.stdout if "Finished" in line and "Rule: measure" in line)
        wait_until(lambda: len(psutil.Process(process.pid).children(recursive=True)) > 1)  # a job is running
        os.killpg(process.pid, signal.SIGSTOP)
        try:
            assert "Directory cannot be locked" in project.run("spans", succeeds=False)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
    finished = {name for name in project.get_modification_times() if name.endswith("measures.parquet")}

    project.run("--unlock")
    rewritten = project.list_rewritten("spans")
    assert "demo/spans/scores.csv" in rewritten
    assert finished - rewritten
    assert project.read_tables() == uninterrupted.read_tables()


def test_failed_write_leaves_no_result_and_names_log(uninterrupted):
    expected = uninterrupted.read_tables()
    table = uninterrupted.directory / CELL / "measures.parquet"
    table.unlink()

    def limit_file_size():  # imitates a disk that fills up during a write
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    output, _ = uninterrupted.start(f"{CELL}/measures.parquet", preexec_fn=limit_file_size).communicate()
    assert "The details are in results/demo/logs/spans/strict/all/sus168_fos24/measures.log" in output
    assert not table.exists()
    uninterrupted.run(f"{CELL}/measures.parquet", "spans")
    assert uninterrupted.read_tables() == expected


def test_cold_jobs_match_forked_jobs_with_spaces_in_paths(tmp_path, uninterrupted):
    (tmp_path / "My Python").symlink_to(sys.prefix)
    python = tmp_path / "My Python" / Path(sys.executable).relative_to(sys.prefix)
    project = Project(tmp_path / "My Project", **CONFIG)
    for target, fork in (("measures.parquet", "1"), ("rf.csv", "0")):
        process = project.start(f"{CELL}/{target}", python=python, env=os.environ | {"UPTAKE_FORK": fork})
        output, _ = process.communicate()
        assert process.returncode == 0, output
    assert (project.directory / CELL / "rf.csv").exists()
    assert project.read_tables().items() <= uninterrupted.read_tables().items()
