"""Writing of logs as plain tables, and checks of output paths."""

import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

lazy import pandas as pd
lazy import pyarrow as pa
lazy from pyarrow import csv, parquet
lazy from xopen import xopen

from uptake.errors import UptakeError

_COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
_TABLE_SUFFIXES = (".csv", ".tsv", ".parquet")


def require_writable(path: Path | None, force: bool, inputs: Iterable[Path | None] = ()) -> None:
    """Raise `UptakeError` if `path` is one of `inputs`, or exists and `force` is false. None is the standard output."""
    if path is None or not path.exists():
        return
    if path.is_dir():
        raise UptakeError(f"{path} is a directory. Give --out the name of a file.")
    if any(file and Path(file).exists() and path.samefile(file) for file in inputs):
        raise UptakeError(f"{path} is being read, and cannot be written too. Choose another --out.")
    if not force:
        raise UptakeError(f"{path} exists. Choose another --out, or pass --force to replace it.")


def require_writable_log(path: Path | None, force: bool, inputs: Iterable[Path] = ()) -> None:
    """Like `require_writable`, but also check that `write_log` knows the suffix of `path`."""
    _get_table_suffix(path)
    require_writable(path, force, inputs)


def _get_table_suffix(path: Path | None) -> str:
    if path is None:
        return ".csv"
    suffix = (Path(path.stem).suffix if path.suffix in _COMPRESSION_SUFFIXES else path.suffix).lower()
    if suffix not in _TABLE_SUFFIXES:
        raise UptakeError(f"End the name of {path} in {', '.join(_TABLE_SUFFIXES)}, and add .gz to compress it.")
    return suffix


def write_log(rows: pd.DataFrame, path: Path | None) -> None:
    """Write `rows` atomically to `path`, or to the standard output if it is None."""
    if path is None:
        _write_table(rows, sys.stdout.buffer, _get_table_suffix(path))
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent) as directory:
        with xopen(Path(directory, path.name), "wb", threads=0) as file:
            _write_table(rows, file, _get_table_suffix(path))
        Path(directory, path.name).replace(path)


def _write_table(rows: pd.DataFrame, file: IO[bytes], suffix: str) -> None:
    """Write the layout that `read_log` recognises as a converted log, whose ids are read verbatim."""
    flag_dtypes = {name: "Int8" for name, dtype in rows.dtypes.items() if dtype.kind == "b"}
    table = pa.Table.from_pandas(rows.astype(flag_dtypes), preserve_index=False)
    if suffix == ".parquet":
        parquet.write_table(table, file)
        return
    delimiter = "\t" if suffix == ".tsv" else ","
    file.write(delimiter.join(rows.columns).encode() + b"\n")
    csv.write_csv(table, file, csv.WriteOptions(include_header=False, delimiter=delimiter))
