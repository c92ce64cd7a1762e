"""Excel workbooks."""

import zipfile
from collections.abc import Iterator
from itertools import islice

import pandas as pd
lazy from openpyxl import load_workbook

from uptake.errors import UptakeError, format_option
from uptake.io.columns import ColumnMatcher
from uptake.io.containers.delimited import MAX_HEADER_LINE, batch_rows
from uptake.io.containers.table import Table
from uptake.io.files import File
from uptake.validation import validate_choice

_MAX_SPREADSHEET_DIGITS = 15


def open_workbook(file: File, matcher: ColumnMatcher, sheet: str | None) -> Table:
    def read_rows(title: str | None = None, row_count: int | None = None) -> Iterator[tuple[str, int, list[str]]]:
        """Yield the sheet's title, the number and the cells of each row, from the sheet `title` or from all."""
        try:
            with file.open_seekable() as content:
                file.check_size(sum(member.file_size for member in zipfile.ZipFile(content).infolist()))
                for worksheet in load_workbook(content, read_only=True, data_only=True).worksheets:
                    worksheet.reset_dimensions()  # Some programs record them wrongly.
                    for number, row in enumerate(islice(worksheet.values, row_count), 1):
                        if title not in (None, worksheet.title):
                            break
                        yield worksheet.title, number, list(map(_format_cell, row))
        except UptakeError:
            raise
        except Exception as error:  # openpyxl propagates whatever its parsers raise.
            raise UptakeError(f"{file} cannot be read as an Excel workbook ({error}). Save it again.") from None

    heads: dict[str, list[list[str]]] = {}
    for title, _, cells in read_rows(row_count=MAX_HEADER_LINE):
        heads.setdefault(title, []).append(cells)
    if not heads:
        raise UptakeError(f"{file} is empty. Check that the export finished.")
    header_indices = {title: matcher.find_header(rows) for title, rows in heads.items()}
    roles = {title: matcher.find_candidates(heads[title][index]).keys() for title, index in header_indices.items()}
    complete = [title for title in heads if matcher.required_roles and set(matcher.required_roles) <= roles[title]]
    if sheet is None and len(complete) > 1:
        raise UptakeError(
            f"The sheets {', '.join(map(repr, complete))} of {file} could each be the table. "
            f"Choose one, as in {format_option('sheet', complete[0])}."
        )
    chosen = (
        validate_choice(sheet, heads, "sheet") if sheet else max(complete or heads, key=lambda key: len(roles[key]))
    )
    header_index = header_indices[chosen]
    header = heads[chosen][header_index]

    def read_batches(positions: list[int], *_: object) -> Iterator[pd.DataFrame]:
        rows = islice(read_rows(chosen), header_index + 1, None)
        return batch_rows(((number, cells + [""] * len(header)) for _, number, cells in rows), positions)

    return Table(f"sheet {chosen!r} of a workbook", "row", header, read_batches)


def _format_cell(value: object) -> str:
    if isinstance(value, int | float) and abs(value) >= 10**_MAX_SPREADSHEET_DIGITS:
        return f"{value:.15E}"  # As an id it has lost digits, and this notation is refused.
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)
