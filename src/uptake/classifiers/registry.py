"""The classifiers by name: built-in ones and plug-ins. The config imports this, so it stays lightweight."""

import re
from collections.abc import Iterable, Mapping
from itertools import count
from typing import Any

from uptake.classifiers.builtin import BUILTIN_CLASSIFIERS
from uptake.classifiers.classifier import Classifier, Settings
from uptake.classifiers.estimators import wrap_estimator
from uptake.errors import PluginError, UptakeError
from uptake.validation import validate_choice

CLASSIFIER_PATTERN = r"[A-Za-z][A-Za-z0-9_-]*"
CLASSIFIERS = dict(BUILTIN_CLASSIFIERS)
# A classifier's name is the stem of its result files, which share directories with these.
_RESERVED_NAMES = ("adoption", "correlations", "exposures", "measures", "sample", "scores", "summary")


def register_classifier(name: str, estimator: Any) -> None:
    """Register a scikit-learn estimator, so that `name` works wherever ``"rf"`` does.

    Parameters
    ----------
    name : str
        Letters, digits, ``_`` and ``-``, starting with a letter. Registering a name again replaces its estimator.
    estimator : object
        An instance with ``fit`` and either ``predict_proba`` or ``decision_function``. Each fit uses a clone, in
        which every ``random_state`` that is None is set to the study's seed.

    Raises
    ------
    PluginError
        If `name` is invalid or built in, or `estimator` lacks those methods.

    Examples
    --------
    >>> from sklearn.ensemble import HistGradientBoostingClassifier
    >>> register_classifier("hgb", HistGradientBoostingClassifier(max_depth=3))  # doctest: +SKIP
    """
    if not isinstance(name, str) or not re.fullmatch(CLASSIFIER_PATTERN, name):
        raise PluginError(f"A classifier's name must be a letter followed by letters, digits, _ or -, not {name!r}.")
    if name.casefold() in (*BUILTIN_CLASSIFIERS, *_RESERVED_NAMES):
        raise PluginError(f"The classifier name {name!r} is used by uptake itself. Choose another.")
    if other := next((other for other in CLASSIFIERS if other != name and other.casefold() == name.casefold()), None):
        raise PluginError(f"The classifier names {name!r} and {other!r} differ only in case. Choose another.")
    CLASSIFIERS[name] = wrap_estimator(name, estimator)


def get_classifier(name: str, settings: Settings | None = None) -> Classifier:
    """Return the registered classifier `name`, with its entry of `settings` applied.

    >>> get_classifier("lr", {"lr": {"C": "1e-3"}, "rf": {"trees": 300}}).settings
    {'C': 0.001}
    """
    return _apply_settings(CLASSIFIERS, settings)[validate_choice(name, CLASSIFIERS, "classifier")]


def get_classifier_title(name: str) -> str:
    """Return the title for sentences and legends. A plug-in's is its name, so it need not be loaded."""
    return BUILTIN_CLASSIFIERS[name].title if name in BUILTIN_CLASSIFIERS else name


def resolve_classifiers(classifiers: Any, settings: Settings | None = None) -> list[Classifier]:
    """Resolve a name, an estimator, or an iterable of both.

    An estimator is named after its class. Further estimators of the same class get the suffixes -2, -3 and so on.
    """
    is_single = isinstance(classifiers, str) or hasattr(classifiers, "fit") or not isinstance(classifiers, Iterable)
    selected: dict[str, Classifier] = {}
    for item in [classifiers] if is_single else classifiers:
        if isinstance(item, str):
            name = validate_choice(item, CLASSIFIERS, "classifier")
            selected[name] = CLASSIFIERS[name]
        else:
            class_name = (item if isinstance(item, type) else type(item)).__name__
            candidates = (f"{class_name}-{number}" if number > 1 else class_name for number in count(1))
            name = next(name for name in candidates if name not in selected)
            selected[name] = wrap_estimator(name, item)
    if not selected:
        raise UptakeError(f"Name at least one classifier: {', '.join(CLASSIFIERS)}.")
    configured = _apply_settings(CLASSIFIERS | selected, settings)
    return [configured[name] for name in selected]


def _apply_settings(classifiers: dict[str, Classifier], settings: Settings | None) -> dict[str, Classifier]:
    configured = dict(classifiers)
    for key, overrides in (settings or {}).items():
        name = validate_choice(key, classifiers, "classifier")
        if not isinstance(overrides, Mapping):
            raise UptakeError(f"The settings of {name} must map names to values, not {overrides!r}.")
        configured[name] = classifiers[name].apply_settings(overrides)
    return configured
