"""Each stage on a simulated log and on one ten times its size, on one core.

Every timing has a process of its own, so that its peak memory is the stage's. A stage has the best of three.
Samples are not capped.
"""

import argparse
import math
import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd

import uptake
from benchmarks.runs import simulate_heavy_tailed
from uptake.classifiers.builtin import BUILTIN_CLASSIFIERS
from uptake.classifiers.registry import get_classifier
from uptake.measures.registry import TEN_MEASURES
from uptake.sampling.protocols import STRICT
from uptake.stats.bootstrap import estimate_scores


def create_measure_stage(names):
    return lambda log, pairs, cores: uptake.measure(log, pairs, math.inf, math.inf, measures=names, cores=cores)


def create_fit_stage(name):
    def fit_predict(log, pairs, cores):
        is_train, values = pairs["split"] == "train", pairs[list(TEN_MEASURES)]
        return get_classifier(name).fit_predict(
            values[is_train], pairs["label"][is_train], values[~is_train], STRICT, 0
        )

    return fit_predict


def run_bootstrap(log, pairs, cores):
    return estimate_scores(pairs, {"CDI": pairs["CDI"]}, 0)


STAGES = {
    "read and index": None,
    "strict sample": lambda log, _, cores: uptake.sample(log, max_pairs=None, cores=cores),
    "published sample": lambda log, _, cores: uptake.sample(log, "published", max_pairs=None, cores=cores),
    "ten measures": create_measure_stage(TEN_MEASURES),
    "LRCQ": create_measure_stage("LRCQ"),
    "SB": create_measure_stage("SB"),
    **{f"{name} on ten measures": create_fit_stage(name) for name in BUILTIN_CLASSIFIERS},
    "bootstrap": run_bootstrap,
    "exposures": lambda log, _, cores: uptake.exposures(log, max_pairs=None, louvain="networkit", cores=cores),
    "effects model": lambda log, _, cores: uptake.estimate_effects(log, cores=cores),
}


def prepare_inputs(directory, rows):
    directory.mkdir()
    simulate_heavy_tailed(rows).to_parquet(directory / "log.parquet")
    log = uptake.read_log(directory / "log.parquet")
    log.save(directory / "index")
    pairs = uptake.sample(log, max_pairs=None)
    pairs.join(STAGES["ten measures"](log, pairs, None)).to_parquet(directory / "pairs.parquet")


def measure_stage(stage, warm_up_directory, directory):
    """CPU seconds and peak megabytes. The tiny log goes first, to load the kernels."""
    for current in (warm_up_directory, directory):
        log, pairs = uptake.Log.open(current / "index"), pd.read_parquet(current / "pairs.parquet")
        start = time.process_time()
        STAGES[stage](log, pairs, 1) if STAGES[stage] else uptake.read_log(current / "log.parquet")
    status = dict(line.split(":") for line in Path("/proc/self/status").read_text().splitlines())
    return time.process_time() - start, int(status["VmHWM"].split()[0]) / 1024


def print_growth(temporary_directory, rows):
    directories = [temporary_directory / name for name in ("tiny", "small", "large")]
    for directory, size in zip(directories, (5000, rows // 10, rows), strict=True):
        prepare_inputs(directory, size)
    print(f"{'':20}{rows // 10:>19,} rows{rows:>19,} rows   growth")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for stage in STAGES:
            runs = [
                [pool.submit(measure_stage, stage, directories[0], size).result() for size in directories[1:]]
                for _ in range(3)
            ]
            small, large = map(min, zip(*runs, strict=True))
            sizes = "".join(f"{seconds:12.2f} s {megabytes:6.0f} MB" for seconds, megabytes in (small, large))
            print(f"{stage:20}{sizes}   {large[0] / small[0]:.1f}× time, {large[1] / small[1]:.1f}× memory")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000, help="of the larger log")
    with tempfile.TemporaryDirectory() as temporary_directory:
        print_growth(Path(temporary_directory), parser.parse_args().rows)


if __name__ == "__main__":
    main()
