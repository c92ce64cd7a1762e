"""Tables of posts, which have texts or ids of reposted posts in place of a topic column."""

from bisect import bisect_left
from functools import partial
from operator import call
from typing import Any

lazy import numpy as np
lazy import pandas as pd
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from uptake.errors import UptakeError, format_option
from uptake.io.readers.registry import Reader, register_reader
lazy from uptake.io.columns import (
    POST_NAMES,
    TOPIC_NAMES,
    ColumnMatcher,
    Header,
    Positions,
    normalize_name,
    prune_reposter,
    rank_names,
)
lazy from uptake.io.containers.table import Source
lazy from uptake.io.context import ReadContext
lazy from uptake.io.hashtags import expand_hashtags, extract_hashtags, find_hashtags, split_hashtag_lists
lazy from uptake.io.log_tables import combine_tables
lazy from uptake.io.options import FLAGS, ReadOptions, format_column_option
lazy from uptake.io.rows import UNKNOWN, RowSet, TextColumn, unify_columns
lazy from uptake.io.sources import Sample
lazy from uptake.io.table_content import TableContent, read_table_content
lazy from uptake.jit.arrays import Array
lazy from uptake.jit.threads import map_parallel

_NAME = "tweet-table"
_ELLIPSES = ("…", "...")
_LINK, _MENTION = "://", r"(?:\B|\\n)@\w"


def is_post_table(sample: Sample) -> bool:
    options = sample.context.options
    if options.columns.get("topic") is not None:
        return False
    positions = sample.matcher.find_candidates(sample.header)
    topic_name = normalize_name(sample.header[positions["topic"][0]]) if "topic" in positions else ""
    if "text" in positions:
        needs_text = "text" in options.columns or (options.topic == "hashtag" and "hashtags" not in positions)
        return needs_text or topic_name not in rank_names(TOPIC_NAMES)
    has_topics = topic_name in rank_names(f"{TOPIC_NAMES} item item_id")
    # Beside tables of reposts, a table of ids, users and times holds their originals.
    holds_originals = _NAME in sample.log_formats and "source" not in positions
    return not has_topics and "post" in positions and ("original" in positions or holds_originals)


def read_post_tables(sources: list[Source], context: ReadContext) -> RowSet:
    options = context.options
    matcher = ColumnMatcher(POST_NAMES, ("user", "time"), options.columns, partial(_prune_columns, options=options))
    tables = [read_table_content(source, matcher, context, options.sheet) for source in sources]
    for table in tables:
        _check_columns(table, options)
    rows = combine_tables(tables, context)
    is_repost = ~rows.get_text("source").find_missing()
    if "text" in rows:
        context.notes.add_sentence("A retweet is recognised by its columns, or by 'RT @name' at the start of its text.")
    topics = _identify_posts(rows, is_repost, context)
    texts = rows.get_text("text")
    is_truncated = is_repost & texts.match_rows(_is_truncated)
    content_rows = _find_content_rows(topics, is_repost, is_truncated)
    used_codes, text_indices = np.unique(texts.codes[content_rows], return_inverse=True)
    used_texts = texts.values.take(used_codes)
    if "text" in rows:
        flags = zip(FLAGS, _compute_flags(used_texts), strict=True)
        is_unknown = is_truncated[content_rows]
        rows = rows.assign_columns(
            **{
                name: np.where(is_unknown, UNKNOWN, values[text_indices]).astype(np.int8)
                for name, values in flags
                if name not in rows
            }
        )
    if options.topic == "hashtag":
        cells = rows.get_text("hashtags")
        tag_lists = [
            (extract_hashtags(used_texts), text_indices),
            (split_hashtag_lists(cells.values), cells.codes[content_rows]),
        ]
        return expand_hashtags(rows, tag_lists, context)
    context.notes.add_sentence("Topics are posts.")
    return rows.drop_columns("text", "post", "original").assign_columns(topic=topics)


def _prune_columns(positions: Positions, header: Header, options: ReadOptions) -> Positions:
    positions = dict(positions)
    if options.topic != "hashtag":
        positions["hashtags"] = []
    sources = positions.get("source", [])
    if "text" in positions and options.columns.get("source") is None:
        # Beside a text, a column named just "source" is the client app. `_check_columns` verifies that.
        positions["source"] = [found for found in sources if normalize_name(header[found]) != "source"]
        positions["app"] = [] if options.format or positions["source"] else sources
    return prune_reposter(positions)


def _check_columns(table: TableContent, options: ReadOptions) -> None:
    positions = table.positions
    needed = {"text", "hashtags"} if options.topic == "hashtag" else {"text", "post"}
    if not positions.keys() & needed:
        raise UptakeError(
            f"No column 'text' in {table.source}, and its {options.topic}s cannot be identified without one. Name it "
            f"with {format_column_option('text')}, or name the column of {options.topic}s."
        )
    for position in positions.pop("app", ()):
        apps = table.columns[position]
        users = pa.concat_arrays([table.columns[found].list_present() for found in positions["user"]])
        is_user = apps.map_values(pc.utf8_ltrim, "@").match_rows(pc.is_in, users)
        if 10 * is_user.sum() > len(apps):
            raise UptakeError(
                f"The column 'source' of {table.source} names users, such as {apps.get_value(is_user.argmax())!r}, "
                "where a table of tweets names an app. If it says who was reposted, pass "
                f"{format_option('format', 'table')} or --column source=source, and otherwise --format tweet-table."
            )


def _identify_posts(rows: RowSet, is_repost: Array, context: ReadContext) -> TextColumn:
    """Return the post of each row: its id if the table gives one, and otherwise the key "author: text"."""
    (post, original), ids = unify_columns(rows.get_text("post"), rows.get_text("original"))
    topic = np.where(original > 0, original, post * ~is_repost)
    if "text" not in rows or topic.all():
        return TextColumn.from_codes(topic, ids)
    key, keys = _build_keys(rows, is_repost, context)
    # An author may post one text repeatedly, and a repost belongs to the latest before it.
    order = np.lexsort((is_repost, rows["time"], key))
    latest = np.empty(len(order), np.int64)
    latest[order] = order[np.maximum.accumulate(np.where(is_repost[order], 0, np.arange(len(order))))]
    has_latest = is_repost & (key[latest] == key) & ~is_repost[latest]
    # Rows without an id take it from the other rows of their post. In reverse order, the earliest is assigned last.
    donors = order[(is_repost & (topic > 0))[order]][::-1]
    id_by_key = np.zeros(len(keys), np.int32)
    id_by_key[key[donors]] = topic[donors]
    donors = donors[has_latest[donors] & (topic[latest[donors]] == 0)]
    topic[latest[donors]] = topic[donors]
    topic = np.where(topic > 0, topic, np.where(has_latest, topic[latest], id_by_key[key] * is_repost))
    return TextColumn.from_codes(np.where(topic > 0, topic, len(ids) + key), pa.concat_arrays([ids, keys]))


def _build_keys(rows: RowSet, is_repost: Array, context: ReadContext) -> tuple[Array, pa.Array]:
    """Return the code of each row's key "author: text", and the keys. A truncated text takes its complete one's key."""
    (user, source), accounts = unify_columns(rows["user"], rows.get_text("source"))
    (body,), bodies = unify_columns(rows["text"])
    key, pairs = pd.factorize(np.where(is_repost, source, user) * np.int64(len(bodies)) + body)
    separator = pa.scalar(": ", pa.large_string())
    keys = pc.binary_join_element_wise(accounts.take(pairs // len(bodies)), bodies.take(pairs % len(bodies)), separator)
    targets = np.arange(len(keys))
    is_truncated = _is_truncated(keys).to_numpy(False) & (np.bincount(key[~is_repost], minlength=len(keys)) == 0)
    if is_truncated.any():
        complete_codes = targets[~is_truncated][pc.sort_indices(keys.filter(~is_truncated))]
        complete = keys.take(complete_codes).to_pylist()
        for code, text in zip(np.flatnonzero(is_truncated), keys.filter(is_truncated).to_pylist(), strict=True):
            prefix = text.removesuffix(_ELLIPSES[0]).removesuffix(_ELLIPSES[1]).rstrip()
            first = bisect_left(complete, prefix)
            match_count = sum(candidate.startswith(prefix) for candidate in complete[first : first + 2])
            targets[code] = complete_codes[first] if match_count == 1 else code
            context.notes.add_count(
                match_count > 1, "Truncated retweet texts that fit several posts, and so match none"
            )
    return targets[key], keys


def _is_truncated(texts: pa.Array) -> pa.Array:
    return pc.or_(*(pc.ends_with(texts, ellipsis) for ellipsis in _ELLIPSES))


def _find_content_rows(topics: TextColumn, is_repost: Array, is_truncated: Array) -> Array:
    """Return the row that best shows each row's post: its own row, or else a repost with its complete text."""
    best_rows = np.zeros(len(topics.values), np.int64)
    for is_preferred in (is_truncated, is_repost & ~is_truncated, ~is_repost):
        best_rows[topics.codes[is_preferred]] = np.flatnonzero(is_preferred)
    return np.where(is_repost & (topics.codes > 0), best_rows[topics.codes], np.arange(len(topics)))


def _compute_flags(texts: pa.Array) -> list[Array]:
    """Return the values of `FLAGS` for each text."""
    searches: list[Any] = [
        lambda: [pc.match_substring_regex(texts, pattern).to_numpy(False) for pattern in (_LINK, _MENTION)],
        lambda: find_hashtags(texts)[0] > 0,
    ]
    (has_link, has_mention), has_hashtag = map_parallel(call, searches)
    return [has_link, has_mention, has_hashtag]


register_reader(Reader(_NAME, is_post_table, read_post_tables, requires_text=False, order=1))
