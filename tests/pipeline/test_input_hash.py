import hashlib
import os

import pytest

from uptake.pipeline import input_hash
from uptake.pipeline.input_hash import hash_input


@pytest.fixture
def read_paths(monkeypatch):
    """The files whose content has been hashed."""
    paths, file_digest = [], hashlib.file_digest

    def record_read(file, algorithm):
        paths.append(file.name)
        return file_digest(file, algorithm)

    monkeypatch.setattr(hashlib, "file_digest", record_read)
    return paths


def test_unchanged_file_is_read_once(tmp_path, read_paths, monkeypatch):
    monkeypatch.setattr(input_hash, "_TIMESTAMP_RESOLUTION_NS", -1)
    (tmp_path / "log").write_bytes(b"rows")
    digests = {hash_input(tmp_path / "log", tmp_path / "cache") for _ in range(3)}
    assert digests == {hashlib.sha256(b"rows").hexdigest()}
    assert len(read_paths) == 1


def test_rewrite_with_same_size_and_mtime_changes_hash(tmp_path, monkeypatch):
    monkeypatch.setattr(input_hash, "_TIMESTAMP_RESOLUTION_NS", -1)
    path = tmp_path / "log"
    path.write_bytes(b"old")
    status, old_digest = path.stat(), hash_input(path, tmp_path / "cache")
    while path.stat().st_ctime_ns == status.st_ctime_ns:
        path.write_bytes(b"new")
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert hash_input(path, tmp_path / "cache") != old_digest


def test_recently_written_file_is_not_cached(tmp_path, read_paths, monkeypatch):
    monkeypatch.setattr(input_hash, "_TIMESTAMP_RESOLUTION_NS", 10**12)
    (tmp_path / "log").write_bytes(b"rows")
    assert hash_input(tmp_path / "log", tmp_path / "cache") == hash_input(tmp_path / "log", tmp_path / "cache")
    assert len(read_paths) == 2
