"""The span study's sentences in the opening of the report."""

import math

from uptake.durations import Cell
from uptake.report.formatting import format_count, format_estimate, format_list, shorten_name
from uptake.report.section import SectionWriter
from uptake.report.spans.ranking import list_tied_measures, select_contenders
from uptake.report.spans.results import SpanResults, describe_spans, format_titles, list_equivalent_cells
from uptake.report.spans.time_spans import group_seeds_by_best_cell, list_clear_gains
from uptake.spans.feature_sets import get_feature_set

_MAX_DESCRIPTION_LENGTH = 70


def add_findings(section: SectionWriter, results: SpanResults) -> None:
    if results.ranking.empty or select_contenders(results).empty:
        reason = results.get_row(results.primary_features[0]).note
        section.add_finding("The measures cannot be ranked on this log.", f"Under filter {results.filter}, {reason}.")
        return
    section.add_finding(*_state_best_measure(results))
    if results.protocol.replicates_paper:
        section.add_finding("The published protocol inflates these scores.")
    if results.has_best_cells:
        section.add_finding(*_state_best_spans(results))


def _state_best_measure(results: SpanResults) -> list[str]:
    contenders, tied_count = select_contenders(results), len(list_tied_measures(results))
    best, noun = next(contenders.itertuples()), "measure" if contenders["rank"].notna().all() else "model"
    score = format_estimate(best.score, best.score_low, best.score_high, label=True)
    name, chance = _describe_with_title(best.features), f"chance is {results.chance_score:.2g}"
    highest = f"The highest single {results.metric_title} is {score}, for {name}; {chance}."
    if not (contenders["score_low"] > results.chance_score).any():
        sentences = [f"No single {noun} predicts adoption clearly better than chance.", highest]
    elif tied_count > 1 and 2 * (tied_count + 1) > len(contenders):
        sentences = [f"No {noun} clearly predicts best: {tied_count + 1} are about equal.", highest]
    else:
        tie = f", not clearly ahead of {format_count(tied_count, 'other')}" if tied_count else ""
        superlative = "most predictive" if len(contenders) > 1 else "only scored"
        sentences = [f"The {superlative} {noun} is {name}{tie}.", f"Its {results.metric_title} is {score}; {chance}."]
    if not math.isnan(best.score_without_dominant):
        topics = format_list(f"“{shorten_name(topic, 24)}”" for topic in results.dominant_topics.index)
        noun = "topic" if len(results.dominant_topics) == 1 else "topics"
        sentences.append(f"Without the dominant {noun} {topics} it is {best.score_without_dominant:.2f}.")
    if not results.has_best_cells:
        sentences.append("There is too little data to choose time spans.")
    if best.score_low > results.chance_score and best.lead_low <= 0:
        sentences.append(f"It does not clearly beat {_describe(best.yardstick)}.")
    return sentences


def _state_best_spans(results: SpanResults) -> list[str]:
    row = results.get_row(results.primary_features[0])
    if math.isnan(row.score):
        return [f"No time spans are named, because {row.note}."]
    subject = "counting active neighbours" if row.features == "NAN" else f"using {_describe(row.features)}"
    if not row.gain_low > 0:
        if math.isnan(row.gain):
            return [f"The gain from time limits is unknown, because {row.note}."]
        limits = "Time limits" if math.isinf(min(results.reference)) else "Other time limits"
        gains = list_clear_gains(results.ranking)
        subjects = f"“{shorten_name(format_titles(gains))}”" if len(gains) == 1 else f"{len(gains)} other models"
        others = f", but do help {subjects}" if gains else ""
        return [f"{limits} do not clearly help when {subject}{others}."]
    sentences = [f"{subject[0].upper()}{subject[1:]} predicts best when {describe_spans(row)}."]
    if len(results.summaries) > 1:
        agreeing_count = len(group_seeds_by_best_cell(results, row.features)[Cell(row.tau_sus, row.tau_fos)])
        sentences.append(f"{agreeing_count} of {len(results.summaries)} seeds chose this.")
    if list_equivalent_cells(row):
        sentences.append("Other spans come close.")
    return sentences


def _describe(features: str) -> str:
    return shorten_name(get_feature_set(features).description, _MAX_DESCRIPTION_LENGTH)


def _describe_with_title(features: str) -> str:
    """Append the label that the dot plot uses, unless the description contains all its words."""
    description, title = _describe(features), shorten_name(get_feature_set(features).title)
    return description if set(title.split()) <= set(description.split()) else f"{description} (“{title}”)"
