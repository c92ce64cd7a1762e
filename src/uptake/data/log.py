"""`Log`: an index, the ids that its integers stand for, and their attributes."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, get_type_hints

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import feather

from uptake.data.index import Index
from uptake.data.lookup import IdLookup
from uptake.durations import MAX_TIME, MIN_TIME, to_microseconds
from uptake.errors import UptakeError
from uptake.jit.arrays import Array, as_readonly
from uptake.jit.source_hash import hash_source

NO_SOURCES = "the log names no sources"
NO_TIES = (
    "The log has no ties: no row has a source other than its user. "
    "Use a longer log, check its source column, or give a table of follows."
)

# With their imports, these are all the modules that determine the layout and order of a saved index.
_INDEX_MODULES = [Path(__file__).with_name(f"{name}.py") for name in ("log", "build", "ordering", "id_table")]
_METADATA_FIELDS = ("has_follows", "duplicates", "notes", "ignored_columns", "caseless_users", "caseless_topics")


@dataclass(frozen=True, eq=False, repr=False)
class Log:
    """An indexed repost log, as `uptake.read_log` returns it.

    Attributes
    ----------
    users, topics : pandas.Index
        The ids as text, sorted. The index refers to them by position.
    user_attributes, topic_attributes : pandas.DataFrame
        One row per element of `users` or `topics`, in the same order. They have no columns unless a table was given.
    has_follows : bool
        Whether ties come from a follows table instead of reposts.
    duplicates : int
        The number of rows omitted because they equal another row.
    flags : dict of str to numpy.ndarray
        Per topic, those of `has_link`, `has_mention` and `has_hashtag` that the log has: 1, 0, or NaN if unknown.
    notes : tuple of str
        How the log was read, and what was omitted.
    ignored_columns : tuple of str
        The columns of the log's tables that were not read.
    caseless_users, caseless_topics : bool
        Whether the ids are screen names or hashtags, which are looked up in any case.
    """

    index: Index
    users: pd.Index
    topics: pd.Index
    user_attributes: pd.DataFrame
    topic_attributes: pd.DataFrame
    has_follows: bool
    duplicates: int
    flags: dict[str, Array]
    notes: tuple[str, ...] = ()
    ignored_columns: tuple[str, ...] = ()
    caseless_users: bool = False
    caseless_topics: bool = False
    _cache: dict[Callable[..., Any], Any] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.index.rows.time)

    def __repr__(self) -> str:
        return f"<Log: {len(self):,} rows, {len(self.users):,} users, {len(self.topics):,} topics>"

    @property
    def has_sources(self) -> bool:
        return len(self.index.reposts.time) > 0

    @property
    def has_untimed_follows(self) -> bool:
        return bool((self.index.ties.time == MIN_TIME).any())

    def require_ties(self) -> None:
        """Raise `UptakeError` if the log has no ties. Such a log can be read and converted, but not studied."""
        if not len(self.index.ties.user):
            raise UptakeError(NO_TIES)

    def get_percentile_time(self, percent: int) -> int:
        """Return the time of the row at `percent` of the time-ordered rows."""
        return int(self.index.rows.time[len(self) * percent // 100])

    def get_tie_lifetime(self, tau_sus: float) -> int:
        """Return a tie's lifetime in microseconds for `tau_sus` in hours. Follows never expire."""
        return MAX_TIME if self.has_follows else to_microseconds(tau_sus)

    def get_cached[Result](self, compute: Callable[[Log], Result]) -> Result:
        """Return `compute(self)`, which is evaluated once per log."""
        if compute not in self._cache:
            self._cache[compute] = compute(self)
        return self._cache[compute]

    def encode_users(self, ids: Iterable[Any], label: str = "the call") -> Array:
        """Return the position in `users` of each of `ids`, normalised as the log's were, or -1 if it is unknown."""
        return self._user_lookup.encode(_to_series(ids, "user"), label)

    def encode_topics(self, ids: Iterable[Any], label: str = "the call") -> Array:
        """Return the position in `topics` of each of `ids`, normalised as the log's were, or -1 if it is unknown."""
        return self._topic_lookup.encode(_to_series(ids, "topic"), label)

    @cached_property
    def _user_lookup(self) -> IdLookup:
        return IdLookup(self.users, "@", self.caseless_users)

    @cached_property
    def _topic_lookup(self) -> IdLookup:
        return IdLookup(self.topics, "#", self.caseless_topics)

    def decode_rows(self, user: Array, topic: Array, time: Array) -> pd.DataFrame:
        """Convert positions and microseconds to a frame with the columns `user`, `topic` and `time`."""
        return pd.DataFrame(
            {"user": self.users.take(user), "topic": self.topics.take(topic), "time": to_datetime_index(time)}
        )

    def to_frame(self) -> pd.DataFrame:
        """Return the unique rows in time order.

        Returns
        -------
        pandas.DataFrame
            `user`, `source` (missing for an own post), `topic`, `time`, and a Boolean column per flag, which is
            missing where the flag is unknown.
        """
        rows = self.index.rows
        frame = self.decode_rows(rows.user, rows.topic, rows.time)
        frame.insert(1, "source", self.users.array.take(rows.source, allow_fill=True))
        for name, values in self.flags.items():
            frame[name] = pd.Series(values[rows.topic]).astype("boolean" if np.isnan(values).any() else bool)
        return frame

    def save(self, directory: str | Path) -> None:
        """Write the index as files that `Log.open` memory-maps. They are a cache, so keep the original log.

        Parameters
        ----------
        directory : str or pathlib.Path
            It is created if necessary, and an index in it is replaced.
        """
        directory = Path(directory)
        directory.mkdir(parents=True, exist_ok=True)

        def unlink_file(name: str) -> Path:
            (directory / name).unlink(missing_ok=True)  # A process that has mapped the file keeps its content.
            return directory / name

        metadata_path = unlink_file("log.json")
        arrays = dict(self.flags)
        for name, part in self.index._asdict().items():
            if not isinstance(part, tuple):
                arrays[name] = part
            elif name != "ties" or self.has_follows:
                arrays |= {f"{name}.{key}": values for key, values in part._asdict().items()}  # type: ignore[attr-defined]
        for name, values in arrays.items():
            np.save(unlink_file(f"{name}.npy"), values)
        for name, attributes in (("users", self.user_attributes), ("topics", self.topic_attributes)):
            table = pa.Table.from_pandas(attributes, preserve_index=True)
            feather.write_feather(table, unlink_file(f"{name}.arrow"), "uncompressed")
        metadata = {name: getattr(self, name) for name in _METADATA_FIELDS}
        metadata_path.write_text(
            json.dumps(metadata | {"layout": hash_source(*_INDEX_MODULES), "flags": [*self.flags]})
        )

    @classmethod
    def open(cls, directory: str | Path) -> Log:
        """Memory-map an index.

        Parameters
        ----------
        directory : str or pathlib.Path
            A directory that `Log.save` or the workflow wrote.

        Raises
        ------
        UptakeError
            If the index is incomplete, or another version of uptake wrote it.
        """
        directory = Path(directory)
        if not (directory / "log.json").is_file():
            raise UptakeError(f"{directory} has no complete index. Build one with the workflow or with Log.save.")
        metadata = json.loads((directory / "log.json").read_text())
        if metadata.pop("layout") != hash_source(*_INDEX_MODULES):
            raise UptakeError(f"Another version of uptake wrote the index in {directory}. Rebuild it from the log.")

        def map_array(name: str) -> Array:
            return as_readonly(np.load(directory / f"{name}.npy", mmap_mode="r"))

        def map_part(name: str, part_type: Any) -> Any:
            if part_type is Array:
                return map_array(name)
            stored_name = "reposts" if name == "ties" and not metadata["has_follows"] else name
            return part_type(*(map_array(f"{stored_name}.{key}") for key in part_type._fields))

        index = Index(*(map_part(name, part_type) for name, part_type in get_type_hints(Index).items()))
        users, topics = (
            feather.read_feather(directory / f"{name}.arrow", memory_map=True) for name in ("users", "topics")
        )
        flags = {name: map_array(name) for name in metadata.pop("flags")}
        fields: dict[str, Any] = {
            name: tuple(value) if isinstance(value, list) else value for name, value in metadata.items()
        }
        return cls(index, users.index, topics.index, users, topics, flags=flags, **fields)


def to_datetime_index(times: Array) -> pd.DatetimeIndex:
    """Convert microseconds since 1970 to pandas times in UTC."""
    return pd.DatetimeIndex(np.asarray(times, np.int64), dtype="datetime64[us, UTC]", copy=False)


def format_timestamp(time: int) -> str:
    """Format microseconds since 1970 as ISO 8601, which every time option accepts."""
    return to_datetime_index(np.array([time]))[0].isoformat().replace("+00:00", "Z")


def _to_series(ids: Iterable[Any], name: str) -> pd.Series:
    return ids if isinstance(ids, pd.Series) else pd.Series(list(ids), dtype=object, name=name)
