"""The time and memory to fit the predictor, the time to rank a million users, and what the shortlist misses.

Without a LOG, the logs are simulated. `--workflow-rows 80000000` instead measures the peak memory of the workflow's
predictor stage, on an index that another process builds.
"""

import argparse
import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd

import uptake
from benchmarks.timing import time_call
from uptake.durations import Cell
from uptake.pipeline.config.prediction import PredictorConfig
from uptake.prediction.comparison import compare_models

TOP = 20


def get_peak_gigabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def simulate_log(row_count, user_count):
    return uptake.read_log(uptake.simulate(row_count, users=user_count, contagion=0))


def time_rankings(model, log, ranking_count):
    """Rank just after random rows of the last 20%, and compare each top 20 with that from scoring every user."""
    rows = log.to_frame()[len(log) * 4 // 5 :].sample(ranking_count, random_state=0)
    timings, recalls = [], []
    for topic, time in zip(rows["topic"], rows["time"] + pd.Timedelta(microseconds=1), strict=True):
        timings.append(time_call(model.rank, log, topic, time, TOP))
        scores = model.score(log, pd.DataFrame({"user": log.users, "topic": topic, "time": time}))
        recalls.append((timings[-1].result["score"] >= np.sort(scores)[-TOP]).mean())
    slowest = max(timings, key=lambda timing: timing.wall)
    print(
        f"Ranking up to {max(timing.result.attrs['candidates'] for timing in timings):,} users in {len(log):,} rows: "
        f"at most {slowest.wall:.2f} s ({slowest.cpu:.2f} s of CPU). Over {ranking_count} rankings the shortlist "
        f"holds {np.mean(recalls):.1%} of the exact top {TOP}."
    )


def save_index(row_count, directory):
    simulate_log(row_count, row_count // 20).save(directory)


def measure_workflow_stage(row_count):
    config = PredictorConfig()
    with tempfile.TemporaryDirectory() as directory:
        with ProcessPoolExecutor(1) as pool:
            pool.submit(save_index, row_count, directory).result()
        log, cells = uptake.Log.open(directory), [Cell(*cell) for cell in config.cells]
        _, wall, cpu = time_call(compare_models, log, cells, **config.model_dump(exclude={"cells"}), seed=0)
    print(f"Predictor stage, {len(log):,} rows: {wall:.0f} s ({cpu:.0f} s of CPU), peak {get_peak_gigabytes():.1f} GB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", nargs="?", metavar="LOG")
    parser.add_argument("--rankings", type=int, default=5)
    parser.add_argument("--workflow-rows", type=int)
    options = parser.parse_args()
    if options.workflow_rows:
        measure_workflow_stage(options.workflow_rows)
        return

    small = uptake.read_log(uptake.simulate(2000))
    uptake.fit(small, networks=1).rank(small, small.topics[0])  # excludes compilation from the timings
    log = uptake.read_log(options.log or uptake.simulate(1_000_000))
    model, wall, cpu = time_call(uptake.fit, log)
    print(f"Fitting {len(log):,} rows: {wall:.1f} s ({cpu:.1f} s of CPU), peak memory {get_peak_gigabytes():.1f} GB")
    time_rankings(model, log if options.log else simulate_log(5_000_000, 1_300_000), options.rankings)


if __name__ == "__main__":
    main()
