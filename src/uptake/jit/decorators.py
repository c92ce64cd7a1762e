"""Decorators that compile functions with numba.

Kernels allocate nothing: callers pass output and workspace arrays. That lets numba omit reference counting, which
would cost more than the searches that the kernels do.
"""

from collections.abc import Callable
from typing import Any, cast

import numba
from numba.core.compiler_lock import global_compiler_lock

from uptake.jit.kernel_cache import KernelCache

_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    return _compile_cached(function, _OPTIONS)


def allocating_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `kernel`, with reference counting, for a function that creates arrays, lists or sets."""
    return _compile_cached(function, _OPTIONS | {"_nrt": True})


def inline_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call."""
    options: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}
    return cast(Function, numba.njit(forceinline=True, **options)(function))


def _compile_cached[Function: Callable[..., Any]](function: Function, options: dict[str, Any]) -> Function:
    dispatcher: Any = numba.njit(nogil=True, **options)(function)
    cache = dispatcher._cache = KernelCache(dispatcher)
    load_or_compile = dispatcher.compile

    def compile_with_lock(signature: Any) -> Any:
        with global_compiler_lock, cache.lock_if_missing(signature):
            return load_or_compile(signature)

    dispatcher.compile = compile_with_lock
    return cast(Function, dispatcher)
