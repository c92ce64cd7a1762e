"""The disk cache of compiled kernels.

numba's own cache watches only a kernel's file, so it misses a change to a function that is inlined from another one.
Here the key is a hash of the bytecode and constants that the kernel reaches.
"""

import hashlib
import pickle
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import CodeType, FunctionType
from typing import Any

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
lazy from filelock import FileLock

from uptake.jit.cache_files import find_writable_directory, read_entry, write_entry

_LOCK_TIMEOUT = 120  # seconds; several times the longest compilation


class KernelCache(NullCache):
    """Implements numba's cache interface, with one file per kernel, signature and CPU."""

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher
        self._entry_names: dict[Any, str] = {}

    def load_overload(self, signature: Any, context: Any) -> Any:
        if (content := read_entry(self._get_entry_name(signature))) is None:
            return None
        if self._dispatcher.targetoptions["_nrt"]:
            context.refresh()  # initializes numba's allocator; slow, and of no use to other kernels
        return CompileResult._rebuild(context, *pickle.loads(content))

    def save_overload(self, signature: Any, result: Any) -> None:
        # Machine code that embeds an address is valid in this process only.
        if not result.library.has_dynamic_globals:
            write_entry(self._get_entry_name(signature), dumps(result._reduce()))

    @contextmanager
    def lock_if_missing(self, signature: Any) -> Iterator[None]:
        """Keep concurrent processes from compiling the same entry. Without the lock, they only duplicate work."""
        name = self._get_entry_name(signature)
        with ExitStack() as stack:
            if read_entry(name) is None and (directory := find_writable_directory()):
                with suppress(OSError, NotImplementedError):  # a timeout, or storage without `flock`
                    stack.enter_context(FileLock(directory / f"{name}.lock", _LOCK_TIMEOUT, fallback_to_soft=False))
            yield

    def _get_entry_name(self, signature: Any) -> str:
        if signature not in self._entry_names:
            platform = (
                sys.version,
                numba.__version__,
                np.__version__,
                self._dispatcher.targetctx.codegen().magic_tuple(),
            )
            parts = [platform, self._dispatcher.targetctx.enable_boundscheck, *_describe_types(signature)]
            parts += _describe_value(self._dispatcher, set())
            digest = hashlib.sha256(repr(parts).encode()).hexdigest()[:24]
            self._entry_names[signature] = f"{self._dispatcher.__name__}-{digest}.kernel"
        return self._entry_names[signature]


def _describe_types(types: Any) -> Iterator[Any]:
    """Yield argument types with the fields of named tuples, which kernels access by offset."""
    for argument_type in types:
        tuple_class = getattr(argument_type, "instance_class", tuple)
        yield str(argument_type), tuple_class.__module__, getattr(argument_type, "fields", ())
        yield from _describe_types(getattr(argument_type, "types", ()))


def _describe_value(value: Any, visited: set[FunctionType]) -> Iterator[Any]:
    """Yield all that determines the machine code for a global or constant, without docstrings and line numbers."""
    function = getattr(value, "py_func", None) or getattr(value, "_defn", value)
    if isinstance(function, FunctionType):
        yield function.__module__, function.__qualname__, sorted(getattr(value, "targetoptions", {}).items())
        if function not in visited and not function.__module__.startswith("numba."):
            visited.add(function)
            for captured in [function.__defaults__, *(cell.cell_contents for cell in function.__closure__ or ())]:
                yield from _describe_value(captured, visited)
            yield from _describe_code(function.__code__, function, visited)
    elif isinstance(value, type):
        yield value.__module__, value.__qualname__, getattr(value, "_fields", ())
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, value.tobytes()
    elif isinstance(value, int | float | str | tuple | slice | np.generic):
        yield value


def _describe_code(code: CodeType, function: FunctionType, visited: set[FunctionType]) -> Iterator[Any]:
    yield code.co_code, code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _describe_code(constant, function, visited)
        elif constant is not function.__doc__:
            yield sorted(constant) if isinstance(constant, frozenset) else constant
    for name in code.co_names:
        yield from _describe_value(function.__globals__.get(name), visited)
