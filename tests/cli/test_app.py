import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import uptake
from tests.io import exports

SPECIAL_IDS = [
    "007",
    "NA",
    "null",
    "1380242611781386245",
    "=1+1",
    "<script>",
    'a, "b"',
    "two\nlines",
    "tab\tbed",
    "zoé",
]


def test_help_imports_no_heavy_modules():
    completed = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "uptake", "--help"], capture_output=True, text=True
    )
    imported = {line.split("|")[-1].strip() for line in completed.stderr.splitlines()}
    assert "Examples:" in completed.stdout
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "pyarrow", "numba", "snakemake"}


@pytest.mark.parametrize("name", ["rows.csv", "rows.tsv.gz", "rows.parquet"])
def test_convert_round_trips(run_command, name):
    rows = pd.DataFrame(
        {"user": SPECIAL_IDS, "source": [None, *SPECIAL_IDS[:-1]], "topic": SPECIAL_IDS, "has_link": [0, 1] * 5}
    )
    rows["time"] = [exports.START * 10**6 + step for step in range(len(rows))]
    rows.to_json("log.jsonl", orient="records", lines=True)
    assert run_command("convert", "log.jsonl", "--out", name).exit_code == 0
    assert uptake.read_log(name).to_frame()["user"].tolist() == SPECIAL_IDS
    pd.testing.assert_frame_equal(uptake.read_log(name).to_frame(), uptake.read_log(rows).to_frame())


def test_existing_files_require_force(run_command):
    assert run_command("simulate", "--rows", 500, "--out", "log.csv").exit_code == 0
    before = Path("log.csv").read_bytes()
    assert "--force" in run_command("simulate", "--rows", 600, "--out", "log.csv").stderr
    assert "being read" in run_command("convert", "log.csv", "--out", "./log.csv", "--force").stderr
    assert "being read" in run_command("fit", "log.csv", "--out", "log.csv", "--force").stderr
    assert Path("log.csv").read_bytes() == before
    assert run_command("convert", "log.csv").stdout.count("\n") == 1 + len(uptake.read_log("log.csv"))


def test_inspect_flags_collection_hashtag(run_command):
    posts = [post._replace(tags=("Conf", *post.tags)) for post in exports.generate_posts()]
    posts = [post._replace(original=post.original and post.original._replace(tags=("Conf",))) for post in posts]
    Path("tweets.jsonl").write_text(exports.format_json_lines(map(exports.build_v1_tweet, posts)))
    result = run_command("inspect", "tweets.jsonl", "--topic", "hashtag")
    assert result.exit_code == 0
    for part in ("as Twitter v1.1", "--exclude-topic conf", "R30 0", "Span study: not enough data"):
        assert part in result.stdout
    assert "nearly every" not in run_command("inspect", "tweets.jsonl").stdout


def test_inspect_reports_sufficient_data_and_escapes_topics(run_command):
    rows = uptake.simulate(40_000)
    rows.assign(topic="\x1b[31m" + rows["topic"].astype(str), time=rows["time"].dt.tz_localize(None)).to_csv("log.csv")
    result = run_command("inspect", "log.csv").stdout
    assert "Span study: enough data" in result
    assert "without a zone are read as UTC" in result
    assert "\\x1b[31m" in result


def test_inspect_and_run_give_the_same_read_error(run_command):
    Path("log.csv").write_text("user,source,topic,time\na,,x,01/02/2024\nb,a,x,03/02/2024\n")
    failure = run_command("inspect", "log.csv")
    assert failure.exit_code == 1
    assert "--time-format day-first" in failure.stderr
    assert run_command("run", "log.csv") == failure
    assert not Path("study").exists()
    assert "2024-02-03" in run_command("inspect", "log.csv", "--time-format", "day-first").stdout


def test_init_keeps_existing_files(run_command):
    Path("mine").mkdir()
    Path("mine/config.yaml").write_text("datasets: {demo: {simulate: {rows: 500}}}\n")
    assert "config.yaml" in run_command("init", "mine").stdout.splitlines()[0]
    assert "500" in Path("mine/config.yaml").read_text()
    dry_run = subprocess.run([sys.executable, "-m", "snakemake", "-n"], cwd="mine", capture_output=True, text=True)
    assert "results/demo/report.html" in dry_run.stdout


def test_inspect_names_outliers_passive_users_resolution_and_ignored_columns(run_command):
    rows = uptake.simulate(2000).assign(likes=3)
    rows["time"] = rows["time"].dt.strftime("%Y-%m-%d")
    rows.loc[0, ["user", "source", "time"]] = "outlier", "celebrity", "2099-01-01"
    rows.to_csv("log.csv", index=False)
    output = run_command("inspect", "log.csv").stdout
    assert "2099-01-01 00:00  user 'outlier'" in output
    assert "Period      2024-01-01 00:00 to 2024-02-29 00:00" in output
    assert "Resolution  1 day" in output
    assert "21 who post or repost, and 1 who are only reposted" in output
    assert "Ignored     likes" in output
