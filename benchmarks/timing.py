"""Wall-clock and CPU timing for the benchmarks."""

import time
from typing import Any, NamedTuple


class Timing(NamedTuple):
    result: Any
    wall: float
    cpu: float


def time_call(function, *arguments, repeats=1, **options):
    """Return the function's result, and its minimum wall-clock and CPU seconds over `repeats` calls."""
    wall_times, cpu_times = [], []
    for _ in range(repeats):
        wall_start, cpu_start = time.perf_counter(), time.process_time()
        result = function(*arguments, **options)
        wall_times.append(time.perf_counter() - wall_start)
        cpu_times.append(time.process_time() - cpu_start)
    return Timing(result, min(wall_times), min(cpu_times))
