"""The workflow's speed as ratios, on two cores and simulated logs: against a release, and against `sweep`.

    git worktree add ../release 49775f4
    python -m benchmarks.speedup ../release [demo] [run] [grid] [study]

Every time is that of a new process from start to exit. Only `demo` includes compiling the kernels.
"""

import argparse
import compileall
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import yaml

import uptake
from benchmarks.runs import CHECKOUT
from benchmarks.timing import time_call
from uptake.spans.design import GRID

WARM_UP_ROW_COUNT = 20_000
OTHER_STUDIES = dict.fromkeys(("influence", "cascades", "predictor"))


class Cost(NamedTuple):
    wall: float
    cpu: float


def time_python(checkout, arguments, config=None, **variables):
    """Run Python on the package of `checkout`, in an empty directory with `config` as its config.yaml."""
    environment = os.environ | {"PYTHONPATH": str(checkout / "src")} | variables
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "config.yaml").write_text(yaml.safe_dump(config))
        cpu_before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        command = [sys.executable, *map(str, arguments)]
        process, wall, _ = time_call(subprocess.run, command, cwd=directory, env=environment, capture_output=True)
    assert process.returncode == 0, process.stderr.decode()[-3000:]
    return Cost(wall, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu_before)


def time_snakemake(checkout, config, *targets, **variables):
    arguments = ["-m", "snakemake", "--snakefile", checkout / "Snakefile", "--cores", 2, *targets]
    return time_python(checkout, arguments, config, **variables)


def time_run(checkout, log):
    return time_python(checkout, ["-m", "uptake", "run", log, "--out", "study", "--cores", 2])


def time_demo(checkout):
    with tempfile.TemporaryDirectory() as empty_cache:
        config = yaml.safe_load((checkout / "config.yaml").read_text())
        return time_snakemake(checkout, config, NUMBA_CACHE_DIR=empty_cache)


def print_ratio(title, numerator, denominator):
    ratios = [
        f"{first:.1f} s / {second:.1f} s = {first / second:.1f}"
        for first, second in zip(numerator, denominator, strict=True)
    ]
    print(f"{title}: {ratios[0]} (CPU: {ratios[1]})", flush=True)


def compare_demo(release, _write_log):
    print_ratio("make demo, release / this", time_demo(release), time_demo(CHECKOUT))


def compare_run(release, write_log):
    for log in map(write_log, (100_000, 1_000_000)):
        print_ratio(f"uptake run, {log.stem} rows, release / this", time_run(release, log), time_run(CHECKOUT, log))


def compare_grid(_release, write_log):
    for log in map(write_log, (30_000, 250_000)):
        for axis in (list(GRID[::2]), list(GRID)):
            config = {"datasets": {"log": str(log)}, "spans": {"tau_sus": axis, "tau_fos": axis}}
            arguments = f"uptake.read_log({str(log)!r}), {axis}, {axis}, features=None, cores=2"
            program = f"import uptake; uptake.sweep({arguments})"
            title = f"{len(axis)}×{len(axis)} grid, {log.stem} rows, workflow / sweep"
            print_ratio(title, time_snakemake(CHECKOUT, config, "spans"), time_python(CHECKOUT, ["-c", program]))


def compare_study(release, write_log):
    for log in map(write_log, (30_000, 250_000)):
        config = {"datasets": {"log": str(log)}} | OTHER_STUDIES
        title = f"12×12 study to its report, {log.stem} rows, release / this"
        print_ratio(title, time_snakemake(release, config), time_snakemake(CHECKOUT, config))


COMPARISONS = {"demo": compare_demo, "run": compare_run, "grid": compare_grid, "study": compare_study}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("release", type=Path, help="a checkout of the release")
    parser.add_argument("comparisons", nargs="*", choices=COMPARISONS, help="by default all")
    options = parser.parse_args()
    release, names = options.release.resolve(), options.comparisons or COMPARISONS

    with tempfile.TemporaryDirectory() as directory:

        def write_log(row_count):
            path = Path(directory, f"{row_count}.csv")
            uptake.simulate(row_count, seed=row_count).to_csv(path, index=False)
            return path

        for checkout in (release, CHECKOUT):
            compileall.compile_dir(checkout / "src", quiet=1)
            time_run(checkout, write_log(WARM_UP_ROW_COUNT))  # compiles the kernels
        for name in names:
            COMPARISONS[name](release, write_log)


if __name__ == "__main__":
    main()
