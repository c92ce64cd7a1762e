"""The files under `plugins` in the config, and the measures and classifiers that each of them registers."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from uptake.classifiers.registry import CLASSIFIERS
from uptake.errors import PluginError
from uptake.jit.source_hash import hash_source
from uptake.measures.registry import get_registered_measures
from uptake.pipeline.plugin_loader import execute_plugin, resolve_plugin_path


def load_plugin(path: str) -> frozenset[str]:
    """Execute a plug-in file, once per process, and return the names that it registers.

    Raises
    ------
    PluginError
        If the file does not exist or raises an exception.
    """
    file = resolve_plugin_path(path)
    if not file.is_file():
        raise PluginError(f"The plug-in file {path} does not exist. A relative path starts from {Path.cwd()}.")
    return _collect_names(file)


def hash_plugins(paths: Iterable[str], names: Iterable[str] | None = None) -> dict[str, str]:
    """Return the source hash of each file in `paths` that registers one of `names`, by default of every file.

    A feature set such as `"NAN+same_party"` stands for its measures.
    """
    if names is not None:
        required = {part for name in names for part in name.split("+")}
        paths = [path for path in paths if required & load_plugin(path)]
    return {path: hash_source(resolve_plugin_path(path)) for path in paths}


@cache
def _collect_names(file: Path) -> frozenset[str]:
    before = _list_entries()
    execute_plugin(file)
    return frozenset(name for (kind, name), entry in _list_entries().items() if before.get((kind, name)) is not entry)


def _list_entries() -> dict[tuple[str, str], object]:
    registries = {"measure": get_registered_measures(), "classifier": CLASSIFIERS}
    return {(kind, name): entry for kind, registry in registries.items() for name, entry in registry.items()}
