"""The fork server as Snakemake's process uses it."""

import ast
import atexit
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from multiprocessing.connection import Connection, Pipe
from multiprocessing.reduction import send_handle
from pathlib import Path

from uptake.pipeline.forking.messages import Completion, Job, Preload, get_thread_variables

_SERVER_PROGRAM = (
    "import sys; sys.path += sys.argv[2:]; "
    "from uptake.pipeline.forking.server import serve_jobs; serve_jobs(int(sys.argv[1]))"
)
# With these, importing BLAS and Arrow starts no thread.
_SERVER_VARIABLES = get_thread_variables(1) | {"JE_ARROW_MALLOC_CONF": "background_thread:false"}


class ForkedJob:
    """A running job.

    Attributes
    ----------
    pid : int
    completion : Completion or None
        Set by `wait`, unless the job failed.
    """

    def __init__(self, connection: Connection, pid: int, on_completion: Callable[[Preload], None]) -> None:
        self.pid = pid
        self.completion: Completion | None = None
        self._connection = connection
        self._on_completion = on_completion

    def wait(self) -> int:
        """Return the job's exit code, which is negative for a signal."""
        with self._connection:
            while isinstance(message := self._connection.recv(), Completion):
                self.completion = message
                self._on_completion(message.loaded)
            return message


class ForkClient:
    """Starts the server with the first job, and again if it was killed. Thread-safe.

    Parameters
    ----------
    list_scripts : callable
        Returns the scripts that are going to run. The server imports their modules while it is idle.
    """

    def __init__(self, list_scripts: Callable[[], Iterable[Path]]) -> None:
        self._list_scripts = list_scripts
        self._lock = threading.Lock()
        self._server: subprocess.Popen[bytes] | None = None
        self._control: Connection
        # Loaded only when the script runs again: for a script that runs once, it would be wasted.
        self._loaded_by_script: dict[Path, Preload] = {}
        atexit.register(self.stop_server)

    def start_job(self, job: Job) -> ForkedJob | None:
        """Fork a process for `job`, or return None if the server cannot do so safely.

        Raises
        ------
        EOFError, ConnectionError
            If the server is killed. `ForkedJob.wait` raises them too.
        """
        connection, job_end = Pipe()
        with self._lock, job_end:
            if self._server is None or self._server.poll() is not None:
                self._start_server()
            loaded = self._loaded_by_script.pop(job.script, Preload())
            self._control.send(Preload([*_list_imports(job.script), *loaded.modules], loaded.kernels))
            send_handle(self._control, job_end.fileno(), None)
        if (pid := connection.recv()) is None:
            connection.close()
            return None
        connection.send(job)
        return ForkedJob(connection, pid, lambda loaded: self._loaded_by_script.update({job.script: loaded}))

    def stop_server(self) -> None:
        if self._server:
            self._server.kill()
            self._server.wait()

    def _start_server(self) -> None:
        self._control, server_end = Pipe()
        with server_end:
            self._server = subprocess.Popen(
                [sys.executable, "-P", "-c", _SERVER_PROGRAM, str(server_end.fileno()), *sys.path],
                stdin=subprocess.DEVNULL,
                env=os.environ | _SERVER_VARIABLES,
                pass_fds=[server_end.fileno()],
            )
        self._control.send([name for script in self._list_scripts() for name in _list_imports(script)])


@cache
def _list_imports(script: Path) -> list[str]:
    names = []
    with suppress(SyntaxError):  # the job reports it
        for statement in ast.parse(script.read_bytes()).body:
            match statement:
                case ast.Import(names=aliases, is_lazy=0):
                    names += [alias.name for alias in aliases]
                case ast.ImportFrom(module=str(module), is_lazy=0):
                    names.append(module)
    return names
