"""The size of a log, from which jobs derive their memory and runtime."""

from pathlib import Path

from uptake.pipeline.config.datasets import DatasetConfig

_TEXT_BYTES_PER_ROW = {".csv": 20, ".tsv": 20, ".txt": 20, ".dat": 20, ".json": 100, ".jsonl": 100}
_COMPRESSED_BYTES_PER_ROW = 6


def estimate_row_count(dataset: DatasetConfig) -> float:
    """Return a high estimate from the sizes of the files, since resources are requested before the log is read."""
    return (dataset.simulate or {}).get("rows", 0) + sum(
        path.stat().st_size / _TEXT_BYTES_PER_ROW.get(path.suffix.lower(), _COMPRESSED_BYTES_PER_ROW)
        for path in map(Path, dataset.input_files)
    )
