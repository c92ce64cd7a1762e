"""Which rows of a table are reposts, and whose post each one reposts."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uptake.durations import MIN_TIME
from uptake.io.columns import normalize_name
from uptake.io.context import ReadContext
from uptake.io.id_spaces import classify_ids
from uptake.io.options import format_column_option
from uptake.io.rows import UNKNOWN, RowSet, TextColumn, unify_columns
from uptake.jit.arrays import Array

# The values of a type column, normalised as column names are.
REPOST_TYPES = {
    "retweet",
    "retweeted",
    "rt",
    "repost",
    "reposted",
    "reblog",
    "boost",
    "share",
    "shared",
    "reshare",
    "forward",
}
QUOTE_TYPES = {"quote", "quoted", "quotetweet", "quotepost", "qt", "retweetwithcomment"}
_OWN_TYPES = QUOTE_TYPES | {
    *("original", "originaltweet", "originalpost", "tweet", "post", "status"),
    *("reply", "replied", "repliedto", "repliesto", "re", "comment", "mention", "mentions", "mt"),
}
_NON_POST_TYPES = {"like", "liked", "favorite", "favourite", "follow", "unfollow", "block", "delete"}
_RETWEET_MARK = r"^(?P<mark>RT:? ?@(?P<name>\w+(?:[.-]\w+)*):? ?)"
_MAX_DOUBLINGS = 32


def encode_types(rows: RowSet, context: ReadContext) -> RowSet:
    """Merge the `type` column into the flag `is_repost`, and drop the rows that are not posts."""
    types = rows["type"].map_values(lambda values: pa.array(map(normalize_name, values.to_pylist()), values.type))
    is_repost, is_own, is_other = (
        types.match_rows(pc.is_in, pa.array(words)) for words in (REPOST_TYPES, _OWN_TYPES, _NON_POST_TYPES)
    )
    flags = np.select([is_repost, is_own], [1, 0], rows.get_numbers("is_repost")).astype(np.int8)
    context.notes.add_count(is_other.sum(), "Rows whose type is no post or repost, such as likes")
    return rows.drop_columns("type").assign_columns(is_repost=flags).drop_rows(is_other)


def split_retweet_marks(texts: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Return the lower-case name in each text's "RT @name: ", or the empty string, and the rest of the text."""
    texts = pc.utf8_trim_whitespace(texts)
    groups = pc.extract_regex(texts, _RETWEET_MARK)
    # Splitting each text in two by its offsets is ten times faster than replacing the pattern.
    offsets = np.repeat(np.frombuffer(texts.buffers()[1], np.int64, len(texts) + 1), 2)[:-1]
    offsets[1::2] += pc.binary_length(pc.struct_field(groups, "mark")).fill_null(0).to_numpy()
    halves = pa.LargeStringArray.from_buffers(2 * len(texts), pa.py_buffer(offsets), texts.buffers()[2])
    return pc.ascii_lower(pc.struct_field(groups, "name")).fill_null(""), halves.take(np.arange(1, len(halves), 2))


def resolve_reposts(rows: RowSet, context: ReadContext) -> RowSet:
    """Complete `source` from the other columns, and set `original` to the first post of each chain of reposts.

    A row is a repost if its text starts with "RT @name", or else if its type says so, or else if it has a source or an
    original. The marks are removed from `text`. A repost whose source cannot be found never becomes an own post.
    """
    if "reposter" in rows:
        rows = _swap_reposters(rows)
    if not any(role in rows for role in ("text", "original", "is_repost")):
        return rows
    if "text" in rows:
        names, bodies = split_retweet_marks(rows["text"].values)
        rows = rows.assign_columns(
            text=TextColumn(rows["text"].codes, bodies), named=TextColumn(rows["text"].codes, names)
        )
        if "topic" not in rows or len(rows["named"].list_present()):
            rows = _normalize_screen_names(rows, context)
    (user, source, named, screen_name), accounts = unify_columns(
        *map(rows.get_text, ("user", "source", "named", "screen_name"))
    )
    (post, original), posts = unify_columns(*map(rows.get_text, ("post", "original")))
    flags = rows.get_numbers("is_repost")
    has_reference = ((source > 0) & (source != user)) | ((original > 0) & (original != post))
    is_repost = (named > 0) | np.where(flags == UNKNOWN, has_reference, flags == 1)
    source, original = source * is_repost, original * is_repost

    # In some tables a repost carries the id of the post that it reposts, instead of its own.
    author_by_post = np.zeros(len(posts), np.int32)
    author_by_post[post] = user
    is_shared = is_repost & (post > 0) & (np.bincount(post, author_by_post[post] != user) > 0)[post]
    advice = (
        "Several users' rows have that id, so it does not identify the reposted row. Name the column of reposted "
        f"accounts with {format_column_option('source')}, or that of the rows' own ids with --column post=NAME."
    )
    context.refuse_rows(rows, is_shared & (source + named == 0) & (original > 0) & (original != post), "post", advice)
    original = np.where(is_shared, post, original)
    post = np.where(post == original, 0, post)

    # Later assignments take precedence: a post's own row, then what another repost of it says.
    author_by_post[:] = 0
    has_numeric_users = classify_ids(rows["user"].list_present()) == "numbers"
    named = _translate_names(named, user, source, screen_name, has_numeric_users, len(accounts))
    for ids, authors in ((original, named), (original, source), (post, user)):
        author_by_post[ids[authors > 0]] = authors[authors > 0]
    author_by_post[0] = 0
    for fallback in (author_by_post[original], named):
        source = np.where(source > 0, source, fallback)

    rows = rows.drop_columns("named", "screen_name", "is_repost").assign_columns(
        source=TextColumn.from_codes(source, accounts),
        post=TextColumn.from_codes(post, posts),
        original=TextColumn.from_codes(_find_roots(post, original, len(posts))[original], posts),
    )
    return _drop_unresolved(rows, is_repost & (source == 0), original > 0, context)


def _swap_reposters(rows: RowSet) -> RowSet:
    """Rewrite the rows that repeat an original post and add its `reposter`, so that the reposter is their `user`."""
    is_repost = ~rows["reposter"].find_missing()
    reposts, own_posts = rows.take_rows(is_repost), rows.take_rows(~is_repost)
    parts = [own_posts]
    if "reposted_at" in rows:
        # The row's own time is then that of the original, which gets a row unless it has one.
        post = unify_columns(rows.get_text("post" if "post" in rows else "topic"))[0][0]
        ids, first_rows = np.unique(post[is_repost], return_index=True)
        parts.append(reposts.take_rows(first_rows[(ids > 0) & ~np.isin(ids, post[~is_repost])]))
        times = np.where(reposts["reposted_at"] == MIN_TIME, reposts["time"], reposts["reposted_at"])
        reposts = reposts.assign_columns(time=times)
    swapped = {"user": reposts["reposter"], "source": reposts["user"]}
    swapped |= {"original": reposts["post"]} if "post" in rows else {}
    parts.append(reposts.drop_columns("screen_name").assign_columns(**swapped))
    return RowSet.concatenate(parts).drop_columns("reposter", "reposted_at")


def _normalize_screen_names(rows: RowSet, context: ReadContext) -> RowSet:
    context.caseless_users = True
    roles = [role for role in ("user", "source", "screen_name") if role in rows]
    return rows.assign_columns(
        **{role: rows[role].map_values(pc.utf8_ltrim, "@").map_values(pc.utf8_lower) for role in roles}
    )


def _translate_names(
    named: Array, user: Array, source: Array, screen_name: Array, has_numeric_users: bool, account_count: int
) -> Array:
    """Translate the names in "RT @name" to the ids that `user` holds; 0 if an id is needed and cannot be found."""
    has_screen_names = screen_name.any()
    if not has_screen_names and not (has_numeric_users and source.any()):
        return named
    # A name that no row's author has belongs to an account that never acts, so it can serve as that account's id.
    account_by_name = np.arange(account_count) * has_screen_names
    account_by_name[named[source > 0]] = source[source > 0]
    account_by_name[screen_name] = user
    account_by_name[0] = 0
    return account_by_name[named]


def _find_roots(post: Array, original: Array, post_count: int) -> Array:
    """Return, for each post code, the first post of its chain of reposts."""
    roots = np.arange(post_count)
    is_link = (post > 0) & (original > 0)
    roots[post[is_link]] = original[is_link]
    for _ in range(_MAX_DOUBLINGS):  # bounded, since faulty ids can form a cycle
        if np.array_equal(doubled := roots[roots], roots):
            break
        roots = doubled
    return roots


def _drop_unresolved(rows: RowSet, is_unresolved: Array, has_original: Array, context: ReadContext) -> RowSet:
    advice = (
        f"It is a retweet or repost, and no column says of whom. Name the column of reposted accounts with "
        f"{format_column_option('source')} or that of reposted posts with --column original=NAME, and include the "
        "files that hold the originals."
    )
    if not len(rows["source"].list_present()):
        if context.options.follows is not None:
            return rows.drop_columns("source")  # The log has no sources, and its ties come from the follows.
        context.refuse_rows(rows, is_unresolved, "source", advice)
    is_absent = is_unresolved & has_original
    if is_absent.any():
        location = context.describe_location(rows.locations[is_absent.argmax()])
        subject = f"Reposts omitted because their original is not in the log, the first at {location}"
        context.notes.add_count(is_absent.sum(), subject, is_warning=True)
    return context.drop_bad_rows(rows.drop_rows(is_absent), is_unresolved[~is_absent], "source", advice)
