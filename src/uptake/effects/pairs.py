"""Authors, cases, and random pairs of nearly simultaneous cases."""

import math
from typing import NamedTuple

import numpy as np

from uptake.data.index import MISSING_ID, Pairs, Rows
from uptake.data.log import Log
from uptake.data.search import find_pair
from uptake.data.statistics import compute_topic_starts
from uptake.durations import MAX_TIME
from uptake.effects.design import PAIRING_PROBABILITY, PAIRING_RANGE
from uptake.jit.arrays import Array
from uptake.jit.decorators import kernel
from uptake.jit.random import derive_key, derive_seed_key
from uptake.jit.threads import map_parallel

# Fixed, so that the pairs do not depend on the number of cores.
_CANDIDATES_PER_CHUNK = 200_000
_PAIRABLE_SAMPLE_SIZE = 10_000


class Cases(NamedTuple):
    """A log's first adoptions, which are cases unless they are an author's."""

    rows: Array  # in time order; equal times in a seeded random order
    authors: Array  # per topic, a user or `MISSING_ID`
    seed: int


def find_cases(log: Log, seed: int) -> Cases:
    """Order the first adoptions, and find the topics' authors."""
    rows = np.sort(log.index.first_adoptions.value)
    _shuffle_equal_times(log.index.rows.time, derive_seed_key(seed), rows)
    return Cases(rows, find_authors(log), seed)


def find_authors(log: Log) -> Array:
    """Return each topic's author: the only user with an own post on it, if nobody adopts earlier."""
    topic_count, rows = len(log.topics), log.index.rows
    if not log.has_sources:
        return np.full(topic_count, MISSING_ID, np.int32)
    is_own_post = rows.source == MISSING_ID
    topics, users = rows.topic[is_own_post], rows.user[is_own_post]
    authors, first_post_times = np.full(topic_count, MISSING_ID, np.int32), np.full(topic_count, MAX_TIME)
    authors[topics] = users
    authors[topics[authors[topics] != users]] = MISSING_ID
    np.minimum.at(first_post_times, topics, rows.time[is_own_post])
    authors[first_post_times > log.get_cached(compute_topic_starts)] = MISSING_ID
    return authors


def draw_pairs(log: Log, cases: Cases, sampled_share: float, cores: int | None) -> Array:
    """Draw `sampled_share` of the pairs, as the rows of the earlier and the later case."""
    probability = PAIRING_PROBABILITY * sampled_share
    chunk_size = math.ceil(_CANDIDATES_PER_CHUNK / (probability * PAIRING_RANGE))

    def draw_chunk(start: int) -> Array:
        trial_count = min(chunk_size, len(cases.rows) - start) * PAIRING_RANGE
        successes = _draw_successes(np.random.default_rng([cases.seed, start]), trial_count, probability)
        earlier, offset = np.divmod(successes + start * PAIRING_RANGE, PAIRING_RANGE)
        pairs, is_valid = _check_candidates(log, cases, earlier, earlier + 1 + offset)
        return pairs.compress(is_valid, axis=0)

    return np.concatenate(map_parallel(draw_chunk, range(0, len(cases.rows), chunk_size), cores))


def estimate_pairable_cases(log: Log, cases: Cases) -> float:
    """Estimate, from evenly spaced first adoptions, how many cases would be in a pair without thinning."""
    positions = np.linspace(0, len(cases.rows) - 1, _PAIRABLE_SAMPLE_SIZE).astype(np.int64)
    offsets = np.arange(-PAIRING_RANGE, PAIRING_RANGE + 1)
    partners = np.add.outer(positions, offsets).ravel()
    _, is_valid = _check_candidates(log, cases, positions.repeat(len(offsets)), partners)
    partner_counts = is_valid.reshape(-1, len(offsets)).sum(axis=1)
    return len(cases.rows) * float(np.mean(1 - (1 - PAIRING_PROBABILITY) ** partner_counts))


def _draw_successes(rng: np.random.Generator, trial_count: int, probability: float) -> Array:
    """Return the indices of the successes among Bernoulli trials, by drawing the gaps between them."""
    expected = trial_count * probability
    indices = rng.geometric(probability, round(expected + 10 * math.sqrt(expected) + 20)).cumsum() - 1
    return indices[: np.searchsorted(indices, trial_count)]


def _check_candidates(log: Log, cases: Cases, positions: Array, partners: Array) -> tuple[Array, Array]:
    """Return the rows of candidate pairs, given as positions in `cases.rows`, and whether each pair is valid."""
    pairs, is_valid = np.empty((len(positions), 2), np.int32), np.zeros(len(positions), bool)
    rows, adoptions = log.index.rows, log.index.adoptions
    _fill_valid_pairs(rows, adoptions, cases.rows, cases.authors, positions, partners, pairs, is_valid)
    return pairs, is_valid


@kernel
def _fill_valid_pairs(
    rows: Rows,
    adoptions: Pairs,
    case_rows: Array,
    authors: Array,
    positions: Array,
    partners: Array,
    pairs: Array,
    is_valid: Array,
) -> None:
    """A pair is valid if neither user is the author of their own topic or ever adopts the other's."""
    for index in range(len(positions)):
        if not 0 <= partners[index] < len(case_rows):
            continue
        row, other_row = case_rows[positions[index]], case_rows[partners[index]]
        user, topic = rows.user[row], rows.topic[row]
        other_user, other_topic = rows.user[other_row], rows.topic[other_row]
        if topic != other_topic and authors[topic] != user and authors[other_topic] != other_user:
            pairs[index, 0], pairs[index, 1] = row, other_row
            is_valid[index] = max(find_pair(adoptions, topic, other_user), find_pair(adoptions, other_topic, user)) < 0


@kernel
def _shuffle_equal_times(times: Array, key: int, rows: Array) -> None:
    """Apply a Fisher–Yates shuffle to each run of the sorted `rows` that share a time."""
    run_start = 0
    for index in range(1, len(rows)):
        if times[rows[index]] != times[rows[index - 1]]:
            run_start = index
        else:
            other = run_start + derive_key(key, index) % (index - run_start + 1)
            rows[index], rows[other] = rows[other], rows[index]
