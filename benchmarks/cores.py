"""A span study on two cores against one, through `sweep` and through the workflow. The log is simulated."""

import tempfile
from pathlib import Path

import uptake
from benchmarks.runs import run_workflow, simulate_heavy_tailed
from benchmarks.timing import time_call
from uptake.spans.design import GRID

ROW_COUNT = 2_000_000


def time_sweep(path, spans, cores):
    return time_call(uptake.sweep, uptake.read_log(path), spans, spans, features=None, cores=cores).wall


def time_workflow(path, spans, cores):
    config = {"datasets": {"log": str(path)}, "spans": {"tau_sus": spans, "tau_fos": spans}}
    with tempfile.TemporaryDirectory() as directory:
        return run_workflow(directory, config, cores=cores).seconds


def main():
    with tempfile.TemporaryDirectory() as temporary_directory:
        path = Path(temporary_directory, "log.parquet")
        simulate_heavy_tailed(ROW_COUNT).to_parquet(path)
        for interface, time_study in (("sweep", time_sweep), ("workflow", time_workflow)):
            time_study(path, [168], 2)  # compiles the kernels
            for spans in (list(GRID[::4]), list(GRID[::2])):
                one_core, two_cores = (time_study(path, spans, cores) for cores in (1, 2))
                times = f"{one_core:.1f} s on one core, {two_cores:.1f} s on two"
                print(f"{interface}, {len(spans) ** 2 + 1} cells: {times}: {one_core / two_cores:.2f}×")


if __name__ == "__main__":
    main()
