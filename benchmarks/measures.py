"""`uptake.measure` on one thread, against dicts and networkx (the ten measures) and against DuckDB (NAN alone).

The queries are a strict sample. Times are CPU times, without loading the log. uptake's includes encoding ids and times,
whereas DuckDB receives integers.
"""

import argparse
import math

import duckdb
import numpy as np
import pandas as pd

import uptake
from benchmarks.runs import simulate_heavy_tailed
from benchmarks.timing import time_call
from tests.reference.spans import HOUR, TEN_MEASURES, ReferenceLog
from uptake.data.queries import encode_queries

CELLS = [(168, 24), (math.inf, math.inf)]
REFERENCE_SECONDS = 3
REFERENCE_BATCH_SIZE = 500

# Both start from the user's ties: starting from the topic's adopters is far slower, and can exhaust memory.
SQL_PLANS = {
    "ties first": """
        SELECT q.id, count(DISTINCT r.source) FROM queries q
        JOIN reposts r ON r.user = q.user AND r.time < q.time AND r.time >= q.time - $fos - $sus
        JOIN adoptions a ON a.user = r.source AND a.topic = q.topic
        WHERE a.time < q.time AND a.time >= q.time - $fos AND r.time BETWEEN a.time - $sus AND a.time
        GROUP BY q.id""",
    "distinct ties first": """
        WITH exposures AS MATERIALIZED (
            SELECT q.id, q.user, a.user AS source, a.time FROM queries q
            JOIN ties t ON t.user = q.user AND t.first < q.time AND t.last >= q.time - $fos - $sus
            JOIN adoptions a ON a.user = t.source AND a.topic = q.topic
            WHERE a.time < q.time AND a.time >= q.time - $fos AND a.time BETWEEN t.first AND t.last + $sus
        )
        SELECT id, count(DISTINCT source) FROM exposures s
        SEMI JOIN reposts r ON r.user = s.user AND r.source = s.source AND r.time BETWEEN s.time - $sus AND s.time
        GROUP BY id""",
}


def time_against_reference(log, reference, queries, cell):
    """Return uptake's and the reference's µs per query. The reference measures a random subset of the queries."""
    actual, _, seconds = time_call(uptake.measure, log, queries, *cell, measures=TEN_MEASURES, cores=1, repeats=3)
    shuffled, batches, reference_seconds = queries.sample(frac=1, random_state=0), [], 0
    for start in range(0, len(queries), REFERENCE_BATCH_SIZE):
        batch = shuffled[start : start + REFERENCE_BATCH_SIZE]
        timing = time_call(reference.measure, batch, *cell, **actual.attrs, names=TEN_MEASURES)
        batches.append(timing.result)
        if (reference_seconds := reference_seconds + timing.cpu) > REFERENCE_SECONDS:
            break
    expected = pd.concat(batches)
    np.testing.assert_allclose(actual.loc[expected.index], expected, rtol=1e-9)
    return 1e6 * seconds / len(actual), 1e6 * reference_seconds / len(expected)


def load_database(log, queries):
    rows = pd.DataFrame(log.index.rows._asdict())
    encoded = pd.DataFrame(encode_queries(log, queries)._asdict()).assign(id=np.arange(len(queries), dtype=np.int32))
    database = duckdb.connect(config={"threads": 1, "memory_limit": "3GB"})
    database.from_df(encoded).create("queries")
    database.from_df(rows[["user", "topic", "time"]]).create("adoptions")
    database.from_df(rows.loc[rows["source"] >= 0, ["user", "source", "time"]]).create("reposts")
    database.sql(
        "CREATE TABLE ties AS SELECT user, source, min(time) AS first, max(time) AS last FROM reposts GROUP BY ALL"
    )
    return database


def time_against_sql(log, database, queries, cell):
    """Return uptake's and DuckDB's µs per query, the latter for its faster plan."""
    actual, _, seconds = time_call(uptake.measure, log, queries, *cell, measures="NAN", cores=1, repeats=3)
    spans = {name: round(min(span * HOUR, 2**60)) for name, span in zip(("sus", "fos"), cell, strict=True)}
    plan_seconds = []
    for plan in SQL_PLANS.values():
        timing = time_call(lambda plan: database.execute(plan, spans).fetchnumpy(), plan, repeats=3)
        np.testing.assert_array_equal(actual["NAN"], np.bincount(*timing.result.values(), minlength=len(queries)))
        plan_seconds.append(timing.cpu)
    return 1e6 * seconds / len(queries), 1e6 * min(plan_seconds) / len(queries)


def simulate_logs(row_count):
    yield "simulated, sparse", simulate_heavy_tailed(row_count)
    dense = {"users": row_count // 20, "activity_skew": 2, "topic_skew": 2}
    yield "simulated, dense", uptake.simulate(row_count, seed=1, variety=4, **dense)
    extreme = {"users": row_count // 2, "activity_skew": 2, "fame_skew": 1.5, "topic_skew": 5}
    yield "simulated, extreme", uptake.simulate(3 * row_count, seed=2, topics=20_000, variety=4, groups=100, **extreme)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="*", help="paths of logs to use in place of the simulated ones")
    parser.add_argument("--rows", type=int, default=1_000_000, help="the size of the simulated logs")
    arguments = parser.parse_args()
    for name, source in [(path, path) for path in arguments.logs] or simulate_logs(arguments.rows):
        log = uptake.read_log(source)
        queries = uptake.sample(log)[["user", "topic", "time"]]
        reference, database = ReferenceLog(log.to_frame()), load_database(log, queries)
        ties, adopters = (np.diff(pairs.start).max() for pairs in (log.index.ties, log.index.adoptions))
        print(f"{name}: {len(log):,} rows, {len(queries):,} queries, up to {ties:,} ties and {adopters:,} adopters")
        for cell in CELLS:
            for label, (actual, baseline) in {
                "ten measures, networkx": time_against_reference(log, reference, queries, cell),
                "NAN, DuckDB": time_against_sql(log, database, queries, cell),
            }.items():
                ratio = baseline / actual
                print(f"  {cell!s:11}{label:24}{baseline:9.2f} µs a query, uptake {actual:6.2f}: {ratio:5.1f}×")


if __name__ == "__main__":
    main()
