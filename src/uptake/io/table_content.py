"""Reading of the columns that fit a reader's roles from one table."""

from collections import deque
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from uptake.data.id_table import IdTable
from uptake.data.ids import cast_ids, normalize_strings
from uptake.errors import UptakeError
from uptake.io.columns import ColumnMatcher, Positions
from uptake.io.containers.detection import open_table
from uptake.io.containers.table import Source, Table
from uptake.io.context import ReadContext
from uptake.io.options import FLAGS, ReadOptions
from uptake.io.rows import TextColumn
from uptake.jit.threads import map_parallel

_UNENCODED_ROLES = ("time", "date", "clock", "reposted_at", "followed_at")
_LIST_ROLES = ("topic", "hashtags")
_ID_ROLES = ("user", "source", "topic", "hashtags", "follower", "followee")


@dataclass
class TableContent:
    """The columns of a table that fit some role, by position: times as they are, and the others as `TextColumn`."""

    source: Source
    table: Table
    positions: Positions
    lines: pd.Index = field(default_factory=lambda: pd.RangeIndex(0))
    columns: dict[int, Any] = field(default_factory=dict)
    errors: dict[int, UptakeError] = field(default_factory=dict)  # raised only if their column is chosen
    has_nulls: bool = False  # whether its ids include true nulls, so that the text "NA" is not its null

    def get_name(self, position: int) -> str:
        return str(self.table.header[position]).strip()

    def peek_columns(self, positions: list[int], is_last: bool = False) -> pd.DataFrame:
        """Read the first or the last batch of columns that no role has. Its bad rows are not counted again."""
        batches = self.table.read_batches(positions, positions, ReadContext(ReadOptions(on_bad_rows="skip")))
        return deque(batches, maxlen=1)[0] if is_last else next(batches)

    def add_column(self, role: str, name: str, column: TextColumn) -> None:
        self.positions[role] = [len(self.table.header)]
        self.columns[len(self.table.header)] = column
        self.table.header.append(name)

    def get_column(self, position: int) -> Any:
        if position in self.errors:
            raise self.errors[position]
        return self.columns[position]

    def get_times(self, role: str) -> pd.Series | None:
        if role not in self.positions:
            return None
        return self.columns[self.positions[role][0]].set_axis(self.lines).rename("time")


def read_table_content(
    source: Source, matcher: ColumnMatcher, context: ReadContext, sheet: str | None = None
) -> TableContent:
    """Read the columns that `matcher` selects, without the rows that are empty in all of them."""
    table = open_table(source, matcher, context, sheet)
    content = _read_columns(source, table, matcher.select_columns(table.header, str(source)), context)
    if (positions := matcher.select_columns(table.header, str(source))) != content.positions:
        content = _read_columns(source, table, positions, context)  # A JSON field first appeared in a later record.
    blank_rows = _find_blank_rows(list(content.columns.values()))
    if len(blank_rows):
        context.notes.add_count(len(blank_rows), "Rows with nothing in the columns that are read")
        kept = np.delete(np.arange(len(content.lines)), blank_rows)
        content.lines = content.lines[kept]
        content.columns = {
            position: column[kept] if isinstance(column, TextColumn) else column.iloc[kept]
            for position, column in content.columns.items()
        }
    return content


def find_blank_values(values: pd.Series) -> np.ndarray:
    if values.dtype != "str":
        return values.isna().to_numpy() | (values.dtype == object and (values == "").to_numpy(bool, na_value=True))
    text = pa.array(values)
    return pc.or_(pc.equal(pc.binary_length(text), 0), pc.ascii_is_space(text)).fill_null(True).to_numpy(False)


def _read_columns(source: Source, table: Table, positions: Positions, context: ReadContext) -> TableContent:
    content = TableContent(source, table, positions)
    roles = {position: role for role, found in reversed(positions.items()) for position in found}
    list_positions = {position for role in _LIST_ROLES for position in positions.get(role, ())}
    # Text is encoded batch by batch, so that each distinct value is held once.
    id_tables = {position: IdTable() for position, role in roles.items() if role not in _UNENCODED_ROLES}

    def encode_batch(position: int, values: pd.Series) -> Any:
        if position not in id_tables:
            return values
        role = roles[position]
        content.has_nulls |= role in _ID_ROLES and values.hasnans
        try:
            strings = cast_ids(values.rename(role).rename_axis(table.unit), str(source))
        except UptakeError as error:
            if role not in ("text", "timezone", *FLAGS):
                content.errors.setdefault(position, error)
            strings = pa.array(values.astype("str"))
        return id_tables[position].insert_strings(strings)

    indices: list[pd.Index] = []
    batches = []
    for batch in table.read_batches(list(roles), list_positions, context):
        indices.append(batch.index)
        batches.append(map_parallel(lambda item: encode_batch(*item), list(batch.items())))
    content.lines = (indices[0].append(indices[1:]) if indices else pd.RangeIndex(0)).rename(table.unit)
    for index, (position, role) in enumerate(roles.items()):
        parts = [batch[index] for batch in batches]
        if position in id_tables:
            values = id_tables[position].values
            codes = np.concatenate(parts) if parts else np.empty(0, np.int32)
            content.columns[position] = TextColumn(codes, values if role == "text" else normalize_strings(values))
        else:
            content.columns[position] = pd.concat(parts) if parts else pd.Series([], dtype="str")
    return content


def _find_blank_rows(columns: list[Any]) -> np.ndarray:
    is_blank = np.ones(len(columns[0]), bool)
    for column in reversed(columns):  # The user's column is last in `columns`, and is rarely blank.
        is_blank &= column.find_missing() if isinstance(column, TextColumn) else find_blank_values(column)
        if not is_blank.any():
            break
    return np.flatnonzero(is_blank)
