"""A sample of exposures with their measures, and a summary of the exposures that it was drawn from."""

from typing import Any, NamedTuple

import msgspec
import numpy as np
import pandas as pd
from msgspec import Struct

from uptake.cascades.cutoff import explain_invalid_cutoff
from uptake.cascades.design import GROUPS, build_feature_sets
from uptake.cascades.diagnostics import explain_empty_split, suggest_cutoff
from uptake.cascades.features import compute_features
from uptake.cascades.pools import TIME, TOPIC, USER
from uptake.cascades.sampler import ExposureSampler, SamplingOptions, SplitSample
from uptake.cascades.storage import read_summary, write_parquet
from uptake.data.log import NO_SOURCES, Log, format_timestamp
from uptake.io.results import FilePath
from uptake.jit.arrays import Array
from uptake.sampling.protocols import Protocol, get_protocol
from uptake.stats.dominance import find_dominant_topics

_NO_FOLD = -1


class SplitCounts(Struct):
    """The size of a split. The field names are the documented keys of `attrs["counts"]`."""

    positives: int
    negatives: int
    negatives_exact: bool
    natural_ratio: float | None
    sampled_positives: int
    short_of_negatives: int


class ExposureSummary(Struct):
    """The options of a sample, and counts over all exposures. The mappings are empty if the cutoff is invalid."""

    protocol_name: str
    filter: str
    horizon: float | None  # hours; `None` if it is unlimited
    split_at: str
    note: str = ""  # why the sample cannot be scored
    counts: dict[str, SplitCounts] = {}  # by split
    left_out: dict[str, str] = {}  # unavailable column → reason
    dominant_topics: dict[str, dict[str, float]] = {}  # split → topic → its share of the sampled positives

    @property
    def protocol(self) -> Protocol:
        return get_protocol(self.protocol_name)

    @property
    def feature_sets(self) -> dict[str, list[str]]:
        return build_feature_sets(self.left_out)


class ExposureTable(NamedTuple):
    """The columns of `uptake.exposures`, each training row's `fold`, and the lowest `ratio` that includes each row."""

    rows: pd.DataFrame
    summary: ExposureSummary

    @classmethod
    def load(cls, path: FilePath) -> ExposureTable:
        rows = pd.read_parquet(path)
        rows.attrs = {}  # pandas would deep-copy them in every operation
        return cls(rows, read_summary(path, ExposureSummary))

    def save(self, path: FilePath) -> None:
        write_parquet(self.to_frame(), self.summary, path)

    def to_frame(self) -> pd.DataFrame:
        """Return the rows with the `attrs` that `uptake.exposures` documents."""
        frame = self.rows.copy(deep=False)
        frame.attrs = {
            key: msgspec.to_builtins(getattr(self.summary, key)) for key in ("split_at", "counts", "left_out")
        }
        return frame

    def select_split(self, split: str) -> pd.DataFrame:
        return self.rows[self.rows["split"] == split]

    def compute_natural_weights(self, rows: pd.DataFrame) -> Array:
        """Weight `rows` so that each label of each split sums to its total among all exposures."""
        weights = np.ones(len(rows))
        for split, counts in self.summary.counts.items():
            for label, total in enumerate((counts.negatives, counts.positives)):
                mask = ((rows["split"] == split) & (rows["label"] == label)).to_numpy()
                weights[mask] = total / max(mask.sum(), 1)
        return weights


def build_exposure_table(
    log: Log, options: SamplingOptions, membership: Array, ratio: int, max_pairs: int | None, seed: int, cores: int
) -> ExposureTable:
    """Like `draw_exposure_table`, but an invalid cutoff gives an empty table with a note instead of an error."""
    if reason := explain_invalid_cutoff(log, options.cutoff):
        rows = pd.DataFrame(columns=["user", "topic", "time", "label", "split"])
        table = ExposureTable(rows, _create_summary(options, note=reason))
    else:
        table = draw_exposure_table(ExposureSampler(log, options), membership, ratio, max_pairs, seed, cores)
    # `suggest_cutoff` tries 1:1 samples, so its result does not apply to other ratios.
    if table.summary.note and ratio == 1:
        table.summary.note += f" {suggest_cutoff(log, options)}"
    return table


def draw_exposure_table(
    sampler: ExposureSampler, membership: Array, ratio: int, max_pairs: int | None, seed: int, cores: int | None
) -> ExposureTable:
    """Draw `ratio` negatives per positive, and compute their measures. `membership` holds each user's community."""
    log, population = sampler.log, sampler.population
    samples = sampler.draw_samples(ratio, max_pairs, seed, cores)
    exposures, design = _concatenate_samples(sampler, samples, seed)
    rows = log.decode_rows(exposures[:, USER], exposures[:, TOPIC], exposures[:, TIME]).assign(
        **design,
        **compute_features(population.graph, population.cascades, membership, exposures, cores),
        **{name: _select_flags(flags, exposures[:, TOPIC]) for name, flags in log.flags.items()},
    )
    left_out = {name: "the log has no such column" for name in GROUPS["metadata"] if name not in log.flags}
    if not log.has_sources:
        rows["path_length"], left_out["path_length"] = np.nan, NO_SOURCES
    summary = _create_summary(
        sampler.options,
        note=explain_empty_split(samples, sampler.options) or "",
        counts={split: _count_sample(sample) for split, sample in samples.items()},
        left_out=left_out,
        dominant_topics={split: find_dominant_topics(rows[rows["split"] == split]).to_dict() for split in samples},
    )
    return ExposureTable(rows, summary)


def _concatenate_samples(
    sampler: ExposureSampler, samples: dict[str, SplitSample], seed: int
) -> tuple[Array, dict[str, pd.Series]]:
    """Return all sampled exposures in time order, with their `label`, `split`, `fold` and `ratio`."""
    arrays, frames = [], []
    for split, sample in samples.items():
        for label, rows in ((1, sample.positives), (0, sample.negatives)):
            fold = sampler.assign_folds(rows, seed) if split == "train" else _NO_FOLD
            ratio = 1 + np.arange(len(rows)) // max(len(sample.positives), 1)
            arrays.append(rows)
            frames.append(pd.DataFrame({"label": label, "split": split, "fold": fold, "ratio": ratio}))
    exposures = np.concatenate(arrays)
    order = np.lexsort((exposures[:, USER], exposures[:, TOPIC], exposures[:, TIME]))
    return exposures[order], dict(pd.concat(frames).take(order).reset_index(drop=True))


def _select_flags(flags: Array, topics: Array) -> Array:
    """Return the flag of each of `topics` as an integer, or as a float if any is unknown (NaN)."""
    values = flags[topics].astype(np.float64)
    return values if np.isnan(values).any() else values.astype(np.int64)


def _create_summary(options: SamplingOptions, **fields: Any) -> ExposureSummary:
    horizon = options.horizon if np.isfinite(options.horizon) else None
    return ExposureSummary(options.protocol.name, options.filter, horizon, format_timestamp(options.cutoff), **fields)


def _count_sample(sample: SplitSample) -> SplitCounts:
    return SplitCounts(
        positives=sample.total_positives,
        negatives=sample.total_negatives,
        negatives_exact=sample.is_exact,
        natural_ratio=sample.total_negatives / sample.total_positives if sample.total_positives else None,
        sampled_positives=len(sample.positives),
        short_of_negatives=sample.dropped_count,
    )
