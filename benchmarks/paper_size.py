"""Each paper's study through the workflow, on a simulated log of that paper's size. Not part of `make bench`."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.louvain import simulate_ties
from benchmarks.runs import run_workflow, simulate_heavy_tailed

TIE_COUNT, REPOST_COUNT = 58_000_000, 22_000_000  # some ties are drawn twice
MONTH, CONTAGION = 30 * 86_400, 0.1


def run_span_study(directory):
    simulate_heavy_tailed(1_700_000).to_parquet(directory / "log.parquet")
    config = {"datasets": {"log": "log.parquet"}, "spans": {"filters": ["R30"], "classifiers": ["rf", "lr"]}}
    return run_workflow(directory, config)


def simulate_cascade_log(scale):
    """A month of reposts that make the graph, then cascades along it. `uptake.simulate` would need over 20 GB here."""
    rng, reposts = np.random.default_rng(0), round(REPOST_COUNT * scale)
    follower, followee = simulate_ties(round(TIE_COUNT * scale))
    parts = [
        pd.DataFrame(
            {"user": follower, "source": followee, "topic": followee, "time": rng.integers(MONTH, size=len(follower))}
        )
    ]
    followers, audience = follower[np.argsort(followee)], np.bincount(followee, minlength=follower.max() + 1)
    audience_start, author = audience.cumsum() - audience, rng.choice(followee, reposts // 40)
    topic, time = len(audience) + np.arange(len(author)), MONTH + rng.integers(MONTH, size=len(author))
    parts.append(pd.DataFrame({"user": author, "source": author, "topic": topic, "time": time}))
    while reposts and len(generation := parts[-1]):
        exposed = generation.iloc[
            np.repeat(np.arange(len(generation)), rng.binomial(audience[generation["user"]], CONTAGION))[:reposts]
        ]
        user = followers[audience_start[exposed["user"]] + rng.integers(audience[exposed["user"]])]
        time = exposed["time"] + 1 + rng.exponential(3 * 3600, len(exposed)).astype(int)
        parts.append(exposed.assign(user=user, source=exposed["user"], time=time))
        reposts -= len(exposed)
    return pd.concat(parts, ignore_index=True)


def run_cascade_study(directory, scale):
    simulate_cascade_log(scale).to_parquet(directory / "log.parquet")
    config = {"datasets": {"log": "log.parquet"}, "cascades": {"split_at": MONTH}}
    # Without a budget, two large jobs could start together.
    run = run_workflow(directory, config, "--resources", "mem_mb=16000")
    print(pd.read_csv(directory / "results/log/figures/cascades/graph.csv").to_string(index=False))
    return run


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=["spans", "cascades"])
    parser.add_argument("--scale", type=float, default=1, help="of the cascade study's log")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        run = run_span_study(directory) if options.study == "spans" else run_cascade_study(directory, options.scale)
    stages = run.jobs.groupby(run.jobs.index.str.replace(r"sus[^/]+/", "", regex=True))
    print(stages.agg(jobs=("s", "size"), seconds=("s", "sum"), max_megabytes=("max_rss", "max")).round().to_string())
    print(f"{run.seconds:.0f} s in all")


if __name__ == "__main__":
    main()
