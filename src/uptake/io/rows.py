"""The columnar form in which readers hold rows until they are indexed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from uptake.data.build import gather_values
from uptake.data.id_table import factorize_strings
from uptake.jit.arrays import Array

UNKNOWN = -1  # in a column of int8 flags, whose other values are 0 and 1


@dataclass(frozen=True)
class TextColumn:
    """Dictionary-encoded text: row r holds `values[codes[r]]`. Operations work on `values`, not on every row.

    The empty string means missing. Every other value occurs in some row, but values need not be unique.
    """

    codes: Array
    values: pa.Array

    @classmethod
    def from_strings(cls, strings: pa.Array | pa.ChunkedArray) -> TextColumn:
        return cls(*factorize_strings(strings))

    @classmethod
    def from_codes(cls, codes: Array, values: pa.Array) -> TextColumn:
        """Create a column from `values` of which some may be unused."""
        is_used = np.zeros(len(values), bool)
        is_used[codes] = True
        return cls(codes.astype(np.int32, copy=False), values if is_used.all() else pc.if_else(is_used, values, ""))

    @classmethod
    def from_constant(cls, value: str, row_count: int) -> TextColumn:
        return cls(np.zeros(row_count, np.int32), pa.array([value if row_count else ""], pa.large_string()))

    @classmethod
    def concatenate(cls, columns: Sequence[TextColumn]) -> TextColumn:
        codes, values = unify_columns(*columns)
        return cls(np.concatenate(codes), values)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Array) -> TextColumn:
        return self.from_codes(self.codes[rows], self.values)

    def get_value(self, row: int) -> str:
        return self.values[self.codes[row]].as_py()

    def list_present(self) -> pa.Array:
        """Return the values that are not missing."""
        return self.values.filter(pc.not_equal(self.values, ""))

    def map_values(self, function: Callable[..., pa.Array], *arguments: Any) -> TextColumn:
        return TextColumn(self.codes, function(self.values, *arguments))

    def match_rows(self, predicate: Callable[..., pa.Array], *arguments: Any) -> Array:
        """Return which rows hold a value for which `predicate(values, *arguments)` is true."""
        is_matched = predicate(self.values, *arguments).to_numpy(zero_copy_only=False)
        return gather_values(is_matched, self.codes) if is_matched.any() else np.zeros(len(self), bool)

    def find_missing(self) -> Array:
        return self.match_rows(pc.equal, "")

    def to_series(self) -> pd.Series:
        return self.values.take(self.codes).to_pandas()


def unify_columns(*columns: TextColumn) -> tuple[list[Array], pa.Array]:
    """Recode `columns` with one dictionary of unique values, in which code 0 is the empty string."""
    codes, values = factorize_strings(
        pa.chunked_array([[""], *(column.values for column in columns)], pa.large_string())
    )
    starts = np.cumsum([1, *(len(column.values) for column in columns[:-1])])
    return [gather_values(codes[start:], column.codes) for start, column in zip(starts, columns, strict=True)], values


@dataclass(frozen=True)
class RowSet:
    """Columns by role: a `TextColumn`, int64 microseconds, or int8 flags. `ReadContext` decodes the `locations`."""

    columns: dict[str, Any]
    locations: pd.Index

    @classmethod
    def concatenate(cls, parts: Sequence[RowSet]) -> RowSet:
        """Concatenate `parts`. A column that some of them lack is missing or `UNKNOWN` in their rows."""
        if len(parts) == 1:
            return parts[0]
        columns: dict[str, Any] = {}
        for role, example in {role: column for part in parts for role, column in part.columns.items()}.items():
            if isinstance(example, TextColumn):
                columns[role] = TextColumn.concatenate([part.get_text(role) for part in parts])
            else:
                columns[role] = np.concatenate([part.get_numbers(role) for part in parts])
        return cls(columns, parts[0].locations.append([part.locations for part in parts[1:]]))

    def __len__(self) -> int:
        return len(self.locations)

    def __contains__(self, role: str) -> bool:
        return role in self.columns

    def __getitem__(self, role: str) -> Any:
        return self.columns[role]

    def get_text(self, role: str) -> TextColumn:
        return self.columns[role] if role in self else TextColumn.from_constant("", len(self))

    def get_numbers(self, role: str) -> Array:
        return self.columns[role] if role in self else np.full(len(self), UNKNOWN, np.int8)

    def assign_columns(self, **columns: Any) -> RowSet:
        return RowSet(self.columns | columns, self.locations)

    def drop_columns(self, *roles: str) -> RowSet:
        return RowSet({role: column for role, column in self.columns.items() if role not in roles}, self.locations)

    def take_rows(self, rows: Array) -> RowSet:
        """Return the rows that the indices or the mask `rows` select."""
        return RowSet({role: column[rows] for role, column in self.columns.items()}, self.locations[rows])

    def drop_rows(self, is_dropped: Array) -> RowSet:
        return self.take_rows(~is_dropped) if is_dropped.any() else self
