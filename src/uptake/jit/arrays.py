"""The array type of kernels, and read-only views."""

import numpy as np

Array = np.ndarray


def as_readonly(array: Array) -> Array:
    """Return a read-only view. numba types it like a memory-mapped file, so one compilation serves both."""
    view = np.ascontiguousarray(array).view(np.ndarray)
    view.flags.writeable = False
    return view
