"""The table of one cell: its sampled rows with their measures."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from uptake.data.index import Timelines
from uptake.data.log import Log
from uptake.data.queries import encode_queries
from uptake.data.search import count_before
from uptake.durations import HOUR, Cell
from uptake.io.results import FilePath
from uptake.jit.arrays import Array
from uptake.jit.decorators import kernel
from uptake.measures.compute import measure_encoded
from uptake.measures.constants import Constants
from uptake.sampling.outcomes import SampleCounts
from uptake.sampling.pairs import Sample


class CellTable(NamedTuple):
    rows: pd.DataFrame  # the columns of `sample`, the measures, `past_rows` and `idle_hours`
    counts: SampleCounts
    constants: Constants

    def save(self, path: FilePath) -> None:
        """Write the rows as Parquet, with the counts and constants as metadata."""
        frame = Sample(self.rows, self.counts).to_frame()
        frame.attrs |= self.constants._asdict()
        frame.to_parquet(path)

    @classmethod
    def load(cls, path: FilePath, columns: list[str] | None = None) -> CellTable:
        frame = pd.read_parquet(path, columns=columns)
        return cls(*Sample.from_frame(frame), Constants(frame.attrs["sigma"], frame.attrs["gamma"]))


def build_cell_table(
    log: Log, sample: Sample, cell: Cell, constants: Constants, measures: Sequence[str], cores: int | None = 1
) -> CellTable:
    """Compute `measures` and the baselines' columns for the sampled rows."""
    queries = encode_queries(log, sample.rows)
    past_rows, idle_hours = np.empty(len(sample.rows), np.int64), np.empty(len(sample.rows))
    users, times = queries.user.astype(np.int64), queries.time.astype(np.int64)
    _fill_activity(log.index.activity, users, times, log.index.rows.time[0], past_rows, idle_hours)
    values = measure_encoded(log, queries, cell, constants, measures, cores)
    rows = sample.rows.join(values).assign(past_rows=past_rows, idle_hours=idle_hours)
    return CellTable(rows, sample.counts, constants)


def stack_cells(tables: Mapping[Cell, pd.DataFrame]) -> pd.DataFrame:
    """Concatenate a table per cell, with `tau_sus` and `tau_fos` as the first columns."""
    stacked = pd.concat({tuple(cell): table for cell, table in tables.items()}, names=Cell._fields)
    return stacked.reset_index(list(Cell._fields)).reset_index(drop=True)


def tabulate_counts(counts: Mapping[Cell, SampleCounts]) -> pd.DataFrame:
    """Return a row per cell with the outcomes of its candidate positives."""
    return pd.DataFrame([cell._asdict() | cell_counts._asdict() for cell, cell_counts in counts.items()])


@kernel
def _fill_activity(
    activity: Timelines, users: Array, times: Array, start_time: int, past_rows: Array, idle_hours: Array
) -> None:
    """A user without earlier rows has been idle since `start_time`."""
    for query, user in enumerate(users):
        row_count = past_rows[query] = count_before(activity, user, times[query])
        latest_time = activity.time[activity.start[user] + row_count - 1] if row_count else start_time
        idle_hours[query] = (times[query] - latest_time) / HOUR
