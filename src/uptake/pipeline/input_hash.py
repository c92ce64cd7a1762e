"""Hashes of the input files' content, so that staleness does not depend on their modification times."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path

# A second write within the timestamps' resolution would leave the file's status unchanged.
_TIMESTAMP_RESOLUTION_NS = 2 * 10**9


def hash_input(path: Path, cache_directory: Path) -> str:
    """Return the SHA-256 of the file at `path`. It is read only if its status has changed since the last call.

    The status includes the change time, which every write updates and which `cp -p`, `mv` and `touch` cannot set back.
    """
    status = path.stat()
    version = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    entry = cache_directory / hashlib.sha256(bytes(path.resolve())).hexdigest()
    with suppress(OSError):
        digest, _, cached_version = entry.read_text().partition(" ")
        if cached_version == version:
            return digest

    is_settled = abs(time.time_ns() - status.st_ctime_ns) > _TIMESTAMP_RESOLUTION_NS
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if is_settled:
        with suppress(OSError):
            cache_directory.mkdir(parents=True, exist_ok=True)
            entry.write_text(f"{digest} {version}")  # a partial write matches no version
    return digest
