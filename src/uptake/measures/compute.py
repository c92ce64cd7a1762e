"""Computes built-in and registered measures for any queries."""

import warnings
from collections.abc import Iterable

import numpy as np
import pandas as pd

from uptake.data.index import MISSING_ID
from uptake.data.log import NO_SOURCES, Log
from uptake.data.queries import Queries, encode_queries
from uptake.durations import Cell, Duration
from uptake.graph.active import Spans
from uptake.measures.constants import Constants, resolve_constants
from uptake.measures.functions import call_measure_function
from uptake.measures.kernels import run_kernels
from uptake.measures.registry import BUILTIN_MEASURES, get_measure, resolve_measures


def measure(
    log: Log,
    queries: pd.DataFrame,
    tau_sus: Duration = 168,
    tau_fos: Duration = 24,
    sigma: Duration | None = None,
    gamma: float | None = None,
    measures: str | Iterable[str] | None = None,
    *,
    cores: int | None = None,
) -> pd.DataFrame:
    """Measure the influence on each query's user to adopt its topic, from the rows strictly before its time.

    Parameters
    ----------
    log : Log
    queries : pandas.DataFrame
        The columns `user`, `topic` and `time`. A user or topic that `log` lacks has no active neighbour, so its
        built-in measures are 0.
    tau_sus, tau_fos : float or str
        How long a repost keeps a tie alive, and how long an adoption is remembered: hours, `math.inf`, or text such
        as "7d".
    sigma : float or str, optional
        CDI's decay time. By default it is estimated from the first 70% of the rows; "whole" uses all rows.
    gamma : float, optional
        How often a hub has been reposted. By default the 99th percentile in the first 70% of the rows.
    measures : str or iterable of str, optional
        Names of built-in or registered measures. By default the built-in ones.
    cores : int, optional
        The number of threads. By default one per available core.

    Returns
    -------
    pandas.DataFrame
        A column per measure, with the index of `queries`. `attrs` holds the `sigma` and `gamma` that were used. If the
        log has no sources, PRR, CLT, CLC, HUB and MUR are NaN, with a warning.

    Raises
    ------
    UptakeError
        If `queries` or an argument is invalid.
    PluginError
        If a registered measure fails, or does not return one finite number per query.

    References
    ----------
    Marin, Guo and Shakarian, "Temporal Analysis of Influence to Predict Users' Adoption in Online Social Networks",
    2017, arXiv:1705.02399.

    Examples
    --------
    >>> import uptake
    >>> rows = [("v", "u", "old", "2024-03-01 09:00"), ("u", None, "new", "2024-03-01 10:00")]
    >>> log = uptake.read_log(pd.DataFrame(rows, columns=["user", "source", "topic", "time"]))
    >>> queries = pd.DataFrame({"user": "v", "topic": "new", "time": ["2024-03-01 10:00", "2024-03-01 11:00"]})
    >>> measure(log, queries, measures=["NAN", "PNE"])
       NAN  PNE
    0    0  0.0
    1    1  1.0
    """
    names = [entry.name for entry in resolve_measures(BUILTIN_MEASURES if measures is None else measures)]
    if unavailable := list_unavailable(log, names):
        warnings.warn(f"{', '.join(unavailable)} are unavailable (NaN): {NO_SOURCES}.", stacklevel=2)
    cell, constants = Cell.parse(tau_sus, tau_fos), resolve_constants(log, sigma, gamma)
    frame = measure_encoded(log, encode_queries(log, queries), cell, constants, names, cores, original=queries)
    frame.index, frame.attrs = queries.index, constants._asdict()
    return frame


def list_unavailable(log: Log, names: Iterable[str]) -> list[str]:
    """Return those of the measures `names` that `log` cannot support."""
    return [] if log.has_sources else [name for name in names if get_measure(name).needs_sources]


def measure_encoded(
    log: Log,
    queries: Queries,
    cell: Cell,
    constants: Constants,
    names: Iterable[str],
    cores: int | None,
    original: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Like `measure`, for encoded queries. `original` supplies the ids that `log` lacks to registered measures."""
    entries = [get_measure(name) for name in names]
    unavailable = list_unavailable(log, [entry.name for entry in entries])
    available = [entry for entry in entries if entry.name not in unavailable]
    columns = {name: np.full(len(queries.time), np.nan) for name in unavailable}
    if kernel_names := [entry.name for entry in available if entry.function is None]:
        columns |= run_kernels(log, queries, Spans.from_cell(log, cell), constants, kernel_names, cores)
    if function_entries := [entry for entry in available if entry.function is not None]:
        decoded = _decode_queries(log, queries, original)
        columns |= {entry.name: call_measure_function(entry, log, decoded, cell) for entry in function_entries}
    return pd.DataFrame({entry.name: columns[entry.name] for entry in entries}, copy=False)


def _decode_queries(log: Log, queries: Queries, original: pd.DataFrame | None) -> pd.DataFrame:
    decoded = log.decode_rows(*queries)
    for column in ("user", "topic"):
        is_unknown = getattr(queries, column) == MISSING_ID
        if is_unknown.any():
            decoded.loc[is_unknown, column] = (
                None if original is None else original[column].array[is_unknown].astype(str)
            )
    return decoded
