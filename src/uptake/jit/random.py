"""Counter-based random streams: a draw depends on its key alone, and so not on evaluation order or thread."""

import numpy as np

from uptake.jit.arrays import Array
from uptake.jit.decorators import inline_kernel, kernel
from uptake.validation import validate_integer


def derive_seed_key(seed: int) -> int:
    """Return the root key of all draws under `seed`."""
    return int(np.random.default_rng(validate_integer(seed, "seed")).integers(2**62))


@inline_kernel
def derive_key(key: int, counter: int) -> int:
    """Return a child key, uniform on 63 bits. The mixing steps are SplitMix64's."""
    bits = np.uint64(key) + (np.uint64(counter) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@kernel
def fill_time_keys(key: int, times: Array, keys: Array) -> None:
    """Key each of the sorted `times` by its value and its rank among equal values, which other rows cannot shift."""
    rank = 0
    for row in range(len(times)):
        rank = rank + 1 if row and times[row] == times[row - 1] else 0
        keys[row] = derive_key(derive_key(key, times[row]), rank)


def allocate_permutation(size: int) -> Array:
    """Allocate the workspace of `draw_without_replacement`. Only the pages that a draw touches use memory."""
    return np.zeros((size, 2), np.int64)


@inline_kernel
def draw_without_replacement(permutation: Array, size: int, key: int, draw_count: int) -> int:
    """Return the next element of a random permutation of `range(size)`, after `draw_count` draws with this `key`.

    This is a lazy Fisher–Yates shuffle: `permutation` stores only the swapped elements, each tagged with its key.
    """
    index = draw_count + derive_key(key, draw_count) % (size - draw_count)
    element = permutation[index, 1] if permutation[index, 0] == key else index
    permutation[index, 1] = permutation[draw_count, 1] if permutation[draw_count, 0] == key else draw_count
    permutation[index, 0] = key
    return element


@inline_kernel
def reset_permutation(permutation: Array, size: int, key: int, draw_count: int) -> None:
    """Undo `draw_count` draws, so that `key` can be used again."""
    for draw in range(draw_count):
        permutation[draw + derive_key(key, draw) % (size - draw), 0] = 0
