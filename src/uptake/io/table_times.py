"""The time of each row of a table: from one column, or from a date, a time of day and a zone."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from uptake.data import date_text
from uptake.data.notes import Notes
from uptake.data.timestamps import INVALID_TIME
from uptake.durations import DAY, MIN_TIME
from uptake.io.context import ReadContext
from uptake.io.missing_values import MARKS
from uptake.io.rows import TextColumn
from uptake.io.table_content import TableContent, find_blank_values
from uptake.jit.arrays import Array

_SAMPLE_SIZE = 100
_YEAR = 365 * DAY
_DATE = (
    r"\d{4}[-/.]\d|\d[-/.] ?\d\d?[-/.] ?\d{4}|\d/\d\d?/\d\d"
    r"|\d[ -][A-Za-z]{3}[a-z]*\.?,?[ -]\d\d(?:[^:]|$)|[A-Za-z]{3}\.? \d\d?(?:[, ]|$)"
)
_SHORT_DATE = r"^\d\d?[-.]\d\d?[-.]\d\d$|^(?:19|20)\d{6}(?:\.0)?$"  # taken for a date only in the date's own column
_MIDNIGHT = r"[T ]00:00(?::00(?:\.0+)?)?(?:Z|\+00:?00)?$"
_UNIX_TIME = r"^\d{9,}|^\d\.\d+[eE]\+"
_TOTAL_LABEL = re.compile(r"(?i)(?:grand |sub)?(?:totals?|totale|sum|summe|gesamt\w*|count)\b.{0,20}")


def find_date_order(tables: list[TableContent]) -> str | None:
    """Return the order of day and month that the dates of `tables` show, unless they show none or both."""
    orders = set()
    for values in (table.get_times(role) for table in tables for role in ("time", "date")):
        if values is not None and any(re.match(date_text.NUMERIC_DATE, text) for text in _sample_text(values)):
            orders.add(date_text.infer_date_order(date_text.split_numeric_dates(values.astype("str"))[1]))
    return orders.pop() if len(orders := orders - {None}) == 1 else None


def parse_table_times(table: TableContent, context: ReadContext) -> tuple[Array, list[str]]:
    """Return each row's time, and the roles of the columns used. A row to omit has `INVALID_TIME`."""
    values, roles = _combine_date_and_clock(table, context.options.time_format)
    zones = None
    if "timezone" in table.positions:
        column = table.get_column(table.positions["timezone"][0])
        zones, roles = column.to_series().mask(lambda zone: zone.isin(MARKS), ""), [*roles, "timezone"]
    parser = context.create_parser(str(table.source))
    if not _ends_with_total(table, values, context):
        return context.parse_times(parser, values, zones), roles
    context.notes.add_count(1, "Rows of totals omitted from the end of a table")
    return np.append(
        context.parse_times(parser, values[:-1], zones if zones is None else zones[:-1]), INVALID_TIME
    ), roles


def parse_optional_times(table: TableContent, role: str, context: ReadContext) -> Array:
    """Return the times in the column `role`: `MIN_TIME` where there is none, `INVALID_TIME` in a row to omit."""
    times = np.full(len(table.lines), MIN_TIME)
    if (values := table.get_times(role)) is not None:
        is_given = ~find_blank_values(values) & ~values.isin(MARKS).to_numpy()
        times[is_given] = context.parse_times(
            context.create_parser(str(table.source)), values[is_given].infer_objects()
        )
    return times


def _sample_text(values: pd.Series) -> list[str]:
    texts = (str(value).strip() for value in values.iloc[:: max(1, len(values) // _SAMPLE_SIZE)].tolist())
    return [text for text in texts if any(map(str.isdigit, text))]


def _is_mostly(values: pd.Series | None, pattern: str) -> bool:
    texts = [] if values is None else _sample_text(values)
    return 2 * sum(bool(re.search(pattern, text)) for text in texts) > len(texts)


def _combine_date_and_clock(table: TableContent, time_format: str | None) -> tuple[pd.Series, list[str]]:
    time, date, clock = (table.get_times(role) for role in ("time", "date", "clock"))
    assert time is not None
    if (date is None and clock is None) or _is_mostly(time, _UNIX_TIME):
        return time, ["time"]
    if _is_mostly(time, _DATE if date is not None else f"{_DATE}|{_SHORT_DATE}"):
        date, roles = time, ["time", "clock"]
    elif _is_mostly(date, f"{_DATE}|{_SHORT_DATE}") and not (time_format or "").endswith("seconds"):
        clock, roles = time, ["date", "time"]
    elif _is_mostly(date, _UNIX_TIME) and _is_mostly(time, r"^\d\d?:\d\d"):
        clock, roles = None, ["date"]
    else:
        return time, ["time"]
    assert date is not None
    if clock is None or any(re.search(r"\d:\d\d", re.sub(_MIDNIGHT, "", text)) for text in _sample_text(date)):
        return date, roles[:1]
    days = date.astype("str").str.strip().str.replace(_MIDNIGHT, "", regex=True)
    clocks = clock.astype("str").str.strip()
    if "%" not in (time_format or ""):
        days, clocks = (
            days.str.replace(r"^(\d{4})(\d\d)(\d\d)(?:\.0)?$", r"\1-\2-\3", regex=True),
            _format_clocks(clocks),
        )
    # A date without its time of day must not be read as midnight.
    return days + " " + clocks.where(clocks.fillna("") != "", "(no time of day)").array, roles


def _format_clocks(clocks: pd.Series) -> pd.Series:
    """Rewrite a column of times of day with colons, including hours, 0930, 93000 and a spreadsheet's 0.3958."""
    clocks = clocks.str.replace(r"^(?:0 days|1899-12-3\d|1900-01-01)[ T]", "", regex=True)
    numbers = pd.to_numeric(clocks.str.replace(",", "."), errors="coerce")
    if numbers.between(0, 1, "left").sum() == numbers.count() and clocks.str.contains(r"[.,]\d{3}").any():
        return pd.to_datetime((numbers * 86_400).round(), unit="s").dt.strftime("%H:%M:%S")
    digits = clocks.str.removesuffix(".0")
    if (is_compact := digits.str.fullmatch(r"\d{1,6}")).sum() == numbers.count() > 0:
        width = int(digits[is_compact].str.len().max() + 1) // 2 * 2
        padded = (digits.str.zfill(width) + "0" * (6 - width)).str.replace(r"(..)(..)(..)", r"\1:\2:\3", regex=True)
        return padded.where(is_compact, clocks)
    # A column of numbers has lost trailing zeros: 9.3 was 9.30. If all are quarters, they may be decimal hours.
    if numbers.count() and not clocks.str.contains(r"[.,]\d{3}").any() and not ((numbers * 4) % 1 == 0).all():
        clocks = numbers.map("{:.2f}".format).where(numbers.notna(), clocks)
    return date_text.normalize_clocks(clocks)


def _ends_with_total(table: TableContent, times: pd.Series, context: ReadContext) -> bool:
    """Return whether the last row has no time near those of the other rows, and a label such as "Total"."""
    if len(times) < 2:
        return False
    parser = replace(context.create_parser(str(table.source)), notes=Notes(), is_lenient=True)
    first, previous, last = parser.parse(times.iloc[[0, -2, -1]]).tolist()
    if last != INVALID_TIME and min(first, previous) - _YEAR <= last <= max(first, previous) + _YEAR:
        return False
    cells = [column.get_value(-1) for column in table.columns.values() if isinstance(column, TextColumn)]
    if 0 not in table.columns:
        cells += table.peek_columns([0], is_last=True)[0].astype("str").fillna("").iloc[-2:].tolist()
    return any(_TOTAL_LABEL.fullmatch(cell) for cell in [*cells, str(times.iloc[-1])])
