"""Hashes of source code, which mark workflow results and saved indexes as stale.

A Python file is hashed by its syntax tree without docstrings, so comments and formatting do not count.
"""

import ast
import hashlib
import json
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from uptake.jit.cache_files import read_entry, write_entry

_PACKAGE = Path(__file__).parents[1]


class _Module(NamedTuple):
    digest: str
    imports: list[str]  # dotted names; `from a import b` gives `a` and `a.b`


@cache
def hash_source(*paths: Path) -> str:
    """Hash the files and all modules that they import, wherever they lie. Files other than `.py` count by content."""
    files = {file for path in paths for file in find_imported_files(path)}
    return _hash_bytes("".join(sorted(_read_module(file).digest for file in files)).encode())


def find_imported_files(path: Path) -> set[Path]:
    """Return `path` and every module that it imports, directly or not, from uptake or from its own directory."""
    visited, pending = {path}, [path]
    while pending:
        imported = _resolve_imports(pending.pop()) - visited
        visited |= imported
        pending += imported
    return visited


@cache
def _resolve_imports(path: Path) -> frozenset[Path]:
    # A module that imports pkgutil discovers the other modules of its directory.
    candidates = list(path.parent.glob("*.py")) if "pkgutil" in _read_module(path).imports else []
    for name in _read_module(path).imports:
        if name.partition(".")[0] == _PACKAGE.name:
            stem = _PACKAGE.parent.joinpath(*name.split("."))
        elif not path.is_relative_to(_PACKAGE):
            stem = path.parent.joinpath(*name.split("."))
        else:
            continue
        candidates += [stem.with_suffix(".py"), stem / "__init__.py"]
    return frozenset(filter(Path.is_file, candidates))


@cache
def _read_module(path: Path) -> _Module:
    source = path.read_bytes()
    if path.suffix != ".py":
        return _Module(_hash_bytes(source), [])
    # Parsing the package takes a second, which every start of Snakemake would pay.
    entry_name = f"{_hash_bytes(source + _get_parser_version())}.module"
    if entry := read_entry(entry_name):
        return _Module(*json.loads(entry))
    tree = _DocstringRemover().visit(ast.parse(source, path))
    module = _Module(_hash_bytes(ast.dump(tree).encode()), sorted(set(_list_imports(tree))))
    write_entry(entry_name, json.dumps(module).encode())
    return module


@cache
def _get_parser_version() -> bytes:
    return sys.version.encode() + Path(__file__).read_bytes()


class _DocstringRemover(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
        return None if isinstance(node.value, ast.Constant) else node


def _list_imports(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            prefix = f"{node.module}." if node.module else ""
            yield from filter(None, [node.module, *(prefix + alias.name for alias in node.names)])


def _hash_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
