"""The stored results of the cascade study under one protocol and filter."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from uptake.cascades.design import GROUPS, MULTI
from uptake.cascades.exposure_table import ExposureSummary
from uptake.cascades.scoring import WITHOUT_DOMINANT
from uptake.cascades.storage import read_summary
from uptake.io.results import FilePath, read_csvs
from uptake.report.formatting import format_count
from uptake.sampling.protocols import MIN_PAIRS, MIN_TOPICS, is_insufficient

_SPLIT_TITLES = {"test": "test", "folds": "training"}


class Study(NamedTuple):
    """The last three tables are empty if the imbalance experiment is disabled."""

    summary: ExposureSummary
    adoption: pd.DataFrame
    scores: pd.DataFrame
    imbalance: pd.DataFrame
    natural: pd.DataFrame
    natural_without_dominant: pd.DataFrame

    @property
    def file_suffix(self) -> str:
        return f"{self.summary.protocol_name}_{self.summary.filter}"

    @property
    def classifiers(self) -> list[str]:
        """The classifiers in the config's order. Findings use the first."""
        return list(self.scores["classifier"].unique())

    @property
    def has_imbalance_scores(self) -> bool:
        return "f1" in self.natural and bool(self.natural["f1"].notna().all())

    def select_scores(self, split: str, classifier: str | None = None) -> pd.DataFrame:
        """Return the defined scores of `split`, indexed by feature set."""
        scores = self.scores.dropna(subset="auc")
        mask = (scores["classifier"] == (classifier or self.classifiers[0])) & (scores["split"] == split)
        return scores[mask].set_index("features")

    def select_scores_without_dominant(self, split: str, classifier: str | None = None) -> pd.DataFrame:
        return self.select_scores(split + WITHOUT_DOMINANT, classifier)

    def rank_groups(self, split: str) -> pd.DataFrame:
        """Return the scores of the single groups, by descending AUC."""
        scores = self.select_scores(split)
        return scores[scores.index.isin(list(GROUPS))].sort_values("auc", ascending=False, kind="stable")

    def explain_insufficient_data(self) -> str:
        """Return why the groups cannot be ranked, or an empty string if they can."""
        if self.summary.note:
            return self.summary.note
        rows = self.scores[(self.scores["features"] == MULTI) & self.scores["split"].isin(list(_SPLIT_TITLES))]
        for _, row in rows.sort_values("pairs", kind="stable", na_position="first").iterrows():
            if row["note"]:
                return f"{row['note'].capitalize()}."
            if is_insufficient(row["pairs"], row["topics"]):
                return (
                    f"The {_SPLIT_TITLES[row['split']]} rows hold {format_count(row['pairs'], 'pair')} on "
                    f"{format_count(row['topics'], 'topic')}; a ranking needs {MIN_PAIRS} pairs on {MIN_TOPICS} topics."
                )
        return ""


TABLE_NAMES = Study._fields[1:]


def load_study(exposures_path: FilePath, table_paths: Mapping[str, Iterable[FilePath]]) -> Study:
    """Load a study. `table_paths` maps `TABLE_NAMES` to files; those under the exposures' directory are read."""
    directory, tables = Path(exposures_path).parent, {}
    for name in TABLE_NAMES:
        paths = [path for path in table_paths.get(name, ()) if Path(path).is_relative_to(directory)]
        tables[name] = read_csvs(paths) if paths else pd.DataFrame()
    return Study(read_summary(exposures_path, ExposureSummary), **tables)
