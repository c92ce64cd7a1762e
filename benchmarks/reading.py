"""`read_log` against a lower bound on parsing the same file, each the best of three. All logs are simulated.

python -m benchmarks.reading [ROWS]
"""

import json
import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

import uptake
from benchmarks.timing import time_call
from tests.io import exports
from uptake.data.id_table import factorize_strings

POST_COUNT = 100_000


def write_plain_log(path, row_count, id_prefix):
    """Write 90 days of rows with one user per 20 rows, one topic per 100, and heavy-tailed popularity."""
    random = np.random.default_rng(0)

    def draw_ids(id_count, skew, mask=None):
        ids = pa.array([f"{id_prefix}{number}" for number in random.permutation(id_count) * 1009 + 10_000])
        return ids.take(pa.array((id_count * random.random(row_count) ** skew).astype(int), mask=mask))

    columns = {
        "user": draw_ids(row_count // 20, 2),
        "source": draw_ids(row_count // 20, 5, random.random(row_count) < 0.3),
        "topic": draw_ids(row_count // 100, 4),
        "time": exports.START + np.sort(random.integers(90 * 86_400, size=row_count)),
    }
    csv.write_csv(pa.table(columns), path, csv.WriteOptions(quoting_style="none"))


def time_read_log(path):
    """Return seconds, peak GB and counts. It runs in its own process, so that the peak memory is that of reading."""

    def read_counts():
        log = uptake.read_log(path)
        return len(log) + log.duplicates, len(log.topics)

    uptake.read_log(exports.build_rows(exports.generate_posts()))
    counts, seconds, _ = time_call(read_counts, repeats=3)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    return seconds, peak, counts


def time_pandas(path):
    frame, seconds, _ = time_call(pd.read_csv, path, repeats=3)
    return seconds, (len(frame), frame["topic"].nunique())


def time_id_encoding(path):
    users = csv.read_csv(path, convert_options=csv.ConvertOptions(column_types={"user": pa.large_string()}))["user"]
    return [time_call(encode, users, repeats=3).wall for encode in (factorize_strings, type(users).dictionary_encode)]


def benchmark_plain_logs(path, row_count, pool):
    for kind, id_prefix in (("numeric ids", ""), ("text ids", "u")):
        pool.submit(write_plain_log, path, row_count, id_prefix).result()
        seconds, peak, counts = pool.submit(time_read_log, path).result()
        pandas_seconds, expected_counts = pool.submit(time_pandas, path).result()
        assert counts == expected_counts
        print_ratio(
            f"{row_count:,} plain rows, {kind}", seconds, pandas_seconds, f"pandas.read_csv; peak {peak:.1f} GB"
        )
    print_ratio("encoding its user ids", *pool.submit(time_id_encoding, path).result(), "Arrow's dictionary_encode")


def parse_json_lines(path):
    with path.open("rb") as lines:
        for line in lines:
            json.loads(line)


def benchmark_formats(directory):
    posts = exports.generate_posts(POST_COUNT, POST_COUNT // 10)
    rows = exports.build_rows(posts)
    bluesky_rows = exports.build_rows(posts, format_user=exports.format_did, format_post=exports.format_uri)
    format_lines = exports.format_json_lines
    cases = {
        "JSON Lines": (rows.to_json(orient="records", lines=True), rows),
        "Twitter v1.1": (format_lines(map(exports.build_v1_tweet, posts)), rows),
        "Twitter v2 pages": (format_lines(exports.build_v2_pages(posts, 100)), rows),
        "Twitter v2 flattened": (format_lines(exports.build_v2_tweet(post, is_flat=True) for post in posts), rows),
        "Mastodon": (format_lines(map(exports.build_mastodon_status, posts)), rows),
        "Jetstream": (format_lines(map(exports.build_jetstream_event, posts)), bluesky_rows),
        "TSV": (rows.to_csv(index=False, sep="\t"), rows),
        "CSV of tweets": (
            exports.build_tweet_table(posts).to_csv(index=False),
            exports.build_rows(posts, format_user=exports.format_screen_name),
        ),
        "CasFlow": (exports.format_casflow(posts), rows),
        "Weng": (exports.format_weng(posts, has_sources=True), exports.build_rows(posts, "hashtag").dropna()),
    }
    path, csv_path = directory / "export", directory / "rows.csv"
    for name, (text, expected_rows) in cases.items():
        path.write_text(text, "utf-8")
        expected_rows.to_csv(csv_path, index=False)
        expected, csv_seconds, _ = time_call(uptake.read_log, csv_path, repeats=3)
        actual, seconds, _ = time_call(uptake.read_log, path, repeats=3)
        assert actual.to_frame()[list(expected_rows)].equals(expected.to_frame()), name
        if text.startswith("{"):
            print_ratio(name, seconds, time_call(parse_json_lines, path, repeats=3).wall, "json.loads")
        else:
            print_ratio(name, seconds, csv_seconds, "the same rows as CSV")


def print_ratio(name, seconds, baseline_seconds, baseline):
    print(
        f"{name:36}{seconds:6.2f} s, {seconds / baseline_seconds:.2f} × {baseline_seconds:.2f} s for {baseline}",
        flush=True,
    )


def main():
    row_count = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000_000
    with tempfile.TemporaryDirectory() as directory:
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
            benchmark_plain_logs(Path(directory, "plain.csv"), row_count, pool)
        benchmark_formats(Path(directory))


if __name__ == "__main__":
    main()
