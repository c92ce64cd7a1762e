"""What several benchmarks share: a heavy-tailed simulated log, and a timed run of the workflow."""

import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import yaml

import uptake
from benchmarks.timing import time_call
from uptake.pipeline.config.root import STUDIES

CHECKOUT = Path(__file__).resolve().parents[1]


class WorkflowRun(NamedTuple):
    seconds: float
    jobs: pd.DataFrame  # Snakemake's benchmark record of each job, indexed by path
    stdout: str


def simulate_heavy_tailed(row_count):
    """Simulate a log that has about the span paper's numbers of users and topics at its 1.7 million rows."""
    skews = {"activity_skew": 1.7, "fame_skew": 2.5, "topic_skew": 3}
    return uptake.simulate(row_count, seed=1, users=row_count * 4 // 15, topics=row_count * 8 // 5, **skews)


def run_workflow(directory, config, *arguments, cores=2):
    """Run only the studies that `config` names."""
    Path(directory, "config.yaml").write_text(yaml.safe_dump(dict.fromkeys(STUDIES) | config))
    command = [sys.executable, "-m", "snakemake", "--snakefile", CHECKOUT / "Snakefile", "--cores", str(cores)]
    process, seconds, _ = time_call(
        subprocess.run, [*command, *arguments], cwd=directory, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr[-3000:]
    records = {
        str(path).split("/benchmarks/")[-1].removesuffix(".tsv"): pd.read_csv(path, sep="\t").iloc[0]
        for path in Path(directory).glob("results/*/benchmarks/**/*.tsv")
    }
    return WorkflowRun(seconds, pd.DataFrame.from_dict(records, "index"), process.stdout)
