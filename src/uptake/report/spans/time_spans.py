"""Which time spans predict best: the heat maps, the table of best cells and their explanation."""

import math
from typing import Any

import pandas as pd

from uptake.classifiers.registry import get_classifier_title
from uptake.durations import Cell, describe_duration
from uptake.report.formatting import format_estimate, format_list, format_number
from uptake.report.section import SectionWriter
from uptake.report.spans.heat_maps import draw_gain_maps, draw_score_maps, get_gain_column, select_mapped_scores
from uptake.report.spans.results import (
    SpanResults,
    describe_features,
    describe_spans,
    format_cell,
    format_titles,
    list_equivalent_cells,
)
from uptake.report.spans.tables import tabulate_best_cells
from uptake.sampling.protocols import MIN_PAIRS, MIN_TOPICS
from uptake.spans.selection import CELL_COLUMNS, has_sufficient_data
from uptake.spans.summary import CURVE_COLUMNS

_MAX_LISTED_CELLS = 4


def add_time_spans(section: SectionWriter, results: SpanResults, max_span: float) -> None:
    """`max_span` is the longest span, in hours, that the log can tell from no limit."""
    section.add_heading("Which time spans predict best")
    _add_size_notes(section, results)
    if results.has_best_cells:
        section.add_paragraph(" ".join(_describe_best_cells(results, max_span)))
    if len(results.summaries) > 1:
        _add_seed_stability(section, results)
    _add_heat_maps(section, results)
    if results.has_best_cells:
        _add_best_cell_tables(section, results)
    _add_contagion_curve(section, results)


def list_clear_gains(rows: pd.DataFrame) -> list[str]:
    """List the feature sets whose gain has an interval above 0."""
    return list(rows.loc[rows["gain_low"] > 0, "features"])


def group_seeds_by_best_cell(results: SpanResults, features: str) -> dict[Cell, list[int]]:
    """Seeds with too little data to select a cell are omitted."""
    seeds: dict[Cell, list[int]] = {}
    for seed, summary in results.summaries.items():
        if not math.isnan((row := results.get_row(features, summary)).score):
            seeds.setdefault(Cell(row.tau_sus, row.tau_fos), []).append(seed)
    return seeds


def _add_size_notes(section: SectionWriter, results: SpanResults) -> None:
    scores = results.scores
    for reason, rows in scores[scores["pairs"] == 0].groupby("note"):
        cells = format_list(map(format_cell, rows.drop_duplicates(CELL_COLUMNS).itertuples()))
        section.add_note(f"These cells have no scores ({reason}): {cells}.")
    if not results.has_best_cells:
        reason = results.get_row(results.primary_features[0]).note
        section.add_note(f"No best spans are named: {reason}. The maps below are noisy.")
    elif small_count := len(scores[~has_sufficient_data(scores)].drop_duplicates(CELL_COLUMNS)):
        section.add_note(
            f"In {small_count} of the {results.cell_count} cells, a held-out split has under {MIN_PAIRS} pairs or "
            f"{MIN_TOPICS} topics. Their scores are shown, but are noisy, and they cannot be the best cell."
        )


def _describe_best_cells(results: SpanResults, max_span: float) -> list[str]:
    primary, *others = (row for row in map(results.get_row, results.primary_features))
    if math.isnan(primary.score):
        return [f"For {describe_features(primary.features)}, {primary.note}."]
    sentences = [
        "Among many comparisons some look good by chance, so the primary one is fixed in advance.",
        _describe_gain(primary, results),
        _describe_equivalent_cells(primary, results),
    ]
    if long_spans := [span for span in (primary.tau_sus, primary.tau_fos) if max_span < span < math.inf]:
        sentences.append(f"The log is too short to tell {describe_duration(min(long_spans))} from longer spans.")
    sentences += [_describe_gain(row, results) for row in others if not math.isnan(row.score)]
    return sentences


def _describe_gain(row: Any, results: SpanResults) -> str:
    subject, score = f"For {describe_features(row.features)}", f"a test {results.metric_title} of {row.score:.3f}"
    if Cell(row.tau_sus, row.tau_fos) == results.reference:
        return f"{subject}, the best cell is the one {results.reference_phrase}, with {score}."
    sentence = f"{subject}, prediction is best when {describe_spans(row)}, with {score}"
    if math.isnan(row.gain):
        return f"{sentence}, but {row.note}."
    gain = format_estimate(row.gain, row.gain_low, row.gain_high, "+.3f", label=True)
    verdict = (
        ""
        if row.gain_low > 0
        else ", so the choice did not hold on the test pairs"
        if row.gain_high < 0
        else ", which could be chance"
    )
    return f"{sentence} against {row.reference_score:.3f} {results.reference_phrase}: a gain of {gain}{verdict}."


def _describe_equivalent_cells(row: Any, results: SpanResults) -> str:
    criterion = f"within one standard error of it on the {results.protocol.selection_split} pairs"
    if not (cells := list_equivalent_cells(row)):
        return f"No other cell is {criterion}."
    if len(cells) <= _MAX_LISTED_CELLS:
        return f"As good, {criterion}: {format_list(map(format_cell, cells))}."
    tau_sus, tau_fos = (
        " to ".join(dict.fromkeys(map(describe_duration, (min(axis), max(axis))))) for axis in zip(*cells, strict=True)
    )
    return f"{len(cells)} other cells are {criterion}, with a τ_sus of {tau_sus} and a τ_fos of {tau_fos}."


def _add_seed_stability(section: SectionWriter, results: SpanResults) -> None:
    features, seed_count = results.primary_features[0], len(results.summaries)
    seeds_by_cell = group_seeds_by_best_cell(results, features)
    if not seeds_by_cell:
        return
    rows = pd.DataFrame([results.get_row(features, summary) for summary in results.summaries.values()])
    choices = format_list(f"{format_cell(cell)} in {len(seeds)}" for cell, seeds in seeds_by_cell.items())
    is_stable = max(map(len, seeds_by_cell.values())) == seed_count
    section.add_paragraph(
        f"The best cell is {'stable across seeds' if is_stable else 'not the same for every seed'}. For "
        f"{describe_features(features)} it is {choices} of the {seed_count} seeds. The gain’s interval lies above 0 "
        f"for {len(list_clear_gains(rows)) or 'none'} of them."
    )
    table = tabulate_best_cells(rows, results).drop(columns="Measure or model")
    table.insert(0, "Seed", list(map(str, results.summaries)))
    section.add_table(
        f"seeds_{results.file_suffix}",
        table,
        f"The best cell of {describe_features(features)} under each seed, with 95% intervals. A seed decides the "
        "non-adopters and the classifier’s random draws. The rest of this report uses the first.",
        data=rows.assign(Index=list(results.summaries)).rename(columns={"Index": "seed"}),
    )


def _add_heat_maps(section: SectionWriter, results: SpanResults) -> None:
    caption = f"Scores on the {results.protocol.selection_split} pairs ({get_classifier_title(results.classifier)})."
    if results.has_best_cells:
        caption += " A solid outline marks the best cell, and dashed ones those within one standard error of it."
    section.add_figure(
        f"scores_{results.file_suffix}", draw_score_maps(results), select_mapped_scores(results), caption
    )

    caption = (
        f"Each measure’s correlation with adoption, r, against its correlation {results.reference_phrase}, r₀. "
        "Red is a gain."
    )
    is_undefined = results.correlations[get_gain_column(results)].isna()
    if reasons := sorted(set(results.correlations.loc[is_undefined, "note"]) - {""}):
        caption += f" Grey is undefined: {'; '.join(reasons)}."
    section.add_figure(f"gains_{results.file_suffix}", draw_gain_maps(results), results.correlations, caption)


def _add_best_cell_tables(section: SectionWriter, results: SpanResults) -> None:
    for classifier, rows in results.summary.groupby("classifier", sort=False):
        title, gains = get_classifier_title(classifier), list_clear_gains(rows)
        sentence = f"With the {title} classifier, the gain’s interval lies above 0 for "
        sentence += f"{len(gains) or 'none'} of the {rows['gain'].count()} measures and models"
        section.add_paragraph(f"{sentence}: {format_titles(gains)}." if gains else f"{sentence}.")
        caption = (
            f"Each measure or model at its best cell ({title}). Scores are on the test pairs, with 95% intervals "
            "that are not corrected for the many comparisons."
        )
        table = tabulate_best_cells(rows.dropna(subset="score"), results)
        section.add_table(f"best_{results.file_suffix}_{classifier}", table, caption, data=rows)


def _add_contagion_curve(section: SectionWriter, results: SpanResults) -> None:
    rows = results.ranking.dropna(subset=CURVE_COLUMNS)
    for row in rows.itertuples():
        spans = f"in its best cell {format_cell(row)}" if results.has_best_cells else results.reference_phrase
        parameters = {"lo": row.cpm_initial, "hi": row.cpm_final, "g": row.cpm_steepness, "k": row.cpm_midpoint}
        values = format_list(f"{symbol} = {format_number(value, '.3f')}" for symbol, value in parameters.items())
        section.add_paragraph(
            "The complex contagion curve (CPM) gives the probability of adoption with n active neighbours as "
            f"lo + (hi − lo) / (1 + exp(−g · (n − k))). Its fitted parameters {spans} are {values}. These "
            "probabilities hold in the sample, where half of the users adopt, and not in the whole log."
        )
