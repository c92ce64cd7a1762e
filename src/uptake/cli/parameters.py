"""Parameter types and help formatting that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Logs = Annotated[
    list[Path], typer.Argument(metavar="LOG...", help="A table or an export: files, directories or glob patterns.")
]
Table = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A .csv, .tsv or .parquet file; .gz compresses it. By default CSV is printed."),
]
Force = Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")]
Cores = Annotated[int | None, typer.Option(min=1, metavar="N", help="The number of CPU cores. By default all.")]
Seed = Annotated[int, typer.Option(min=0, metavar="N", help="The seed of every random draw.")]


def format_examples(*lines: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  uptake {line}" for line in lines)
