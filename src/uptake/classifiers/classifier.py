"""The interface that built-in classifiers and scikit-learn estimators share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

lazy import numpy as np
lazy from numpy.typing import ArrayLike

from uptake.errors import UptakeError
from uptake.validation import validate_choice, validate_integer

if TYPE_CHECKING:  # class annotations would resolve a lazy import
    from uptake.jit.arrays import Array

Settings = Mapping[str, Mapping[str, Any]]  # by classifier name, as in {"rf": {"trees": 300}}


class TreeLimits(Protocol):
    """The fields of a sampling protocol that the random forest reads."""

    @property
    def min_leaf_size(self) -> int: ...

    @property
    def max_bins(self) -> int | None: ...


class Task(NamedTuple):
    """The arguments of one fit. `train` and `queries` have a column per feature."""

    train: Array
    label: Array
    queries: Array
    tree_limits: TreeLimits
    seed: int

    def predict_base_rate(self) -> Array:
        return np.full(len(self.queries), self.label.mean())


@dataclass(frozen=True)
class Classifier:
    """A registry entry: a named way to fit and predict, with its settings."""

    name: str
    settings: dict[str, Any]
    title: str  # in sentences and legends
    function: Callable[..., Array]  # called with a `Task` and the settings as keywords
    libraries: tuple[str, ...] = ()  # modules that `function` imports lazily, and that load native thread pools

    def fit_predict(
        self, train: ArrayLike, label: ArrayLike, queries: ArrayLike, tree_limits: TreeLimits, seed: int
    ) -> Array:
        """Fit on the rows of `train`, and return the probability that each row of `queries` is positive.

        With constant labels or features, that is the share of positives in `label`.
        """
        task = Task(
            np.asarray(train, float), np.asarray(label, np.int64), np.asarray(queries, float), tree_limits, seed
        )
        if not len(task.queries) or np.ptp(task.label) == 0 or not np.ptp(task.train, axis=0).any():
            return task.predict_base_rate()
        return self.function(task, **self.settings)

    def apply_settings(self, overrides: Mapping[str, Any]) -> Classifier:
        """Return a copy in which `overrides` replace the settings of the same name."""
        return replace(self, settings=self.settings | dict(self._validate_setting(*item) for item in overrides.items()))

    def _validate_setting(self, key: str, value: Any) -> tuple[str, Any]:
        if not self.settings:
            raise UptakeError(f"The classifier {self.name} has no settings. Remove {key!r}.")
        key = validate_choice(key, self.settings, f"setting of {self.name}")
        number = parse_number(value)
        if isinstance(self.settings[key], int):
            return key, validate_integer(number, f"{self.name}'s {key}", minimum=1)
        if isinstance(number, bool) or not isinstance(number, Real) or not float(number) > 0:
            raise UptakeError(f"{self.name}'s {key} must be a positive number, not {value!r}.")
        return key, float(number)


def parse_number(value: Any) -> Any:
    """Convert numeric text to a number, and return any other value unchanged. YAML 1.1 reads `1e-3` as text.

    >>> parse_number("1e-3"), parse_number("1e3"), parse_number("sqrt")
    (0.001, 1000, 'sqrt')
    """
    if not isinstance(value, str):
        return value
    try:
        number = float(value)
    except ValueError:
        return value
    return int(number) if number.is_integer() else number
