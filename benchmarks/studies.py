"""A strict cell through `sweep`, and the 12×12 study through the workflow, against a plain script.

The script has plain Python for the measures and scikit-learn's default forests. It would take hours, so it is timed on
a few cells, extrapolated to all, and credited with perfect use of two cores. Its sampling and report are not counted.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

import uptake
from benchmarks.runs import run_workflow, simulate_heavy_tailed
from tests.reference.spans import NETWORKX_TOLERANCE, ReferenceLog
from uptake.spans.design import GRID, UNCONSTRAINED_CELL
from uptake.spans.feature_sets import BUILTIN_FEATURE_SETS, resolve_feature_sets

FEATURE_SETS = [features for features in resolve_feature_sets(BUILTIN_FEATURE_SETS) if features.uses_classifier]
SAMPLED_CELLS = [(24, 8), (96, 120), (504, 168)]
MAX_REFERENCE_ROWS = 4000


def time_reference_forests(rows):
    """Return the CPU seconds of scikit-learn's forests, and the test AUC of each feature set."""
    train, test = rows.query("split == 'train'"), rows.query("split == 'test'")
    start_time, aucs = time.process_time(), {}
    for features in FEATURE_SETS:
        columns = list(features.columns)
        forest = RandomForestClassifier(random_state=0).fit(train[columns], train["label"])
        aucs[features.name] = roc_auc_score(test["label"], forest.predict_proba(test[columns])[:, 1])
    return time.process_time() - start_time, aucs


def benchmark_cell(log, rows):
    """Time the unconstrained cell, which is the slowest on both sides."""
    uptake.sweep(log, [], [], features=None, max_pairs=100)  # load the kernels
    start_time = time.process_time()
    scores = uptake.sweep(log, [], [], features=None, cores=1)
    seconds = time.process_time() - start_time
    reference_seconds, reference_aucs = time_reference_forests(
        rows.join(uptake.measure(log, rows, *UNCONSTRAINED_CELL))
    )
    aucs = scores.query("split == 'test'").set_index("features")["auc"]
    loss = max(auc - aucs[name] for name, auc in reference_aucs.items())
    print(f"one cell: {seconds:.1f} s, scikit-learn's forests alone {reference_seconds:.0f} s")
    print(f"  {reference_seconds / seconds:.1f}×; largest AUC loss {loss:+.4f}")


def benchmark_study(frame, log, rows):
    reference = ReferenceLog(log.to_frame(), tolerance=NETWORKX_TOLERANCE)
    subset, cell_seconds = rows.sample(min(len(rows), MAX_REFERENCE_ROWS), random_state=0), []
    for cell in SAMPLED_CELLS:
        actual, start_time = uptake.measure(log, rows, *cell), time.process_time()
        expected = reference.measure(subset, *cell, **actual.attrs)
        measure_seconds = (time.process_time() - start_time) * len(rows) / len(subset)
        np.testing.assert_allclose(actual.loc[subset.index], expected, rtol=1e-3)
        cell_seconds.append((measure_seconds, time_reference_forests(rows.join(actual))[0]))
    measure_seconds, fit_seconds = np.mean(cell_seconds, axis=0) * (len(GRID) ** 2 + 1) / 2
    with tempfile.TemporaryDirectory() as directory:
        frame.to_parquet(Path(directory, "log.parquet"))
        run = run_workflow(directory, {"datasets": {"log": "log.parquet"}, "spans": {}})
    print(f"whole study: {run.seconds:.0f} s, {run.jobs['max_rss'].max():.0f} MB in the largest job")
    print(f"  plain script, extrapolated: {measure_seconds:.0f} s to measure, {fit_seconds:.0f} s to fit")
    print(f"  {(measure_seconds + fit_seconds) / run.seconds:.1f}×, its forests alone {fit_seconds / run.seconds:.1f}×")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_700_000, help="of the simulated log")
    frame = simulate_heavy_tailed(parser.parse_args().rows)
    log = uptake.read_log(frame)
    rows = uptake.sample(log)
    print(f"simulated {log!r}, {len(rows) // 2:,} pairs")
    print(f"  largest topic: {np.diff(log.index.adoptions.start).max():,} adopters")
    print(f"  most ties of a user: {np.diff(log.index.ties.start).max():,}")
    benchmark_cell(log, rows)
    benchmark_study(frame, log, rows)


if __name__ == "__main__":
    main()
