"""A directory in which the real workflow runs."""

import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import yaml

from tests.pipeline.snakemake_process import run_snakemake
from uptake.pipeline.config.root import STUDIES

CHECKOUT = Path(__file__).parents[2]
SMALL_SPANS = {"filters": ["all"], "tau_sus": [168], "tau_fos": [24], "features": ["NAN", "All"], "max_pairs": 2500}


class Project:
    """Runs only the studies that `config` names. With `workflow=None`, the directory has its own Snakefile."""

    def __init__(self, directory, workflow=CHECKOUT, **config):
        self.directory, self.workflow = directory, workflow
        directory.mkdir(parents=True, exist_ok=True)
        self.config = dict.fromkeys(STUDIES) | {"classifiers": {"rf": {"trees": 20}}}
        self.configure(**config)

    def configure(self, **changes):
        self.config |= changes
        (self.directory / "config.yaml").write_text(yaml.safe_dump(self.config))

    def run(self, *arguments, succeeds=True, cores=2):
        """Run Snakemake, and return its output."""
        exit_code, output = run_snakemake(self._build_arguments(arguments, cores), self.directory)
        assert (exit_code == 0) == succeeds, output[-6000:]
        return output

    def start(self, *arguments, cores=2, python=sys.executable, **options):
        """Start Snakemake in a new interpreter and process group, with its output on the pipe `stdout`."""
        command = [python, "-m", "snakemake", *self._build_arguments(arguments, cores)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(command, cwd=self.directory, process_group=0, **pipes, **options)

    def list_planned(self, *arguments, **options):
        """Return the results that a run would write, relative to results/."""
        lines = re.findall(r"^ +output: (.*)", self.run(*arguments, "--dry-run", **options), re.MULTILINE)
        return {path.removeprefix("results/") for line in lines for path in line.split(", ")}

    def list_rewritten(self, *arguments, **options):
        """Run, and return the results that were written. A directory that one job writes counts as one result."""
        before = self.get_modification_times()
        self.run(*arguments, **options)
        changed = [name for name, mtime in self.get_modification_times().items() if before.get(name) != mtime]
        return {re.sub(r"(/index|/figures/\w+)/.*", r"\1", name) for name in changed}

    def get_modification_times(self):
        """Return the modification time of each file under results/, except logs and benchmarks."""
        results = self.directory / "results"
        files = {str(path.relative_to(results)): path for path in results.rglob("*") if path.is_file()}
        return {
            name: path.stat().st_mtime_ns for name, path in files.items() if not re.search("(logs|benchmarks)/", name)
        }

    def read_tables(self):
        """Return the bytes of every Parquet and CSV result."""
        names = [name for name in self.get_modification_times() if name.endswith((".parquet", ".csv"))]
        return {name: (self.directory / "results" / name).read_bytes() for name in names}

    def _build_arguments(self, arguments, cores):
        snakefile = ["--snakefile", self.workflow / "Snakefile"] if self.workflow else []
        return [*snakefile, "--cores", str(cores), *arguments]


def copy_checkout(directory):
    """Copy the code, with the kernels that it has compiled."""
    for name in ("src", "workflow", "profiles", "envs"):
        shutil.copytree(CHECKOUT / name, directory / name)
    shutil.copy2(CHECKOUT / "Snakefile", directory)
    return directory


def wait_until(condition, timeout=120):
    """Return the first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "timeout"
        time.sleep(0.02)
    return value
