"""The steps that all tables of a log share: from their columns to checked rows with resolved sources."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uptake.data.timestamps import INVALID_TIME
from uptake.errors import UptakeError, format_option
from uptake.io import id_spaces
from uptake.io.column_choice import FALSE_WORDS, TRUE_WORDS, Candidate, choose_columns
from uptake.io.columns import is_caseless_column, normalize_name
from uptake.io.context import ReadContext, join_labels
from uptake.io.missing_values import MARKS, clear_missing_values
from uptake.io.options import FLAGS, format_column_option
from uptake.io.reposts import encode_types, resolve_reposts
from uptake.io.rows import UNKNOWN, RowSet, TextColumn
from uptake.io.table_content import TableContent
from uptake.io.table_times import find_date_order, parse_optional_times, parse_table_times
from uptake.jit.arrays import Array

_TIME_ROLES = ("time", "date", "clock", "timezone", "reposted_at")
_ID_ROLES = ("user", "source", "reposter", "post", "original")
_CLIENT_APP = r"^(<a href=.*>)?Twitter (for|Web) "
_DEVICES = r"(?i)^(web|web ?app|app|api|android|ios|iphone|ipad|phone|mobile|desktop|tablet|browser|tweetdeck|other)$"


def combine_tables(tables: list[TableContent], context: ReadContext) -> RowSet:
    """Combine a log's tables into rows whose `source` is resolved. What needs evidence is judged over all tables."""
    context.date_order = context.date_order or find_date_order(tables)
    groups: dict[tuple, list[TableContent]] = {}
    for table in tables:
        key = tuple((role, *map(table.get_name, found)) for role, found in table.positions.items())
        groups.setdefault(key, []).append(table)
    parts, ignored_names = [], []
    for group in groups.values():
        choices = choose_columns(group)
        for table in group:
            rows, ignored = _build_rows(table, choices, context)
            parts.append(rows)
            ignored_names.append(ignored)
    _require_source_columns(parts, ignored_names, context)
    rows = clear_missing_values(RowSet.concatenate(parts), all(table.has_nulls for table in tables), context)
    rows = context.drop_bad_rows(rows, rows["user"].find_missing(), "user", "Fill it in or remove the row.")
    if not context.has_verbatim_ids:
        for role in [role for role in (*_ID_ROLES, "topic") if role in rows]:
            id_spaces.refuse_rounded_ids(rows, role, context)
        if len(parts) > 1 and len(rows):
            id_spaces.require_consistent_files(rows, context)
    rows = resolve_reposts(rows, context)
    if "source" in rows and not context.has_verbatim_ids:
        _require_account_sources(rows, join_labels([str(table.source) for table in tables]), context)
    return rows


def _build_rows(table: TableContent, choices: dict[str, Candidate], context: ReadContext) -> tuple[RowSet, set[str]]:
    """Return the rows of one table with parsed times and flags, and the names of its ignored columns."""
    times, time_roles = parse_table_times(table, context)
    positions = {
        role: table.positions[candidate_role][rank]
        for role, (candidate_role, rank) in choices.items()
        if role not in _TIME_ROLES or role in (*time_roles, "reposted_at")
    }
    columns = {role: table.get_column(position) for role, position in positions.items() if role not in _TIME_ROLES}
    if not context.has_verbatim_ids:
        restored = {role: id_spaces.restore_integer_ids(columns[role]) for role in _ID_ROLES if role in columns}
        if not id_spaces.has_float_ids(restored["user"]):  # Otherwise ".0" is part of some ids.
            columns |= restored
    columns["time"] = times
    if "reposted_at" in positions:
        columns["reposted_at"] = parse_optional_times(table, "reposted_at", context)
        times = np.minimum(times, columns["reposted_at"])

    names = {role: table.get_name(position) for role, position in positions.items()}
    context.caseless_users |= any(is_caseless_column(names.get(role, "")) for role in ("user", "source"))
    ignored = [table.get_name(index) for index in range(len(table.table.header)) if index not in positions.values()]
    context.ignored_columns |= dict.fromkeys(filter(None, ignored))
    used = ", ".join(role if name == role else f"{role} from {name!r}" for role, name in names.items())
    offset = context.register_file(str(table.source), f"a table ({table.table.container}): {used}", table.table.unit)
    rows = RowSet(columns, table.lines + offset).drop_rows(times == INVALID_TIME)

    for flag in [flag for flag in FLAGS if flag in rows]:
        rows = _parse_flag(rows, flag, context)
    if "is_repost" in rows:
        is_repost = _encode_booleans(rows["is_repost"])
        # A column named just "retweet" may be about other users' retweets, so its 0 says nothing.
        is_trusted = normalize_name(names["is_repost"]) not in ("retweet", "repost", "retweeted", "reposted")
        rows = rows.assign_columns(is_repost=is_repost if is_trusted else np.where(is_repost == 1, is_repost, UNKNOWN))
    if "type" in rows:
        rows = encode_types(rows, context)
    return rows, set(filter(None, ignored))


def _encode_booleans(column: TextColumn) -> Array:
    lowered = column.map_values(pc.utf8_lower)
    is_true, is_false = (lowered.match_rows(pc.is_in, pa.array(words)) for words in (TRUE_WORDS, FALSE_WORDS))
    return np.select([is_true, is_false], [1, 0], UNKNOWN).astype(np.int8)


def _parse_flag(rows: RowSet, flag: str, context: ReadContext) -> RowSet:
    values = _encode_booleans(rows[flag])
    is_bad = (values == UNKNOWN) & ~rows[flag].match_rows(pc.is_in, pa.array([*MARKS, ""]))
    if not context.has_verbatim_ids and (values == 1).any() and not (values == 0).any():
        values[rows[flag].find_missing()] = 0  # A column of ones and blanks writes false as a blank.
    return context.drop_bad_rows(rows, is_bad, flag, "Write 1 or 0.").assign_columns(**{flag: values[~is_bad]})


def _require_source_columns(parts: list[RowSet], ignored_names: list[set[str]], context: ReadContext) -> None:
    """Refuse a table that lacks the others' source column and has an unknown column, which may hold its sources."""
    has_sources = [any(role in rows for role in ("source", "original", "reposter", "text")) for rows in parts]
    known_names = set().union(*(names for names, has in zip(ignored_names, has_sources, strict=True) if has))
    for rows, names, has_source in zip(parts, ignored_names, has_sources, strict=True):
        if any(has_sources) and not has_source and len(rows):
            label = context.get_label(rows.locations[0])
            if unknown := sorted(names - known_names):
                raise UptakeError(
                    f"{label} has no source column, unlike the other files, so its reposts would become own posts. If "
                    f"one of {', '.join(map(repr, unknown[:10]))} holds its sources, rename it to 'source'. If it has "
                    "only own posts, add an empty column 'source'."
                )
            context.notes.add_count(len(rows), "Rows read as own posts, since their file has no source column")


def _require_account_sources(rows: RowSet, label: str, context: ReadContext) -> None:
    users, sources = rows["user"].list_present(), rows["source"].list_present()
    advice = (
        f"That is an app, not the reposted account. Choose the source column with {format_column_option('source')}, "
        f"switch it off with --column source=, or pass {format_option('format', 'tweet-table')} to find retweets by "
        "text."
    )
    if pc.any(pc.match_substring(sources, "Twitter ")).as_py():
        context.refuse_rows(rows, rows["source"].match_rows(pc.match_substring_regex, _CLIENT_APP), "source", advice)
    if pc.all(pc.match_substring_regex(sources[:100], _DEVICES)).as_py() and not id_spaces.count_shared_ids(
        users, sources
    ):
        context.refuse_rows(rows, ~rows["source"].find_missing(), "source", advice)
    context.caseless_users |= id_spaces.differ_in_case(users, sources)
    advice = f"Choose columns of one kind with {format_column_option('user')} and --column source=NAME."
    id_spaces.require_same_id_space(users, f"the users of {label}", sources, "the sources", advice)
