"""Draw positive and negative exposures, and assign them to splits and folds."""

from typing import Any, NamedTuple

import numpy as np

from uptake.cascades.cutoff import build_cascades, build_static_graph, get_cutoff, split_topics
from uptake.cascades.design import DEFAULT_HORIZON, FOLD_COUNT, SPLITS, TRAIN_PERCENT
from uptake.cascades.pools import TOPIC, USER, Pool, Population, build_negative_pools, build_positive_pool
from uptake.data.index import MISSING_ID
from uptake.data.log import Log
from uptake.data.statistics import compute_topic_starts, find_period
from uptake.durations import MAX_TIME, MIN_TIME, Duration, parse_hours, to_microseconds
from uptake.jit.arrays import Array
from uptake.jit.permutation import permute_range
from uptake.jit.random import derive_seed_key
from uptake.sampling.filter_names import normalize_filter
from uptake.sampling.filters import compute_filter_times
from uptake.sampling.protocols import Protocol, get_protocol

# Negatives are counted exactly in a pool up to this size, and otherwise estimated from at least this many candidates.
_BATCH_SIZE = 1 << 16


class SamplingOptions(NamedTuple):
    """The options that define the exposures of a log."""

    cutoff: int  # microseconds
    protocol: Protocol
    filter: str
    horizon: float  # hours

    @classmethod
    def parse(
        cls,
        log: Log,
        split_at: Any = None,
        protocol: str = "strict",
        filter: str = "all",
        horizon: Duration = DEFAULT_HORIZON,
    ) -> SamplingOptions:
        """Validate the options as users give them."""
        return cls(
            get_cutoff(log, split_at), get_protocol(protocol), normalize_filter(filter), parse_hours(horizon, "horizon")
        )


class SplitSample(NamedTuple):
    """The sample of one split. `positives` and `negatives` are rows of user, topic and time, in random order."""

    positives: Array
    negatives: Array
    total_positives: int
    total_negatives: int
    is_exact: bool  # whether `total_negatives` is a count; otherwise it is an estimate
    dropped_count: int  # positives that were dropped for lack of negatives


class ExposureSampler:
    """The exposures of a log under one set of options, whose cutoff must be valid."""

    def __init__(self, log: Log, options: SamplingOptions) -> None:
        self.log, self.options = log, options
        cutoff, protocol = options.cutoff, options.protocol
        if protocol.filter_after_cut:
            passes_filter = compute_filter_times(log, options.filter, since=cutoff) < MAX_TIME
        else:
            passes_filter = compute_filter_times(log, options.filter) < cutoff
        horizon = MAX_TIME if protocol.last_exposure else to_microseconds(options.horizon)
        self.population = Population(
            build_static_graph(log, cutoff), build_cascades(log, cutoff), passes_filter, horizon, protocol.last_exposure
        )

        train_topics, test_topics = split_topics(log, cutoff)
        if protocol.random_split:
            train_topics, test_topics = train_topics[:0], np.concatenate([train_topics, test_topics])
        self._is_train_topic = np.zeros(len(log.topics), bool)
        self._is_train_topic[train_topics] = True
        # Per topic, the time of the last exposure whose label is known within its split.
        self._max_times = np.full(len(log.topics), MIN_TIME)
        self._max_times[train_topics] = self._max_times[test_topics] = find_period(log).end
        if not protocol.last_exposure:
            self._max_times[train_topics] = log.get_cached(compute_topic_starts)[test_topics[0]] - horizon
            self._max_times[test_topics] -= horizon
        self._positives = build_positive_pool(self.population, self._max_times)

    def count_topic_positives(self, split: str) -> Array:
        """Count, per topic, the positives from which `split` is sampled. Under a random split, those are all."""
        return self._positives.topic_sizes * self._get_topic_mask(split)

    def draw_samples(self, ratio: int, max_pairs: int | None, seed: int, cores: int | None) -> dict[str, SplitSample]:
        """Draw up to `max_pairs` positives over both splits, and `ratio` uniform negatives for each."""
        key, total = derive_seed_key(seed), self._positives.size
        positives = self._positives.decode_rows(permute_range(total, key, 0, max_pairs or total), cores)
        if self.options.protocol.random_split:
            (pool,) = build_negative_pools(self.log, self.options.cutoff, self.population, [self._max_times])
            return _split_randomly(_draw_negatives(positives, total, pool, ratio, key + 1, cores), ratio)

        max_times = [np.where(self._get_topic_mask(split), self._max_times, MIN_TIME) for split in SPLITS]
        pools = build_negative_pools(self.log, self.options.cutoff, self.population, max_times)
        samples = {}
        for offset, (split, pool) in enumerate(zip(SPLITS, pools, strict=True), 1):
            split_positives = positives[self._get_topic_mask(split)[positives[:, TOPIC]]]
            total = int(self.count_topic_positives(split).sum())
            samples[split] = _draw_negatives(split_positives, total, pool, ratio, key + offset, cores)
        return samples

    def assign_folds(self, train_rows: Array, seed: int) -> Array:
        """Return the fold of each of `train_rows`, which are the positives or the negatives of the training sample."""
        if self.options.protocol.random_split:
            return np.arange(len(train_rows)) % FOLD_COUNT
        # Round-robin in order of positive count, so that the folds have similar numbers of positives.
        topics = np.flatnonzero(self._is_train_topic)
        topics = topics[permute_range(len(topics), derive_seed_key(seed) + 3, 0, len(topics))]
        topics = topics[np.argsort(-self._positives.topic_sizes[topics], kind="stable")]
        topic_folds = np.empty(len(self._is_train_topic), np.int64)
        topic_folds[topics] = np.arange(len(topics)) % FOLD_COUNT
        return topic_folds[train_rows[:, TOPIC]]

    def _get_topic_mask(self, split: str) -> Array:
        return (self._is_train_topic == (split == "train")) | self.options.protocol.random_split


def _draw_negatives(
    positives: Array, total_positives: int, pool: Pool, ratio: int, key: int, cores: int | None
) -> SplitSample:
    """Draw `ratio` negatives per positive without replacement. If `pool` is exhausted first, drop positives."""
    batches = [np.empty((0, 3), np.int64)]
    draw_count = negative_count = 0
    while draw_count < pool.size and (negative_count < ratio * len(positives) or not draw_count):
        candidates = pool.decode_rows(permute_range(pool.size, key, draw_count, draw_count + _BATCH_SIZE), cores)
        batches.append(candidates[candidates[:, USER] != MISSING_ID])
        draw_count += len(candidates)
        negative_count += len(batches[-1])
    positive_count = min(len(positives), negative_count // ratio)
    return SplitSample(
        positives=positives[:positive_count],
        negatives=np.concatenate(batches)[: ratio * positive_count],
        total_positives=total_positives,
        total_negatives=round(negative_count * pool.size / max(draw_count, 1)),
        is_exact=draw_count == pool.size,
        dropped_count=len(positives) - positive_count,
    )


def _split_randomly(sample: SplitSample, ratio: int) -> dict[str, SplitSample]:
    """The rows are already in random order. Both splits represent the same exposures, so both keep the totals."""
    train_count = len(sample.positives) * TRAIN_PERCENT // 100
    train_dropped_count = sample.dropped_count * TRAIN_PERCENT // 100
    return {
        "train": sample._replace(
            positives=sample.positives[:train_count],
            negatives=sample.negatives[: ratio * train_count],
            dropped_count=train_dropped_count,
        ),
        "test": sample._replace(
            positives=sample.positives[train_count:],
            negatives=sample.negatives[ratio * train_count :],
            dropped_count=sample.dropped_count - train_dropped_count,
        ),
    }
