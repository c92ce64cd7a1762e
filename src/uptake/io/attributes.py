"""Tables of user and topic attributes: a column of ids, then any columns."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from uptake.data.errors import raise_for_invalid
from uptake.data.index import MISSING_ID
from uptake.errors import UptakeError
from uptake.io.columns import LOG_NAMES, ColumnMatcher
from uptake.io.containers.detection import open_table
from uptake.io.containers.table import Frame, Source
from uptake.io.context import ReadContext
from uptake.io.id_spaces import format_examples
from uptake.io.missing_values import MARKS
from uptake.jit.arrays import Array

_MISSING_TEXTS = ["", *(MARKS - {"None", "-1", "-1.0"})]  # As attributes, those three are ordinary values.
_BOOLEANS = {"true": True, "false": False}


def read_attributes(
    source: Source, kind: str, ids: pd.Index, encode: Callable[[pd.Series, str], Array], context: ReadContext
) -> pd.DataFrame:
    """Read the attributes of the users or topics (`kind`), with one row per element of `ids`."""
    label = str(source)
    frame = _read_frame(source, kind, context)
    if frame.shape[1] < 2:
        raise UptakeError(f"{label} needs a header row, a column of {kind} ids, and a column for each attribute.")
    if frame.columns.has_duplicates:
        raise UptakeError(f"Two columns of {label} are named {frame.columns[frame.columns.duplicated()][0]!r}.")
    keys, values = frame.iloc[:, 0], frame.iloc[:, 1:]
    indices = encode(keys, label)
    if not (is_known := indices != MISSING_ID).any():
        examples = format_examples(pa.array(keys.dropna().astype("str"))) or "no ids"
        raise UptakeError(
            f"The first column of {label}, {keys.name!r}, names no {kind} of the log: it has {examples}, and the log "
            f"has {format_examples(pa.array(ids))}. Put the log's {kind} ids in the first column."
        )
    keys, values, indices = keys[is_known], values[is_known], indices[is_known]
    is_repeated = pd.Index(indices).duplicated()
    if is_repeated.any():
        is_copy = values.astype("str").set_axis(indices).rename_axis(keys.name).reset_index().duplicated().to_numpy()
        advice = f"An earlier row has the same {kind} with other values. Keep one row per {kind}."
        raise_for_invalid(keys, is_repeated & ~is_copy, label, advice)
    values = values[~is_repeated].set_axis(indices[~is_repeated])
    context.notes.add_sentence(f"Read {label}: {', '.join(values)} for {len(values):,} of {len(ids):,} {kind}s.")
    # Booleans would become objects when reindexed, and mixed objects cannot be saved with the index.
    dtypes = {
        name: "boolean" if dtype == np.bool_ else "str"
        for name, dtype in values.dtypes.items()
        if dtype in (bool, object)
    }
    return values.astype(dtypes).reindex(np.arange(len(ids))).set_axis(ids)


def _read_frame(source: Source, kind: str, context: ReadContext) -> pd.DataFrame:
    """Return the table with its ids in the first column, and with types inferred for a file's other columns."""
    if isinstance(source, Frame) and isinstance(source.data, pd.DataFrame):
        index = source.data.index
        is_id_index = index.name is not None or index.dtype.kind not in "iu"
        frame = source.data.reset_index(allow_duplicates=True) if is_id_index else source.data
        return frame.rename(columns=str).infer_objects()
    table = open_table(source, ColumnMatcher({kind: f"{LOG_NAMES[kind]} id"}, (), {}), context)
    positions = list(range(len(table.header)))
    batches = list(table.read_batches(positions, positions, context))
    if len(positions) < len(table.header):  # A JSON field first appeared in a later record.
        positions = list(range(len(table.header)))
        batches = list(table.read_batches(positions, positions, context))
    if not batches:
        raise UptakeError(f"There are no rows in {source}. Check that the export finished.")
    frame = pd.concat(batches).rename_axis(table.unit)
    names = [str(name).strip() for name in table.header]
    numbers = pd.to_numeric(frame[0], errors="coerce")
    has_row_numbers = not names[0] and len(names) > 2 and numbers.iloc[0] in (0, 1) and (numbers.diff()[1:] == 1).all()
    key, *others = positions[1:] if has_row_numbers else positions
    others = [position for position in others if names[position]]
    columns = [
        frame[key].rename(names[key] or kind),
        *(_infer_type(frame[other]).rename(names[other]) for other in others),
    ]
    return pd.concat(columns, axis="columns")


def _infer_type(values: pd.Series) -> pd.Series:
    """Convert text to numbers or Booleans if all of it is. Codes with leading zeros and long ids stay text."""
    if values.dtype != "str":
        return values.infer_objects()
    text = values.str.strip().mask(lambda text: text.isin(_MISSING_TEXTS))
    if text.count() and text.dropna().str.lower().isin(_BOOLEANS).all():
        return text.str.lower().map(_BOOLEANS).astype("boolean")
    with suppress(ValueError):
        if not text.str.match(r"0\d|\d{16}").any():
            return pd.to_numeric(text)
    return text
