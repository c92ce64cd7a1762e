"""Plain tables, whose topics are a column, lists of hashtags, or the file's name."""

from functools import partial

lazy import pyarrow.compute as pc

from uptake.errors import UptakeError, format_option
from uptake.io.readers.registry import Reader, register_reader
lazy from uptake.io.columns import LOG_NAMES, ColumnMatcher, Header, Positions, normalize_name, prune_reposter
lazy from uptake.io.containers.table import Source
lazy from uptake.io.context import ReadContext
lazy from uptake.io.files import File
lazy from uptake.io.hashtags import expand_hashtags, has_hashtag_lists, merge_hashtag_spellings, split_hashtag_lists
lazy from uptake.io.log_tables import combine_tables
lazy from uptake.io.options import ReadOptions, format_column_option
lazy from uptake.io.rows import RowSet, TextColumn
lazy from uptake.io.table_content import TableContent, read_table_content


def read_plain_tables(sources: list[Source], context: ReadContext) -> RowSet:
    options = context.options
    matcher = ColumnMatcher(LOG_NAMES, ("user", "time"), options.columns, partial(_prune_columns, options=options))
    tables = [read_table_content(source, matcher, context, options.sheet) for source in sources]
    context.has_verbatim_ids = all(table.table.is_converted for table in tables)
    has_topics = any(table.positions.keys() & {"topic", "hashtags"} for table in tables)
    for table in tables:
        _assign_topic_column(table, has_topics, context)
    rows = combine_tables(tables, context).drop_columns("text", "post", "original")
    parts = []
    if "hashtags" in rows:
        has_topic = ~rows.get_text("topic").find_missing()
        tagged, rows = rows.drop_rows(has_topic), rows.drop_columns("hashtags").take_rows(has_topic)
        names = [table.get_name(table.positions["hashtags"][0]) for table in tables if "hashtags" in table.positions]
        allows_spaces = not any("hashtag" in normalize_name(name) for name in names)
        lists = split_hashtag_lists(tagged["hashtags"].values, allows_spaces)
        parts.append(expand_hashtags(tagged, [(lists, tagged["hashtags"].codes)], context))
    if "topic" in rows:
        topics = rows["topic"] if context.has_verbatim_ids else merge_hashtag_spellings(rows["topic"])
        parts.append(rows.assign_columns(topic=topics))
    return RowSet.concatenate(parts)


def _prune_columns(positions: Positions, header: Header, options: ReadOptions) -> Positions:
    """Keep one of `topic` and `hashtags`, and the other columns only where they can identify reposts."""
    positions = dict(positions)
    topic_name = normalize_name(header[positions["topic"][0]]) if "topic" in positions else None
    if (topic_name or "").endswith(("hashtag", "hashtags")) or (
        options.topic == "hashtag" and options.columns.get("topic") is not None
    ):
        positions["hashtags"] = positions.pop("topic")
    elif "hashtags" in positions and (options.topic == "hashtag" or options.columns.get("hashtags") is not None):
        positions.pop("topic", None)
    elif topic_name is not None:
        positions.pop("hashtags", None)
    # A column such as parent_id holds posts if the table has ids of posts, and users otherwise.
    if "post" in positions:
        positions["source"] = [
            found for found in positions.get("source", ()) if found not in positions.get("original", ())
        ]
    taken = [*positions.get("topic", ())[:1], *positions.get("source", ())]
    positions["original"] = [found for found in positions.get("original", ()) if found not in taken]
    if positions.get("source"):
        positions["text"] = []
    if not (positions["original"] or "type" in positions or "is_repost" in positions):
        positions["post"] = []
    return prune_reposter(positions)


def _assign_topic_column(table: TableContent, has_topics: bool, context: ReadContext) -> None:
    """Treat a topic column that holds hashtags as `hashtags`, or add a constant one to a table that has neither."""
    options, positions = context.options, table.positions
    if "topic" in positions and not context.has_verbatim_ids:
        topics = table.columns[positions["topic"][0]]
        is_tag = options.topic == "hashtag" or normalize_name(table.get_name(positions["topic"][0])) in ("tag", "tags")
        is_marked = is_tag and pc.any(pc.starts_with(topics.values, "#")).as_py()
        if is_marked or has_hashtag_lists(topics):
            positions["hashtags"] = positions.pop("topic")
    if "hashtags" in positions:
        return
    if options.topic == "hashtag":
        raise UptakeError(
            f"{format_option('topic', 'hashtag')} needs a column of hashtags or of texts, and {table.source} has "
            f"neither. Name one with {format_column_option('hashtags')}, or omit the option to use its topics as they "
            "are."
        )
    if "topic" not in positions:
        if "topic" not in options.columns and len(table.lines):
            _refuse_possible_topics(table, has_topics)
        name = table.source.stem if isinstance(table.source, File) else "log"
        context.notes.add_sentence("A table without a topic column is one topic, named after its file.")
        table.add_column("topic", "(file name)", TextColumn.from_constant(name, len(table.lines)))


def _refuse_possible_topics(table: TableContent, has_other_topics: bool) -> None:
    """Refuse to read a table as one topic if an unknown column may hold its topics, or if other tables have topics."""
    header = table.table.header
    used = {position for found in table.positions.values() for position in found}
    unused = [position for position in range(len(header)) if position not in used and table.get_name(position)]
    batch = table.peek_columns(unused).astype("str") if unused else {}
    suspects = [table.get_name(position) for position in unused if 1 < batch[position].nunique() < len(batch)]
    if suspects or has_other_topics:
        reason = f"{', '.join(map(repr, suspects[:10]))} may hold topics" if suspects else "the other files have one"
        raise UptakeError(
            f"No column 'topic' in {table.source}, but {reason}. Name it with {format_column_option('topic')}, or read "
            "each file as one topic with --column topic= (in Python, columns={'topic': None})."
        )


register_reader(Reader("table", lambda _: True, read_plain_tables, requires_text=False, order=2))
