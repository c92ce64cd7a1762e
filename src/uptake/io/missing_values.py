"""Marks of missing values, such as NA, and their distinction from ids that are spelled alike."""

import pyarrow as pa
import pyarrow.compute as pc

from uptake.io.context import ReadContext
from uptake.io.rows import RowSet, TextColumn
from uptake.jit.arrays import Array

_WORDS = {"nan", "null", "undefined"}  # A large log has hashtags and screen names like these.
_POSSIBLE_IDS = _WORDS | {"NA", "NaN", "NULL", "Null", "None", "NaT", "-1", "-", "--", ".", "?"}
_IMPOSSIBLE_IDS = {"N/A", "n/a", "#N/A", "#NV", "#N/D", "#N/B", "<NA>", "<null>", "(null)", "\\N", "-nan", "-1.0"}
MARKS = frozenset(_POSSIBLE_IDS | _IMPOSSIBLE_IDS)
# A spreadsheet writes these where it has destroyed a value, for instance by evaluating @name as a formula.
_FORMULA_ERRORS = {"#NAME?", "#REF!", "#VALUE!", "#NUM!", "#NULL!", "#DIV/0!"}

_ID_ROLES = ("user", "source", "topic", "hashtags")
_MAX_RARE_SHARE = 0.001
_MARK_ADVICE = (
    "That marks a missing value. Fill it in or, if it is a real id, list the log's marks of missing values with "
    "--missing-value MARK, or say that it has none with --missing-value '' (in Python, missing_values=[])."
)


def clear_missing_values(rows: RowSet, has_nulls: bool, context: ReadContext) -> RowSet:
    """Empty the marks in optional columns, and treat a marked user or topic as a bad row."""
    options = context.options
    account_marks = topic_marks = marks = _list_marks(context)
    if options.missing_values is None and marks:
        accounts, topics = _find_real_ids(rows, has_nulls)
        account_marks, topic_marks = set() if options.no_source == "" else marks - accounts, marks - topics
        advice = "A spreadsheet has replaced the id with this error. Export the data again, with ids as text."
        for role in [role for role in _ID_ROLES if role in rows]:
            rows = context.drop_bad_rows(rows, _match_marks(rows[role], _FORMULA_ERRORS), role, advice)
    for role, role_marks in (("user", account_marks), ("topic", topic_marks)):
        if role in rows:
            rows = context.drop_bad_rows(rows, _match_marks(rows[role], role_marks), role, _MARK_ADVICE)
    source_marks = account_marks | ({options.no_source} if options.no_source else set())
    optional_marks = {"source": source_marks, "reposter": source_marks, "hashtags": topic_marks}
    for role, role_marks in (optional_marks | dict.fromkeys(("post", "original", "screen_name"), marks)).items():
        if role in rows and (found := _find_values(rows[role], role_marks)):
            hint = " (if it is an account, pass --no-source '')" if role == "source" else ""
            subject = f"Rows whose {role} is {' or '.join(map(repr, sorted(found)))}, read as empty{hint}"
            context.notes.add_count(_match_marks(rows[role], found).sum(), subject)
            rows = rows.assign_columns(**{role: rows[role].map_values(_erase_marks, found)})
    return rows


def drop_marked_follows(follows: RowSet, users: TextColumn, context: ReadContext) -> RowSet:
    """Treat a follow as a bad row if either end is a mark that is not one of the log's `users`."""
    marks = _list_marks(context) - _find_values(users, MARKS)
    for role in ("follower", "followee"):
        follows = context.drop_bad_rows(follows, _match_marks(follows[role], marks), role, _MARK_ADVICE)
    return follows


def _find_real_ids(rows: RowSet, has_nulls: bool) -> tuple[set[str], set[str]]:
    """Return the marks that `rows` show to be accounts, and those that they show to be topics.

    The evidence is one of these: the files have true nulls (`has_nulls`); an account of that name both acts and is
    reposted, while own posts have an empty source; or the mark is a lower-case word that is rare in every column.
    """
    users = _find_values(rows["user"], _POSSIBLE_IDS)
    if has_nulls:
        return users, _POSSIBLE_IDS
    columns = [rows[role] for role in _ID_ROLES if role in rows]
    words = set().union(*(_find_values(column, _WORDS) for column in columns))
    rare = {word for word in words if all(_match_marks(column, {word}).mean() <= _MAX_RARE_SHARE for column in columns)}
    has_empty_sources = bool(users) and "source" in rows and rows["source"].find_missing().any()
    return (users & rare) | (_find_values(rows["source"], users) if has_empty_sources else set()), rare


def _list_marks(context: ReadContext) -> set[str]:
    if context.options.missing_values is not None:
        return set(context.options.missing_values) - {""}
    return set() if context.has_verbatim_ids else set(MARKS)


def _to_array(marks: set[str] | frozenset[str]) -> pa.Array:
    return pa.array(marks, pa.large_string())


def _find_values(column: TextColumn, candidates: set[str] | frozenset[str]) -> set[str]:
    return set(column.values.filter(pc.is_in(column.values, _to_array(candidates))).to_pylist())


def _match_marks(column: TextColumn, marks: set[str]) -> Array:
    return column.match_rows(pc.is_in, _to_array(marks))


def _erase_marks(values: pa.Array, marks: set[str]) -> pa.Array:
    return pc.if_else(pc.is_in(values, _to_array(marks)), "", values)
