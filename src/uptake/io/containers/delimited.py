"""Delimited text: CSV, TSV and space-separated tables, with or without a header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from uptake.data.errors import quote_value
from uptake.errors import UptakeError
from uptake.io.columns import ColumnMatcher, has_default_labels
from uptake.io.context import ReadContext
from uptake.io.files import MAX_LINE_LENGTH, File, count_lines
from uptake.jit.threads import map_streaming

DELIMITER_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
MAX_HEADER_LINE = 50
_MAX_SAMPLED_LENGTH = 100_000
_BATCH_SIZE = 50_000
_COMMENT = re.compile(r"#\s|#$|%")
_TIME_ROLES = ("time", "followed_at")


@dataclass(frozen=True)
class Layout:
    delimiter: str
    header: list[str]
    first_line: int  # the number of the first line below the header
    has_header: bool = True
    has_row_names: bool = False  # R's write.table starts each row with a field that the header lacks
    has_quoted_text: bool = False  # R quotes all text, so an unquoted NA is a missing value

    @property
    def field_count(self) -> int:
        return len(self.header) + self.has_row_names

    def describe(self) -> str:
        position = f", header on line {self.first_line - 1}" if self.first_line > 2 else ""
        return f"text separated by {DELIMITER_NAMES[self.delimiter]}{position if self.has_header else ', no header'}"


def detect_layout(file: File, matcher: ColumnMatcher) -> Layout:
    """Find the header: the line that some delimiter splits into the most known names."""
    # The module's limit holds for the whole process; `File` enforces its own.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    lines = [line[:_MAX_SAMPLED_LENGTH] for line in file.head.split("\n", 2 * MAX_HEADER_LINE)[:-1]]
    splits = [
        Layout(delimiter, _split_line(line, delimiter), number + 1, has_quoted_text=line.startswith('"'))
        for number, line in enumerate(lines[:MAX_HEADER_LINE], 1)
        for delimiter in DELIMITER_NAMES
        if delimiter in line or delimiter == ","
    ]
    # Spaces also split prose and timestamps, so they count only where they yield column names.
    splits = [split for split in splits if split.delimiter != " " or _is_spaced_header(split.header, matcher)]
    layout = splits[matcher.find_header([split.header for split in splits])]
    columns = matcher.explicit_columns
    is_recognised = (
        matcher.count_named_columns(layout.header) > 1
        and not any(map(str.isdigit, layout.header))
        and not _COMMENT.match(lines[layout.first_line - 2])
    )
    if columns and all(isinstance(column, int) for column in columns.values()) and not is_recognised:
        return _detect_positional_layout(lines, columns)
    rows = [_split_line(line, layout.delimiter) for line in lines[layout.first_line - 1 :][:10] if line.strip()]
    if {len(row) for row in rows[:3]} != {len(layout.header) + 1}:
        return layout
    if not any(row[-1] for row in rows):  # Each row ends in a delimiter.
        return replace(layout, header=[*layout.header, ""])
    is_numbered = all(row[0] == str(number) for number, row in enumerate(rows[:3], 1))
    return replace(layout, has_row_names=layout.has_quoted_text or is_numbered)


def read_delimited(file: File, layout: Layout, positions: list[int], context: ReadContext) -> Iterator[pd.DataFrame]:
    """Yield batches of the columns at `positions` as text, indexed by line number.

    Arrow reads the blocks in which every line is one complete row. From the first other block on, the `csv` module
    takes over, since it distinguishes a quoted line break from an unclosed quote and tracks line numbers.
    """
    blocks = (block for block in _read_blocks_from(file, layout.first_line) if not block[1].isspace())
    for first_line, batch in map_streaming(lambda block: (block[0], _parse_block(block[1], layout, positions)), blocks):
        if batch is None:
            lines = chain.from_iterable(io.StringIO(block.decode()) for _, block in _read_blocks_from(file, first_line))
            yield from batch_rows(_parse_lines(file, lines, first_line, layout, context), positions)
            return
        yield batch.set_axis(pd.RangeIndex(first_line, first_line + len(batch)))


def batch_rows(rows: Iterator[tuple[int, Sequence[str]]], positions: list[int]) -> Iterator[pd.DataFrame]:
    """Convert numbered rows to frames of the cells at `positions`, indexed by row number."""
    while batch := list(islice(rows, _BATCH_SIZE)):
        columns = {position: pd.array([row[position] for _, row in batch], "str") for position in positions}
        yield pd.DataFrame(columns, pd.Index([number for number, _ in batch]))


def _split_line(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True))


def _is_spaced_header(cells: list[str], matcher: ColumnMatcher) -> bool:
    return not any(cell[-1:] in ",;:.!?" for cell in cells if cell) and matcher.count_named_columns(cells) > 1


def _detect_positional_layout(lines: list[str], columns: dict) -> Layout:
    """Detect the layout of a table whose `columns` are all positions, and whose header is absent or unknown."""
    numbered = [(number, line) for number, line in enumerate(lines, 1) if line.strip() and not _COMMENT.match(line)]
    numbered = numbered or [(1, lines[0])]
    widths = {
        delimiter: Counter(len(_split_line(line, delimiter)) for _, line in numbered).most_common(1)[0][0]
        for delimiter in DELIMITER_NAMES
    }
    delimiter = max(widths, key=lambda delimiter: min(widths[delimiter], max(columns.values()) + 1))
    width = widths[delimiter]
    split_lines = [(number, _split_line(line, delimiter)) for number, line in numbered]
    (number, first), *others = [(number, row) for number, row in split_lines if len(row) == width]

    def is_name_above_numbers(role: str, position: int) -> bool:
        pattern = r".*\d.*" if role in _TIME_ROLES else r"[\d.]+"
        cells = [row[position] for _, row in others if position < width and row[position]]
        is_numeric = bool(cells) and all(re.fullmatch(pattern, cell) for cell in cells)
        return is_numeric and bool(re.fullmatch(r"\D{3,}|id|ID", first[position]))

    if has_default_labels(first) or any(is_name_above_numbers(*item) for item in columns.items()):
        return Layout(delimiter, first, number + 1)
    return Layout(delimiter, [f"column {position}" for position in range(width)], numbered[0][0], has_header=False)


def _read_blocks_from(file: File, start_line: int) -> Iterator[tuple[int, bytes]]:
    for first_line, block in file.read_blocks():
        if first_line < start_line:
            first_line, block = start_line, block.split(b"\n", start_line - first_line)[-1]
        if block:
            yield first_line, block


def _parse_block(block: bytes, layout: Layout, positions: list[int]) -> pd.DataFrame | None:
    """Parse `block` with Arrow, or return None unless every line is one complete row."""
    delimiter, has_quotes = layout.delimiter, b'"' in block
    if delimiter == " " and (b"  " in block or b"\n " in block or b" \n" in block):
        return None
    if has_quotes and f'{delimiter} "'.encode() in block:
        return None
    names = [str(position) for position in range(-layout.has_row_names, len(layout.header))]
    selected = list(map(str, positions))
    conversion = arrow_csv.ConvertOptions(
        check_utf8=False,
        include_columns=selected,
        column_types=dict.fromkeys(selected, pa.large_string()),
        null_values=["NA"],
        strings_can_be_null=layout.has_quoted_text,
        quoted_strings_can_be_null=False,
    )
    # Many writers of TSV never quote, so that a quote at the start of a text does not open a field.
    for quote_char in ('"', False) if delimiter == "\t" and has_quotes else ('"',):
        try:
            table = arrow_csv.read_csv(
                pa.py_buffer(block + b"\n"),  # The added line becomes a row unless a quote is still open.
                arrow_csv.ReadOptions(column_names=names, block_size=len(block) + 2, use_threads=False),
                arrow_csv.ParseOptions(delimiter=delimiter, quote_char=quote_char, ignore_empty_lines=False),
                conversion,
            )
        except pa.ArrowInvalid:
            continue
        if not has_quotes or len(table) == count_lines(block) + 1:
            return table[:-1].to_pandas(use_threads=False).set_axis(positions, axis="columns")
    return None


def _parse_lines(
    file: File, lines: Iterable[str], first_line: int, layout: Layout, context: ReadContext
) -> Iterator[tuple[int, list[str]]]:
    delimiter, width, line = layout.delimiter, layout.field_count, first_line
    lines = map(str.strip, lines) if delimiter == " " else lines
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            next_line = first_line + reader.line_num
            spanned_lines = delimiter.join(row).split("\n") if next_line > line + 1 and delimiter in "\t|" else ()
            if spanned_lines and all(part.count(delimiter) == width - 1 for part in spanned_lines):
                raise csv.Error("the following lines are complete rows")
            if len(row) == width:
                yield line, row[1:] if layout.has_row_names else row
            elif "".join(row).strip():
                context.report_bad_rows(
                    1,
                    f"Line {line} of {file}, {quote_value(delimiter.join(row))}, has {len(row)} fields where the "
                    f"header has {width}. Put quotes around values that contain {DELIMITER_NAMES[delimiter]}, or "
                    "remove the line.",
                )
            line = next_line
    except csv.Error as error:
        raise UptakeError(
            f"Line {line} of {file} opens a quote that does not close at the end of a value ({error}). "
            'Put the whole value in quotes, and write a quote inside it as "".'
        ) from None
