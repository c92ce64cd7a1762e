"""The span study's tables of best cells and of the funnel from rows to pairs."""

import math

import pandas as pd

from uptake.report.formatting import MISSING, format_estimate
from uptake.report.spans.results import SpanResults, describe_features, format_cell, list_equivalent_cells
from uptake.stats.bootstrap import list_interval_columns


def format_estimates(rows: pd.DataFrame, column: str, specification: str) -> list[str]:
    """Format `column` of each row with its interval. A model's difference from itself is a plain 0."""
    estimates = rows[list_interval_columns(column)].to_numpy()
    return [
        "0" if value == low == high == 0 else format_estimate(value, low, high, specification)
        for value, low, high in estimates
    ]


def tabulate_best_cells(rows: pd.DataFrame, results: SpanResults) -> pd.DataFrame:
    """Format one classifier's rows of the summary."""
    return pd.DataFrame(
        {
            "Measure or model": rows["features"].map(describe_features),
            "Best (τ_sus, τ_fos)": [
                row.note if math.isnan(row.score) else format_cell(row) for row in rows.itertuples()
            ],
            "Cells as good": [
                MISSING if math.isnan(row.score) else len(list_equivalent_cells(row)) for row in rows.itertuples()
            ],
            results.metric_title: rows["score"],
            results.reference_phrase.capitalize(): format_estimates(rows, "reference_score", ".3f"),
            "Gain": format_estimates(rows, "gain", "+.3f"),
        }
    )


def tabulate_funnel(results: SpanResults, row_count: int, candidate_noun: str, matched: bool) -> pd.DataFrame:
    """Count what remains after each step from the log's rows to the reference cell's pairs."""
    counts, rows = results.reference_table.counts, results.reference_table.rows
    examined_count = counts.candidates - counts.thinned
    steps = {"Rows in the log": row_count, candidate_noun.capitalize(): counts.candidates}
    if counts.thinned:
        steps["… drawn at random, until max_pairs was reached"] = examined_count
    if results.filter != "all":
        steps[f"… by a user who passes the filter {results.filter}"] = examined_count - counts.filtered
    steps["… with an active neighbour"] = counts.pairs + counts.no_negative
    steps[f"… and {'an equally active' if matched else 'an exposed'} non-adopter: pairs"] = counts.pairs
    table = pd.DataFrame({"Step": list(steps), "Count": list(steps.values())})
    table["Share of the step above"] = table["Count"] / table["Count"].shift()
    for split in results.protocol.split_percents:
        table.loc[len(table)] = f"Pairs in the {split} split", (rows["split"] == split).sum() // 2, math.nan
    shares = table["Count"] / (counts.candidates or math.nan)
    return table.assign(**{f"Share of all {candidate_noun}": shares.mask(table.index == 0)})
