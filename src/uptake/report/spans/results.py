"""The result tables of one protocol and filter."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from uptake.durations import Cell, describe_duration
from uptake.io.results import FilePath, read_csv
from uptake.report.formatting import format_list
from uptake.sampling.protocols import PROTOCOLS, Protocol
from uptake.spans.cells import CellTable
from uptake.spans.design import UNCONSTRAINED_CELL
from uptake.spans.feature_sets import ALL, BASELINES, get_feature_set
from uptake.spans.selection import CELL_COLUMNS
from uptake.stats.bootstrap import list_interval_columns
from uptake.stats.dominance import find_dominant_topics

# Per metric, the score on balanced pairs that takes no information: for F1, that of always predicting adoption.
_CHANCE_SCORES = {"auc": 1 / 2, "f1": 2 / 3}


@dataclass(frozen=True)
class SpanResults:
    scores: pd.DataFrame
    summaries: dict[int, pd.DataFrame]  # by seed; the other fields belong to the first
    correlations: pd.DataFrame
    reference: Cell
    reference_table: CellTable

    @property
    def summary(self) -> pd.DataFrame:
        return next(iter(self.summaries.values()))

    @property
    def protocol(self) -> Protocol:
        return PROTOCOLS[self.summary["protocol"].iloc[0]]

    @property
    def filter(self) -> str:
        return str(self.summary["filter"].iloc[0])

    @property
    def classifier(self) -> str:
        """The first classifier, which gives the findings."""
        return str(self.summary["classifier"].iloc[0])

    @property
    def file_suffix(self) -> str:
        return f"{self.protocol.name}_{self.filter}"

    @property
    def metric_title(self) -> str:
        return self.protocol.selection_metric.upper()

    @property
    def chance_score(self) -> float:
        return _CHANCE_SCORES[self.protocol.selection_metric]

    @property
    def cell_count(self) -> int:
        return len(self.scores.drop_duplicates(CELL_COLUMNS))

    @property
    def has_best_cells(self) -> bool:
        return bool(self.summary["score"].notna().any())

    @property
    def reference_phrase(self) -> str:
        return "without time limits" if self.reference == UNCONSTRAINED_CELL else f"at {format_cell(self.reference)}"

    @cached_property
    def primary_features(self) -> list[str]:
        """NAN and then All. Without either, the first feature set that has scores."""
        names = [name for name in self.summary["features"].unique() if name not in BASELINES]
        scored = set(self.scores.dropna(subset="auc")["features"])
        return [name for name in ("NAN", ALL.name) if name in names] or sorted(names, key=lambda x: x not in scored)[:1]

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """The first classifier's models with a test score, best first. Without best cells, it is the reference's."""
        rows = self.summary[self.summary["classifier"] == self.classifier]
        if not self.has_best_cells:
            rows = rows.assign(**{column: rows[f"reference_{column}"] for column in list_interval_columns("score")})
        return rows.dropna(subset="score").sort_values("score", ascending=False, kind="stable")

    @cached_property
    def dominant_topics(self) -> pd.Series:
        return find_dominant_topics(self.reference_table.rows.query("split == 'test'"))

    def get_row(self, features: str, summary: pd.DataFrame | None = None) -> Any:
        """Return the row of `features` under the first classifier, by default from the first seed's summary."""
        summary = self.summary if summary is None else summary
        return next(summary[summary["features"] == features].itertuples())


def load_results(
    scores: Iterable[FilePath],
    summaries: Iterable[FilePath],
    correlations: Iterable[FilePath],
    reference_tables: Iterable[FilePath],
    reference: Cell,
    seeds: Sequence[int],
) -> list[SpanResults]:
    """Read one file of each kind per protocol and filter; `summaries` has one for each of `seeds`, in order."""
    grouped: dict[tuple[str, str], list[pd.DataFrame]] = {}
    for summary in map(read_csv, summaries):
        grouped.setdefault((summary["protocol"].iloc[0], summary["filter"].iloc[0]), []).append(summary)
    return [
        SpanResults(
            read_csv(scores_path),
            dict(zip(seeds, seed_summaries, strict=True)),
            read_csv(correlations_path),
            reference,
            CellTable.load(table_path, ["topic", "label", "split"]),
        )
        for scores_path, seed_summaries, correlations_path, table_path in zip(
            scores, grouped.values(), correlations, reference_tables, strict=True
        )
    ]


def format_cell(cell: Any) -> str:
    """Format anything that has `tau_sus` and `tau_fos`.

    >>> format_cell(Cell(168, 8))
    '(7 days, 8 hours)'
    """
    if math.isinf(cell.tau_sus) and math.isinf(cell.tau_fos):
        return "(no limits)"
    return f"({describe_duration(cell.tau_sus)}, {describe_duration(cell.tau_fos)})"


def describe_spans(cell: Any) -> str:
    """Return a clause that can follow "when"."""
    ties = "" if math.isinf(cell.tau_sus) else f"ties last {describe_duration(cell.tau_sus)} and "
    memory = "never forgotten" if math.isinf(cell.tau_fos) else f"remembered for {describe_duration(cell.tau_fos)}"
    return f"{ties}adoptions are {memory}"


def format_titles(names: Iterable[str], max_count: int = 12) -> str:
    """Join the feature sets' short titles, which the figures use too."""
    return format_list((get_feature_set(name).title for name in names), max_count)


def describe_features(name: str) -> str:
    """Return a feature set in words, followed by its symbol.

    >>> describe_features("NAN")
    'the number of active neighbours (NAN)'
    """
    description = get_feature_set(name).description
    return description if name in BASELINES or description == name else f"{description} ({name})"


def list_equivalent_cells(row: Any) -> list[Cell]:
    """Parse the `as_good` column of a summary's row."""
    return [Cell.parse(*name.removeprefix("sus").split("_fos")) for name in row.as_good.split()]
