"""Each `uptake` command from start to exit, on two cores and simulated logs."""

import subprocess
import sys
import tempfile

from benchmarks.timing import time_call

WARM_UP_ROW_COUNT = 20_000
ROW_COUNTS = (100_000, 1_000_000)
COMMANDS = (
    "--help",
    "simulate --rows {rows} --out log.csv",
    "inspect log.csv",
    "convert log.csv --out log.parquet",
    "effects log.csv",
    "fit log.csv --out model.json",
    "rank model.json log.csv t1",
    "forecast model.json log.csv",
    "run log.csv --out study --cores 2",
)


def time_commands(row_count):
    with tempfile.TemporaryDirectory() as directory:
        for command in COMMANDS:
            arguments = [sys.executable, "-m", "uptake", *command.format(rows=row_count).split()]
            yield time_call(subprocess.run, arguments, cwd=directory, check=True, capture_output=True).wall


def main():
    _, *columns = (list(time_commands(row_count)) for row_count in (WARM_UP_ROW_COUNT, *ROW_COUNTS))
    print(f"{'rows':10}", *(f"{row_count:12,}" for row_count in ROW_COUNTS))
    for command, *times in zip(COMMANDS, *columns, strict=True):
        print(f"{command.split()[0]:10}", *(f"{seconds:10.1f} s" for seconds in times))


if __name__ == "__main__":
    main()
