"""Conversion of ids of any type to normalised text."""

import re
import unicodedata
from collections.abc import Iterable

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from uptake.data.errors import raise_for_invalid
from uptake.errors import UptakeError

FLOAT_ID = r"^(\d{1,15})\.0$"  # pandas writes a column of integers with gaps as floats

_MAX_EXACT_INTEGER_BY_FLOAT_SIZE = {4: 2**24, 8: 2**53}


def require_columns(frame: pd.DataFrame, columns: Iterable[str], label: str) -> None:
    """Raise `UptakeError` unless `frame`, which messages call `label`, has all `columns`."""
    if missing := [column for column in columns if column not in frame]:
        found = ", ".join(map(str, frame.columns)) or "none"
        raise UptakeError(f"No column {missing[0]!r} in {label}. Its columns are: {found}. Rename or add one.")


def require_ids(values: pd.Series, label: str) -> None:
    """Raise `UptakeError` if one of `values` is missing or blank."""
    is_blank = values.isna() | (values.astype("str").str.strip() == "")
    raise_for_invalid(values, is_blank, label, "Fill it in or remove the row.")


def cast_ids(values: pd.Series, label: str) -> pa.ChunkedArray:
    """Cast ids of any type to text without normalising them. A missing id becomes the empty string."""
    if isinstance(values.dtype, pd.CategoricalDtype) or values.dtype == object:
        values = values.astype(object)
        if pd.api.types.infer_dtype(values) not in ("string", "integer"):
            is_list = values.map(pd.api.types.is_list_like)
            raise_for_invalid(values, is_list, label, "Give each row one value, and repeat the row for several.")
            is_float = values.map(pd.api.types.is_float).to_numpy(bool)
            values[is_float] = cast_ids(values[is_float].astype(float), label).to_numpy()
    if pd.api.types.is_float_dtype(values):
        limit = _MAX_EXACT_INTEGER_BY_FLOAT_SIZE.get(values.dtype.itemsize, 0)
        is_inexact = values.notna() & ((values.abs() >= limit) | (values % 1 != 0))
        raise_for_invalid(values, is_inexact, label, "A float cannot hold this id exactly: read the column as text.")
        values = values.astype("Int64")
    text = pa.array(values if pd.api.types.is_integer_dtype(values) else values.astype("str"))
    return pa.chunked_array(text if isinstance(text, pa.ChunkedArray) else [text]).cast(pa.large_string()).fill_null("")


def normalize_strings(strings: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Remove invisible differences: trim whitespace, compose accents (NFC) and unify line endings."""
    strings = pc.utf8_trim_whitespace(strings)
    strings = strings.combine_chunks() if isinstance(strings, pa.ChunkedArray) else strings
    is_affected = pc.invert(pc.ascii_is_printable(strings))
    affected = strings.filter(is_affected).to_pylist()
    composed = [unicodedata.normalize("NFC", re.sub("\r\n?", "\n", string)) for string in affected]
    return pc.replace_with_mask(strings, is_affected, pa.array(composed, strings.type)) if composed else strings


def fold_case(strings: pa.Array) -> pa.Array:
    """Return `strings` in NFKC and case-folded, as hashtags and screen names are compared."""
    is_non_ascii = pc.invert(pc.string_is_ascii(strings))
    folded = [unicodedata.normalize("NFKC", string).casefold() for string in strings.filter(is_non_ascii).to_pylist()]
    strings = pc.ascii_lower(strings)
    return pc.replace_with_mask(strings, is_non_ascii, pa.array(folded, strings.type)) if folded else strings
