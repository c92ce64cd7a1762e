"""The state that all readers share during one call of `read_log`."""

from dataclasses import dataclass, field, replace
from typing import SupportsInt

import numpy as np
import pandas as pd

from uptake.data.errors import InvalidRowError, describe_value
from uptake.data.notes import Notes
from uptake.data.timestamps import INVALID_TIME, TimestampParser
from uptake.errors import UptakeError, format_option
from uptake.io.options import ReadOptions
from uptake.io.rows import RowSet
from uptake.jit.arrays import Array

LINE_BITS = 40  # A location is the index of its file, shifted by this, plus its line number.
_MAX_LISTED_FILES = 3


@dataclass
class ReadContext:
    """The options, what has been noted and skipped so far, and what readers found out about the ids."""

    options: ReadOptions
    notes: Notes = field(default_factory=Notes)
    ignored_columns: dict[str, None] = field(default_factory=dict)
    date_order: str | None = None  # the order of day and month that the log's files agree on
    caseless_users: bool = False
    caseless_topics: bool = False
    has_verbatim_ids: bool = False  # whether all files were written by `uptake convert`
    first_skipped: str | None = None
    _files: list[tuple[str, str]] = field(default_factory=list)
    _labels_by_layout: dict[str, list[str]] = field(default_factory=dict)

    def register_file(self, label: str, layout: str, unit: str = "line") -> int:
        """Note that the file `label` is read as `layout`, and return the offset of its locations."""
        self._labels_by_layout.setdefault(layout, []).append(label)
        self._files.append((unit, label))
        return len(self._files) - 1 << LINE_BITS

    def get_label(self, location: int) -> str:
        return self._files[location >> LINE_BITS][1]

    def describe_location(self, location: int) -> str:
        unit, label = self._files[location >> LINE_BITS]
        return f"{unit} {location % 2**LINE_BITS} of {label}"

    def list_notes(self) -> list[str]:
        layouts = [f"Read {join_labels(labels)} as {layout}." for layout, labels in self._labels_by_layout.items()]
        return layouts + self.notes.list_sentences()

    def describe_row(self, rows: RowSet, is_selected: Array, role: str) -> str:
        """Return a sentence that names the first selected row and its text in the column `role`."""
        row = int(np.argmax(is_selected))
        return describe_value(self.describe_location(rows.locations[row]), role, rows.get_text(role).get_value(row))

    def refuse_rows(self, rows: RowSet, is_refused: Array, role: str, advice: str) -> None:
        """Raise for rows that show a fault of the whole file, which skipping them would not fix."""
        if is_refused.any():
            raise UptakeError(f"{self.describe_row(rows, is_refused, role)} {advice}")

    def drop_bad_rows(self, rows: RowSet, is_bad: Array, role: str, advice: str) -> RowSet:
        if is_bad.any():
            self.report_bad_rows(is_bad.sum(), f"{self.describe_row(rows, is_bad, role)} {advice}")
        return rows.drop_rows(is_bad)

    def report_bad_rows(self, count: SupportsInt, message: str) -> None:
        """Raise `message` or, if `on_bad_rows` is "skip", count the rows. The caller then omits them."""
        if self.options.on_bad_rows != "skip":
            raise UptakeError(f"{message} To omit such rows, pass {format_option('on_bad_rows', 'skip')}.") from None
        self.notes.add_count(count, "Bad rows skipped", is_warning=True)
        if self.first_skipped is None:
            self.first_skipped = message
            self.notes.add_sentence(f"The first of them: {message}")

    def create_parser(self, label: str) -> TimestampParser:
        return TimestampParser(label, self.options.time_format, self.options.timezone, self.notes, self.date_order)

    def parse_times(self, parser: TimestampParser, values: pd.Series, zones: pd.Series | None = None) -> Array:
        """Parse a column of times. Those of skipped rows are `INVALID_TIME`."""
        try:
            return parser.parse_column(values, zones)
        except InvalidRowError as error:
            times = replace(parser, is_lenient=True).parse_column(values, zones)
            self.report_bad_rows(np.count_nonzero(times == INVALID_TIME), str(error))
            return times


def join_labels(labels: list[str]) -> str:
    """Join the names of files for a message, abbreviating a long list."""
    if len(labels) > _MAX_LISTED_FILES:
        return f"{labels[0]} and {len(labels) - 1:,} more files"
    return ", ".join(labels)
