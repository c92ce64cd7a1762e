from collections import Counter

import numpy as np
from scipy.stats import chisquare

from uptake.jit.decorators import kernel
from uptake.jit.random import (
    allocate_permutation,
    derive_key,
    derive_seed_key,
    draw_without_replacement,
    fill_time_keys,
)


@kernel
def fill_permutations(key, workspace, samples):
    for sample in range(len(samples)):
        for draw in range(samples.shape[1]):
            samples[sample, draw] = draw_without_replacement(workspace, samples.shape[1], derive_key(key, sample), draw)


def test_reused_workspace_gives_uniform_permutations():
    samples = np.empty((12_000, 4), np.int64)
    fill_permutations(derive_seed_key(0), allocate_permutation(4), samples)
    assert (np.sort(samples) == np.arange(4)).all()
    orders = Counter(map(tuple, samples.tolist()))
    assert len(orders) == 24 and chisquare(list(orders.values())).pvalue > 0.001


def test_time_keys_are_unique_and_independent_of_other_times():
    times, keys, subset_keys = np.array([-5, 3, 3, 3, 9]), np.empty(5, np.int64), np.empty(3, np.int64)
    fill_time_keys(derive_seed_key(0), times, keys)
    fill_time_keys(derive_seed_key(0), times[1:4], subset_keys)
    assert len(set(keys)) == 5 and list(subset_keys) == list(keys[1:4])
