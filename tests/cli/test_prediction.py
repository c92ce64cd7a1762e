import json
from pathlib import Path

import pytest

import uptake

FIXTURES = Path(__file__).parents[1] / "prediction"
LOG, MODEL = FIXTURES / "version1/log.csv.gz", FIXTURES / "version2/model.json"


def parse_records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture(scope="module")
def log():
    return uptake.read_log(LOG)


def test_fit_saves_horizon(run_command):
    run_command("simulate", "--rows", 1000, "--out", "log.csv")
    assert "the next 2 days" in run_command("fit", "log.csv", "--horizon", "2d", "--cores", 1).stdout
    assert uptake.load_model("model.json").horizon == 48


@pytest.mark.parametrize("candidates", ["all", "exposed"])
def test_rank_matches_library(run_command, log, candidates):
    actual = parse_records(run_command("rank", MODEL, LOG, "#T16", "--top", 3, "--candidates", candidates, "--json"))
    assert actual == uptake.load_model(MODEL).rank(log, "t16", top=3, candidates=candidates).to_dict("records")
    assert len(actual) == 3


def test_rank_accepts_unused_topic(run_command):
    result = run_command("rank", MODEL, LOG, "unused", "--top", 3)
    assert "no topic 'unused'" in result.stderr
    assert result.stdout.count("%  No neighbour has adopted.") == 3


def test_forecast_matches_library(run_command, log):
    expected = uptake.load_model(MODEL).rank_topics(log, "2024-01-15", top=3, level=0.5)
    options = ("--at", "2024-01-15", "--level", 0.5, "--top", 3)
    assert parse_records(run_command("forecast", MODEL, LOG, *options, "--json")) == expected.to_dict("records")
    assert parse_records(run_command("forecast", MODEL, LOG, expected["topic"][0], *options, "--json")) == (
        expected.drop(columns="adopters")[:1].to_dict("records")
    )
    assert run_command("forecast", MODEL, LOG, LOG, *options).stdout.split()[:7] == [*expected, expected["topic"][0]]


def test_forecast_rejects_unknown_topic_and_version_1(run_command):
    assert "no topic 'typo'" in run_command("forecast", MODEL, LOG, "typo").stderr
    result = run_command("forecast", FIXTURES / "version1/model.json", LOG)
    assert result.exit_code != 0
    assert "Fit again" in result.stderr
