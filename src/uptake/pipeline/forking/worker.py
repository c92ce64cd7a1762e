"""A forked job's process."""

import ctypes
import gc
import os
import resource
import signal
import sys
import tempfile
from multiprocessing.connection import Connection

lazy from threadpoolctl import threadpool_limits

from uptake.pipeline.forking.messages import Completion, Job, Preload
lazy from uptake.jit.preloading import list_loaded_kernels

_PR_SET_PDEATHSIG = 1  # from linux/prctl.h


def run_worker(connection: Connection, server_pid: int) -> None:
    """Receive a job on `connection`, and run its script as Snakemake would in a new interpreter."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != server_pid:
        sys.exit(1)  # the server ended before the call above
    gc.enable()
    inherited_modules = set(sys.modules)
    connection.send(os.getpid())

    _run_script(connection.recv())

    kernels = list_loaded_kernels() if "numba" in sys.modules else []
    loaded = Preload([name for name in sys.modules if name not in inherited_modules], kernels)
    connection.send(Completion(loaded, resource.getrusage(resource.RUSAGE_SELF)))


def _run_script(job: Job) -> None:
    os.environ.update(job.environment)
    tempfile.tempdir = None
    if job.snakemake.threads > 1:
        threadpool_limits(job.snakemake.threads)  # the libraries that the server loaded are limited to one
    sys.argv = [str(job.script)]
    sys.path.append(str(job.script.parent))
    code = compile(job.script.read_bytes(), job.script, "exec")
    exec(code, {"__name__": "__main__", "__file__": str(job.script), "snakemake": job.snakemake})
