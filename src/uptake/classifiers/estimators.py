"""Adapts scikit-learn estimators to the `Classifier` interface."""

from dataclasses import dataclass
from functools import partial
from typing import Any

lazy import numpy as np
lazy from scipy.special import expit
lazy from sklearn.base import clone

from uptake.classifiers.classifier import Classifier, Task, parse_number
from uptake.errors import PluginError, UptakeError
from uptake.validation import validate_choice
lazy from uptake.jit.arrays import Array


@dataclass(frozen=True)
class EstimatorClassifier(Classifier):
    """A user's estimator. Its settings are arguments of `set_params`, whose values the estimator validates."""

    parameter_names: tuple[str, ...] = ()

    def _validate_setting(self, key: str, value: Any) -> tuple[str, Any]:
        if not self.parameter_names:
            raise UptakeError(f"The classifier {self.name} has no get_params, and so no settings. Remove {key!r}.")
        return validate_choice(key, self.parameter_names, f"setting of {self.name}"), parse_number(value)


def wrap_estimator(name: str, estimator: Any) -> Classifier:
    """Return a classifier that fits a fresh clone of `estimator` for each task."""
    if isinstance(estimator, type):
        raise PluginError(f"The classifier {name!r} is a class. Pass an instance, as in {estimator.__name__}().")
    if not hasattr(estimator, "fit") or not any(
        hasattr(estimator, method) for method in ("predict_proba", "decision_function")
    ):
        raise PluginError(
            f"The classifier {name!r} must have the methods fit and either predict_proba or decision_function."
        )
    template = clone(estimator, safe=False)
    function = partial(_predict_estimator, name, template)
    return EstimatorClassifier(name, {}, name, function, parameter_names=tuple(_get_parameters(template)))


def _get_parameters(estimator: Any) -> dict[str, Any]:
    return estimator.get_params() if hasattr(estimator, "get_params") else {}


def _predict_estimator(name: str, template: Any, task: Task, /, **settings: Any) -> Array:
    try:
        model = clone(template, safe=False)
        seeds = {
            key: task.seed % 2**32
            for key, value in _get_parameters(model).items()
            if key.rpartition("__")[2] == "random_state" and value is None
        }
        if parameters := seeds | settings:
            model.set_params(**parameters)
        # The arrays may be views of a table that other models read.
        model.fit(task.train.copy(), task.label.copy())
        method = "predict_proba" if hasattr(model, "predict_proba") else "decision_function"
        output = np.asarray(getattr(model, method)(task.queries.copy()), float)
    except Exception as error:
        raise PluginError(f"The classifier {name!r} failed with {type(error).__name__}: {error}") from error

    has_probabilities = method == "predict_proba"
    expected_shape = (len(task.queries), 2) if has_probabilities else (len(task.queries),)
    if output.shape != expected_shape:
        raise PluginError(f"The classifier {name!r} returned shape {output.shape} from {method}, not {expected_shape}.")
    if nan_count := int(np.isnan(output).sum()):
        raise PluginError(f"The classifier {name!r} returned {nan_count:,} NaN values from {method}.")
    if not has_probabilities:
        return expit(output)  # preserves the ranking, and maps the decision boundary to the threshold 0.5
    if not np.allclose(output, output.clip(0, 1)):
        raise PluginError(f"The classifier {name!r} returned values outside [0, 1] from {method}.")
    return output[:, 1]
