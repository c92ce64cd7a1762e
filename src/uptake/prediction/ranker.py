"""Train the ranker: a network whose output, the logit, is a user's log rate of adoption up to a constant per moment."""

from functools import partial

import numpy as np

from uptake.jit.arrays import Array
from uptake.jit.threads import map_parallel
from uptake.prediction.choice_sets import ChoiceSets, SetKinds
from uptake.prediction.network import Batch, Network, Schedule, average_networks, standardize_in_place, train_network

_SETS_PER_BATCH = SetKinds(exposed=32, at_adoption=12, after_previous=20)
_DROPOUT = 0.1


def train_ranker(sets: ChoiceSets, member_count: int, rng: np.random.Generator, cores: int | None) -> Network:
    """Average `member_count` networks that are trained to select each set's adopter. Overwrites `sets.values`."""
    standardization = standardize_in_place(sets.values)
    # Fewer sets get fewer steps and more weight decay.
    set_count = max(map(len, sets.kinds))
    schedule = Schedule(
        unit_count=32,
        step_count=int(np.clip(set_count // 3, 300, 3000)),
        learning_rate=5e-3,
        weight_decay=min(2500 / set_count, 6),
    )

    def train_member(member_rng: np.random.Generator) -> Network:
        return train_network(sets.values.shape[1], partial(_draw_batch, sets, member_rng), schedule, member_rng)

    return average_networks(map_parallel(train_member, rng.spawn(member_count), cores), standardization)


def differentiate_softmax_loss(offsets: Array, sizes: Array, logits: Array) -> Array:
    """Return the gradient of the mean cross-entropy over sets of these `sizes`, whose first rows are the positives."""
    starts, logits = sizes.cumsum() - sizes, logits + offsets
    errors = np.exp(logits - np.repeat(np.maximum.reduceat(logits, starts), sizes))
    errors /= np.repeat(np.add.reduceat(errors, starts), sizes)
    errors[starts] -= 1
    return errors / len(sizes)


def _draw_batch(sets: ChoiceSets, rng: np.random.Generator) -> Batch:
    kinds = zip(sets.kinds, _SETS_PER_BATCH, strict=True)
    selected = np.concatenate([rng.integers(kind.start, kind.stop, count) for kind, count in kinds if kind])
    sizes = sets.start[selected + 1] - sets.start[selected]
    rows = np.arange(sizes.sum()) + np.repeat(sets.start[selected + 1] - sizes.cumsum(), sizes)
    values = sets.values.take(rows, axis=0)
    # Dropout applies to a whole set, so that its users stay comparable.
    is_kept = rng.random((len(selected), values.shape[1]), np.float32) >= _DROPOUT
    values *= np.repeat(is_kept / np.float32(1 - _DROPOUT), sizes, axis=0)
    return values, partial(differentiate_softmax_loss, sets.offsets[rows], sizes)
