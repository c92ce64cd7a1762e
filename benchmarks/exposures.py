"""`uptake.exposures` against the reference implementation, per row, on a simulated log with heavy tails.

uptake is timed from the indexed log to the finished frame: graph, Louvain, sampling and all measures. The reference
is given its graph and communities. It must list every exposure before it can sample, and then measures the same rows.
"""

import argparse

import pandas as pd

import uptake
from benchmarks.timing import time_call
from tests.reference.cascades import HOUR, ReferenceCascades, list_row_keys
from uptake.cascades.cutoff import build_static_graph, get_cutoff
from uptake.cascades.design import DEFAULT_HORIZON
from uptake.graph.communities import find_communities


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=400_000)
    log = uptake.read_log(uptake.simulate(parser.parse_args().rows, activity_skew=1, fame_skew=1, topic_skew=1))
    uptake.exposures(log, max_pairs=1)  # exclude imports and compilation from the timing
    rows, _, uptake_seconds = time_call(lambda: uptake.exposures(log, cores=1))

    cutoff, keys = get_cutoff(log), list_row_keys(rows)
    membership = find_communities(build_static_graph(log, cutoff)).membership
    reference = ReferenceCascades(log.to_frame(), cutoff, dict(zip(log.users, membership.tolist(), strict=True)))
    exposures, _, list_seconds = time_call(lambda: reference.list_exposures("strict", DEFAULT_HORIZON * HOUR))
    expected, _, feature_seconds = time_call(lambda: pd.DataFrame([reference.compute_features(*key) for key in keys]))

    assert [exposures[key] for key in keys] == list(zip(rows["label"], rows["split"], strict=True))
    pd.testing.assert_frame_equal(rows[list(expected)], expected, rtol=1e-8)
    scale = 1e6 / len(rows)
    print(f"{len(rows):,} of {len(exposures):,} exposures in {log}")
    print(f"uptake: {uptake_seconds * scale:.1f} µs a row")
    print(f"reference: {list_seconds * scale:.0f} µs a row to list, {feature_seconds * scale:.0f} to measure")
    print(f"exposures and their measures: {(list_seconds + feature_seconds) / uptake_seconds:.0f}× the reference")


if __name__ == "__main__":
    main()
