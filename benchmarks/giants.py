"""Growth of each stage's CPU time when a log grows tenfold, and one account or topic has a fifth of its rows."""

import numpy as np

import uptake
from benchmarks.timing import time_call
from uptake.measures.registry import TEN_MEASURES

WARM_UP_ROW_COUNT, SMALL_ROW_COUNT, LARGE_ROW_COUNT = 5_000, 50_000, 500_000
DOMINANT_COLUMNS = {"reposted account": "source", "topic": "topic", "reposting account": "user"}


def time_stages(row_count, column, repeats=1):
    frame = uptake.simulate(row_count, users=row_count // 20)
    frame.loc[np.random.default_rng(0).random(len(frame)) < 0.2, column] = frame[column].dropna().iloc[0]
    log = uptake.read_log(frame)
    pairs = uptake.sample(log, max_pairs=None, matched=False)
    stages = {
        "index": lambda: uptake.read_log(frame),
        "strict sample": lambda: uptake.sample(log, max_pairs=None, cores=1),
        "ten measures": lambda: uptake.measure(log, pairs, measures=TEN_MEASURES, cores=1),
        "SB": lambda: uptake.measure(log, pairs, measures="SB", cores=1),
        "LRCQ": lambda: uptake.measure(log, pairs, measures="LRCQ", cores=1),
        "exposures": lambda: uptake.exposures(log, max_pairs=None, louvain="networkit", cores=1),
        "influence test": lambda: uptake.influence_test(log, cores=1),
    }
    return {stage: time_call(function, repeats=repeats).cpu for stage, function in stages.items()}


def main():
    time_stages(WARM_UP_ROW_COUNT, "user")
    for label, column in DOMINANT_COLUMNS.items():
        small, large = time_stages(SMALL_ROW_COUNT, column, repeats=2), time_stages(LARGE_ROW_COUNT, column, repeats=2)
        print(f"one {label}")
        for stage in small:
            print(f"  {stage:16}{small[stage]:7.3f} s{large[stage]:8.3f} s{large[stage] / small[stage]:6.0f}×")


if __name__ == "__main__":
    main()
