"""Reference implementation of the span study, against which the kernels are tested and timed.

It shares no code with the package. Times are integer microseconds and spans are hours.
"""

import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict

import networkx as nx
import numpy as np
import pandas as pd

HOUR = 3_600_000_000
TEN_MEASURES = ("NAN", "PNE", "CDI", "PRR", "CLT", "CLC", "HUB", "MUR", "ACC", "ACR")
TWELVE_MEASURES = (*TEN_MEASURES, "LRCQ", "SB")
# Tolerances of LRCQ's PageRank. Tests need the first; benchmarks use the second, which takes far fewer iterations.
STRICT_TOLERANCE, NETWORKX_TOLERANCE = 1e-14, 1e-6
_UNTIMED_FOLLOW_TIME = -(10**20)


def encode_times(times):
    """Convert pandas times to microseconds."""
    return [_UNTIMED_FOLLOW_TIME if pd.isna(time) else time.value // 1000 for time in times]


def has_time_between(times, first, last):
    """Return whether one of the sorted `times` lies in [first, last]."""
    index = bisect_left(times, first)
    return index < len(times) and times[index] <= last


class ReferenceLog:
    """A log and its follows, as dictionaries of sorted times. The frames' `time` columns hold pandas times."""

    def __init__(self, frame, follows=None, tolerance=STRICT_TOLERANCE):
        self.tolerance = tolerance
        rows = zip(encode_times(frame["time"]), frame["topic"], frame["user"], frame["source"].fillna(""), strict=True)
        self.rows = sorted(
            {(time, topic, user, "" if source == user else source) for time, topic, user, source in rows}
        )
        self.adoptions = defaultdict(dict)  # topic → user → times
        self.reposts = defaultdict(dict)  # user → source → times
        self.first_reposts = defaultdict(dict)  # (user, topic) → source → time
        self.first_adoptions = defaultdict(list)  # user → (time, topic)
        self.activity = defaultdict(list)  # user → times
        self.reposted = defaultdict(list)  # source → times
        for time, topic, user, source in self.rows:
            if user not in self.adoptions[topic]:
                self.first_adoptions[user].append((time, topic))
            self.adoptions[topic].setdefault(user, []).append(time)
            self.activity[user].append(time)
            if source:
                self.reposts[user].setdefault(source, []).append(time)
                self.first_reposts[user, topic].setdefault(source, time)
                self.reposted[source].append(time)

        self.ties, self.ties_expire = self.reposts, follows is None
        if follows is not None:
            self.ties = defaultdict(dict)
            times = encode_times(follows["time"]) if "time" in follows else [_UNTIMED_FOLLOW_TIME] * len(follows)
            for time, user, followee in sorted(zip(times, follows["user"], follows["followee"], strict=True)):
                if user != followee:
                    self.ties[user].setdefault(followee, []).append(time)

    def is_tied(self, tie_times, time, tau_sus):
        """Return whether a tie holds at `time`, counting an event at `time` itself."""
        return has_time_between(tie_times, time - _encode_span(tau_sus) if self.ties_expire else -math.inf, time)

    def is_neighbour(self, tie_times, time, tau_sus):
        """Like `is_tied`, from events strictly before `time`."""
        return has_time_between(tie_times, time - _encode_span(tau_sus) if self.ties_expire else -math.inf, time - 1)

    def find_neighbours(self, user, time, tau_sus):
        return {other for other, times in self.ties[user].items() if self.is_neighbour(times, time, tau_sus)}

    def find_active_neighbours(self, user, topic, time, tau_sus=math.inf, tau_fos=math.inf):
        """Map each active neighbour to the time of their latest adoption that the user saw."""
        active = {}
        for neighbour in self.ties[user].keys() & self.adoptions[topic].keys():
            times = self.adoptions[topic][neighbour]
            remembered = times[bisect_left(times, time - _encode_span(tau_fos)) : bisect_left(times, time)]
            for adopted_at in reversed(remembered):
                if self.is_tied(self.ties[user][neighbour], adopted_at, tau_sus):
                    active[neighbour] = adopted_at
                    break
        return active

    def build_graph(self, members, time, tau_sus):
        """Return the graph at `time`, induced by the set `members`."""
        graph = nx.DiGraph()
        graph.add_nodes_from(members)
        for tail in members:
            ties = self.ties[tail]
            heads = members.intersection(ties) if len(ties) < len(members) else ties.keys() & members
            graph.add_edges_from((tail, head) for head in heads if self.is_neighbour(ties[head], time, tau_sus))
        return graph

    def measure_query(self, user, topic, time, tau_sus, tau_fos, sigma, gamma, names=TWELVE_MEASURES):
        active = self.find_active_neighbours(user, topic, time, tau_sus, tau_fos)
        if not active:
            return dict.fromkeys(names, 0)
        members = self.find_neighbours(user, time, tau_sus) | active.keys()
        graph = self.build_graph(members, time, tau_sus)
        latest = max(active.values())
        triad_count = sum(
            source in active and reposted_at < time
            for neighbour in active
            for source, reposted_at in self.first_reposts.get((neighbour, topic), {}).items()
        )
        component_count = nx.number_strongly_connected_components(graph.subgraph(active))
        values = {
            "NAN": len(active),
            "PNE": len(active) / len(members),
            "CDI": sum(math.exp(-(latest - adopted_at) / (sigma * HOUR)) for adopted_at in active.values()),
            "PRR": sum(bisect_left(self.reposts[user].get(neighbour, ()), time) for neighbour in active),
            "CLT": triad_count,
            "CLC": triad_count / len(active) ** 2,
            "HUB": sum(bisect_left(self.reposted[neighbour], time) >= gamma for neighbour in active),
            "MUR": sum(bisect_left(self.reposts[neighbour].get(user, ()), time) > 0 for neighbour in active),
            "ACC": component_count,
            "ACR": component_count / nx.number_strongly_connected_components(graph),
        }
        if "LRCQ" in names:
            values["LRCQ"] = compute_lrcq(graph, user, active, time, self.tolerance)
        if "SB" in names:
            values["SB"] = self.compute_static_bernoulli(user, active, time, tau_sus, tau_fos)
        return values

    def compute_static_bernoulli(self, user, active, time, tau_sus, tau_fos):
        credits = Counter(
            neighbour
            for adopted_at, topic in self.first_adoptions[user]
            if adopted_at < time
            for neighbour in self.find_active_neighbours(user, topic, adopted_at, tau_sus, tau_fos)
        )
        return 1 - math.prod(
            1 - credits[neighbour] / bisect_left(self.first_adoptions[neighbour], (time,)) for neighbour in active
        )

    def measure(self, queries, tau_sus, tau_fos, sigma, gamma, names=TWELVE_MEASURES):
        keys = zip(queries["user"], queries["topic"], encode_times(queries["time"]), strict=True)
        rows = [self.measure_query(*key, tau_sus, tau_fos, sigma, gamma, names) for key in keys]
        return pd.DataFrame(rows, index=queries.index, columns=list(names))

    def compute_constants(self, percent=70):
        """Return σ and γ from the rows up to the `percent`% mark."""
        cutoff = self.rows[min(len(self.rows) * percent // 100, len(self.rows) - 1)][0]
        reposts = [(time, topic, source) for time, topic, _, source in self.rows if source and time <= cutoff]
        delays = [time - self.adoptions[topic].get(source, [time])[0] for time, topic, source in reposts]
        sigma = max((delay for delay in delays if delay > 0), default=cutoff - self.rows[0][0]) / HOUR
        return sigma, np.percentile(list(Counter(source for *_, source in reposts).values()), 99)

    def passes_filter(self, user, filter_name, before=math.inf):
        """Return whether the user's rows strictly before the time `before` pass the filter."""
        if filter_name == "all":
            return True
        has_sources = any(self.reposted.values())
        topics = [
            topic
            for time, topic, row_user, source in self.rows
            if row_user == user and time < before and (source or not has_sources)
        ]
        return len(topics if filter_name[0] == "R" else set(topics)) >= int(filter_name[1:])

    def compute_match_key(self, user, time):
        """Return the bins of the user's row count and idle time. Two users match if their keys are equal."""
        row_count = bisect_left(self.activity[user], time)
        if row_count == 0:
            return None
        idle_hours = (time - self.activity[user][row_count - 1]) / HOUR
        return int(math.log2(1 + row_count)), int(math.log2(1 + idle_hours))

    def list_strict_candidates(self, filter_name, matched):
        """Map each positive `(user, topic, time)` to the set of users who may be its negative."""
        users = list(self.ties)
        return {
            (user, topic, time): {
                other
                for other in users
                if self.find_active_neighbours(other, topic, time)
                and not bisect_right(self.adoptions[topic].get(other, ()), time)
                and (not matched or self.compute_match_key(other, time) == self.compute_match_key(user, time))
                and self.passes_filter(other, filter_name, time)
            }
            for user, adoptions in self.first_adoptions.items()
            for time, topic in adoptions
            if self.find_active_neighbours(user, topic, time) and self.passes_filter(user, filter_name, time)
        }

    def list_published_candidates(self, filter_name, tau_sus, tau_fos):
        """List each positive `(user, topic, time)`, once per row, with the set of users who may be its negative."""
        users = [user for user in self.ties if self.passes_filter(user, filter_name)]
        return [
            (
                (user, topic, time),
                {
                    other
                    for other in users
                    if self.is_tied(self.ties[other].get(user, ()), time, tau_sus)
                    and other not in self.adoptions[topic]
                },
            )
            for time, topic, user, source in self.rows
            if (source or not self.ties_expire)
            and user in users
            and self.find_active_neighbours(user, topic, time, tau_sus, tau_fos)
        ]


def compute_lrcq(graph, user, active, time, tolerance):
    """`graph` is induced by the user's neighbourhood, and `active` maps each active neighbour to its adoption time."""
    ego_graph = nx.Graph(graph)
    ego_graph.add_edges_from((user, member) for member in graph)
    pagerank = nx.pagerank(ego_graph, 0.85, {user: 1}, max_iter=1000, tol=tolerance)
    log_terms = [
        math.log(max(1, math.ceil((time - adopted_at) / HOUR)) * pagerank[neighbour])
        for neighbour, adopted_at in active.items()
    ]
    component_count = nx.number_weakly_connected_components(graph.subgraph(active))
    structure = 0.5 * math.log(len(active) + 1) + 0.5 * math.exp(-component_count)
    return 0.5 * math.exp(sum(log_terms) / len(log_terms)) + 0.5 * structure


def _encode_span(hours):
    return hours if math.isinf(hours) else round(hours * HOUR)
