import errno
import fcntl
import importlib
import os
import subprocess
import sys

import pytest
from filelock import FileLock

from uptake.jit import cache_files, kernel_cache

HELPER = '''
from typing import NamedTuple
from uptake.jit.decorators import inline_kernel

FACTOR = 2

class Operands(NamedTuple):
    left: int
    right: int

@inline_kernel
def scale_difference(operands):
    """Scale the difference."""
    return FACTOR * (operands.left - operands.right)
'''

MAIN = """
from helper import scale_difference
from uptake.jit.decorators import kernel

@kernel
def evaluate(operands):
    return scale_difference(operands)
"""

CONCURRENT = """
import numpy as np
from uptake.jit.decorators import kernel

@kernel
def sum_values(values):
    total = 0.0
    for value in values:
        total += value
    return total

print("ready", flush=True)
input()
assert sum_values(np.ones(3)) == 3
print(sum_values.stats.cache_misses.total())
"""


@pytest.fixture
def use_cache_directory(monkeypatch):
    def set_directory(directory):
        monkeypatch.setattr(cache_files, "_list_directories", lambda: [directory])
        cache_files.find_writable_directory.cache_clear()

    yield set_directory
    cache_files.find_writable_directory.cache_clear()


@pytest.fixture
def run_kernel(tmp_path, monkeypatch, use_cache_directory):
    """Import the kernel anew, and return its result and whether it was compiled."""
    use_cache_directory(tmp_path / "cache")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "main.py").write_text(MAIN)

    def run(helper_source=HELPER):
        (tmp_path / "helper.py").write_text(helper_source)
        try:
            main, helper = map(importlib.import_module, ("main", "helper"))
            result = main.evaluate(helper.Operands(left=5, right=1))
        finally:
            del sys.modules["main"], sys.modules["helper"]
        return result, main.evaluate.stats.cache_misses.total() > 0

    return run


def test_comment_and_docstring_edits_reuse_the_entry(run_kernel):
    assert run_kernel() == (8, True)
    assert run_kernel("# A comment.\n" + HELPER.replace("Scale the difference.", "Other words.")) == (8, False)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("FACTOR = 2", "FACTOR = 3", 12),
        ("left - operands", "left + operands", 12),
        ("left: int\n    right: int", "right: int\n    left: int", 8),
    ],
    ids=["constant", "inlined function", "field order"],
)
def test_edit_in_another_file_recompiles(run_kernel, old, new, expected):
    run_kernel()
    assert run_kernel(HELPER.replace(old, new)) == (expected, True)


def test_held_lock_does_not_block_loading_and_times_out_for_compiling(run_kernel, tmp_path, monkeypatch):
    run_kernel()
    (entry,) = (tmp_path / "cache").glob("*.kernel")
    with FileLock(f"{entry}.lock"):
        monkeypatch.setattr(kernel_cache, "FileLock", None)
        assert run_kernel() == (8, False)
        monkeypatch.setattr(kernel_cache, "FileLock", FileLock)
        monkeypatch.setattr(kernel_cache, "_LOCK_TIMEOUT", 0.1)
        entry.unlink()
        assert run_kernel() == (8, True)


@pytest.mark.parametrize("error_number", [errno.ENOSYS, errno.ENOLCK])
def test_storage_without_flock_compiles_and_caches(run_kernel, monkeypatch, error_number):
    def raise_error(*_):
        raise OSError(error_number, os.strerror(error_number))

    monkeypatch.setattr(fcntl, "flock", raise_error)
    assert [run_kernel(), run_kernel()] == [(8, True), (8, False)]


def test_kernel_runs_without_a_writable_cache(run_kernel, use_cache_directory, tmp_path):
    use_cache_directory(tmp_path / "main.py" / "cache")
    assert [run_kernel(), run_kernel()] == [(8, True), (8, True)]


def test_one_of_concurrent_processes_compiles(tmp_path):
    (tmp_path / "main.py").write_text(CONCURRENT)
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    processes = [subprocess.Popen([sys.executable, tmp_path / "main.py"], env=environment, **options) for _ in range(3)]
    assert [process.stdout.readline() for process in processes] == ["ready\n"] * 3
    for process in processes:
        process.stdin.write("\n")
    assert sorted(int(process.communicate()[0]) for process in processes) == [0, 0, 1]
