"""Content-addressed cache files. Entries are immutable and written atomically, so reading takes no lock."""

import os
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path


def read_entry(name: str) -> bytes | None:
    """Return the content of the entry, or None if no cache directory has it."""
    for directory in _list_directories():
        with suppress(OSError):
            return (directory / name).read_bytes()
    return None


def write_entry(name: str, content: bytes) -> None:
    """Store an entry. Without a writable cache directory, the next process computes it again."""
    if directory := find_writable_directory():
        temporary_path = directory / f"{name}.{uuid.uuid4().hex}.tmp"
        with suppress(OSError):
            try:
                temporary_path.write_bytes(content)
                temporary_path.replace(directory / name)
            finally:
                temporary_path.unlink(missing_ok=True)


@cache
def find_writable_directory() -> Path | None:
    for directory in _list_directories():
        with suppress(OSError):
            directory.mkdir(parents=True, exist_ok=True)
            if os.access(directory, os.W_OK):
                return directory
    return None


@cache
def _list_directories() -> list[Path]:
    if configured := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(configured, "uptake").absolute()]
    return [Path(__file__).with_name("__pycache__") / "entries", user_cache_path("uptake")]
