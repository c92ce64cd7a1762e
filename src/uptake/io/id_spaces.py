"""Whether two sets of ids can refer to the same accounts, and how their spellings are unified."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uptake.data.id_table import IdTable, factorize_strings
from uptake.data.ids import FLOAT_ID
from uptake.errors import UptakeError, format_option
from uptake.io.context import LINE_BITS, ReadContext
from uptake.io.options import format_column_option
from uptake.io.rows import RowSet, TextColumn
from uptake.jit.arrays import Array

# An id is of the last kind whose pattern it matches.
_KINDS = {"names": "", "display names": r"\S \S", "numbers": r"^-?\d+$", "DIDs": "^did:", "URLs": "^https?://"}
_SAMPLE_SIZE = 2000
_MAX_ACCIDENTAL_OVERLAP = 0.01
_MIN_EVIDENCE_COUNT = 2  # A single id may be of an unusual kind by chance.
_SCIENTIFIC_ID = r"^\d([.,]\d+)?[Ee]\+\d\d$"


def classify_ids(ids: pa.Array) -> str:
    """Return the most common kind of `ids`, such as "numbers"."""
    sample = ids.take(np.arange(0, len(ids), len(ids) // _SAMPLE_SIZE + 1))
    return list(_KINDS)[np.bincount(_encode_kinds(sample), minlength=1).argmax()]


def count_shared_ids(first: pa.Array, second: pa.Array) -> int:
    """Return how many distinct ids both have, ignoring case, a leading @ and a float's .0."""
    table = IdTable()
    table.insert_strings(_simplify_ids(first))
    codes = table.find_codes(_simplify_ids(second))
    return len(np.unique(codes[codes >= 0]))


def differ_in_case(users: pa.Array, sources: pa.Array) -> bool:
    """Return whether most of the `sources` that match a user do so only if case is ignored."""
    sample = sources[:_SAMPLE_SIZE]
    exact_count = len(users.filter(pc.is_in(users, sample)).unique())
    if 2 * exact_count >= len(sample):
        return False
    return count_shared_ids(sample, users) - exact_count >= max(exact_count + 1, _MIN_EVIDENCE_COUNT)


def require_same_id_space(first: pa.Array, first_label: str, second: pa.Array, second_label: str, advice: str) -> None:
    """Raise `UptakeError` if the two sets of ids are of different kinds and have almost none in common."""
    kinds, smaller_count = (classify_ids(first), classify_ids(second)), min(len(first), len(second))
    if kinds[0] == kinds[1] or smaller_count < _MIN_EVIDENCE_COUNT:
        return
    if count_shared_ids(first, second) <= _MAX_ACCIDENTAL_OVERLAP * smaller_count:
        raise UptakeError(
            f"The ids do not match: {first_label} are {kinds[0]}, such as {format_examples(first)}, but {second_label} "
            f"are {kinds[1]}, such as {format_examples(second)}. {advice}"
        )


def require_consistent_files(rows: RowSet, context: ReadContext) -> None:
    """Raise `UptakeError` if some files identify their users differently from the others."""
    files = rows.locations.to_numpy() >> LINE_BITS
    users = rows["user"]
    cells = files * len(_KINDS) + _encode_kinds(users.values)[users.codes]
    counts = np.bincount(cells, minlength=(files.max() + 1) * len(_KINDS)).reshape(-1, len(_KINDS))
    main_kind = counts.sum(axis=0).argmax()
    is_different = ((counts.argmax(axis=1) != main_kind) & (counts.sum(axis=1) > _MIN_EVIDENCE_COUNT))[files]
    if is_different.any() and not is_different.all():
        first, second = (
            (users[mask].list_present(), f"the users of {context.get_label(rows.locations[mask.argmax()])}")
            for mask in (~is_different, is_different)
        )
        require_same_id_space(*first, *second, f"Choose columns of one kind with {format_column_option('user')}.")


def format_examples(ids: pa.Array) -> str:
    return ", ".join(repr(value[:40]) for value in ids[:3].to_pylist())


def restore_integer_ids(column: TextColumn) -> TextColumn:
    """Remove the .0 from a column in which every number is written like 12.0."""
    if has_float_ids(column) and not pc.any(pc.utf8_is_digit(column.values)).as_py():
        return column.map_values(pc.replace_substring_regex, FLOAT_ID, r"\1")
    return column


def has_float_ids(column: TextColumn) -> bool:
    return bool(pc.any(pc.ends_with(column.values, ".0")).as_py())


def refuse_rounded_ids(rows: RowSet, role: str, context: ReadContext) -> None:
    """Raise `UptakeError` for ids that a spreadsheet or a float has rounded, since distinct ids may have merged."""
    column = rows[role]
    if not context.options.scientific_ids and pc.any(pc.match_substring(column.values, "+")).as_py():
        advice = (
            "A spreadsheet or a float has rounded this id, so distinct ids may have merged. Export the data again with "
            f"ids as text, or choose another column with {format_column_option(role)}. If the ids really look like "
            f"this, pass {format_option('scientific_ids')}."
        )
        context.refuse_rows(rows, column.match_rows(pc.match_substring_regex, _SCIENTIFIC_ID), role, advice)
    if has_float_ids(column):
        advice = "A float cannot hold this id exactly. Export the data again with ids as text."
        context.refuse_rows(rows, column.match_rows(pc.match_substring_regex, r"^\d{16,}\.0$"), role, advice)


def unify_account_spellings(columns: Sequence[TextColumn], context: ReadContext) -> list[TextColumn]:
    """Remove a leading @ unless every id has one, and lower the screen names that occur in several cases."""
    ids = pa.concat_arrays([column.list_present() for column in columns])
    if (has_prefix := pc.starts_with(ids, "@")).true_count:
        context.caseless_users = True
        if has_prefix.false_count:
            columns = [column.map_values(pc.replace_substring_regex, "^@(.)", r"\1") for column in columns]
    if not context.caseless_users:
        return list(columns)
    ids = factorize_strings(pa.concat_arrays([column.values for column in columns]))[1]
    codes, lowered = factorize_strings(pc.utf8_lower(ids))
    repeated = lowered.filter(np.bincount(codes, minlength=len(lowered)) > 1)

    def lower_repeated(values: pa.Array) -> pa.Array:
        return pc.if_else(pc.is_in(pc.utf8_lower(values), repeated), pc.utf8_lower(values), values)

    return [column.map_values(lower_repeated) if len(repeated) else column for column in columns]


def _encode_kinds(ids: pa.Array) -> Array:
    kinds = np.zeros(len(ids), np.int64)
    for index, pattern in list(enumerate(_KINDS.values()))[1:]:
        kinds[pc.match_substring_regex(ids, pattern).to_numpy(False)] = index
    return kinds


def _simplify_ids(ids: pa.Array) -> pa.Array:
    ids = pc.utf8_lower(pc.utf8_ltrim(ids, "@"))
    return pc.if_else(pc.ends_with(ids, ".0"), pc.utf8_slice_codeunits(ids, 0, -2), ids)
