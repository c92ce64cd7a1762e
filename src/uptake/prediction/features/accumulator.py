"""A sparse accumulator: dense rows of sums per id, cleared in time proportional to the rows in use."""

from typing import NamedTuple

import numpy as np

from uptake.jit.arrays import Array
from uptake.jit.decorators import inline_kernel

IS_USED = 0  # the column that is nonzero in each row in use


class Accumulator(NamedTuple):
    sums: Array  # id × column; the last row stays zero, for the id −1
    keys: Array  # the ids in use, in insertion order
    size: Array  # one element: the number of ids in use


def allocate_accumulator(key_count: int, column_count: int) -> Accumulator:
    """Allocate an empty accumulator. Only the pages that a kernel touches use memory."""
    return Accumulator(np.zeros((key_count + 1, column_count)), np.empty(key_count, np.int64), np.zeros(1, np.int64))


@inline_kernel
def insert_key(accumulator: Accumulator, key: int) -> bool:
    """Mark `key` as in use, and return whether it is new."""
    if accumulator.sums[key, IS_USED]:
        return False
    accumulator.sums[key, IS_USED] = 1
    accumulator.keys[accumulator.size[0]] = key
    accumulator.size[0] += 1
    return True


@inline_kernel
def clear_accumulator(accumulator: Accumulator) -> None:
    for index in range(accumulator.size[0]):
        for column in range(accumulator.sums.shape[1]):
            accumulator.sums[accumulator.keys[index], column] = 0
    accumulator.size[0] = 0
