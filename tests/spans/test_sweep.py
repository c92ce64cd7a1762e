import math
import os
import subprocess
import sys

import pytest
from pandas.testing import assert_frame_equal
from sklearn.naive_bayes import GaussianNB

import uptake
from tests.spans.study import run_study
from uptake.measures import registry
from uptake.sampling.protocols import PROTOCOLS

SETTINGS = {"rf": {"trees": 20}}


@pytest.fixture(scope="module")
def log():
    return uptake.read_log(uptake.simulate(rows=20_000))


def test_unavailable_measure_is_noted():
    rows = uptake.simulate(rows=5000)
    follows = rows[["user", "source"]].dropna().rename(columns={"source": "followee"})
    log = uptake.read_log(rows.drop(columns="source"), follows)
    scores = uptake.sweep(log, [8, 24], [24], features=["PRR", "All"]).set_index("features")
    assert set(scores["tau_sus"]) == {math.inf}
    assert scores.loc["All", "auc"].notna().all()
    assert scores.loc["PRR", "auc"].isna().all()
    assert set(scores.loc["PRR", "note"]) == {"the log names no sources"}


@pytest.mark.parametrize("max_pairs", [1, 2, 5])
def test_tiny_sample_gives_notes(max_pairs):
    scores = uptake.sweep(uptake.read_log(uptake.simulate(rows=3000)), 168, 24, features=None, max_pairs=max_pairs)
    assert not scores["best"].any()
    assert (scores["auc"].isna() == (scores["note"] != "")).all()


def test_list_is_one_feature_set(log):
    features = ["NAN", ["nan", "PNE"], "NAN+PNE", ["NAN"], registry.TEN_MEASURES, "All"]
    scores = uptake.sweep(log, [], [], features=features, max_pairs=2000).query("split == 'test'")
    assert list(scores["features"]) == ["NAN", "NAN+PNE", "+".join(registry.TEN_MEASURES), "All"]
    single, pair, ten, combined = scores["auc"]
    assert single != pair and ten == combined


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ([], "at least one feature set"),
        ([[]], "at least one measure"),
        ([["NAN", "CPM"]], "cannot include CPM"),
        ([["NAN", "x"]], "Unknown feature set 'x'"),
        ([3], "name or a list"),
    ],
)
def test_invalid_features_raise(log, features, message):
    with pytest.raises(uptake.UptakeError, match=message):
        uptake.sweep(log, features=features)


def test_plugins_score_like_builtins(log, monkeypatch):
    monkeypatch.setattr(registry, "_registry", dict(registry.get_registered_measures()))
    uptake.register_measure("copy", lambda *arguments: uptake.measure(*arguments, measures="NAN")["NAN"])
    actual = uptake.sweep(log, 168, 24, features="copy", classifiers=GaussianNB(), intervals=True)
    expected = uptake.sweep(log, 168, 24, features="NAN", classifiers="nb", intervals=True)
    assert_frame_equal(actual, expected.assign(features="copy", classifier="GaussianNB"))


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_intervals_match_summary(log, protocol):
    expected = run_study(log, [168], [24], ["NAN", "CPM"], PROTOCOLS[protocol]).summary[:2]
    options = {"protocol": protocol, "features": ["NAN", "CPM"], "settings": SETTINGS}
    scores = uptake.sweep(log, 168, 24, intervals=True, **options)
    plain = uptake.sweep(log, 168, 24, **options)
    assert_frame_equal(scores[plain.columns], plain)
    actual = scores.dropna(subset="score")
    assert (actual["best"] & (actual["split"] == "test")).all()
    assert ((actual["score_low"] < actual["score"]) & (actual["score"] < actual["score_high"])).all()
    columns = expected.select_dtypes("number").columns
    actual = actual.set_index("features").loc[expected["features"], columns].astype(float)
    assert_frame_equal(actual.reset_index(drop=True), expected[columns])


def test_thread_pools_are_limited_in_workers():
    # A new process, since scikit-learn must not be imported before `sweep` starts.
    script = """
import sys, threadpoolctl, uptake
from uptake.classifiers.classifier import Classifier

def record_limits(*arguments, fit_predict=Classifier.fit_predict):
    probability = fit_predict(*arguments)
    limits.update((pool["user_api"], pool["num_threads"]) for pool in threadpoolctl.threadpool_info())
    return probability

limits, Classifier.fit_predict = set(), record_limits
log = uptake.read_log(uptake.simulate(rows=3000))
assert "sklearn" not in sys.modules
uptake.sweep(log, 168, 24, classifiers="lr", cores=2)
assert limits == {("blas", 1), ("openmp", 1)}, limits
"""
    environment = os.environ | {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
