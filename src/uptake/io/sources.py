"""From the arguments of `read_log` to rows: files and frames, their formats, and the readers of those."""

from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from uptake.errors import UptakeError
from uptake.io.columns import LOG_NAMES, ColumnMatcher, Header
from uptake.io.containers.detection import open_table
from uptake.io.containers.table import Frame, Source, Table
from uptake.io.context import ReadContext, join_labels
from uptake.io.files import File
from uptake.io.id_spaces import require_consistent_files
from uptake.io.options import TABLE_OPTIONS, ReadOptions
from uptake.io.paths import expand_path
from uptake.io.readers.registry import Reader, get_readers
from uptake.io.records import sample_records
from uptake.io.rows import RowSet


@dataclass
class Sample:
    """The start of a file or frame, by which readers recognise their format."""

    source: Source
    context: ReadContext
    log_formats: frozenset[str] = frozenset()  # those of all the log's files, if they differ

    @property
    def text(self) -> str:
        """The first lines of a text file. Empty if the user has named columns, which makes it a table."""
        has_named_columns = self.context.options.columns.keys() & {"user", "topic", "text"}
        return self.source.head if isinstance(self.source, File) and not has_named_columns else ""

    @cached_property
    def records(self) -> list[dict[str, Any]]:
        """The first records of a JSON file."""
        return sample_records(self.source) if isinstance(self.source, File) and self.text else []

    @cached_property
    def matcher(self) -> ColumnMatcher:
        return ColumnMatcher(LOG_NAMES, ("user", "time"), self.context.options.columns)

    @cached_property
    def table(self) -> Table:
        return open_table(self.source, self.matcher, self.context, self.context.options.sheet)

    @property
    def header(self) -> Header:
        return self.table.header


def open_source(table: Any, label: str, options: ReadOptions) -> Source:
    """Wrap a path, a pandas frame, or any frame that exports an Arrow stream. `label` names a frame in messages."""
    if isinstance(table, pd.DataFrame):
        return Frame(table, label)
    if isinstance(table, str | PathLike):
        if (paths := expand_path(table)) != [Path(table).expanduser()]:
            raise UptakeError(f"For {label}, give one file, not the directory or pattern {table}.")
        return File(paths[0], options.encoding)
    if hasattr(table, "__arrow_c_stream__") and not isinstance(table, pd.Series):
        return Frame(pa.table(table), label)
    raise UptakeError(f"For {label}, give a path or a pandas, polars or Arrow frame, not a {type(table).__name__}.")


def list_sources(path_or_frame: Any, options: ReadOptions) -> list[Source]:
    """Return the files and frames of a log, with directories and glob patterns expanded."""
    excluded = [table for name in TABLE_OPTIONS if isinstance(table := getattr(options, name), str | PathLike)]
    sources: list[Source] = []
    for item in path_or_frame if isinstance(path_or_frame, list | tuple) else [path_or_frame]:
        if isinstance(item, str | PathLike):
            sources += [File(path, options.encoding) for path in expand_path(item, excluded)]
        else:
            sources.append(open_source(item, "the log", options))
    if not sources:
        raise UptakeError("There are no rows in an empty list of files. Name at least one file.")
    return sources


def read_sources(sources: list[Source], context: ReadContext) -> RowSet:
    """Read all `sources`. Those of one format are read together, since their records refer to each other."""
    empty = [str(source) for source in sources if isinstance(source, File) and source.is_empty]
    sources = [source for source in sources if not (isinstance(source, File) and source.is_empty)]
    if not sources:
        raise UptakeError(f"{join_labels(empty)} is empty. Check that the export finished.")
    if empty:
        context.notes.add_sentence(f"Omitted as empty: {join_labels(empty)}.")
    readers = [_select_reader(Sample(source, context)) for source in sources]
    if len(names := frozenset(reader.name for reader in readers)) > 1:
        readers = [_select_reader(Sample(source, context, names)) for source in sources]
    groups: dict[Reader, list[Source]] = {}
    for reader, source in zip(readers, sources, strict=True):
        groups.setdefault(reader, []).append(source)
    parts = [reader.read(group, context) for reader, group in groups.items()]
    rows = RowSet.concatenate(parts)
    if len(parts) > 1 and len(rows):
        context.has_verbatim_ids = False
        require_consistent_files(rows, context)
    return rows


def _select_reader(sample: Sample) -> Reader:
    readers, name, source = get_readers(), sample.context.options.format, sample.source
    if name is None:
        return next(reader for reader in readers.values() if reader.matches(sample))
    if readers[name].requires_text and not (isinstance(source, File) and source.head):
        raise UptakeError(f"{name} is a format of text files, and {source} is a table.")
    return readers[name]
