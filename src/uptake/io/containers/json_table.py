"""JSON records as a table, whose columns are the dotted paths of their fields."""

import reprlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from uptake.data.errors import raise_for_invalid
from uptake.errors import UptakeError
from uptake.io.columns import ColumnMatcher
from uptake.io.containers.table import Table, dump_list
from uptake.io.context import ReadContext
from uptake.io.files import File
from uptake.io.records import get_record_unit, read_records, sample_records

_MAX_DEPTH = 5
_SAMPLE_SIZE = 200

type FieldPath = tuple[str, ...]


class _Fields:
    """The paths of the fields seen so far. A record may omit its empty fields, so a path can first appear anywhere."""

    def __init__(self) -> None:
        self.header: list[str] = []
        self.paths: dict[FieldPath, None] = {}
        self.non_null_keys: set[str] = set()

    def add_path(self, path: FieldPath) -> None:
        if path not in self.paths:
            self.paths[path] = None
            self.header.append(".".join(path))

    def add_value(self, path: FieldPath, value: Any) -> None:
        if isinstance(value, dict) and len(path) < _MAX_DEPTH:
            for key, inner in value.items():
                self.add_value((*path, key), inner)
        elif value is not None:
            self.add_path(path)
            self.non_null_keys.add(path[0])


def open_json(file: File, matcher: ColumnMatcher, context: ReadContext) -> Table:
    unit, fields = get_record_unit(file), _Fields()
    sample = sample_records(file, _SAMPLE_SIZE) or next(read_records(file, dict, context), ([], []))[1]
    for record in sample:
        fields.add_value((), record)
    # A field that is null in the sample is a column too, as is an explicit path that leads through such a field.
    null_keys = dict.fromkeys(key for record in sample for key in record if key not in fields.non_null_keys)
    explicit_paths = [tuple(str(name).split(".")) for name in matcher.explicit_columns.values()]
    for path in [*((key,) for key in null_keys), *explicit_paths]:
        if path[0] in null_keys or (path[1:] and any(value is not None for value in _follow_path(sample, path))):
            fields.add_path(path)
    if len(sample) == 1 and not matcher.find_candidates(fields.header).keys() >= set(matcher.required_roles):
        for key, value in sample[0].items():
            if isinstance(value, list) and value and isinstance(value[0], dict):
                raise UptakeError(
                    f"The records of {file} are nested under {key[:40]!r}. Save them with one record per line, for "
                    "instance with jq -c '.KEY[]'."
                )

    def read_batches(
        positions: list[int], list_positions: Collection[int], context: ReadContext
    ) -> Iterator[pd.DataFrame]:
        paths = list(fields.paths)
        for numbers, records in read_records(file, dict, context):
            for key in sorted(set().union(*records) - fields.non_null_keys):
                fields.add_value((key,), next((record[key] for record in records if record.get(key) is not None), None))
            index = pd.Index(numbers, name=unit, dtype=np.int64)
            columns = {
                position: _extract_column(records, paths[position], position in list_positions, index, file)
                for position in positions
            }
            yield pd.DataFrame(columns, index)

    return Table("JSON", unit, fields.header, read_batches)


def _follow_path(records: list[dict[str, Any]], path: FieldPath) -> list[Any]:
    """Return each record's value at `path`, or None. A number in the path indexes a list."""
    values = [record.get(path[0]) for record in records]
    for key in path[1:]:
        if key.isdecimal():
            values = [
                dict(zip(map(str, count()), value, strict=False)) if type(value) is list else value for value in values
            ]
        values = [value.get(key) if type(value) is dict else None for value in values]
    return values


def _extract_column(
    records: list[dict[str, Any]], path: FieldPath, allows_lists: bool, index: pd.Index, file: File
) -> Any:
    values = _follow_path(records, path)
    if not {list, dict}.isdisjoint(map(type, values)):
        with suppress(RecursionError):  # Such a value is refused below, where `reprlib` bounds the depth.
            values = list(map(dump_list, values)) if allows_lists else values
        if any(is_nested := [isinstance(value, list | dict) for value in values]):
            shown = pd.Series(map(reprlib.repr, values), index, name=".".join(path))
            advice = "That is nested JSON. Give each record one plain value there, or select a field by a dotted path."
            raise_for_invalid(shown, is_nested, str(file), advice)
    try:
        return pd.array(pa.array(values).cast(pa.large_string()), dtype="str")
    except pa.ArrowException, OverflowError:
        return pd.Series(values, dtype=object).astype("str").array
