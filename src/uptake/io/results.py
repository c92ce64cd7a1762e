"""Result tables as CSV."""

import re
from collections.abc import Iterable
from os import PathLike

import pandas as pd

FilePath = str | PathLike[str]

_FORMULA_START = r"(?=\s*[=+\-@]|[\t\r])"


def write_csv(table: pd.DataFrame, path: FilePath) -> None:
    table.to_csv(path, index=False, lineterminator="\n")


def write_spreadsheet_csv(table: pd.DataFrame, path: FilePath) -> None:
    """Write `table` as CSV, with `'` before any text that a spreadsheet would evaluate as a formula."""
    escaped = table.rename(columns=_escape_formula)
    for index, dtype in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            escaped.isetitem(index, table.iloc[:, index].map(_escape_formula))
    write_csv(escaped, path)


def unescape_formulas(column: pd.Series) -> pd.Series:
    """Remove the `'` that `write_spreadsheet_csv` added to a column of text."""
    return column.str.replace(re.compile(f"^'(?='*{_FORMULA_START})"), "", regex=True)


def read_csv(path: FilePath) -> pd.DataFrame:
    """Read a result table. Only an empty field is missing, since `NAN` is a measure; an empty note stays text."""
    text_dtypes = dict.fromkeys(("note", "as_good"), "str")
    table = pd.read_csv(path, dtype=text_dtypes, keep_default_na=False, na_values=[""])
    return table.fillna(dict.fromkeys(text_dtypes, ""))


def read_csvs(paths: Iterable[FilePath]) -> pd.DataFrame:
    return pd.concat(map(read_csv, paths), ignore_index=True)


def _escape_formula(value: object) -> object:
    # Text that already looks escaped is escaped again, which keeps the escaping reversible.
    return re.sub(f"^(?='*{_FORMULA_START})", "'", value) if isinstance(value, str) else value
