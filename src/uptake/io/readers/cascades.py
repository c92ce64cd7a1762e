"""The formats of published data sets that give a whole topic on each line or in each row."""

import json
import re
from collections.abc import Iterator

lazy import numpy as np
lazy import pandas as pd
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from uptake.durations import DAY, SECOND
from uptake.errors import UptakeError
from uptake.io.readers.registry import Reader, register_reader
lazy from uptake.data.errors import describe_value
lazy from uptake.data.timestamps import INVALID_TIME
lazy from uptake.io.containers.frames import open_parquet_file
lazy from uptake.io.context import LINE_BITS, ReadContext
lazy from uptake.io.files import File
lazy from uptake.io.hashtags import normalize_hashtags
lazy from uptake.io.rows import RowSet, TextColumn, unify_columns
lazy from uptake.io.sources import Sample
lazy from uptake.jit.arrays import Array

_CASFLOW_LINE = r"\s*\S+\t\S+\t\S+\t\d+\t[^\s:]+:-?\d"
_CASFLOW_COLUMNS = ["cascade_id", "published", "events"]
_CASFLOW_UNITS = {"second": SECOND, "day": DAY}
_CASFLOW_TITLE = "DeepHawkes or CasFlow cascades"
_VIRTUAL_ROOT_ADVICE = (
    "Its root is -1, which marks a conversion whose paths run backwards, so its ties would be wrong. "
    "Convert it to a table of user, source, topic and time."
)
_WENG_LINE = r"\s*[^\s,]+[ \t]+\d{9,10}(?:,\d+){1,2}\s"
_NUMBER = r"-?\d[\d.]*(?:[eE][+-]?\d+)?"
# For each separator of entries: the separator of an entry's fields, and the pattern of a line.
_SEQUENCE_LAYOUTS = {
    ",": (None, rf"(?:[^\s,]+ )?[^\s,]+ {_NUMBER}(?:, ?[^\s,]+ {_NUMBER})*,?"),
    None: (",", rf"[^\s,]+,{_NUMBER}(?:\s+[^\s,]+,{_NUMBER})*"),
}


class SplitText:
    """Strings split at a separator (None for whitespace), each with the location of its line."""

    def __init__(self, locations: Array, strings: pa.Array, separator: str | None) -> None:
        self.locations, self.strings, self.separator = locations, strings, separator
        lists = pc.ascii_split_whitespace(strings) if separator is None else pc.split_pattern(strings, separator)
        self.fields, self.offsets = lists.values, lists.offsets.to_numpy()
        self.counts = np.diff(self.offsets)

    def get_field(self, index: int) -> pa.Array:
        """Return each string's field at `index`, which may be negative; null where it has too few."""
        positions = self.offsets[:-1] + index if index >= 0 else self.offsets[1:] + index
        return self.fields.take(pa.array(positions, mask=self.counts < max(index + 1, -index)))

    def split_fields(self, start: int, separator: str | None) -> tuple[Array, SplitText]:
        """Split the non-empty fields from index `start` on. Also return the index of the string that each is from."""
        owners = np.repeat(np.arange(len(self.counts)), self.counts)
        fields = pc.ascii_trim_whitespace(self.fields) if self.separator else self.fields
        is_kept = (np.arange(len(owners)) - self.offsets[owners] >= start) & (pc.binary_length(fields).to_numpy() > 0)
        return owners[is_kept], SplitText(self.locations[owners[is_kept]], fields.filter(is_kept), separator)

    def keep_valid(self, is_valid: Array, name: str, advice: str, context: ReadContext) -> SplitText:
        """Report the other strings as bad rows, and return the valid ones."""
        if is_valid.all():
            return self
        first = int(np.argmin(is_valid))
        problem = describe_value(context.describe_location(self.locations[first]), name, self.strings[first].as_py())
        context.report_bad_rows(np.count_nonzero(~is_valid), f"{problem} {advice}")
        return SplitText(self.locations[is_valid], self.strings.filter(is_valid), self.separator)


def is_casflow(sample: Sample) -> bool:
    if isinstance(sample.source, File) and sample.source.is_parquet:
        return set(_CASFLOW_COLUMNS) <= set(sample.header)
    return bool(re.match(_CASFLOW_LINE, sample.text))


def read_casflow(files: list[File], context: ReadContext) -> RowSet:
    """Read lines of `id, root user, Unix time, count` and paths `a/b/c:d`: c reposts b, d seconds after the post."""
    _refuse_hashtag_option(files[0], context)
    parts: list[RowSet] = []
    for file in files:
        if not isinstance(file, File):
            raise UptakeError(f"casflow is a format of files, and {file} is a frame.")
        parts += _read_casflow_parquet(file, context) if file.is_parquet else _read_casflow_text(file, context)
    context.notes.add_sentence("Topics are posts.")
    return RowSet.concatenate(parts)


def read_weng(files: list[File], context: ReadContext) -> RowSet:
    """Read lines of a hashtag and entries `t,a,b` (a retweets b at time t) or `t,a` (a uses the hashtag)."""
    parts = []
    for file in files:
        for lines in _split_lines(file, "Weng's hashtag timelines", None, context):
            owners, entries = lines.split_fields(1, ",")
            is_valid = np.isin(entries.counts, (2, 3)) & _is_number(entries.get_field(0))
            entries = entries.keep_valid(is_valid, "entry", "Write an entry as time,user or time,user,source.", context)
            topics = TextColumn.from_codes(owners[is_valid], normalize_hashtags(lines.get_field(0)))
            times = _parse_times(entries.get_field(0), entries.locations, file, context)
            parts.append(
                _build_rows(entries.locations, times, topics, user=entries.get_field(1), source=entries.get_field(2))
            )
    rows = RowSet.concatenate(parts)
    context.notes.add_sentence("Topics are hashtags.")
    context.caseless_topics = True
    is_own = rows["source"].find_missing()
    if is_own.all() or not is_own.any():
        return rows.drop_columns("source") if is_own.any() else rows
    # The file of all uses also lists the retweets, without their source.
    (user,), (topic,) = unify_columns(rows["user"])[0], unify_columns(rows["topic"])[0]
    order = np.argsort(is_own, kind="stable")
    is_repeated = np.empty(len(rows), bool)
    is_repeated[order] = pd.DataFrame({"user": user, "topic": topic, "time": rows["time"]}).iloc[order].duplicated()
    context.notes.add_count((is_own & is_repeated).sum(), "Uses of a hashtag that are also listed as retweets")
    return rows.drop_rows(is_own & is_repeated)


def is_sequence_file(sample: Sample) -> bool:
    lines = _list_first_lines(sample.text)
    has_several_entries = any(len(re.split(r"[\s,]+", line.strip(","), maxsplit=4)) >= 4 for line in lines)
    return has_several_entries and any(_matches_lines(pattern, lines) for _, pattern in _SEQUENCE_LAYOUTS.values())


def read_sequences(files: list[File], context: ReadContext) -> RowSet:
    """Read a cascade per line, as `user time,user time` or `user,time user,time`. A topic is its line's index.

    A first entry `root user time` gives both users that time, as the loaders of these data sets do.
    """
    _refuse_hashtag_option(files[0], context)
    parts = []
    for file in files:
        separator = None if _matches_lines(_SEQUENCE_LAYOUTS[None][1], _list_first_lines(file.head)) else ","
        prefix = f"{file.stem}:" if len(files) > 1 else ""
        for lines in _split_lines(file, "a cascade per line", separator, context):
            owners, entries = lines.split_fields(0, _SEQUENCE_LAYOUTS[separator][0])
            is_first = np.diff(owners, prepend=-1) > 0
            is_valid = (entries.counts == 2) | (is_first & (entries.counts == 3))
            entries = entries.keep_valid(is_valid, "entry", "Write an entry as a user and a time.", context)
            names = pa.array([f"{prefix}{index}" for index in lines.locations % 2**LINE_BITS - 1], pa.large_string())
            topics = TextColumn.from_codes(owners[is_valid], names)
            times = _parse_times(entries.get_field(-1), entries.locations, file, context)
            roots = np.flatnonzero(entries.counts == 3)
            parts.append(_build_rows(entries.locations, times, topics, user=entries.get_field(-2)))
            parts.append(
                _build_rows(
                    entries.locations[roots], times[roots], topics[roots], user=entries.get_field(0).take(roots)
                )
            )
    context.notes.add_sentence("Each line is a topic, named by its index from 0.")
    return RowSet.concatenate(parts)


def _read_casflow_text(file: File, context: ReadContext) -> Iterator[RowSet]:
    for lines in _split_lines(file, _CASFLOW_TITLE, None, context):
        is_valid = (lines.counts >= 5) & _is_number(lines.get_field(2))
        lines = lines.keep_valid(
            is_valid, "content", "A line has an id, a user, a Unix time, a count and paths.", context
        )
        _refuse_virtual_roots(lines.get_field(1), lines.locations, context)
        owners, events = lines.split_fields(4, ":")
        is_valid = (events.counts == 2) & _is_number(events.get_field(1))
        events = events.keep_valid(is_valid, "path", "Write a path as a/b/c:seconds.", context)
        paths, owners = SplitText(events.locations, events.get_field(0), "/"), owners[is_valid]
        delays = np.rint(events.get_field(1).cast(pa.float64()).to_numpy() * SECOND).astype(np.int64)
        times = _add_delays(_parse_times(lines.get_field(2), lines.locations, file, context)[owners], delays)
        topics = TextColumn.from_codes(owners, lines.get_field(0).cast(pa.large_string()))
        yield _build_rows(events.locations, times, topics, user=paths.get_field(-1), source=paths.get_field(-2))


def _read_casflow_parquet(file: File, context: ReadContext) -> Iterator[RowSet]:
    offset = context.register_file(str(file), _CASFLOW_TITLE, "row")
    with open_parquet_file(file) as reader:
        metadata = json.loads((reader.schema_arrow.metadata or {}).get(b"cascade_metadata", "{}"))
        if (unit := metadata.get("elapsed_unit", "second")) not in _CASFLOW_UNITS:
            raise UptakeError(
                f"{file} counts elapsed time in {unit}s. Convert it to a table of user, source, topic and time."
            )
        ids, published, events = (
            column.combine_chunks() for column in reader.read(_CASFLOW_COLUMNS).select(_CASFLOW_COLUMNS)
        )
        owners, events = pc.list_parent_indices(events).to_numpy(), events.flatten()
        paths, delays = pc.struct_field(events, "path"), pc.struct_field(events, "elapsed").to_numpy()
        nodes, lengths = paths.flatten().cast(pa.large_string()), pc.list_value_length(paths).to_numpy()
    ends, locations = lengths.cumsum(), offset + 1 + np.arange(len(ids))
    user, source = (nodes.take(pa.array(ends - depth, mask=lengths < depth)) for depth in (1, 2))
    _refuse_virtual_roots(nodes.take(pa.array(ends - lengths, mask=lengths == 0)), locations[owners], context)
    times = _add_delays(_parse_times(published, locations, file, context, "row")[owners], delays * _CASFLOW_UNITS[unit])
    topics = TextColumn.from_codes(owners, ids.cast(pa.large_string()).fill_null(""))
    yield _build_rows(locations[owners], times, topics, user=user, source=source)


def _refuse_virtual_roots(roots: pa.Array, locations: Array, context: ReadContext) -> None:
    if (index := pc.index(roots, "-1").as_py()) >= 0:
        raise UptakeError(
            f"The cascade at {context.describe_location(locations[index])} cannot be read. {_VIRTUAL_ROOT_ADVICE}"
        )


def _refuse_hashtag_option(file: File, context: ReadContext) -> None:
    if context.options.topic == "hashtag":
        raise UptakeError(f"{file} has no hashtags: its topics are cascades. Omit the topic option.")


def _list_first_lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n", 20)[:20] if line.strip()]


def _matches_lines(pattern: str, lines: list[str]) -> bool:
    return all(re.fullmatch(pattern, line) for line in lines)


def _split_lines(file: File, title: str, separator: str | None, context: ReadContext) -> Iterator[SplitText]:
    """Yield batches of the non-blank lines of `file`, split at `separator`."""
    offset = context.register_file(str(file), title)
    for first_line, block in file.read_blocks():
        lines = pc.ascii_trim_whitespace(pc.split_pattern(pa.array([block[:-1]]).view(pa.string()), "\n").values)
        non_blank = np.flatnonzero(pc.binary_length(lines).to_numpy())
        yield SplitText(offset + first_line + non_blank, lines.take(non_blank), separator)


def _is_number(strings: pa.Array) -> Array:
    is_number = pc.and_(pc.ascii_is_decimal(strings), pc.less(pc.binary_length(strings), 12)).fill_null(False)
    if is_number.false_count:
        is_number = pc.match_substring_regex(strings, r"^-?\d{1,11}(\.\d+)?$").fill_null(False)
    return is_number.to_numpy(False)


def _parse_times(values: pa.Array, locations: Array, file: File, context: ReadContext, unit: str = "line") -> Array:
    series = values.to_pandas().set_axis(pd.Index(locations % 2**LINE_BITS, name=unit)).rename("time")
    return context.parse_times(context.create_parser(str(file)), series)


def _add_delays(times: Array, delays: Array) -> Array:
    return np.where(times == INVALID_TIME, times, times + delays)


def _build_rows(locations: Array, times: Array, topics: TextColumn, **accounts: pa.Array) -> RowSet:
    columns = {role: TextColumn.from_strings(ids) for role, ids in accounts.items()}
    return RowSet(columns | {"topic": topics, "time": times}, pd.Index(locations)).drop_rows(times == INVALID_TIME)


register_reader(Reader("casflow", is_casflow, read_casflow, requires_text=False))
register_reader(Reader("weng", lambda sample: re.match(_WENG_LINE, sample.text), read_weng))
register_reader(Reader("cascade-lines", is_sequence_file, read_sequences))
