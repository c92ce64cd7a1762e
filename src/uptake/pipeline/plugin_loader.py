"""Execute a plug-in file. Every job imports this module, so it imports no registry, whose edits would rerun all."""

import sys
import traceback
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path

from uptake.errors import PluginError


def execute_plugin(path: Path) -> None:
    """Execute the Python file at `path`, which can import modules from its own directory.

    Raises
    ------
    PluginError
        If the file raises an exception.
    """
    name = f"uptake_plugin_{path.stem}"
    module = module_from_spec(ModuleSpec(name, SourceFileLoader(name, str(path))))
    module.__file__ = str(path)
    sys.modules[name] = module
    sys.path.append(str(path.parent))
    try:
        # Not through the loader, whose bytecode cache misses an edit of the same size within a second.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        location = f" at line {lines[-1]}" if lines else ""
        raise PluginError(f"The plug-in file {path} failed{location}: {type(error).__name__}: {error}") from error


def resolve_plugin_path(path: str) -> Path:
    return Path(path).expanduser().resolve()
