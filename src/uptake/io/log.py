"""`read_log`: read the rows, select among them, encode their ids and index them."""

import inspect
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from uptake.data.build import build_index, gather_values
from uptake.data.id_table import argsort_strings, factorize_strings
from uptake.data.ids import normalize_strings
from uptake.data.index import MISSING_ID, Rows
from uptake.data.log import Log
from uptake.data.ordering import sort_unique_rows
from uptake.errors import UptakeError
from uptake.io.attributes import read_attributes
from uptake.io.context import ReadContext, join_labels
from uptake.io.follows import read_follows, require_shared_users
from uptake.io.id_spaces import unify_account_spellings
from uptake.io.options import FLAGS, ReadOptions, format_column_option
from uptake.io.rows import UNKNOWN, RowSet, TextColumn
from uptake.io.selection import parse_time_range, select_rows
from uptake.io.sources import list_sources, open_source, read_sources
from uptake.jit.arrays import Array, as_readonly
from uptake.jit.threads import map_parallel


def read_log(path_or_frame: Any, follows: Any = None, **options: Any) -> Log:
    """Read and index a repost log.

    A table has the columns `user`, `source`, `topic` and `time`: the user reposted the source on the topic at that
    time. An empty source marks an own post. docs/formats.md describes the other layouts and the platforms' exports.

    Parameters
    ----------
    path_or_frame : path, frame, or list of them
        Files, directories, glob patterns, or pandas, polars or Arrow frames.
    follows : path or frame, optional
        A table of `follower`, `followee` and optionally `time`. Ties then come from it, and `source` may be absent.
    **options
        The fields of `ReadOptions`, such as `topic="hashtag"`, `columns={"user": "Account"}`, `timezone`, `since`,
        `user_attributes` and `on_bad_rows="skip"`.

    Returns
    -------
    Log
        Its `notes` say how the input was read and what was omitted.

    Raises
    ------
    UptakeError
        If an option is invalid, or the input is unreadable or ambiguous. The message names the line and the fix.

    Examples
    --------
    >>> read_log(pd.DataFrame({"user": ["a", "b"], "source": [None, "a"], "topic": "x", "time": [0, 60]}))
    <Log: 2 rows, 2 users, 1 topics>
    """
    context = ReadContext(ReadOptions.parse(options | {"follows": follows}))
    parse_time_range(context.options)  # fails before a long read
    log = _build_log(path_or_frame, context)
    attributes: dict[str, Any] = {}
    for kind, ids, encode in (("user", log.users, log.encode_users), ("topic", log.topics, log.encode_topics)):
        if (table := getattr(context.options, name := f"{kind}_attributes")) is not None:
            attributes[name] = read_attributes(open_source(table, name, context.options), kind, ids, encode, context)
    for warning in context.notes.list_sentences(only_warnings=True):
        warnings.warn(warning, stacklevel=2)
    return replace(log, notes=tuple(context.list_notes()), **attributes)


def _build_signature() -> inspect.Signature:
    """Return the signature of `read_log` with each option as a keyword, for `help` and for completion."""
    signature = inspect.signature(read_log)
    parameters = list(signature.parameters.values())[:-1]
    parameters += [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=field.default)
        for name, field in ReadOptions.model_fields.items()
        if name not in signature.parameters
    ]
    return signature.replace(parameters=parameters)


read_log.__signature__ = _build_signature()  # type: ignore[attr-defined]


def _read_rows(path_or_frame: Any, context: ReadContext) -> RowSet:
    options = context.options
    sources = list_sources(path_or_frame, options)
    label = join_labels(list(map(str, sources)))
    rows = read_sources(sources, context)
    rows = rows.assign_columns(topic=rows["topic"].map_values(normalize_strings))
    for role in ("user", "topic"):
        rows = context.drop_bad_rows(rows, rows[role].find_missing(), role, "Fill it in or remove the row.")
    if not len(rows):
        advice = "Check that the export finished."
        if options.topic == "hashtag" and not context.first_skipped:
            advice = "Its posts have no hashtags: take posts as topics."
        raise UptakeError(" ".join([f"There are no rows in {label}.", *context.notes.list_sentences(), advice]))
    if options.follows is None and "source" not in rows:
        raise UptakeError(
            f"There are no ties in {label}: it has no 'source' column that names the reposted account, and no follows "
            f"say who sees whom. Choose the column with {format_column_option('source')}, or pass --follows."
        )
    return rows


def _build_log(path_or_frame: Any, context: ReadContext) -> Log:
    options = context.options
    rows = _read_rows(path_or_frame, context)
    accounts = [rows["user"], rows.get_text("source")]
    if options.follows is not None:
        follows_source = open_source(options.follows, "the follows table", options)
        follows = read_follows(follows_source, rows["user"], context)
        follows = follows.drop_rows(follows["time"] >= parse_time_range(options)[1])
        accounts += [follows["follower"], follows["followee"]]
    if not context.has_verbatim_ids:
        accounts = unify_account_spellings(accounts, context)
    if options.follows is not None:
        require_shared_users(accounts[0], accounts[2:], str(follows_source))
    rows = select_rows(rows.assign_columns(user=accounts[0], source=accounts[1]), context)

    topics, (topic,) = _encode_ids([rows["topic"]])
    users, (user, source, *ends) = _encode_ids([rows["user"], rows["source"], *accounts[2:]])
    flags = _reduce_flags(rows, topic, len(topics), context)
    row_count, sorted_rows = len(rows), sort_unique_rows(Rows(user, source, topic, rows["time"]))
    del rows, accounts, user, source, topic  # lowers the peak memory of indexing
    ties = None
    if options.follows is not None:
        ties = sort_unique_rows(Rows(ends[0], ends[1], np.zeros(len(follows), np.int32), follows["time"]))
        if (ties.source == MISSING_ID).all():
            raise UptakeError(f"There are no ties in {follows_source}. Check its rows and times.")
    elif (sorted_rows.source == MISSING_ID).all():
        context.notes.add_sentence("No row is a repost, so the log has no ties.")
    return Log(
        build_index(sorted_rows, ties, len(users), len(topics)),
        users,
        topics,
        user_attributes=pd.DataFrame(index=users),
        topic_attributes=pd.DataFrame(index=topics),
        has_follows=ties is not None,
        duplicates=row_count - len(sorted_rows.time),
        flags=flags,
        ignored_columns=tuple(context.ignored_columns),
        caseless_users=context.caseless_users,
        caseless_topics=context.caseless_topics,
    )


def _encode_ids(columns: list[TextColumn]) -> tuple[pd.Index, list[Array]]:
    """Return the sorted ids of `columns`, and each column as positions among them."""
    codes, ids = factorize_strings(pa.chunked_array([*(column.values for column in columns), [""]], pa.large_string()))
    order = argsort_strings(ids)
    positions = np.empty(len(order), np.int32)
    positions[order] = np.arange(MISSING_ID, len(order) - 1)  # The empty string sorts first.
    positions = gather_values(positions, codes)
    starts = np.cumsum([0, *(len(column.values) for column in columns)])
    encoded = map_parallel(
        lambda index: gather_values(positions[starts[index] :], columns[index].codes), range(len(columns))
    )
    return pd.Index(ids.take(order[1:]).to_pandas()), encoded


def _reduce_flags(rows: RowSet, topic: Array, topic_count: int, context: ReadContext) -> dict[str, Array]:
    """Return each topic's flags from its earliest rows, of which any may set one. NaN means unknown."""
    if not (names := [name for name in FLAGS if name in rows]):
        return {}
    times = rows["time"]
    starts = np.full(topic_count, times.max())
    np.minimum.at(starts, topic, times)
    earliest = np.flatnonzero(times == starts[topic])
    flags = {}
    for name in names:
        values = np.full(topic_count, UNKNOWN, np.int8)
        np.maximum.at(values, topic[earliest], rows[name][earliest])
        if (values != UNKNOWN).any():
            flags[name] = as_readonly(np.where(values == UNKNOWN, np.nan, values).astype(np.float32))
    unknown_count = np.isnan(list(flags.values())).any(axis=0).sum()
    context.notes.add_count(unknown_count, "Topics whose links, mentions or hashtags are unknown")
    return flags
