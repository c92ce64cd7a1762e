"""The fork server's process."""

import gc
import multiprocessing
import os
import signal
import sys
from collections import deque
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from multiprocessing.reduction import recv_handle
from pathlib import Path

from uptake.jit.source_hash import find_imported_files
from uptake.pipeline.deployment import PACKAGE
from uptake.pipeline.forking.messages import Preload
from uptake.pipeline.forking.worker import run_worker
lazy from uptake.jit.preloading import preload_kernels

# Other packages, such as those that a plug-in imports, are not known to survive a fork. Jobs import them themselves.
# networkit is omitted because its import changes matplotlib's settings.
_PRELOADED_PACKAGES = sys.stdlib_module_names | {
    *("uptake", "numpy", "pandas", "pyarrow", "numba", "llvmlite", "scipy", "sklearn"),
    *("matplotlib", "PIL", "fontTools", "threadpoolctl"),
}


def serve_jobs(descriptor: int) -> None:
    """Fork a job for each request on the connection `descriptor`, until Snakemake's end of it closes."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends the server and its jobs without tracebacks
    gc.disable()  # imports create little garbage
    with suppress(EOFError, ConnectionError):
        _ForkServer(Connection(descriptor)).serve()
    os._exit(0)  # a regular exit would wait for the jobs; this one kills them


class _ForkServer:
    def __init__(self, control: Connection) -> None:
        self._control = control
        self._source_versions = {path: _get_file_version(path) for path in PACKAGE.rglob("*.py")}
        self._jobs: dict[int, tuple[BaseProcess, Connection]] = {}  # by sentinel

    def serve(self) -> None:
        upcoming_modules = deque(self._control.recv())
        find_imported_files(PACKAGE / "data" / "log.py")  # fills the cache of the hash that `Log.open` checks
        while True:
            ready = wait([self._control, *self._jobs], timeout=0 if upcoming_modules else None)
            for sentinel in self._jobs.keys() & ready:
                self._report_exit(*self._jobs.pop(sentinel))
            if self._control in ready:
                self._start_job(self._control.recv(), Connection(recv_handle(self._control)))
            elif not ready:
                _preload_module(upcoming_modules.popleft())

    def _start_job(self, preload: Preload, connection: Connection) -> None:
        for name in preload.modules:
            _preload_module(name)
        if not self._can_fork():
            with connection:
                connection.send(None)
            return
        if preload.kernels or "numba" in sys.modules:
            with suppress(Exception):  # a signature can hold a plug-in's class; the job then loads its own kernels
                preload_kernels(preload.kernels)
        gc.freeze()  # a collection in the job would copy every page that holds an object
        process = multiprocessing.get_context("fork").Process(target=run_worker, args=(connection, os.getpid()))
        process.start()
        self._jobs[process.sentinel] = process, connection

    def _can_fork(self) -> bool:
        """Return False if a second thread could hold a lock, or if the package was edited since the server's start."""
        thread_count = len(list(Path("/proc/self/task").iterdir()))
        return thread_count == 1 and all(_get_file_version(path) == old for path, old in self._source_versions.items())

    @staticmethod
    def _report_exit(process: BaseProcess, connection: Connection) -> None:
        process.join()
        with connection:
            connection.send(process.exitcode)
        process.close()


def _preload_module(name: str) -> None:
    if name not in sys.modules and name.partition(".")[0] in _PRELOADED_PACKAGES:
        with suppress(Exception):  # the job's own import reports the error
            import_module(name)


def _get_file_version(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_ctime_ns
    return None
