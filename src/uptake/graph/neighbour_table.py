"""The active neighbours of many queries, as a table."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from uptake.data.index import MISSING_ID, Index
from uptake.data.log import Log, to_datetime_index
from uptake.data.queries import Queries, encode_queries
from uptake.data.search import count_pair_events, find_pair
from uptake.durations import MIN_TIME, Cell, Duration
from uptake.graph.active import (
    ActiveNeighbours,
    Spans,
    allocate_active_buffer,
    find_active_neighbours,
    get_buffer_capacity,
)
from uptake.jit.arrays import Array, as_readonly
from uptake.jit.decorators import kernel

_BLOCK_SIZE = 1 << 16


class _Columns(NamedTuple):
    query_index: Array
    neighbour: Array
    adopted_at: Array
    tie_renewed_at: Array
    repost_count: Array


def list_active_neighbours(
    log: Log, queries: pd.DataFrame, tau_sus: Duration = 168, tau_fos: Duration = 24
) -> pd.DataFrame:
    """List each query's active neighbours, from the rows strictly before its time.

    Parameters
    ----------
    log : Log
    queries : pandas.DataFrame
        The columns `user`, `topic` and `time`. A user or topic that `log` lacks has no active neighbour.
    tau_sus, tau_fos : float or str
        How long a repost keeps a tie alive, and how long an adoption is remembered: hours, `math.inf`, or text such
        as "7d".

    Returns
    -------
    pandas.DataFrame
        A row per query and active neighbour, sorted by both:

        - `query_index`: the query's position in `queries`, from 0.
        - `neighbour`: the neighbour's id.
        - `adopted_at`: the neighbour's latest adoption of the topic that the user saw.
        - `tie_renewed_at`: the user's latest repost or follow of the neighbour at or before `adopted_at`; `NaT` for a
          follow without a time.
        - `repost_count`: how often the user reposted the neighbour, on any topic, before the query's time.

    Raises
    ------
    UptakeError
        If `queries` lacks a column or has an invalid value, or a span is not positive.

    Examples
    --------
    >>> import uptake
    >>> rows = [("v", "u", "old", "2024-03-01 09:00"), ("u", None, "new", "2024-03-01 10:00")]
    >>> log = uptake.read_log(pd.DataFrame(rows, columns=["user", "source", "topic", "time"]))
    >>> queries = pd.DataFrame({"user": "v", "topic": "new", "time": ["2024-03-01 10:00", "2024-03-01 11:00"]})
    >>> list_active_neighbours(log, queries)[["query_index", "neighbour", "adopted_at"]]
       query_index neighbour                adopted_at
    0            1         u 2024-03-01 10:00:00+00:00
    """
    spans = Spans.from_cell(log, Cell.parse(tau_sus, tau_fos))
    encoded = Queries(*(as_readonly(column.astype(np.int64, copy=False)) for column in encode_queries(log, queries)))
    columns = _collect_columns(log, encoded, spans)
    renewed_at = to_datetime_index(columns.tie_renewed_at).where(columns.tie_renewed_at != MIN_TIME)
    decoded = columns._replace(
        neighbour=log.users.take(columns.neighbour),
        adopted_at=to_datetime_index(columns.adopted_at),
        tie_renewed_at=renewed_at,
    )
    return pd.DataFrame(decoded._asdict(), copy=False)


def _collect_columns(log: Log, queries: Queries, spans: Spans) -> _Columns:
    active = allocate_active_buffer(get_buffer_capacity(log))
    blocks, next_query = [np.empty((len(_Columns._fields), 0), np.int64)], 0
    while next_query < len(queries.time):
        block = np.empty((len(_Columns._fields), _BLOCK_SIZE + 2 * len(active.tie)), np.int64)
        next_query, row_count = _fill_block(log.index, queries, next_query, spans, active, _Columns(*block))
        blocks.append(block[:, :row_count])
    return _Columns(*np.concatenate(blocks, axis=1))


@kernel
def _fill_block(
    index: Index, queries: Queries, first_query: int, spans: Spans, active: ActiveNeighbours, block: _Columns
) -> tuple[int, int]:
    """Process queries from `first_query` until `block` is full. Return the next query and the number of rows."""
    ties, reposts, row = index.ties, index.reposts, 0
    for query in range(first_query, len(queries.time)):
        user, topic, time = queries.user[query], queries.topic[query], queries.time[query]
        if user == MISSING_ID or topic == MISSING_ID:
            continue
        active_count = find_active_neighbours(ties, index.adoptions, user, topic, time, spans, active)
        if row + active_count > len(block.neighbour):
            return query, row
        for member in range(active_count):
            tie, adopted_at = active.tie[member], active.time[member]
            block.query_index[row], block.neighbour[row], block.adopted_at[row] = query, ties.user[tie], adopted_at
            block.tie_renewed_at[row] = ties.time[ties.events[tie] + count_pair_events(ties, tie, adopted_at + 1) - 1]
            block.repost_count[row] = count_pair_events(reposts, find_pair(reposts, user, ties.user[tie]), time)
            row += 1
    return len(queries.time), row
