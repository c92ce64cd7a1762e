import pytest

import uptake


@pytest.fixture
def log(tmp_path):
    frame = uptake.simulate(6000, users=120, rows_per_topic=25, days=1, tau_sus=3, tau_fos=0.5)
    frame.to_csv(tmp_path / "log.csv", index=False)
    return uptake.read_log(frame)


def test_effects_prints_the_library_result_with_scaled_spans(run_command, log, tmp_path):
    result = run_command("effects", "log.csv", "--by", "period", "--seed", 1, "--out", "tables")
    saved = uptake.Effects.load(tmp_path / "tables")
    assert result.exit_code == 0 and saved.test.tau_fos < 1
    assert str(uptake.estimate_effects(log, saved.test.tau_sus, saved.test.tau_fos, seed=1)) in result.stdout
    assert all(text in result.stdout for text in ("own post", "second half", saved.by_account["user"][0]))
    assert "--force" in run_command("effects", "log.csv", "--out", "tables").stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["--tau-fos", "soon"], "--tau-fos must be"), (["--by", "party"], "Unknown variable 'party'")],
)
def test_effects_names_invalid_flags(run_command, log, flags, message):
    result = run_command("effects", "log.csv", *flags)
    assert result.exit_code != 0 and message in result.stderr
