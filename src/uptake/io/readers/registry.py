"""The registry of formats.

`--help` and config validation list the formats, so the modules of this package import heavy modules only lazily.
"""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

lazy from uptake.io.context import ReadContext
lazy from uptake.io.rows import RowSet
lazy from uptake.io.sources import Sample

# Unlike a dataclass's annotations, these aliases are evaluated lazily.
type FormatTest = Callable[[Sample], object]
type ReadFunction = Callable[[list[Any], ReadContext], RowSet]


@dataclass(frozen=True)
class Reader:
    """A format: its name for the `format` option, a test that recognises it, and the function that reads it.

    `read` gets all of a log's files that have the format. It returns `user`, `topic` and `time`, and may return
    `source` and flags. Formats are tested in ascending `order`; the last, a plain table, matches everything.
    """

    name: str
    matches: FormatTest
    read: ReadFunction
    requires_text: bool = True
    order: int = 0


_READERS: list[Reader] = []


def register_reader(reader: Reader) -> None:
    _READERS.append(reader)


def get_readers() -> dict[str, Reader]:
    """Return the readers by name, in the order in which they are tested."""
    _import_readers()
    return {reader.name: reader for reader in sorted(_READERS, key=lambda reader: (reader.order, reader.name))}


@cache
def _import_readers() -> None:
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        importlib.import_module(f"{__package__}.{module.name}")
