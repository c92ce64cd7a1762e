"""Parquet files that carry a typed summary in their schema metadata."""

import msgspec
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from uptake.io.results import FilePath

_METADATA_KEY = b"uptake"


def write_parquet(frame: pd.DataFrame, summary: msgspec.Struct, path: FilePath) -> None:
    table = pa.Table.from_pandas(frame)
    metadata = table.schema.metadata | {_METADATA_KEY: msgspec.json.encode(summary)}
    parquet.write_table(table.replace_schema_metadata(metadata), path)


def read_summary[Summary](path: FilePath, summary_type: type[Summary]) -> Summary:
    """Read the summary that `write_parquet` stored, without reading the rows."""
    return msgspec.json.decode(parquet.read_schema(path).metadata[_METADATA_KEY], type=summary_type)
