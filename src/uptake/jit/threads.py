"""Thread pools for kernels, which release the GIL."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa

from uptake.validation import validate_integer

_MIN_CHUNK_SIZE = 2_000
_CHUNKS_PER_CORE = 8


def get_core_count(cores: int | None) -> int:
    """Return `cores`, or by default the CPUs available to this process.

    The default respects Arrow's limit, which `OMP_NUM_THREADS` sets and a workflow job sets to its rule's threads.
    """
    if cores is not None:
        return validate_integer(cores, "cores", minimum=1)
    return min(pa.cpu_count(), os.process_cpu_count() or 1)


def map_parallel[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], cores: int | None = None
) -> list[Result]:
    """Apply `function` to `items` on a thread pool, and return the results in order."""
    worker_count = get_core_count(cores)
    if worker_count == 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(worker_count) as pool:
        return list(pool.map(function, items))


def map_streaming[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map_parallel`, but lazy: at most one result per worker is buffered."""
    worker_count = get_core_count(None)
    with ThreadPoolExecutor(worker_count) as pool:
        yield from pool.map(function, items, buffersize=worker_count)


def map_chunks(function: Callable[[slice], object], size: int, cores: int | None) -> None:
    """Call `function` on slices that partition `range(size)`: several per core, since items differ in cost."""
    worker_count = get_core_count(cores)
    chunk_count = 1 if worker_count == 1 else max(1, min(_CHUNKS_PER_CORE * worker_count, size // _MIN_CHUNK_SIZE))
    chunks = [slice(size * chunk // chunk_count, size * (chunk + 1) // chunk_count) for chunk in range(chunk_count)]
    map_parallel(function, chunks, min(worker_count, chunk_count))
