"""Each measure's correlation with adoption: Pearson's r over rows, and over bins as in the paper."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from uptake.data.log import NO_SOURCES
from uptake.durations import Cell
from uptake.jit.arrays import Array
from uptake.measures.registry import get_registered_measures
from uptake.spans.cells import CellTable, stack_cells

_MAX_BINS, _MIN_BINS, _MIN_BIN_ROWS = 20, 3, 30


class _Correlation(NamedTuple):
    r: float = math.nan
    binned_r: float = math.nan
    note: str = ""  # why either is undefined


def compute_correlations(table: CellTable) -> pd.DataFrame:
    """Return a row per measure in `table`: `measure`, `r`, `binned_r` and `note`."""
    label = table.rows["label"].to_numpy(float)
    measures = [name for name in table.rows if name in get_registered_measures()]
    correlations = [
        _compute_correlation(table.rows[name].to_numpy(float), label)
        if len(label)
        else _Correlation(note=table.counts.explain_empty_sample())
        for name in measures
    ]
    return pd.DataFrame(correlations, pd.Index(measures, name="measure")).reset_index()


def compute_correlation_gains(correlations: Mapping[Cell, pd.DataFrame], reference: Cell) -> pd.DataFrame:
    """Stack the cells' correlations, and add r − r₀ over rows and (r − r₀) / |r₀| in percent over bins."""
    table = stack_cells(correlations)
    baseline = correlations[reference].set_index("measure").loc[table["measure"]].reset_index()
    percent = 100 * (table["binned_r"] - baseline["binned_r"]) / baseline["binned_r"].abs().replace(0, np.nan)
    note = table.pop("note")
    reference_note = "in the reference cell " + baseline["note"].replace("", "the binned r is 0")
    return table.assign(
        r_gain=table["r"] - baseline["r"],
        binned_gain_percent=percent,
        note=note.mask((note == "") & percent.isna(), reference_note),
    )


def _compute_correlation(values: Array, label: Array) -> _Correlation:
    if np.isnan(values).any():
        return _Correlation(note=NO_SOURCES)
    if np.ptp(values) == 0:
        return _Correlation(note="the measure has one value")
    r, bins = _compute_pearson_r(values, label), _assign_bins(values)
    row_counts = np.bincount(bins)
    is_large = row_counts >= _MIN_BIN_ROWS
    if is_large.sum() < _MIN_BINS:
        return _Correlation(r, note=f"fewer than {_MIN_BINS} bins have {_MIN_BIN_ROWS} rows")
    means, shares = (np.bincount(bins, column)[is_large] / row_counts[is_large] for column in (values, label))
    if np.ptp(shares) == 0:
        return _Correlation(r, note="every bin has the same share of positives")
    return _Correlation(r, _compute_pearson_r(means, shares))


def _assign_bins(values: Array) -> Array:
    """Zero is bin 0. The other values have a bin each, or share quantile bins if there are over `_MAX_BINS`."""
    values = values.astype(np.float32)  # values that differ only by rounding are equal
    nonzero = values[values != 0]
    edges = np.unique(nonzero)
    if len(edges) > _MAX_BINS:
        edges = np.quantile(nonzero, np.arange(1, _MAX_BINS) / _MAX_BINS)
    return np.where(values == 0, 0, 1 + np.searchsorted(edges, values))


def _compute_pearson_r(x: Array, y: Array) -> float:
    # Not `np.corrcoef`: the last digits of a matrix product depend on the processor and the thread count.
    x, y = x - x.mean(), y - y.mean()
    return float((x * y).sum() / math.sqrt((x**2).sum() * (y**2).sum()))
