"""Bins of lag and of tie age. Edges are the bins' ends in microseconds; the first bin starts at 0."""

from collections.abc import Iterable

import numpy as np

from uptake.data.log import Log
from uptake.data.statistics import estimate_length, estimate_resolution
from uptake.durations import DAY, HOUR, MINUTE, SECOND, Duration, parse_hours, to_microseconds
from uptake.effects.contrasts import Support
from uptake.effects.design import MAX_BIN_COUNT, MIN_TOPICS
from uptake.effects.terms import get_columns
from uptake.errors import UptakeError
from uptake.jit.arrays import Array

# Round durations, each about three times the one before. They include the default spans.
_GEOMETRIC_EDGES = np.array(
    [
        *(count * SECOND // 1000 for count in (1, 3, 10, 30, 100, 300)),
        *(count * unit for unit in (SECOND, MINUTE) for count in (1, 3, 10, 30)),
        *(count * HOUR for count in (1, 3, 8)),
        *(count * DAY for count in (1, 3, 7, 21, 60, 180, 540, 1500, 5000)),
    ]
)
_LENGTH_FRACTION = 1 / 6
_MIN_LAST_BIN_RATIO = 1.25
# A case is in about 20 pairs, so the rule on support alone would accept a bin that rests on one adoption.
_MIN_PAIRS_PER_SIGN = 150


def parse_edges(edges: Iterable[Duration], label: str) -> Array:
    """Convert the user's increasing durations to edges. A leading 0 is optional."""
    durations = list(edges) if isinstance(edges, Iterable) and not isinstance(edges, str) else []
    if durations and durations[0] in (0, "0"):
        del durations[0]
    parsed = np.array([to_microseconds(parse_hours(duration, f"Each of {label}")) for duration in durations], np.int64)
    if not 1 <= len(parsed) <= MAX_BIN_COUNT or (np.diff(parsed, prepend=0) <= 0).any():
        raise UptakeError(f"{label} must be a list of 1 to {MAX_BIN_COUNT} increasing durations, not {edges!r}.")
    return parsed


def choose_default_edges(log: Log) -> Array:
    """Return geometric edges from the clock's resolution to about a sixth of the log's length."""
    resolution, limit = log.get_cached(estimate_resolution), log.get_cached(estimate_length) * _LENGTH_FRACTION * HOUR
    edges = [*([resolution] if resolution > 1 else []), *_GEOMETRIC_EDGES[resolution < _GEOMETRIC_EDGES]]
    edges = edges[:1] + [edge for edge in edges[1:] if edge <= limit]
    if limit >= _MIN_LAST_BIN_RATIO * edges[-1]:
        unit = next(unit for unit in (DAY, HOUR, MINUTE, SECOND, 1) if limit >= 3 * unit)
        edges.append(round(limit / unit) * unit)
    return np.array(edges, np.int64)


def merge_sparse_bins(edges: Array, support: Support) -> Array:
    """Merge each bin that holds too little into the next one.

    What remains at the end forms one bin: merged into the bin before, it would extend a duration without support.
    """
    kept, run = [], []
    for index, edge in enumerate(edges):
        run.append(get_columns(index))
        has_pairs = support.sign_counts[run].sum(axis=0).min() >= _MIN_PAIRS_PER_SIGN
        if has_pairs and support.count_topics(np.ravel(run).tolist()) >= MIN_TOPICS:
            kept.append(edge)
            run = []
    return np.union1d(edges[-1:], np.array(kept, np.int64))
