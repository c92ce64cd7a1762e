"""The speed of the effects model: the whole model, its fit against statsmodels', and its memory on a saved index."""

import argparse
import resource

import numpy as np

import uptake
from benchmarks.runs import simulate_heavy_tailed
from benchmarks.timing import time_call
from tests.reference.statsmodels_fit import fit_with_statsmodels
from uptake.durations import HOUR
from uptake.effects.pairs import find_cases
from uptake.effects.sample import sample_pairs
from uptake.effects.terms import build_terms
from uptake.stats.conditional_logit import fit_conditional_logit


def time_model(name, log):
    effects, wall, cpu = time_call(uptake.estimate_effects, log, by="kind")
    print(
        f"{name}: {len(log):,} rows in {wall:.1f} s ({cpu:.1f} s of CPU); {effects.pair_count:,} pairs, "
        f"{effects.sampled_share:.0%} of all; ratio {effects.test.effect:.2f}",
        flush=True,
    )


def compare_with_statsmodels():
    log = uptake.read_log(uptake.simulate(2000, users=100, rows_per_topic=8))
    sample = sample_pairs(log, find_cases(log, 0), np.array([168 * HOUR]), 1)
    design = build_terms(sample, np.array([24 * HOUR])).design
    (block,) = design.blocks
    x = np.zeros((len(block.clusters), design.column_count))
    x[np.arange(len(x)).repeat(np.diff(block.start)), block.column] = block.value
    actual = time_call(fit_conditional_logit, design, ridge=0, cores=1, repeats=5)
    expected = time_call(fit_with_statsmodels, x, "bfgs")
    print(
        f"fit of {len(x):,} pairs: {actual.cpu * 1000:.1f} ms, ConditionalLogit {expected.cpu:.1f} s, "
        f"{expected.cpu / actual.cpu:,.0f}×; coefficients within "
        f"{np.abs(actual.result.coefficients - expected.result).max():.1g}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="*", help="real logs to time as well")
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the simulated logs")
    parser.add_argument("--index", help="time only this directory from Log.save, and print the peak resident memory")
    arguments = parser.parse_args()
    uptake.estimate_effects(uptake.read_log(uptake.simulate(3000, users=100)), by="kind")  # loads the kernels
    if arguments.index:
        time_model(arguments.index, uptake.Log.open(arguments.index))
        print(f"peak memory, index included: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB")
        return
    compare_with_statsmodels()
    time_model("simulated", uptake.read_log(uptake.simulate(arguments.rows)))
    time_model("heavy tails", uptake.read_log(simulate_heavy_tailed(arguments.rows)))
    for path in arguments.logs:
        time_model(path, uptake.read_log(path))


if __name__ == "__main__":
    main()
