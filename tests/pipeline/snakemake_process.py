"""Run Snakemake in a fork of a process that has imported it, which saves two seconds per run.

This module does not import uptake, so that each run imports the package beside its own Snakefile.
"""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path

lazy from snakemake.cli import main

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["__main__", "snakemake.cli", "snakemake.report.html_reporter", "smart_open"])


def run_snakemake(arguments, directory):
    """Return the exit code and the combined stdout and stderr."""
    with tempfile.NamedTemporaryFile() as output:
        process = _CONTEXT.Process(target=_run_main, args=(arguments, directory, dict(os.environ), output.name))
        process.start()
        process.join()
        return process.exitcode, Path(output.name).read_text("utf-8")


def _run_main(arguments, directory, environment, output_path):
    descriptor = os.open(output_path, os.O_WRONLY | os.O_APPEND)
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv = ["snakemake", *map(str, arguments)]
    main()
