"""The interface that every container offers."""

import json
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa

from uptake.io.context import ReadContext
from uptake.io.files import File


@dataclass(frozen=True)
class Frame:
    """A table in memory, and its name in messages."""

    data: pd.DataFrame | pa.Table
    label: str

    def __str__(self) -> str:
        return self.label


type Source = File | Frame


@dataclass(frozen=True)
class Table:
    """A table whose header has been found.

    `read_batches(positions, list_positions, context)` yields frames whose columns are `positions` and whose index is
    the number of each row in `unit`. In the columns at `list_positions`, a list becomes JSON text. JSON records may
    omit empty fields, so reading them can extend `header`.
    """

    container: str
    unit: str
    header: list[Any]
    read_batches: Callable[[list[int], Collection[int], ReadContext], Iterator[pd.DataFrame]]
    is_converted: bool = False  # whether `uptake convert` wrote it


def dump_list(cell: Any) -> Any:
    """Return a list or a mapping as JSON text, and any other cell unchanged."""
    if not pd.api.types.is_list_like(cell):
        return cell
    return json.dumps([cell] if isinstance(cell, dict) else list(cell), ensure_ascii=False, default=str)
