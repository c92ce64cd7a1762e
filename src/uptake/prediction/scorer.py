"""Scores: a user's logit relative to those of the other exposed users at the same moment."""

from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np

from uptake.data.index import MISSING_ID
from uptake.data.log import Log
from uptake.data.queries import Queries
from uptake.jit.arrays import Array
from uptake.jit.threads import map_chunks
from uptake.prediction.candidates import build_population
from uptake.prediction.features.context import TimeScales
from uptake.prediction.features.history import build_history
from uptake.prediction.features.matrix import compute_features, concatenate_queries, select_queries
from uptake.prediction.network import Network
from uptake.sampling.risk_set import ADOPTED, UNSEEN, expand_queries, get_exposure_status, sample_risk_set

# Like the features, these constants are part of the file format.
_REFERENCE_SIZE, _REFERENCE_KEY = 64, 1
_SAMPLE_POWER = 2 / 3  # the arithmetic mean of a sample would be dominated by its few highest rates
MIN_SCORE = -20.0

_MOMENTS_PER_BATCH, _QUERIES_PER_BATCH = 8192, 32_768


class Scorer(NamedTuple):
    version: int  # of the file format
    scales: TimeScales
    network: Network
    typical_logit: float  # the reference where fewer than two users are exposed

    def compute_scores(self, log: Log, queries: Queries, cores: int | None) -> tuple[Array, Array]:
        """Return the score and the logit of each query."""
        order = np.lexsort((queries.topic, queries.time))
        queries = select_queries(queries, order)
        starts_moment = np.ones(len(order), bool)
        starts_moment[1:] = (np.diff(queries.time) != 0) | (np.diff(queries.topic) != 0)
        bounds = [*np.flatnonzero(starts_moment)[::_MOMENTS_PER_BATCH], len(order)]
        results = np.empty((2, len(order)))
        for batch in starmap(slice, pairwise(bounds)):
            results[:, order[batch]] = self._score_batch(
                log, select_queries(queries, batch), starts_moment[batch], cores
            )
        return results[0], results[1]

    def compute_logits(self, log: Log, queries: Queries, cores: int | None) -> Array:
        logits = np.empty(len(queries.user))

        def fill_chunk(chunk: slice) -> None:
            for first in range(chunk.start, chunk.stop, _QUERIES_PER_BATCH):
                batch = slice(first, min(first + _QUERIES_PER_BATCH, chunk.stop))
                values = compute_features(log, self.scales, select_queries(queries, batch))
                logits[batch] = self.network.compute_outputs(values)

        log.get_cached(build_history)  # before the threads start, so that it is built once
        map_chunks(fill_chunk, len(logits), cores)
        return logits

    def _score_batch(self, log: Log, queries: Queries, starts_moment: Array, cores: int | None) -> tuple[Array, Array]:
        moments, topics, times = starts_moment.cumsum() - 1, queries.topic[starts_moment], queries.time[starts_moment]
        references = sample_reference_users(log, topics, times)
        is_present = references != MISSING_ID
        # Sorting each moment's reference users next to its queries lets them share the moment's profiles.
        combined = concatenate_queries(queries, expand_queries(references, topics, times))
        order = np.argsort(np.append(moments, np.nonzero(is_present)[0]), kind="stable")
        logits = np.empty(len(order))
        logits[order] = self.compute_logits(log, select_queries(combined, order), cores)
        reference_logits = np.full(references.shape, -np.inf)
        logits, reference_logits[is_present] = np.split(logits, [len(moments)])
        scores = normalize_logits(logits, moments, reference_logits, self.typical_logit)

        # No choice set holds such users, so their logits are extrapolations.
        statuses = get_exposure_status(log, queries)
        if self.version == 1:
            is_excluded = np.isin(statuses, (ADOPTED, UNSEEN))
        else:
            known_since = log.get_cached(build_population).known_since[queries.user]
            is_excluded = (statuses == ADOPTED) | (queries.user == MISSING_ID) | (known_since >= queries.time)
            scores = np.logaddexp(scores, MIN_SCORE)
        return np.where(is_excluded, MIN_SCORE, scores), logits


def sample_reference_users(log: Log, topics: Array, times: Array) -> Array:
    """Return the exposed users to whom the scores at each moment are relative."""
    return sample_risk_set(log, topics, times, _REFERENCE_SIZE, _REFERENCE_KEY)


def normalize_logits(logits: Array, moments: Array, reference_logits: Array, typical_logit: float) -> Array:
    """Subtract from each logit the log of the mean rate of the other reference users of its moment.

    `reference_logits` is moment × user, padded with −∞. Each user's own rate, capped at the highest reference rate,
    is removed from the sum. That is exact for a reference user, and keeps other users in the order of their logits.
    """
    counts = np.isfinite(reference_logits).sum(axis=1)
    powers = np.where(counts < reference_logits.shape[1], 1, _SAMPLE_POWER)
    reference_logits = np.sort(reference_logits, axis=1) * powers[:, None]
    highest, remainder = reference_logits[:, -1], np.logaddexp.reduce(reference_logits[:, :-1], axis=1)

    scores, has_references = logits - typical_logit, counts[moments] > 1
    # Where nobody is exposed, users keep their order but stay below the typical exposed user.
    scores = np.where(counts[moments] > 0, scores, -np.logaddexp(0, -scores))
    own, moments = logits[has_references], moments[has_references]
    with np.errstate(divide="ignore"):
        excess = highest[moments] + np.log(-np.expm1(np.minimum(own * powers[moments] - highest[moments], 0)))
    log_mean = np.logaddexp(remainder[moments], excess) - np.log(counts[moments] - 1)
    scores[has_references] = own - log_mean / powers[moments]
    return scores
