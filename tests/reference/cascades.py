"""A reference implementation of the cascade study's rows and measures, with dicts and networkx."""

import math
from collections import Counter, defaultdict

import networkx as nx
import numpy as np
import pandas as pd

HOUR = 3_600_000_000


def list_row_keys(rows):
    """Return (user, topic, time in microseconds) for each row of a frame."""
    times = pd.DatetimeIndex(rows["time"]).as_unit("us").asi8.tolist()
    return list(zip(rows["user"], rows["topic"], times, strict=True))


class ReferenceCascades:
    """`frame` is `Log.to_frame()`. Times are microseconds. `ties`, if given, are pairs of user and followee."""

    def __init__(self, frame, cutoff, membership, ties=None):
        sources = [None if pd.isna(source) else source for source in frame["source"]]
        self.rows = [(*key, source) for key, source in zip(list_row_keys(frame), sources, strict=True)]
        self.cutoff, self.membership = cutoff, membership
        self.end_time = max(time for _, _, time, _ in self.rows)
        if ties is None:
            ties = [(user, source) for user, _, time, source in self.rows if source and time < cutoff]
        self.graph = nx.DiGraph((source, user) for user, source in ties)
        self.undirected_graph = nx.Graph(self.graph)
        self.start_time, self.adopted_at, self.depth = {}, defaultdict(dict), defaultdict(dict)
        for user, topic, time, source in self.rows:
            adopted_at, depth = self.adopted_at[topic], self.depth[topic]
            if self.start_time.setdefault(topic, time) >= cutoff and adopted_at.setdefault(user, time) == time:
                source_depth = depth[source] if adopted_at.get(source, time) < time else 0
                depth[user] = min(depth.get(user, math.inf), 1 + source_depth if source else 0)
        starts = sorted((time, topic) for topic, time in self.start_time.items())
        self.topics = [topic for time, topic in starts if time >= cutoff]
        self._walk_cache = {}

    def list_exposures(self, protocol, horizon, min_reposts=0):
        """Return every row as (user, topic, time) → (label, split). The published split is random, so it is None."""
        is_strict = protocol == "strict"
        repost_counts = Counter(
            user for user, _, time, source in self.rows if source and (time < self.cutoff) == is_strict
        )
        train_topics = set(self.topics[: len(self.topics) * 7 // 10])
        test_start = self.start_time[self.topics[len(train_topics)]]
        exposures = {}
        for topic in self.topics:
            adopted_at, exposure_times = self.adopted_at[topic], defaultdict(set)
            for neighbour, time in adopted_at.items():
                for user in self.graph.succ.get(neighbour, ()):
                    if adopted_at.get(user, math.inf) > time and repost_counts[user] >= min_reposts:
                        exposure_times[user].add(time)
            split, split_end = ("train", test_start) if topic in train_topics else ("test", self.end_time)
            for user, times in exposure_times.items():
                if not is_strict:
                    exposures[user, topic, max(times)] = int(user in adopted_at), None
                    continue
                for time in times:
                    if time + horizon <= split_end:
                        exposures[user, topic, time] = int(adopted_at.get(user, math.inf) <= time + horizon), split
        return exposures

    def compute_features(self, user, topic, time):
        adopted_at, neighbours = self.adopted_at[topic], list(self.graph.pred[user])
        active = [neighbour for neighbour in neighbours if adopted_at.get(neighbour, math.inf) <= time]
        community_count = len({self.membership[neighbour] for neighbour in active})
        probability = self._solve_walk(user)
        ages = [max(1, -((adopted_at[neighbour] - time) // HOUR)) for neighbour in active]
        log_terms = [math.log(age * probability[neighbour]) for age, neighbour in zip(ages, active, strict=True)]
        component_count = nx.number_connected_components(self.undirected_graph.subgraph(active))
        structure = 0.5 * math.log(len(active) + 1) + 0.5 * math.exp(-component_count)
        return {
            "active": len(active),
            "exposure": len(active) / len(neighbours),
            "active_in_degree": sum(len(self.graph.pred[neighbour]) for neighbour in active) / len(active),
            "communities": community_count,
            "community_ratio": community_count / len({self.membership[neighbour] for neighbour in neighbours}),
            "lrcq": 0.5 * math.exp(sum(log_terms) / len(log_terms)) + 0.5 * structure,
            "cascade_size": sum(adoption_time <= time for adoption_time in adopted_at.values()),
            "path_length": 1 + min(self.depth[topic][neighbour] for neighbour in active),
            "delay": (time - self.start_time[topic]) / HOUR,
        }

    def _solve_walk(self, user):
        """Return the stationary distribution of a random walk that restarts at `user`."""
        if user not in self._walk_cache:
            nodes, adjacent = [user, *self.graph.pred[user]], self.undirected_graph.adj
            adjacency = np.array([[other in adjacent[node] for other in nodes] for node in nodes], float)
            restart = 0.15 * (np.arange(len(nodes)) == 0)
            probability = np.linalg.solve(np.eye(len(nodes)) - 0.85 * adjacency / adjacency.sum(axis=0), restart)
            self._walk_cache[user] = dict(zip(nodes, probability.tolist(), strict=True))
        return self._walk_cache[user]
