"""`version1/` holds a simulated log. Each version's directory has a model and its results. Never regenerate them."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import uptake

VERSION_1, VERSION_2 = (Path(__file__).with_name(f"version{version}") for version in (1, 2))


@pytest.fixture(scope="module")
def stored_log():
    return uptake.read_log(VERSION_1 / "log.csv.gz")


@pytest.mark.parametrize("directory", [VERSION_1, VERSION_2], ids=["version1", "version2"])
def test_stored_model_reproduces_scores_and_file(stored_log, directory, tmp_path):
    model, expected = uptake.load_model(directory / "model.json"), pd.read_csv(directory / "scores.csv")
    np.testing.assert_allclose(model.score(stored_log, expected), expected["score"], atol=1e-4)
    model.save(tmp_path / "model.json")
    assert (tmp_path / "model.json").read_text() == (directory / "model.json").read_text()


def test_version_2_reproduces_probabilities_and_forecasts(stored_log):
    model, expected = uptake.load_model(VERSION_2 / "model.json"), pd.read_csv(VERSION_2 / "forecasts.csv")
    actual = model.forecast(stored_log, expected)
    actual["top_probability"] = [
        model.rank(stored_log, row.topic, row.time, top=1)["probability"][0] for row in expected.itertuples()
    ]
    pd.testing.assert_frame_equal(actual, expected[list(actual)], rtol=1e-3)


def test_version_1_has_no_probability_or_forecast(stored_log):
    model = uptake.load_model(VERSION_1 / "model.json")
    assert list(model.rank(stored_log, "t16")) == ["user", "score", "reasons"]
    assert model.horizon is None
    with pytest.raises(uptake.UptakeError, match="Fit again"):
        model.forecast(stored_log, pd.read_csv(VERSION_1 / "scores.csv"))


def test_round_trip_preserves_results(log, model, held_out, tmp_path):
    model.save(tmp_path / "new directory" / "model")
    loaded = uptake.load_model(str(tmp_path / "new directory" / "model"))
    assert (loaded.training, loaded.horizon) == (model.training, model.horizon)
    topic = held_out["topic"].iloc[0]
    pd.testing.assert_frame_equal(loaded.rank(log, topic), model.rank(log, topic), check_exact=True)
    pd.testing.assert_frame_equal(loaded.forecast(log, held_out), model.forecast(log, held_out), check_exact=True)


def test_weights_are_matched_by_feature_name(stored_log, tmp_path):
    content, expected = json.loads((VERSION_2 / "model.json").read_text()), pd.read_csv(VERSION_2 / "scores.csv")
    reversed_weights = {key: content[key][::-1] for key in ("features", "linear", "hidden")}
    (tmp_path / "model").write_text(json.dumps(content | reversed_weights))
    actual = uptake.load_model(tmp_path / "model").score(stored_log, expected)
    np.testing.assert_allclose(actual, expected["score"], atol=1e-4)


@pytest.mark.parametrize(
    ("directory", "change", "message"),
    [
        (VERSION_1, {"version": 3}, "version 3.*Upgrade"),
        (VERSION_1, {"version": 2}, "damaged"),
        (VERSION_1, {"format": "other"}, "not a whole uptake model"),
        (VERSION_1, {"bias": [0.0]}, "damaged.*differ in length"),
        (VERSION_1, {"linear": [0.0]}, "damaged.*differ in length"),
        (VERSION_1, {"features": ["x"] * 126}, "damaged.*features are not those"),
        (VERSION_1, {"spans": [1, 2, 3, 4, 0]}, "damaged .spans"),
        (VERSION_1, {"usual_pull": float("nan")}, "damaged .usual_pull"),
        (VERSION_2, {"horizon": 0}, "damaged .horizon"),
        (VERSION_2, {"forecaster": None}, "damaged .forecaster"),
    ],
)
def test_load_rejects_damaged_file(directory, change, message, tmp_path):
    (tmp_path / "model").write_text(json.dumps(json.loads((directory / "model.json").read_text()) | change))
    with pytest.raises(uptake.UptakeError, match=message):
        uptake.load_model(tmp_path / "model")


def test_load_rejects_other_files(tmp_path):
    for content in (b"", b"[]", pickle.dumps({"a": 1}), (VERSION_1 / "model.json").read_bytes()[:999]):
        (tmp_path / "model").write_bytes(content)
        with pytest.raises(uptake.UptakeError, match="not a whole uptake model"):
            uptake.load_model(tmp_path / "model")
    with pytest.raises(uptake.UptakeError, match="No such file"):
        uptake.load_model(tmp_path / "missing")


def test_failed_save_leaves_no_file(model, tmp_path):
    (tmp_path / "directory").mkdir()
    with pytest.raises(uptake.UptakeError, match="Cannot save"):
        model.save(tmp_path / "directory")
    assert [path.name for path in tmp_path.iterdir()] == ["directory"]
