"""How often the true adopter is near the top of a ranking."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from uptake.data.log import Log
from uptake.data.queries import Queries
from uptake.jit.arrays import Array
from uptake.prediction.candidates import build_population, sample_population
from uptake.prediction.features.context import Moments, TimeScales
from uptake.prediction.features.history import count_adopters, find_previous_adoption_times
from uptake.prediction.features.matrix import concatenate_queries, select_queries
from uptake.sampling.risk_set import list_risk_set

_MAX_EXPOSED_QUERIES = 100_000
_DRAWS_PER_RANKING = 260


class Rankings(NamedTuple):
    """The users to rank at several adoptions."""

    adoptions: Queries
    queries: Queries
    indices: Array  # per query, the index of its adoption
    weights: Array  # per query, the number of users that it stands for
    is_rankable: Array  # per adoption, whether the adopter is a candidate

    def compute_hits(self, scores: Mapping[str, Array], rank: int) -> dict[str, Array]:
        """Return per model and adoption the probability of a rank up to `rank`, with equal scores in random order."""
        is_adopter = self.queries.user == self.adoptions.user[self.indices]

        def compute_model_hits(values: Array) -> Array:
            adopter_values = values[is_adopter][self.indices]
            above, equal = (
                np.bincount(self.indices, self.weights * mask)
                for mask in (values > adopter_values, values == adopter_values)
            )
            return np.clip((rank - above) / equal, 0, 1) * self.is_rankable

        return {name: compute_model_hits(values) for name, values in scores.items()}


def list_exposed_rankings(log: Log, adoptions: Queries) -> Rankings:
    """List all exposed users at the time of each of `adoptions`, stopping early to bound the number of queries."""
    risk_sets: list[Array] = []
    query_count = 0
    while len(risk_sets) < len(adoptions.user) and query_count < _MAX_EXPOSED_QUERIES:
        risk_sets.append(list_risk_set(log, int(adoptions.topic[len(risk_sets)]), int(adoptions.time[len(risk_sets)])))
        query_count += len(risk_sets[-1])
    indices = np.repeat(np.arange(len(risk_sets)), list(map(len, risk_sets)))
    queries = select_queries(adoptions, indices)._replace(user=np.concatenate(risk_sets))
    ranked = select_queries(adoptions, slice(len(risk_sets)))
    return Rankings(ranked, queries, indices, np.ones(len(indices)), np.ones(len(risk_sets), bool))


def sample_next_adopter_rankings(log: Log, scales: TimeScales, adoptions: Queries, max_count: int) -> Rankings:
    """Sample all candidates just after the previous adoption, for up to `max_count` of `adoptions` that have one."""
    has_previous = count_adopters(log, adoptions.topic, adoptions.time) > 0
    adoptions = select_queries(adoptions, np.flatnonzero(has_previous)[:max_count])
    adoptions = adoptions._replace(time=find_previous_adoption_times(log, adoptions.topic, adoptions.time) + 1)
    sample = sample_population(log, scales, Moments(adoptions.topic, adoptions.time), _DRAWS_PER_RANKING)
    is_other = sample.queries.user != adoptions.user[sample.moments]
    indices = np.append(np.arange(len(adoptions.user)), sample.moments[is_other])
    order = np.argsort(indices, kind="stable")
    queries = select_queries(concatenate_queries(adoptions, select_queries(sample.queries, is_other)), order)
    weights = np.append(np.ones(len(adoptions.user)), sample.weights[is_other])[order]
    is_known = log.get_cached(build_population).known_since[adoptions.user] < adoptions.time
    return Rankings(adoptions, queries, indices[order], weights, is_known)
