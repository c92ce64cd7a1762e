"""A random permutation of billions of integers in constant memory."""

import numpy as np

from uptake.jit.arrays import Array
from uptake.jit.decorators import kernel
from uptake.jit.random import derive_key

_ROUND_COUNT = 8
# Smaller halves give measurably non-uniform permutations.
_MIN_HALF_BITS = 4


def permute_range(size: int, key: int, start: int, stop: int) -> Array:
    """Return the slice `start:stop` of a random permutation of `range(size)`."""
    values = np.arange(start, min(stop, size))
    _permute_in_place(values, size, max(_MIN_HALF_BITS, ((size - 1).bit_length() + 1) // 2), key)
    return values


@kernel
def _permute_in_place(values: Array, size: int, half_bits: int, key: int) -> None:
    """Apply a Feistel network on `2 * half_bits` bits, with cycle walking until the value is below `size`."""
    mask = (1 << half_bits) - 1
    for index in range(len(values)):
        value = values[index]
        while True:
            left, right = value >> half_bits, value & mask
            for round_index in range(_ROUND_COUNT):
                left, right = right, left ^ (derive_key(key, right * _ROUND_COUNT + round_index) & mask)
            value = left << half_bits | right
            if value < size:
                break
        values[index] = value
