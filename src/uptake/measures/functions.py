"""Calls a measure's function, and validates what it returns."""

import threading
import traceback
from typing import Any

import numpy as np
import pandas as pd

from uptake.data.log import Log
from uptake.durations import Cell, format_hours
from uptake.errors import PluginError
from uptake.jit.arrays import Array
from uptake.measures.registry import Measure

# `sweep` measures cells on several threads, and neither users' functions nor pandas lookups need be thread-safe.
_FUNCTION_LOCK = threading.RLock()


def call_measure_function(entry: Measure, log: Log, queries: pd.DataFrame, cell: Cell) -> Array:
    """Return the values of `entry.function` as int64 or float64. The function receives its own copy of `queries`.

    Raises `PluginError` if it fails, or does not return one finite number per query.
    """
    assert entry.function is not None
    if queries.empty:
        return np.empty(0)
    spans = f"tau_sus={format_hours(cell.tau_sus)}, tau_fos={format_hours(cell.tau_fos)}"
    with _FUNCTION_LOCK:
        try:
            result = entry.function(log, queries.copy(), *cell)
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise PluginError(f"Measure {entry.name!r} failed at {spans}{_locate_error(error)}: {cause}") from error
        try:
            return _validate_result(result, queries)
        except ValueError as error:
            origin = f" ({entry.source_file})" if entry.source_file else ""
            raise PluginError(f"Measure {entry.name!r}{origin} is invalid at {spans}: {error}") from None


def _locate_error(error: Exception) -> str:
    """Format the innermost line of the traceback that lies in the file of the measure's function."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    own_frames = [frame for frame in frames if frame.filename == frames[0].filename]
    return f" ({own_frames[-1].filename}, line {own_frames[-1].lineno})" if own_frames else ""


def _validate_result(result: Any, queries: pd.DataFrame) -> Array:
    expected = f"expected one number for each of {len(queries):,} queries"
    shape = np.shape(result)
    if len(shape) != 1:
        found = f"{type(result).__name__} of shape {shape}" if shape else type(result).__name__
        raise ValueError(f"{expected}, found {found}.")
    if shape[0] != len(queries):
        raise ValueError(f"{expected}, found length {shape[0]:,}. Include the queries without active neighbours.")
    series = pd.Series(result)
    # A function that sorts or groups its queries returns their index in another order.
    if series.index.dtype.kind in "iu" and series.index.sort_values().equals(queries.index):
        series = series.sort_index()
    values = _cast_to_numbers(series)
    invalid = np.flatnonzero(~np.isfinite(values))
    if len(invalid):
        user, topic, time = queries.iloc[invalid[0]]
        value = "NaN" if np.isnan(values[invalid[0]]) else "infinity"
        raise ValueError(
            f"it returned {value} for user {user!r} and topic {topic!r} at {time}; "
            f"{len(invalid):,} of {len(values):,} values are not finite. Return a number such as 0 for these queries."
        )
    return values


def _cast_to_numbers(series: pd.Series) -> Array:
    kind = pd.api.types.infer_dtype(series.astype(object) if series.dtype == "category" else series)
    if kind in ("boolean", "integer") and not series.hasnans:
        return series.to_numpy(np.int64, copy=True)
    if kind in ("boolean", "integer", "integer-na", "floating", "mixed-integer-float", "decimal", "empty"):
        return series.to_numpy(np.float64, copy=True, na_value=np.nan)
    raise ValueError(f"expected numbers, found {kind} values such as {series.iloc[0]!r}.")
