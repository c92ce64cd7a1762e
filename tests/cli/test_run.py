from pathlib import Path

import pytest
import yaml

import uptake
from tests.pipeline.project import SMALL_SPANS
from uptake.cli import run
from uptake.pipeline.bundle import PRESETS, ROOT
from uptake.pipeline.config.root import STUDIES
from uptake.pipeline.launcher import build_command, find_profile
from uptake.pipeline.run_config import load_config

CONFIG = Path("my study/config.yaml")
OUT = ("--out", CONFIG.parent)


@pytest.fixture
def log(run_command):
    run_command("simulate", "--rows", 3000, "--days", 2, "--out", "My log.csv.gz")
    return "My log.csv.gz"


@pytest.fixture
def commands(monkeypatch):
    """Record the Snakemake commands instead of running them."""
    calls = []
    monkeypatch.setattr(run, "run_attached", calls.append)
    monkeypatch.setattr(run, "run_logged", lambda command, *_: calls.append(command))
    return calls


def test_run_writes_options_and_forwards_flags(run_command, log, commands):
    options = ("--since", "1970-01-02", "--sample-topics", 0.5, "--column", "User=user")
    assert run_command("run", log, *OUT, *options, "-n", "--cores", 3, "--forcerun", "index").exit_code == 0
    config = load_config(CONFIG)
    assert config.datasets["My_log"].read_arguments == {
        "since": "1970-01-02",
        "sample_topics": 0.5,
        "columns": {"user": "user"},
    }
    assert len(config.spans.list_cells(config.datasets["My_log"])) == 26
    assert max(config.spans.tau_sus) <= 16
    assert max(config.cascades.horizon, config.influence.tau_sus) <= 8
    assert commands == [[*build_command(CONFIG.parent, 3, None), "-n", "--forcerun", "index"]]


@pytest.mark.parametrize("preset", PRESETS)
def test_preset_overrides_scaled_settings_and_matches_edited_config(run_command, log, commands, preset):
    assert run_command("run", log, *OUT, "--preset", preset).exit_code == 0
    generated = yaml.safe_load(CONFIG.read_text())
    for study, settings in yaml.safe_load(PRESETS[preset].read_text()).items():
        assert generated[study] is None if settings is None else settings.items() <= generated[study].items()
    CONFIG.write_text(CONFIG.read_text() + "# mine\n")
    assert run_command("run", log, *OUT, "--preset", preset).exit_code == 0


def test_edited_config_is_kept_and_conflicts_are_rejected(run_command, log, commands):
    run_command("run", log, *OUT)
    run_command("run", log, *OUT, "--seed", 7)
    assert load_config(CONFIG).seed == 7
    CONFIG.write_text(edited := CONFIG.read_text().replace("[all]", "[R30]"))
    assert run_command("run", log, *OUT).exit_code == run_command("run", *OUT).exit_code == 0
    Path("other.csv").write_text("user,source,topic,time\nb,a,x,1\n")
    for other in ([log, "--full"], [log, "--since", "5"], [log, "--seed", 8], ["other.csv"]):
        assert "is kept as it is" in run_command("run", *other, *OUT).stderr
    assert (CONFIG.read_text(), len(commands)) == (edited, 4)


def test_profile_search_order(run_command):
    assert (
        find_profile("slurm", Path("mine"))
        == find_profile("profiles/slurm", Path("mine"))
        == str(ROOT / "profiles/slurm")
    )
    run_command("init", "mine")
    assert find_profile("slurm", Path("mine")) == str(Path("mine/profiles/slurm").absolute())


def test_run_prints_findings_or_the_error(run_command, log):
    topic = uptake.read_log(log).topics[0]
    assert "rule index" in run_command("run", log, *OUT, "--exclude-topic", topic, "--dry-run").stdout
    small_config = (
        yaml.safe_load(CONFIG.read_text())
        | dict.fromkeys(STUDIES)
        | {"spans": SMALL_SPANS | {"tau_fos": "inf", "tau_sus": "inf"}}
    )
    CONFIG.write_text(yaml.safe_dump(small_config))
    completed = run_command("run", *OUT, "--cores", 1)
    results = (CONFIG.parent / "results/My_log").absolute()
    assert completed.stdout.endswith(f"{(results / 'findings.txt').read_text()}\nReport: {results / 'report.html'}\n")
    assert topic not in uptake.Log.open(results / "index").topics

    small_config["datasets"]["My_log"]["exclude_topics"] = "unheard of"
    CONFIG.write_text(yaml.safe_dump(small_config))
    failed = run_command("run", *OUT, "--cores", 1)
    assert (failed.exit_code, "Report" in failed.stdout) == (1, False)
    assert "Error: There is no topic 'unheard of'" in failed.stderr


@pytest.mark.parametrize(
    ("flag", "configured", "default"), [("--seed", 7, 0), ("--sample-topics", 0.5, 1), ("--topic", "hashtag", "post")]
)
def test_flag_equal_to_its_default_conflicts_with_edited_config(run_command, log, commands, flag, configured, default):
    run_command("run", log, *OUT)
    config, key = yaml.safe_load(CONFIG.read_text()), flag.removeprefix("--").replace("-", "_")
    (config if key == "seed" else config["datasets"]["My_log"])[key] = configured
    CONFIG.write_text(yaml.safe_dump(config))
    assert run_command("run", *OUT, flag, configured).exit_code == 0
    assert f"differs from it in: {key}." in run_command("run", *OUT, flag, default).stderr


def test_run_warns_of_insufficient_data_before_the_workflow(run_command, log, commands):
    assert "Cascade study: not enough data" in run_command("run", log, *OUT).stdout
    assert "Cascade study" not in run_command("run", log, *OUT, "--preset", "marin").stdout
