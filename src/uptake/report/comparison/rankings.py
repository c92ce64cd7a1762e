"""Rankings of predictors in several datasets: the span study's measures, or the cascade study's groups."""

from collections.abc import Mapping
from itertools import combinations
from typing import NamedTuple

import pandas as pd

from uptake.effects.design import INTERVAL_COLUMNS
from uptake.report.comparison.records import Record, format_dataset, format_datasets, select_plotted
from uptake.report.content import OpeningSlot
from uptake.report.formatting import MISSING, format_estimate, format_number
from uptake.report.plots import draw_reference_line
from uptake.report.section import SectionWriter
from uptake.report.series_plot import add_legend, draw_series_dot_plot
from uptake.report.style import COLUMN_WIDTH, create_figure

_MIN_CORRELATED_COUNT = 4


class Rankings(NamedTuple):
    """Per dataset, a table indexed by predictor, with `estimate`, `low`, `high` and `rank`; empty without a ranking."""

    study: str
    noun: str  # what is ranked
    metric: str
    chance_score: float
    titles: Mapping[str, str]  # by predictor
    tables: Mapping[str, pd.DataFrame]
    reasons: Mapping[str, str]  # by dataset, why its table is empty


def compare_rankings(
    section: SectionWriter, rankings: Rankings, setting: str, opening_slot: OpeningSlot | None = None
) -> list[Record]:
    """Add a finding, a dot plot and a table to `section`, and return the rows for the CSV."""
    tables = {dataset: table for dataset, table in rankings.tables.items() if not table.empty}
    records = [
        Record(rankings.study, rankings.metric, str(name), dataset, **row)
        for dataset, table in tables.items()
        for name, row in table[[*INTERVAL_COLUMNS, "rank"]].to_dict("index").items()
    ]
    ranks = pd.DataFrame({dataset: table["rank"] for dataset, table in tables.items()}, dtype=float)
    _add_finding(section, rankings, ranks)
    if tables:
        names = list(ranks.mean(axis=1).sort_values(kind="stable").index)
        data, score_title = pd.DataFrame(records), f"test {rankings.metric.upper()}"
        caption = f"The {score_title} of each {rankings.noun} by dataset, with 95% intervals, in order of mean rank."
        series = {
            format_dataset(dataset): table.reindex(columns=INTERVAL_COLUMNS)
            for dataset, table in select_plotted(section, rankings.tables).items()
        }
        figure, (axes,) = create_figure(COLUMN_WIDTH, 0.9 + 0.07 * (1 + len(series)) * max(len(names), 3))
        draw_series_dot_plot(axes, {name: rankings.titles[name] for name in names}, series)
        draw_reference_line(axes, x=rankings.chance_score)
        axes.locator_params(axis="x", nbins=4)
        axes.set_xlabel(f"{score_title} (dotted: chance)")
        add_legend(figure, axes)
        section.add_figure("scores", figure, data, caption, opening_slot=opening_slot)
        caption = (
            f"The rank and {score_title} of each {rankings.noun}, with 95% intervals ({setting}). Where intervals "
            "overlap, the order may be due to chance."
        )
        section.add_table("ranks", _tabulate_ranks(rankings, names, tables), caption, data=data, folded=False)
    for dataset in rankings.tables:
        if dataset not in tables:
            reason = rankings.reasons[dataset]
            section.add_note(f"{dataset} has no ranking. {reason}")
            records.append(Record(rankings.study, rankings.metric, "", dataset, note=reason))
    return records


def _add_finding(section: SectionWriter, rankings: Rankings, ranks: pd.DataFrame) -> None:
    unranked = [dataset for dataset in rankings.tables if dataset not in ranks]
    if len(ranks.columns) < 2:
        section.add_finding(f"Fewer than two datasets have enough data to rank each {rankings.noun}.")
        return
    scope = "every ranked dataset" if unranked else "every dataset"
    if len(shared := ranks.index[(ranks == 1).all(axis=1)]):
        lead, detail = f"The same {rankings.noun} ranks first in {scope}: {rankings.titles[shared[0]]}.", ""
    else:
        winners = ranks.idxmin()
        phrases = (
            f"{rankings.titles[name]} in {format_datasets(winners.index[winners == name])}" for name in winners.unique()
        )
        lead = f"No {rankings.noun} ranks first in {scope}."
        detail = f"The best is {'; '.join(phrases)}."
    section.add_finding(lead, detail, _describe_agreement(ranks))


def _describe_agreement(ranks: pd.DataFrame) -> str:
    matrix = ranks.corr("spearman", min_periods=_MIN_CORRELATED_COUNT)
    values = pd.Series([matrix[first][second] for first, second in combinations(matrix, 2)], dtype=float).dropna()
    if values.empty:
        return ""
    bounds = dict.fromkeys(format_number(value, ".2f") for value in (values.min(), values.max()))
    return f"The rankings have a correlation of {' to '.join(bounds)}."


def _tabulate_ranks(rankings: Rankings, names: list[str], tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    columns = {rankings.noun.capitalize(): [rankings.titles[name] for name in names]}
    for dataset, table in tables.items():
        rows = table.reindex(names)
        intervals = rows[INTERVAL_COLUMNS].itertuples(index=False)
        columns[f"{dataset}: rank"] = [MISSING if pd.isna(rank) else f"{rank:.0f}" for rank in rows["rank"]]
        columns[f"{dataset}: {rankings.metric.upper()}"] = [
            format_estimate(value, low, high, ".3f") for value, low, high in intervals
        ]
    return pd.DataFrame(columns)
