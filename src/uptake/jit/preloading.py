"""Load into one process the kernels that another one has used, so that its forks need not load them."""

import pickle
import sys
from collections.abc import Iterable
from importlib import import_module
from typing import Any

import numpy as np
from numba.core.registry import CPUDispatcher
from numba.core.typing.typeof import typeof_impl

_preloaded_kernels: set[tuple[str, str, Any]] = set()
_argument_classes: set[type] = {bool, int, float, tuple, np.ndarray, np.memmap, np.int64, np.float64}


def list_loaded_kernels() -> list[bytes]:
    """Return a descriptor for each kernel and signature that this process has used, unless it was preloaded."""
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("uptake.")]
    kernels = {
        (module.__name__, name, signature)
        for module in modules
        for name, value in vars(module).items()
        if type(value) is CPUDispatcher
        and value.targetoptions.get("nogil")  # not inline kernels, which are part of their callers
        and value.py_func.__module__ == module.__name__
        for signature in value.signatures
    }
    return [pickle.dumps(kernel) for kernel in kernels - _preloaded_kernels]


def preload_kernels(descriptors: Iterable[bytes]) -> None:
    """Load kernels from the disk cache, or compile them."""
    for kernel in map(pickle.loads, descriptors):
        module_name, name, signature = kernel
        getattr(import_module(module_name), name).compile(signature)
        _preloaded_kernels.add(kernel)
        _collect_classes(signature)
    # numba caches how it types each class, at a millisecond apiece, and most imports clear that cache.
    for argument_class in _argument_classes:
        typeof_impl.dispatch(argument_class)


def _collect_classes(types: Any) -> None:
    for argument_type in types:
        _argument_classes.add(getattr(argument_type, "instance_class", tuple))
        _collect_classes(getattr(argument_type, "types", ()))
