"""Typed tables: pandas and Arrow frames, and Parquet files."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pyarrow as pa
lazy from pyarrow import parquet

from uptake.errors import UptakeError
from uptake.io.containers.table import Table, dump_list
from uptake.io.files import File
from uptake.io.options import FLAGS

# The fields that `uptake convert` writes before any flags.
_CONVERTED_TYPES = dict.fromkeys(("user", "source", "topic"), pa.large_string()) | {"time": pa.timestamp("us", "UTC")}


@contextmanager
def open_parquet_file(file: File) -> Iterator[parquet.ParquetFile]:
    try:
        with file.open_seekable() as content:
            reader = parquet.ParquetFile(content)
            sizes = (reader.metadata.row_group(group).total_byte_size for group in range(reader.num_row_groups))
            file.check_size(max(sum(sizes), 8 * reader.metadata.num_rows))
            yield reader
    except (pa.ArrowException, OSError) as error:
        raise UptakeError(f"{file} cannot be read as Parquet ({error}). Copy or export it again.") from None


def open_frame(data: pd.DataFrame | pa.Table) -> Table:
    if isinstance(data, pa.Table):
        table = _flatten_structs(data)
        return Table(
            "a frame",
            "row",
            table.column_names,
            lambda positions, lists, _: _convert_arrow(table.column, 0, positions, lists),
        )
    has_row_numbers = data.index.dtype == np.int64 and not (data.index < 0).any()

    def read_batches(positions: list[int], list_positions: Collection[int], _: object) -> Iterator[pd.DataFrame]:
        batch = data.iloc[:, positions].set_axis(positions, axis="columns")
        yield _dump_lists(batch if has_row_numbers else batch.reset_index(drop=True), list_positions)

    return Table("a frame", "row", list(data.columns), read_batches)


def open_parquet(file: File) -> Table:
    with open_parquet_file(file) as reader:
        schema = reader.schema_arrow
    header = _flatten_structs(schema.empty_table()).column_names

    def read_batches(positions: list[int], list_positions: Collection[int], _: object) -> Iterator[pd.DataFrame]:
        with open_parquet_file(file) as reader:
            table = _flatten_structs(reader.read([header[position] for position in positions]))
        return _convert_arrow(lambda position: table[header[position]], 1, positions, list_positions)

    types = [(field.name, field.type) for field in schema if not (field.name in FLAGS and field.type == pa.int8())]
    is_converted = types == list(_CONVERTED_TYPES.items()) and (schema.pandas_metadata or {}).get("index_columns") == []
    return Table("Parquet", "row", header, read_batches, is_converted)


def _flatten_structs(table: pa.Table) -> pa.Table:
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table


def _convert_arrow(
    get_column: Callable[[int], pa.ChunkedArray], first_row: int, positions: list[int], list_positions: Collection[int]
) -> Iterator[pd.DataFrame]:
    columns = []
    for column in map(get_column, positions):
        is_text = pa.types.is_string_view(getattr(column.type, "value_type", column.type))
        if pa.types.is_dictionary(column.type) and is_text:  # polars' categories, which pandas cannot convert
            column = column.cast(pa.dictionary(column.type.index_type, pa.large_string())).cast(pa.large_string())
        columns.append(column)
    # By default, pandas converts integers with nulls to floats.
    nullable_dtypes = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype()}
    batch = pa.table(columns, list(map(str, positions))).to_pandas(types_mapper=nullable_dtypes.get)
    batch = batch.set_axis(positions, axis="columns").set_axis(pd.RangeIndex(first_row, first_row + len(batch)))
    yield _dump_lists(batch, list_positions)


def _dump_lists(batch: pd.DataFrame, positions: Collection[int]) -> pd.DataFrame:
    for position in positions:
        if batch[position].dtype == object or isinstance(batch[position].dtype, pd.ArrowDtype):
            batch[position] = pd.Series(map(dump_list, batch[position]), batch.index, object)
    return batch
