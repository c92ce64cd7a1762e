"""Let jobs find this interpreter and this package, whichever environment they start in."""

import os
import shlex
import sys
from pathlib import Path

PACKAGE = Path(__file__).parents[1]


def prepare_jobs(source_directory: Path) -> None:
    """Set the environment variables that jobs inherit. `source_directory` is where a clone has its package."""
    if PACKAGE.is_relative_to(source_directory):
        _prepend_path("PYTHONPATH", str(PACKAGE.parent))
    if shlex.quote(sys.executable) != sys.executable:
        # Snakemake does not quote the interpreter's path in a script's command line, so use its bare name.
        directory, sys.executable = os.path.split(sys.executable)
        _prepend_path("PATH", directory)


def _prepend_path(variable: str, directory: str) -> None:
    os.environ[variable] = os.pathsep.join(filter(None, [directory, os.environ.get(variable)]))
