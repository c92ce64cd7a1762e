"""The graph at a time, and one user's neighbourhood, as networkx graphs."""

import math
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from uptake.data.index import MISSING_ID, Pairs
from uptake.data.log import Log, to_datetime_index
from uptake.data.search import has_event_within
from uptake.data.timestamps import parse_timestamp
from uptake.durations import Cell, Duration, parse_hours
from uptake.errors import UptakeError
from uptake.graph.neighbour_table import list_active_neighbours
from uptake.jit.arrays import Array
from uptake.jit.decorators import kernel


def graph_at(log: Log, at: Any, tau_sus: Duration = math.inf) -> nx.DiGraph:
    """Return the graph of ties at a time.

    Parameters
    ----------
    log : Log
    at : str, number or datetime
        The time. Only rows strictly before it count.
    tau_sus : float or str
        How long a repost keeps a tie alive: hours, `math.inf`, or text such as "7d". Follows never expire.

    Returns
    -------
    networkx.DiGraph
        An edge from a to b if a reposted b within `tau_sus` before `at`, or follows b. Users without an edge are
        omitted.

    Raises
    ------
    UptakeError
        If `at` or `tau_sus` is invalid.

    Examples
    --------
    >>> import uptake
    >>> rows = [("v", "u", "x", "2024-03-01"), ("w", "v", "x", "2024-03-09")]
    >>> log = uptake.read_log(pd.DataFrame(rows, columns=["user", "source", "topic", "time"]))
    >>> list(graph_at(log, "2024-03-10", tau_sus="7d").edges)
    [('w', 'v')]
    """
    time = parse_timestamp(at, "at")
    since = time - log.get_tie_lifetime(parse_hours(tau_sus, "tau_sus"))
    return nx.DiGraph(_decode_edges(log, *_list_ties(log, np.arange(len(log.users)), since, time)))


def neighbourhood(
    log: Log, user: Any, at: Any, topic: Any = None, tau_sus: Duration = 168, tau_fos: Duration = 24
) -> nx.DiGraph:
    """Return the graph at a time, restricted to a user, their neighbours and their active neighbours.

    Parameters
    ----------
    log : Log
    user : str or int
        The user's id, which is normalised as the log's ids were.
    at : str, number or datetime
        The time. Only rows strictly before it count.
    topic : str or int, optional
        The topic on which neighbours are active. If it is omitted or `log` lacks it, none is.
    tau_sus, tau_fos : float or str
        How long a repost keeps a tie alive, and how long an adoption is remembered.

    Returns
    -------
    networkx.DiGraph
        Each node has the Boolean attributes `neighbour` and `active`; an active one also has the time `adopted`. The
        graph attribute `centre` is the user's id.

    Raises
    ------
    UptakeError
        If `log` has no such `user`, or `at` or a span is invalid.

    Examples
    --------
    >>> import uptake
    >>> rows = [("v", "u", "old", "2024-03-01 09:00"), ("u", None, "new", "2024-03-01 10:00")]
    >>> log = uptake.read_log(pd.DataFrame(rows, columns=["user", "source", "topic", "time"]))
    >>> dict(neighbourhood(log, "v", "2024-03-01 11:00", topic="new").nodes(data="active"))
    {'u': True, 'v': False}
    """
    time, cell = parse_timestamp(at, "at"), Cell.parse(tau_sus, tau_fos)
    since = time - log.get_tie_lifetime(cell.tau_sus)
    centre = int(log.encode_users([user])[0])
    if centre == MISSING_ID:
        raise UptakeError(f"The log has no user {user!r}.")
    _, neighbours = _list_ties(log, np.array([centre]), since, time)
    adopted_at = {}
    if topic is not None and log.encode_topics([topic])[0] != MISSING_ID:
        query = pd.DataFrame({"user": [user], "topic": [topic], "time": to_datetime_index(np.array([time]))})
        adopted_at = list_active_neighbours(log, query, *cell).set_index("neighbour")["adopted_at"].to_dict()

    members = np.unique(np.concatenate([[centre], neighbours, log.encode_users(list(adopted_at))]))
    graph = nx.DiGraph(centre=log.users[centre])
    graph.add_nodes_from(log.users[members], neighbour=False, active=False)
    graph.add_nodes_from(log.users[neighbours], neighbour=True)
    graph.add_nodes_from((name, {"active": True, "adopted": adopted}) for name, adopted in adopted_at.items())
    tails, heads = _list_ties(log, members, since, time)
    is_internal = np.isin(heads, members)
    graph.add_edges_from(_decode_edges(log, tails[is_internal], heads[is_internal]))
    return graph


def _decode_edges(log: Log, tails: Array, heads: Array) -> list[tuple[str, str]]:
    return list(zip(log.users[tails], log.users[heads], strict=True))


def _list_ties(log: Log, users: Array, since: int, before: int) -> tuple[Array, Array]:
    """Return the tails and heads of the ties of `users` that have an event with `since` ≤ time < `before`."""
    ties = log.index.ties
    tails, heads = np.empty((2, (ties.start[users + 1] - ties.start[users]).sum()), np.int64)
    edge_count = _fill_ties(ties, users, since, before, tails, heads)
    return tails[:edge_count], heads[:edge_count]


@kernel
def _fill_ties(ties: Pairs, users: Array, since: int, before: int, tails: Array, heads: Array) -> int:
    edge_count = 0
    for user in users:
        for tie in range(ties.start[user], ties.start[user + 1]):
            if has_event_within(ties, tie, since, before):
                tails[edge_count], heads[edge_count] = user, ties.user[tie]
                edge_count += 1
    return edge_count
