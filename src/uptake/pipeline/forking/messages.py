"""What Snakemake's process, the fork server and a job send each other.

1. Snakemake sends the server a `Preload`, and one end of a new connection for the job.
2. On that connection, the server refuses with None, or the forked job sends its process id.
3. Snakemake sends the `Job`. Unless the job fails, it answers with a `Completion`.
4. The server sends the job's exit code.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from snakemake.iocontainers import Params, Snakemake

_THREAD_VARIABLES = ("OMP_NUM", "GOTO_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM", "NUMEXPR_NUM")


class Preload(NamedTuple):
    modules: Sequence[str] = ()
    kernels: Sequence[bytes] = ()  # from `jit.preloading.list_loaded_kernels`


class ScriptContext(Snakemake):
    """A script's global `snakemake`."""

    def _safely_store_params(self, params: Params) -> None:
        # The original imports pandas and polars, to convert their frames for a job in another environment.
        self._params_store = params
        self._params_types: dict[int, str] = {}


class Job(NamedTuple):
    script: Path
    snakemake: ScriptContext
    environment: dict[str, str]


class Completion(NamedTuple):
    loaded: Preload  # by the job itself, after the fork
    usage: Any  # from `resource.getrusage`


def get_thread_variables(thread_count: int) -> dict[str, str]:
    """Return the environment variables with which Snakemake limits a job's thread pools."""
    return {f"{prefix}_THREADS": str(thread_count) for prefix in _THREAD_VARIABLES}
