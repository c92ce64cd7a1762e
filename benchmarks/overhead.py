"""What the workflow itself costs, on a log so small that the work is negligible.

Arguments are passed to Snakemake, as in `python -m benchmarks.overhead --profile "$PWD/profiles/slurm"`.
"""

import sys
import tempfile

from benchmarks.runs import run_workflow

DATASETS = {"tiny": {"simulate": {"rows": 2000}}}
FILTERS = ["R30", "R60", "H20", "H40"]


def time_planning():
    config = {"datasets": DATASETS, "spans": {"filters": FILTERS}}
    with tempfile.TemporaryDirectory() as directory:
        print(f"planning 4 filters × 145 cells: {run_workflow(directory, config, 'spans', '-n', '-q').seconds:.1f} s")
        run_workflow(directory, config, "spans")
        print(f"the same with nothing to do: {run_workflow(directory, config, 'spans').seconds:.1f} s")


def time_cell(arguments):
    seconds = {}
    for cell_count in (1, 1, 21):  # the first run compiles
        config = {"datasets": DATASETS, "spans": {"tau_sus": [168], "tau_fos": list(range(1, cell_count + 1))}}
        with tempfile.TemporaryDirectory() as directory:
            seconds[cell_count] = run_workflow(directory, config, "spans", *arguments, cores=1).seconds
    print(f"a cell's two jobs: {(seconds[21] - seconds[1]) / 20:.2f} s")


if __name__ == "__main__":
    if not sys.argv[1:]:
        time_planning()
    time_cell(sys.argv[1:])
