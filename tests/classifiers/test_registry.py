import subprocess
import sys

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from uptake import PluginError, UptakeError, register_classifier
from uptake.classifiers import registry
from uptake.classifiers.registry import get_classifier, resolve_classifiers
from uptake.sampling.protocols import STRICT

FEATURES = np.random.default_rng(0).normal(size=(60, 2))
LABEL = (FEATURES[:, 0] > 0).astype(int)


class FixedEstimator:
    def __init__(self, predict):
        self.predict_proba = predict

    def fit(self, features, label):
        return self


@pytest.fixture(autouse=True)
def isolate_registry(monkeypatch):
    monkeypatch.setattr(registry, "CLASSIFIERS", dict(registry.BUILTIN_CLASSIFIERS))


def predict_with(estimator, seed=0, settings=None):
    (classifier,) = resolve_classifiers(estimator, settings)
    return classifier.fit_predict(FEATURES, LABEL, FEATURES + 0.1, STRICT, seed)


def test_estimator_is_cloned_and_seeded():
    pipeline = make_pipeline(StandardScaler(), ExtraTreesClassifier(5))
    assert list(predict_with(pipeline)) == list(predict_with(pipeline)) != list(predict_with(pipeline, seed=1))
    assert pipeline[-1].random_state is None and not hasattr(pipeline[-1], "estimators_")


def test_explicit_random_state_is_kept():
    estimator = ExtraTreesClassifier(5, random_state=7)
    assert list(predict_with(estimator)) == list(predict_with(estimator, seed=1))


def test_decision_function_keeps_its_boundary():
    expected = LinearSVC().fit(FEATURES, LABEL).predict(FEATURES + 0.1)
    np.testing.assert_array_equal(predict_with(LinearSVC()) > 0.5, expected)


def test_estimators_are_named_after_their_class():
    classifiers = resolve_classifiers(["RF", LinearSVC(), LinearSVC(C=2), "rf"])
    assert [classifier.name for classifier in classifiers] == ["rf", "LinearSVC", "LinearSVC-2"]


def test_registered_classifier_accepts_settings():
    register_classifier("extra", ExtraTreesClassifier(5))
    actual = predict_with("EXTRA", settings={"extra": {"max_depth": 1}})
    assert list(actual) == list(predict_with(ExtraTreesClassifier(5, max_depth=1))) != list(predict_with("extra"))


@pytest.mark.parametrize(
    ("predict", "message"),
    [
        (lambda queries: 1 / 0, "failed with ZeroDivisionError"),
        (lambda queries: np.ones((3, 2)), r"returned shape \(3, 2\)"),
        (lambda queries: queries * np.nan, "returned 120 NaN"),
        (lambda queries: queries, "returned values outside"),
    ],
)
def test_faulty_estimator_is_named(predict, message):
    with pytest.raises(PluginError, match=f"'FixedEstimator' {message}"):
        predict_with(FixedEstimator(predict))


@pytest.mark.parametrize(
    ("name", "estimator", "message"),
    [
        ("RF", LinearSVC(), "used by uptake"),
        ("correlations", LinearSVC(), "used by uptake"),
        ("a/b", LinearSVC(), "must be a letter"),
        ("svc", LinearSVC, "Pass an instance"),
        ("linear", LinearRegression(), "predict_proba or decision_function"),
    ],
)
def test_invalid_registration_raises(name, estimator, message):
    with pytest.raises(PluginError, match=message):
        register_classifier(name, estimator)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rf": {"depth": 3}}, "Choose from trees"),
        ({"rf": {"trees": 0}}, "at least 1"),
        ({"lr": {"C": True}}, "positive number"),
        ({"lr": {"C": "nan"}}, "positive number"),
        ({"nb": {"alpha": 1}}, "nb has no settings"),
        ({"rf": 300}, "must map names to values"),
    ],
)
def test_invalid_setting_raises(settings, message):
    with pytest.raises(UptakeError, match=message):
        get_classifier("rf", settings)


def test_registry_imports_no_numpy():
    script = "import sys, uptake.classifiers.registry; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)
