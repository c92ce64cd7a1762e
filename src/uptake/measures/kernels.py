"""Runs the kernels of the built-in measures, and derives the measures that are ratios."""

from collections.abc import Collection

import numpy as np

from uptake.data.build import group_by_key
from uptake.data.log import Log
from uptake.data.queries import Queries
from uptake.graph.active import Spans
from uptake.jit.arrays import Array, as_readonly
from uptake.measures.active import compute_active_measures
from uptake.measures.bernoulli import compute_static_bernoulli
from uptake.measures.constants import Constants
from uptake.measures.neighbourhood import compute_neighbourhood_measures

_DEPENDENCIES = {
    "PNE": ("expired_count", "member_count"),
    "CLC": ("CLT",),
    "ACR": ("ACC", "expired_count", "member_count", "merge_count"),
    "LRCQ": ("expired_count", "member_count"),
}


def run_kernels(
    log: Log, queries: Queries, spans: Spans, constants: Constants, names: Collection[str], cores: int | None
) -> dict[str, Array]:
    """Return the measures `names` by name. All are 0 for a query without an active neighbour."""
    required = {"NAN", *names, *(column for name in names for column in _DEPENDENCIES.get(name, ()))}
    queries = Queries(*(as_readonly(column.astype(np.int64, copy=False)) for column in queries))
    columns = compute_active_measures(log, queries, spans, constants, required, cores)
    if "CLC" in names:
        columns["CLC"] = columns["CLT"] / np.maximum(columns["NAN"], 1) ** 2
    if "member_count" in required or "SB" in names:
        exposed = _sort_by_user_and_time(log, queries, np.flatnonzero(columns["NAN"]))
        exposed_queries = Queries(*(as_readonly(column[exposed]) for column in queries))
        values = {}
        if "member_count" in required:
            expired_counts = columns["expired_count"][exposed]
            values = compute_neighbourhood_measures(log, exposed_queries, expired_counts, spans, required, cores)
        if "PNE" in names:
            values["PNE"] = columns["NAN"][exposed] / values["member_count"]
        if "ACR" in names:
            values["ACR"] = columns["ACC"][exposed] / (values["member_count"] - values["merge_count"])
        if "SB" in names:
            values["SB"] = compute_static_bernoulli(log, exposed_queries, spans, cores)
        for name in values.keys() & names:
            columns[name] = np.zeros(len(queries.time))
            columns[name][exposed] = values[name]
    return {name: columns[name] for name in names}


def _sort_by_user_and_time(log: Log, queries: Queries, indices: Array) -> Array:
    # Samples are already in time order, which a stable sort detects.
    by_time = indices[np.argsort(queries.time[indices], kind="stable")]
    return by_time[group_by_key(queries.user[by_time], len(log.users))[1]]
