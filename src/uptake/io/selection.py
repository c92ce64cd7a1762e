"""Selection of rows by time and topic."""

import hashlib
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from uptake.data.ids import normalize_strings
from uptake.data.log import to_datetime_index
from uptake.data.time_options import DATE_ORDERS
from uptake.data.timestamps import MIN_CALENDAR_TIME, parse_timestamp
from uptake.durations import MAX_TIME, MIN_TIME
from uptake.errors import UptakeError
from uptake.io.context import ReadContext
from uptake.io.hashtags import normalize_hashtags
from uptake.io.options import ReadOptions
from uptake.io.rows import RowSet
from uptake.jit.arrays import Array


def parse_time_option(value: object, label: str, options: ReadOptions) -> int:
    """Parse the option `label` in the log's time zone and order of day and month."""
    order = options.time_format if options.time_format in DATE_ORDERS else None
    return parse_timestamp(value, label, order, options.timezone)


def parse_time_range(options: ReadOptions) -> tuple[int, int]:
    """Return `since` and `until` in microseconds."""
    since = MIN_TIME if options.since is None else parse_time_option(options.since, "since", options)
    until = MAX_TIME if options.until is None else parse_time_option(options.until, "until", options)
    if since >= until:
        raise UptakeError(f"since ({options.since}) must come before until ({options.until}).")
    return since, until


def select_rows(rows: RowSet, context: ReadContext) -> RowSet:
    """Apply the options `since`, `until`, `exclude_topics` and `sample_topics`."""
    options, times, topics = context.options, rows["time"], rows["topic"]
    is_omitted = np.zeros(len(rows), bool)

    def omit_rows(is_selected: Array, reason: str) -> None:
        context.notes.add_count(np.count_nonzero(is_selected & ~is_omitted), f"Rows left out {reason}")
        is_omitted[is_selected] = True
        if is_omitted.all():
            first, last = to_datetime_index(np.array([times.min(), times.max()]))
            raise UptakeError(
                f"No rows are left without those {reason}. The log has {len(topics.list_present().unique()):,} topics, "
                f"and runs from {first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M} UTC."
            )

    for name, value in (("since", options.since), ("until", options.until)):
        if re.fullmatch(r"(19|20)\d\d(\d\d){0,2}", str(value)) and np.median(times) > MIN_CALENDAR_TIME:
            raise UptakeError(f"{name} ({value}) would be read as Unix seconds. Write a date such as 2024-03-01.")
    since, until = parse_time_range(options)
    if options.since is not None:
        omit_rows(times < since, f"before {to_datetime_index(np.array([since]))[0]}")
    if options.until is not None:
        omit_rows(times >= until, f"from {to_datetime_index(np.array([until]))[0]} on")
    if options.exclude_topics:
        names = pd.Index(topics.list_present().to_pandas())
        excluded = pa.array(names[match_topics(names, options.exclude_topics)])
        omit_rows(topics.match_rows(pc.is_in, excluded), "on excluded topics")
    if options.sample_topics < 1:
        # A topic's draw depends only on its name and the seed, so it is the same in any part of the log.
        key = hashlib.sha256(str(options.sample_seed).encode()).hexdigest()[:16]
        draws = pd.util.hash_array(topics.values.to_numpy(False), hash_key=key, categorize=False) / 2.0**64
        is_unsampled = (draws >= options.sample_topics)[topics.codes]
        omit_rows(is_unsampled, f"on topics outside the sample of {options.sample_topics:.4g}")
    return rows.drop_rows(is_omitted)


def match_topics(topics: pd.Index, names: list[str]) -> Array:
    """Return which `topics` are among `names`. A name that is no topic is tried as a hashtag, in any case."""
    names = normalize_strings(pa.array(names, pa.large_string())).to_pylist()
    is_matched = topics.isin(names)
    if unknown := [name for name in names if name not in topics]:
        hashtags = pd.Index(normalize_hashtags(pa.array(topics)).to_pandas())
        for name, hashtag in zip(unknown, normalize_hashtags(pa.array(unknown)).to_pylist(), strict=True):
            if hashtag not in hashtags:
                raise UptakeError(
                    f"There is no topic {name!r} in the log. Its topics look like {topics[0][:80]!r}; "
                    "uptake inspect lists the largest."
                )
            is_matched |= hashtags == hashtag
    return is_matched
