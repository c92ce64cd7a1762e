"""The communities of the static graph, with the counts of the paper's Table I."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec import Struct

from uptake.cascades.cutoff import build_static_graph, compute_studied_mask, explain_invalid_cutoff
from uptake.cascades.storage import write_parquet
from uptake.data.index import MISSING_ID
from uptake.data.log import Log, format_timestamp
from uptake.graph.communities import find_communities
from uptake.io.results import FilePath
from uptake.jit.arrays import Array, as_readonly


class GraphSummary(Struct):
    """The size of the static graph and of the studied topics. All counts are 0 if the cutoff is invalid."""

    split_at: str
    user_count: int = 0
    edge_count: int = 0
    active_user_count: int = 0  # the graph's users who adopt a studied topic
    active_edge_count: int = 0  # the edges among those
    topic_count: int = 0
    repost_count: int = 0
    reposted_topic_count: int = 0
    reposted_user_count: int = 0
    community_count: int = 0
    modularity: float = 0
    backend: str = ""


class CommunityTable(NamedTuple):
    """Each `user` with their `community`, which is −1 outside the graph."""

    rows: pd.DataFrame
    summary: GraphSummary

    def save(self, path: FilePath) -> None:
        write_parquet(self.rows, self.summary, path)


def read_membership(path: FilePath) -> Array:
    """Read each user's community from a saved `CommunityTable`."""
    return as_readonly(pd.read_parquet(path, columns=["community"])["community"].to_numpy())


def build_community_table(log: Log, cutoff: int, louvain: str, seed: int) -> CommunityTable:
    """Find the communities of the graph before `cutoff`, with the Louvain back end `louvain`."""
    if explain_invalid_cutoff(log, cutoff):
        rows = pd.DataFrame({"user": log.users, "community": np.int32(MISSING_ID)})
        return CommunityTable(rows, GraphSummary(format_timestamp(cutoff)))
    graph, log_rows = build_static_graph(log, cutoff), log.index.rows
    communities, is_studied = find_communities(graph, louvain, seed), compute_studied_mask(log, cutoff)
    studied_rows = np.flatnonzero(is_studied[log_rows.topic])
    reposts = studied_rows[log_rows.source[studied_rows] != MISSING_ID]
    is_in_graph = communities.membership != MISSING_ID
    is_active = is_in_graph & (np.bincount(log_rows.user[studied_rows], minlength=len(log.users)) > 0)
    summary = GraphSummary(
        split_at=format_timestamp(cutoff),
        user_count=int(is_in_graph.sum()),
        edge_count=len(graph.user),
        active_user_count=int(is_active.sum()),
        active_edge_count=int((np.repeat(is_active, np.diff(graph.start)) & is_active[graph.user]).sum()),
        topic_count=int(is_studied.sum()),
        repost_count=len(reposts),
        reposted_topic_count=int(np.count_nonzero(np.bincount(log_rows.topic[reposts]))),
        reposted_user_count=int(np.count_nonzero(np.bincount(log_rows.source[reposts]))),
        community_count=int(communities.membership.max()) + 1,
        modularity=communities.modularity,
        backend=communities.backend,
    )
    return CommunityTable(pd.DataFrame({"user": log.users, "community": communities.membership}), summary)
