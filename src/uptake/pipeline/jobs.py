"""The context in which every workflow script runs."""

import gc
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Any

import pyarrow as pa

from uptake.errors import UptakeError
from uptake.pipeline.plugin_loader import execute_plugin, resolve_plugin_path


@contextmanager
def run_job(snakemake: Any) -> Iterator[None]:
    """Limit the threads, redirect stderr to the rule's log, and load its plug-ins. A failure exits with one message."""
    pa.set_cpu_count(snakemake.threads)
    pa.set_io_thread_count(snakemake.threads)
    gc.freeze()  # traversing the libraries' objects would take a tenth of a small job
    log = Path(snakemake.log[0])
    try:
        with log.open("w", encoding="utf-8") as file, redirect_stderr(file):
            try:
                for path in snakemake.params.get("plugins", ()):
                    execute_plugin(resolve_plugin_path(path))
                yield
            except Exception as error:
                print(error if isinstance(error, UptakeError) else traceback.format_exc(), file=file)
                raise
    except UptakeError as error:
        sys.exit(f"\nError: {error}\n")
    except Exception as error:
        sys.exit(f"\nError: {type(error).__name__}: {error}\nThe details are in {log}\n")
