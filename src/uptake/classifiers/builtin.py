"""The built-in classifiers. To add one, write a function here and decorate it with `_register_builtin`."""

from collections.abc import Callable
from typing import Any

lazy import numpy as np
lazy from sklearn.ensemble import AdaBoostClassifier
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.naive_bayes import GaussianNB
lazy from sklearn.pipeline import make_pipeline
lazy from sklearn.preprocessing import StandardScaler

from uptake.classifiers.classifier import Classifier, Task
lazy from uptake.classifiers.encoding import find_unique_rows
lazy from uptake.classifiers.forest import predict_forest
lazy from uptake.jit.arrays import Array

BUILTIN_CLASSIFIERS: dict[str, Classifier] = {}


def _register_builtin[Function: Callable[..., Any]](
    name: str, title: str, libraries: tuple[str, ...] = ("sklearn",)
) -> Callable[[Function], Function]:
    """Register a function of a `Task`. Its keyword-only parameters are the settings, with their defaults."""

    def register(function: Function) -> Function:
        settings = function.__kwdefaults__ or {}
        BUILTIN_CLASSIFIERS[name] = Classifier(name, settings, title, function, libraries)
        return function

    return register


@_register_builtin("rf", "random forest", libraries=())
def _predict_random_forest(task: Task, *, trees: int = 100) -> Array:
    return predict_forest(task, trees)


@_register_builtin("lr", "logistic regression")
def _predict_logistic_regression(task: Task, *, C: float = 1.0) -> Array:
    model = make_pipeline(StandardScaler(), LogisticRegression(alpha=1 / C, max_iter=1000))
    return model.fit(task.train, task.label).predict_proba(task.queries)[:, 1]


@_register_builtin("ab", "AdaBoost")
def _predict_adaboost(task: Task, *, stumps: int = 50) -> Array:
    # Identical rows keep identical weights, so one weighted row represents them all.
    codes = [np.unique(column, return_inverse=True)[1] for column in task.train.T]
    unique_rows, inverse = find_unique_rows([*codes, task.label])
    model = AdaBoostClassifier(n_estimators=stumps, random_state=task.seed % 2**32)
    try:
        model.fit(task.train[unique_rows], task.label[unique_rows], np.bincount(inverse))
    except ValueError as error:
        if "worse than random" not in str(error):
            raise
        return task.predict_base_rate()
    return model.predict_proba(task.queries)[:, 1]


@_register_builtin("nb", "naive Bayes")
def _predict_naive_bayes(task: Task) -> Array:
    return GaussianNB().fit(task.train, task.label).predict_proba(task.queries)[:, 1]
