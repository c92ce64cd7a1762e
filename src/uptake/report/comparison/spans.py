"""The span study in several datasets: the ranks of the measures, and the best time spans."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from uptake.classifiers.registry import get_classifier_title
from uptake.durations import describe_duration
from uptake.report.comparison.rankings import Rankings, compare_rankings
from uptake.report.comparison.records import Record, format_dataset, format_datasets
from uptake.report.formatting import MISSING, format_estimate, shorten_name
from uptake.report.section import SectionWriter
from uptake.report.spans.results import SpanResults, describe_features, list_equivalent_cells
from uptake.spans.feature_sets import get_feature_set

_STUDY = "spans"
_MAX_TITLE_LENGTH = 34


def compare_measures(section: SectionWriter, results: Mapping[str, SpanResults]) -> list[Record]:
    """Add the ranks of the single measures to `section`, and return the rows for the CSV."""
    first = next(iter(results.values()))
    columns = {"score": "estimate", "score_low": "low", "score_high": "high"}
    tables = {
        dataset: each.ranking.dropna(subset="rank").set_index("features").rename(columns=columns)
        for dataset, each in results.items()
    }
    rankings = Rankings(
        study=_STUDY,
        noun="measure",
        metric=first.protocol.selection_metric,
        chance_score=first.chance_score,
        titles={
            name: shorten_name(get_feature_set(name).title, _MAX_TITLE_LENGTH) for name in first.summary["features"]
        },
        tables=tables,
        reasons={dataset: _explain_missing_result(each) for dataset, each in results.items()},
    )
    section.add_paragraph(
        "Each measure is scored on how well it tells an adopter from an exposed user who does not adopt, at its best "
        "time spans. AUC is the probability that it ranks the adopter higher, so chance is 0.5."
    )
    setting = f"{first.protocol.name} protocol, filter {first.filter}, {get_classifier_title(first.classifier)}"
    records = compare_rankings(section, rankings, setting, opening_slot="ranking")
    if unselected := [name for name, each in results.items() if not each.has_best_cells and not tables[name].empty]:
        section.add_note(
            f"There is too little data to select time spans in {format_datasets(unselected)}, where the measures are "
            f"scored {results[unselected[0]].reference_phrase}."
        )
    if first.protocol.replicates_paper:
        section.add_note("The published protocol scores above chance even if nobody influences anybody.")
    return records


def compare_best_spans(section: SectionWriter, results: Mapping[str, SpanResults]) -> list[Record]:
    """Add each dataset's best time spans to `section`, and return the rows for the CSV."""
    first = next(iter(results.values()))
    primary = first.primary_features[0] if first.primary_features else first.summary["features"].iloc[0]
    best_rows = {dataset: each.get_row(primary) for dataset, each in results.items()}
    _add_finding(section, primary, {dataset: row for dataset, row in best_rows.items() if not math.isnan(row.score)})
    section.add_paragraph(
        "A tie lasts for τ_sus after a repost, and a neighbour’s adoption is remembered for τ_fos. Ties from follows "
        "never lapse. Spans that score about as well as the best cannot be told apart from them."
    )
    records, rows = [], []
    for features in first.primary_features or [primary]:
        for dataset, each in results.items():
            row = each.get_row(features)
            gain = {"estimate": row.gain, "low": row.gain_low, "high": row.gain_high}
            cell = {"tau_sus": row.tau_sus, "tau_fos": row.tau_fos}
            records.append(Record(_STUDY, "gain", features, dataset, note=row.note, **gain, **cell))
            rows.append(
                {
                    "Predictor": describe_features(features),
                    "Dataset": dataset,
                    "τ_sus": _format_span(row.tau_sus),
                    "τ_fos": _format_span(row.tau_fos),
                    "Others about as good": MISSING if math.isnan(row.score) else len(list_equivalent_cells(row)),
                    f"Gain in {first.metric_title}": format_estimate(row.gain, row.gain_low, row.gain_high, "+.3f"),
                }
            )
    caption = (
        f"The best time spans, and their gain on the test pairs over the score {first.reference_phrase}, with 95% "
        "intervals. Other pairs of spans are about as good if they score within one standard error."
    )
    section.add_table("best_spans", pd.DataFrame(rows), caption, data=pd.DataFrame(records))
    for dataset, row in best_rows.items():
        if math.isnan(row.score):
            section.add_note(f"{dataset} has no best spans: {row.note}.")
    return records


def _add_finding(section: SectionWriter, features: str, best_rows: Mapping[str, Any]) -> None:
    if not best_rows:
        section.add_finding("No dataset has enough data to select time spans.")
        return
    subject = get_feature_set(features).description
    if not (gains := {dataset: row for dataset, row in best_rows.items() if row.gain_low > 0}):
        section.add_finding(f"The best time spans do not clearly improve {subject} as a predictor in any dataset.")
        return
    sentences = (
        f"In {format_dataset(dataset)}, a tie {_describe_span(row.tau_sus)} and an adoption "
        f"{_describe_span(row.tau_fos)}."
        for dataset, row in gains.items()
    )
    section.add_finding(
        f"The best time spans clearly improve {subject} as a predictor in {format_datasets(gains)}.",
        *sentences,
    )


def _explain_missing_result(results: SpanResults) -> str:
    notes = results.summary["note"][results.summary["score"].isna()]
    if not results.ranking.empty or notes.empty:
        return "No single measure was scored."
    return f"The span study has no score: {notes.iloc[0]}."


def _describe_span(hours: float) -> str:
    return "counts indefinitely" if math.isinf(hours) else f"counts for {describe_duration(hours)}"


def _format_span(hours: float) -> str:
    return MISSING if math.isnan(hours) else describe_duration(hours)
