"""Rows from the posts and reposts in a platform's JSON export."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from uptake.data.errors import InvalidRowError
from uptake.data.id_table import IdTable, factorize_strings
from uptake.data.notes import Notes
from uptake.data.timestamps import INVALID_TIME
from uptake.io.context import ReadContext
from uptake.io.files import File
from uptake.io.hashtags import expand_hashtags
from uptake.io.options import FLAGS
from uptake.io.records import get_record_unit, read_records
from uptake.io.rows import UNKNOWN, RowSet, TextColumn
from uptake.jit.arrays import Array

type Content = tuple[Sequence[str], int]  # a post's hashtags, and a bit for each of FLAGS or else UNKNOWN

UNKNOWN_CONTENT: Content = ((), UNKNOWN)
_TEXT = pa.large_string()
_COMMON_FIELDS = {"line": pa.int64(), "post": _TEXT, "user": _TEXT, "time": pa.int64()}
_REPOST_SCHEMA = pa.schema(_COMMON_FIELDS | {"event": _TEXT})
_POST_SCHEMA = pa.schema(_COMMON_FIELDS | {"tags": pa.list_(_TEXT), "flags": pa.int8(), "is_embedded": pa.bool_()})


def pack_content(tags: Sequence[str], has_link: object, has_mention: object) -> Content:
    """`has_link` means that the post's text has a URL or that it has a link card, in every reader."""
    # The garbage collector stops tracking tuples of strings, but not lists.
    return tuple(tags), (1 if has_link else 0) | (2 if has_mention else 0) | (4 if tags else 0)


class PostCollector:
    """Collects the posts and reposts in one batch of records."""

    def __init__(self, notes: Notes) -> None:
        self.notes = notes
        self.posts: list[tuple[Any, ...]] = []
        self.reposts: list[tuple[Any, ...]] = []
        self.line = self.other_count = 0
        self.complete_originals: set[str] = set()  # They need not be added again.

    def add_post(self, post: str, user: str, time: str | int, content: Content) -> None:
        self.posts.append((self.line, post, user, time, *content, False))

    def add_original(self, post: str, user: str, time: str | int | None, content: Content) -> None:
        """Add a post as another record embeds it. It counts only if it is reposted and has no record of its own."""
        self.posts.append((self.line, post, user, time, *content, True))
        if time is not None:
            self.complete_originals.add(post)

    def add_repost(self, post: str, user: str, time: str | int, event: str | None = None) -> None:
        """Add a repost of `post`. Reposts with the same `event` id are deliveries of one event."""
        self.reposts.append((self.line, post, user, time, event))


def read_export(
    files: Iterable[File],
    context: ReadContext,
    title: str,
    record_type: Any,
    collect: Callable[[Any, PostCollector], None],
) -> RowSet:
    """Read JSON files whose records have the msgspec type `record_type`. `collect` handles one record."""
    collector, posts, reposts = PostCollector(context.notes), [], []
    for file in files:
        offset = context.register_file(str(file), title, get_record_unit(file))
        for lines, records in read_records(file, record_type, context, is_stream=True):
            for collector.line, record in zip(lines, records, strict=True):
                try:
                    collect(record, collector)
                except InvalidRowError as error:
                    location = context.describe_location(offset + collector.line)
                    context.report_bad_rows(1, f"The record at {location} {error}")
            posts.append(_drain_entries(collector.posts, _POST_SCHEMA, file, offset, context))
            reposts.append(_drain_entries(collector.reposts, _REPOST_SCHEMA, file, offset, context))
    subject = "Records that are no post or repost, such as likes, deletions and error messages"
    context.notes.add_count(collector.other_count, subject)
    return _join_reposts(pa.concat_tables(posts), pa.concat_tables(reposts), context)


def _drain_entries(
    entries: list[tuple[Any, ...]], schema: pa.Schema, file: File, offset: int, context: ReadContext
) -> pa.Table:
    """Move `entries` to a table, with their times parsed and their lines converted to locations."""
    if not entries:
        return schema.empty_table()
    columns: dict[str, Any] = {name: list(map(itemgetter(index), entries)) for index, name in enumerate(schema.names)}
    entries.clear()
    lines, time = np.array(columns["line"]), pa.array(columns["time"])
    is_valid = np.ones(len(lines), bool)
    if pa.types.is_string(time.type):
        text = time.to_pandas().set_axis(pd.Index(lines, name=get_record_unit(file))).rename("time")
        is_given, times = text.notna().to_numpy(), np.zeros(len(lines), np.int64)
        parser = replace(context.create_parser(str(file)), time_format=None, notes=Notes())
        times[is_given] = context.parse_times(parser, text[is_given])
        time, is_valid = pa.array(times, mask=~is_given), times != INVALID_TIME
    table = pa.table(columns | {"line": lines + offset, "time": time.cast(pa.int64())}, schema)
    return table if is_valid.all() else table.filter(is_valid)


def _join_reposts(posts: pa.Table, reposts: pa.Table, context: ReadContext) -> RowSet:
    """Join each repost to its post, which supplies the source, the hashtags and the flags."""
    post_ids, user_ids = IdTable(), IdTable()
    post, reposted = (post_ids.insert_strings(table["post"]) for table in (posts, reposts))
    author, reposter = (user_ids.insert_strings(table["user"]) for table in (posts, reposts))
    is_embedded, has_time = posts["is_embedded"].to_numpy(), posts["time"].is_valid().to_numpy()
    post_time, repost_time = posts["time"].fill_null(0).to_numpy().copy(), reposts["time"].to_numpy()
    post_time[~is_embedded] = _find_earliest(post[~is_embedded], post_time[~is_embedded])
    if not reposts["event"].null_count:
        repost_time = _find_earliest(factorize_strings(reposts["event"])[0], repost_time)

    # A post's own record takes precedence over a complete copy in a repost, and that over a mere reference.
    order = np.argsort(is_embedded.astype(np.int8) + ~has_time, kind="stable")
    best_ranks = np.full(len(post_ids.values), len(posts))
    np.minimum.at(best_ranks, post[order], np.arange(len(posts)))
    best_entry = np.append(order, -1)[best_ranks]
    is_reposted = np.bincount(reposted, minlength=len(best_entry)) > 0
    own = np.flatnonzero(~is_embedded | (has_time & is_reposted[post] & (best_entry[post] == np.arange(len(posts)))))
    is_resolved = best_entry[reposted] >= 0
    notes = context.notes
    notes.add_count((~is_resolved).sum(), "Reposts omitted because the export does not say whose post it was", True)
    notes.add_count(is_embedded[own].sum(), "Posts known only from their reposts, and added at their own time")

    originals = best_entry[reposted[is_resolved]]
    entries = np.concatenate([own, originals])
    (no_source,) = user_ids.insert_strings(pa.array([""], _TEXT))
    columns = {
        "user": TextColumn.from_codes(np.concatenate([author[own], reposter[is_resolved]]), user_ids.values),
        "source": TextColumn.from_codes(np.append(np.full(len(own), no_source), author[originals]), user_ids.values),
        "topic": TextColumn.from_codes(post[entries], post_ids.values),
        "time": np.concatenate([post_time[own], repost_time[is_resolved]]),
    }
    bits = posts["flags"].to_numpy()[entries]
    columns |= {flag: np.where(bits == UNKNOWN, bits, bits >> index & 1) for index, flag in enumerate(FLAGS)}
    locations = np.concatenate([posts["line"].to_numpy()[own], reposts["line"].to_numpy()[is_resolved]])
    rows = RowSet(columns, pd.Index(locations))
    if context.options.topic == "hashtag":
        return expand_hashtags(rows, [(posts["tags"].combine_chunks(), entries)], context)
    notes.add_sentence("Topics are posts.")
    return rows


def _find_earliest(codes: Array, times: Array) -> Array:
    """Return, for each element, the earliest time of those with its code. A stream may deliver an event repeatedly."""
    earliest = np.full(codes.max(initial=0) + 1, np.iinfo(np.int64).max)
    np.minimum.at(earliest, codes, times)
    return earliest[codes]
