"""`sample`: pairs of an adopter and a non-adopter."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from uptake.data.log import Log
from uptake.durations import Cell, Duration
from uptake.graph.active import Spans
from uptake.jit.arrays import Array
from uptake.jit.random import derive_seed_key, fill_time_keys
from uptake.jit.threads import map_chunks
from uptake.sampling.filters import compute_filter_times
from uptake.sampling.outcomes import FILTERED, NO_ACTIVE_NEIGHBOUR, NO_NEGATIVE, SampleCounts
from uptake.sampling.protocols import MAX_PAIRS, STRICT, Protocol, get_protocol
from uptake.sampling.published import PublishedSampler
from uptake.sampling.strict import StrictSampler
from uptake.validation import validate_integer

type Sampler = StrictSampler | PublishedSampler


class Sample(NamedTuple):
    rows: pd.DataFrame
    counts: SampleCounts

    def to_frame(self) -> pd.DataFrame:
        """Return the public form, which Parquet files also store: the rows, with `attrs["counts"]`."""
        frame = self.rows.copy(deep=False)
        frame.attrs = {"counts": self.counts._asdict()}
        return frame

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> Sample:
        rows = frame.copy(deep=False)
        rows.attrs = {}
        return cls(rows, SampleCounts(**frame.attrs["counts"]))


def sample(
    log: Log,
    protocol: str = "strict",
    filter: str = "all",
    matched: bool = True,
    seed: int = 0,
    max_pairs: int | None = MAX_PAIRS,
    tau_sus: Duration = 168,
    tau_fos: Duration = 24,
    *,
    cores: int | None = None,
) -> pd.DataFrame:
    """Draw pairs of a user who adopts a topic and one who could have adopted it then, but did not.

    Parameters
    ----------
    log : Log
    protocol : {"strict", "published"}
    filter : str
        Who can be sampled: "all", "R<n>" for at least n reposts, or "H<n>" for reposts on at least n topics.
    matched : bool
        Under "strict", whether the negative must match the positive in the number and recency of past rows.
    seed : int
    max_pairs : int or None
        Beyond this number, a uniform subset of the pairs is kept. None keeps all.
    tau_sus, tau_fos : float or str
        Under "published", the spans within which ties and adoptions count.
    cores : int, optional
        The number of threads, by default all. It does not affect the result.

    Returns
    -------
    DataFrame
        Two rows per pair, in time order: `user`, `topic`, `time`, `label`, `pair` and `split`. `attrs["counts"]` has
        the number of `candidates` for a positive, and how many were `thinned`, were `filtered`, had
        `no_active_neighbour`, had `no_negative`, or became `pairs`.

    Raises
    ------
    UptakeError
        If an argument is invalid, or the log has no ties.

    Examples
    --------
    >>> import uptake
    >>> rows = sample(uptake.read_log(uptake.simulate(rows=20_000)), max_pairs=100)
    >>> rows.groupby("split", sort=False)["label"].sum().to_dict()
    {'train': 70, 'validation': 10, 'test': 20}
    """
    cell = Cell.parse(tau_sus, tau_fos)
    return draw_sample(log, get_protocol(protocol), filter, matched, seed, max_pairs, cell, cores=cores).to_frame()


def draw_sample(
    log: Log,
    protocol: Protocol = STRICT,
    filter: str = "all",
    matched: bool = True,
    seed: int = 0,
    max_pairs: int | None = MAX_PAIRS,
    cell: Cell | None = None,
    *,
    cores: int | None = None,
) -> Sample:
    """Like `sample`, with typed arguments and result. `cell` is required if the protocol samples per cell."""
    log.require_ties()
    max_pairs = len(log) if max_pairs is None else validate_integer(max_pairs, "max_pairs", minimum=1)
    filter_times = compute_filter_times(log, filter)
    sampler: Sampler
    if protocol.samples_per_cell:
        assert cell is not None
        sampler = PublishedSampler(log, filter_times, Spans.from_cell(log, cell))
    else:
        sampler = StrictSampler(log, filter_times, bool(matched))

    keys = np.empty(len(log), np.int64)
    fill_time_keys(derive_seed_key(seed), log.index.rows.time, keys)
    examined_rows, negatives = _draw_until_limit(sampler, keys, max_pairs, cores)
    paired = np.flatnonzero(negatives >= 0)
    paired = paired[np.argsort(examined_rows[paired])]
    counts = SampleCounts(
        candidates=len(sampler.candidate_rows),
        thinned=len(sampler.candidate_rows) - len(examined_rows),
        filtered=int((negatives == FILTERED).sum()),
        no_active_neighbour=int((negatives == NO_ACTIVE_NEIGHBOUR).sum()),
        no_negative=int((negatives == NO_NEGATIVE).sum()),
        pairs=len(paired),
    )
    return Sample(_build_rows(log, examined_rows[paired], negatives[paired], protocol), counts)


def _draw_until_limit(sampler: Sampler, keys: Array, max_pairs: int, cores: int | None) -> tuple[Array, Array]:
    """Examine candidates in random order until `max_pairs` have a negative: uniform thinning without a full pass."""
    shuffled_rows = sampler.candidate_rows[np.argsort(keys[sampler.candidate_rows])]
    negatives = np.empty(len(shuffled_rows), np.int64)
    examined_count = pair_count = 0
    while examined_count < len(shuffled_rows) and pair_count < max_pairs:
        # Enough to finish at the success rate so far, but at most twice the number examined.
        expected_count = (max_pairs - pair_count) * examined_count // max(pair_count, 1) * 21 // 20 + 100
        batch_size = min(2 * examined_count, expected_count) if examined_count else max_pairs
        batch = slice(examined_count, min(examined_count + batch_size, len(shuffled_rows)))
        negatives[batch] = _draw_batch(sampler, shuffled_rows[batch], keys, cores)
        pair_count += int((negatives[batch] >= 0).sum())
        examined_count = batch.stop
    if pair_count >= max_pairs:
        examined_count = np.flatnonzero(negatives[:examined_count] >= 0)[max_pairs - 1] + 1
    return shuffled_rows[:examined_count], negatives[:examined_count]


def _draw_batch(sampler: Sampler, batch_rows: Array, keys: Array, cores: int | None) -> Array:
    order = np.argsort(batch_rows)  # rows that are close in time read the same parts of the index
    rows, sorted_negatives = batch_rows[order].astype(np.int64), np.empty(len(order), np.int64)
    map_chunks(
        lambda chunk: sampler.fill_negatives(rows[chunk], keys[rows[chunk]], sorted_negatives[chunk]), len(rows), cores
    )
    negatives = np.empty_like(sorted_negatives)
    negatives[order] = sorted_negatives
    return negatives


def _build_rows(log: Log, positive_rows: Array, negative_users: Array, protocol: Protocol) -> pd.DataFrame:
    rows, pair_count = log.index.rows, len(positive_rows)
    label = np.tile([1, 0], pair_count)
    time = np.repeat(rows.time[positive_rows], 2)
    if protocol.samples_per_cell:
        time += 1 - label  # 1 µs later, so that the positive's own row exposes the negative
    user = np.column_stack([rows.user[positive_rows], negative_users]).ravel()
    topic = np.repeat(rows.topic[positive_rows], 2)
    split_ends = np.cumsum(list(protocol.split_percents.values())) * pair_count // 100
    pair = np.repeat(np.arange(pair_count), 2)
    split = pd.Index(list(protocol.split_percents)).take(np.searchsorted(split_ends, pair, side="right"))
    return log.decode_rows(user, topic, time).assign(label=label, pair=pair, split=split)
