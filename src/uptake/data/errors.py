"""Errors that name an invalid value and its row."""

from typing import Any

import numpy as np
import pandas as pd

from uptake.errors import UptakeError

_MAX_QUOTED_LENGTH = 80


class InvalidRowError(UptakeError):
    """A row has a missing or unreadable value. The other rows can be read without it."""


def quote_value(value: object) -> str:
    """Return the start of `value`, escaped for printing."""
    return repr(str(value).strip()[:_MAX_QUOTED_LENGTH])


def describe_value(location: str, name: object, value: Any) -> str:
    """Return a sentence such as "Line 3 of log.csv has 'soon' as its time."."""
    is_missing = pd.api.types.is_scalar(value) and (pd.isna(value) or not str(value).strip())
    return f"{location[0].upper()}{location[1:]} has {'nothing' if is_missing else quote_value(value)} as its {name}."


def raise_for_invalid(
    values: pd.Series, is_invalid: Any, label: str, advice: str, error_type: type[UptakeError] = UptakeError
) -> None:
    """Raise for the first of `values` that `is_invalid` marks. The index's name is its unit, such as "line"."""
    if np.any(is_invalid):
        position = int(np.argmax(np.asarray(is_invalid)))
        location = f"{values.index.name or 'row'} {values.index[position]} of {label}"
        raise error_type(f"{describe_value(location, values.name, values.iloc[position])} {advice}")
