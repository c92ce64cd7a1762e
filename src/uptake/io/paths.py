"""The files that a log's path stands for. Config validation imports this module, so it must stay light."""

import glob
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from uptake.errors import UptakeError

type FilePath = str | PathLike[str]

# Hidden files, Spark's markers, Office's lock files and documentation.
_IGNORED_PREFIXES = (".", "_", "~$", "readme", "license", "licence")
_IGNORED_SUFFIXES = (".md", ".pdf")
_IGNORED_NAMES = ("query", "thumbs.db", "desktop.ini")  # academictwitteR saves its query beside the tweets


def expand_path(path: FilePath, excluded: Iterable[FilePath] = ()) -> list[Path]:
    """Return the file `path`, or the sorted data files below the directory or matching the glob pattern `path`.

    The files in `excluded`, such as the follows table, are omitted from a directory or a pattern's matches.
    """
    location = Path(path).expanduser()
    if location.is_file():
        return [location]
    is_pattern = not location.is_dir() and glob.escape(str(location)) != str(location)
    if not is_pattern and not location.is_dir():
        raise UptakeError(f"There is no file {path}. A relative path starts from {Path.cwd()}.")
    matches = map(Path, glob.glob(str(location), recursive=True)) if is_pattern else [location]  # noqa: PTH207
    files = {file for match in matches for file in (_list_data_files(match) if match.is_dir() else [match])}
    excluded_files = {Path(file).expanduser().resolve() for file in excluded}
    if not (selected := sorted(file for file in files if file.resolve() not in excluded_files)):
        problem = f"No file matches the pattern {path}" if is_pattern else f"The directory {path} has no data files"
        raise UptakeError(f"{problem}. A relative path starts from {Path.cwd()}.")
    return selected


def _list_data_files(directory: Path) -> list[Path]:
    return [
        file
        for file in directory.rglob("*")
        if file.is_file()
        and file.suffix.lower() not in _IGNORED_SUFFIXES
        and file.name.lower() not in _IGNORED_NAMES
        and not any(part.lower().startswith(_IGNORED_PREFIXES) for part in file.relative_to(directory).parts)
    ]
