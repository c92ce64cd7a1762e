"""The span study's section of the report, from top to bottom."""

import math

import numpy as np

from uptake.classifiers.registry import get_classifier_title
from uptake.data.log import Log
from uptake.data.statistics import estimate_length
from uptake.durations import describe_duration
from uptake.io.results import FilePath
from uptake.measures.compute import list_unavailable
from uptake.measures.registry import BUILTIN_MEASURES, get_measure
from uptake.report.formatting import format_list, format_number
from uptake.report.references import GOYAL, MARIN, ZHANG, Reference
from uptake.report.registry import SECTIONS
from uptake.report.section import SectionWriter
from uptake.report.spans.findings import add_findings
from uptake.report.spans.paper import add_paper_comparison
from uptake.report.spans.ranking import add_ranking
from uptake.report.spans.results import SpanResults, describe_features, format_cell
from uptake.report.spans.tables import tabulate_funnel
from uptake.report.spans.time_spans import add_time_spans
from uptake.sampling.filter_names import describe_filter
from uptake.sampling.protocols import PROTOCOLS
from uptake.spans.selection import CELL_COLUMNS
from uptake.stats.bootstrap import REPLICATES

_OWEN = Reference(
    "Owen, 2007", "Owen, A. B. (2007). The pigeonhole bootstrap. The Annals of Applied Statistics, 1(2), 386–411."
)
_MEASURE_SOURCES = {"LRCQ": ZHANG, "SB": GOYAL}


def write_span_section(log: Log, all_results: list[SpanResults], matched: bool, directory: FilePath) -> None:
    """Write the section. The first filter gives the findings, under the strict protocol if that was run."""
    section, max_span = SectionWriter(SECTIONS["spans"], directory), estimate_length(log) / 3
    by_protocol = [
        group for name in PROTOCOLS if (group := [results for results in all_results if results.protocol.name == name])
    ]
    primary = by_protocol[0][0]
    add_findings(section, primary)
    section.add_paragraph(
        "Two time spans decide who counts as an active neighbour: how long a tie lasts (τ_sus), and how long a "
        "neighbour’s adoption is remembered (τ_fos). Each combination is a cell of a grid. In each cell, a classifier "
        "learns to tell adopters from non-adopters by a measure of their active neighbours, and is tested on later "
        "adoptions. The scores show association, not cause."
    )
    _add_log_notes(section, log, primary, max_span)
    _add_filter(section, log, primary, matched, max_span, is_primary=True)
    if secondary := [results for group in by_protocol for results in group if results is not primary]:
        section.add_heading("Other filters and protocols")
    for results in secondary:
        title = f"Filter {results.filter} ({describe_filter(results.filter)}), {results.protocol.name} protocol"
        section.add_paragraph(f"{title}: {_summarise_outcome(results)}.")
        with section.fold_blocks(title):
            _add_filter(section, log, results, matched, max_span, is_primary=False)
    for group in by_protocol:
        scored = set(group[0].scores.dropna(subset="auc")["features"])
        sources = {name: reference for name, reference in _MEASURE_SOURCES.items() if name in scored}
        section.add_method(_describe_method(group, matched, sources), [MARIN, *sources.values(), _OWEN])
        if group[0].protocol.replicates_paper:
            add_paper_comparison(section, log, group[0])
    section.save()


def _add_log_notes(section: SectionWriter, log: Log, results: SpanResults, max_span: float) -> None:
    if log.has_follows:
        section.add_note("Ties come from follows, which never expire, so τ_sus is always unlimited.")
    if unavailable := list_unavailable(log, BUILTIN_MEASURES):
        names = format_list(f"{get_measure(name).title} ({name})" for name in unavailable)
        section.add_note(f"The log names no sources, so {names} are unavailable. Combined models use the others.")
    if long_spans := [span for span in np.unique(results.scores[CELL_COLUMNS]) if max_span < span < math.inf]:
        section.add_note(
            "Spans longer than a third of the log differ little from no limit. "
            f"Here that applies to {format_list(map(describe_duration, long_spans))}."
        )


def _add_filter(
    section: SectionWriter, log: Log, results: SpanResults, matched: bool, max_span: float, is_primary: bool
) -> None:
    is_matched = matched and not results.protocol.samples_per_cell
    if results.scores["auc"].isna().all():
        section.add_note(f"Nothing was scored under filter {results.filter}: {results.summary['note'].iloc[0]}.")
    else:
        if results.protocol.replicates_paper:
            section.add_note(
                "The published protocol selects the best cell on the test pairs, and scores above chance on simulated "
                "logs without any influence. Draw conclusions from the strict protocol."
            )
        elif is_primary:
            section.add_paragraph(_explain_auc(is_matched))
        add_ranking(section, results, is_primary)
        add_time_spans(section, results, max_span)
    _add_funnel(section, log, results, is_matched)


def _explain_auc(matched: bool) -> str:
    definition = "The AUC is the probability that an adopter scores above a non-adopter; 0.5 is chance."
    if not matched:
        return f"{definition} Pairs are not matched, so a measure also gains from showing which users are active."
    return (
        f"{definition} Here each non-adopter is as active as the adopter, so a measure gets no credit for showing who "
        "is active at all. The cascade study and the predictor use unmatched users, so the same measure can "
        "have a very different AUC there, usually a higher one."
    )


def _add_funnel(section: SectionWriter, log: Log, results: SpanResults, matched: bool) -> None:
    counts, noun = results.reference_table.counts, "first adoptions"
    if results.protocol.samples_per_cell:
        noun = "adoptions" if log.has_follows else "reposts"
    section.add_heading("From rows to pairs")
    cell = f" {results.reference_phrase}" if results.protocol.samples_per_cell else ""
    if counts.pairs:
        section.add_paragraph(
            f"The scores{cell} rest on {counts.pairs:,} of the {counts.candidates:,} {noun} "
            f"({counts.pairs / counts.candidates:.1%}), each paired with a non-adopter. They say nothing about "
            "adoptions without an active neighbour, or without a non-adopter to compare with."
            + (" The limit max_pairs reduced the rest to a uniform random subset." if counts.thinned else "")
        )
    table = tabulate_funnel(results, len(log), noun, matched)
    formats = {column: ".1%" for column in table if column.startswith("Share")}
    section.add_table(f"funnel_{results.file_suffix}", table, f"What remains after each step{cell}.", formats)


def _summarise_outcome(results: SpanResults) -> str:
    row = results.get_row(results.primary_features[0])
    if math.isnan(row.score):
        return str(row.note)
    features = describe_features(row.features)
    if not row.gain_low > 0:
        return f"{features} has no clear gain over its score {results.reference_phrase}"
    return f"{features} predicts best at {format_cell(row)}, a gain of {format_number(row.gain, '+.3f')}"


def _describe_method(group: list[SpanResults], matched: bool, sources: dict[str, Reference]) -> str:
    """Describe the filters of one protocol."""
    first, protocol = group[0], group[0].protocol
    if protocol.samples_per_cell:
        pairing = (
            "each repost by a user with an active neighbour was paired, cell by cell, with a user who had a live tie "
            "to the reposter and never adopted the topic"
        )
    else:
        pairing = (
            "each first adoption by a user with an active neighbour was paired with a user who, at that moment, also "
            f"had one and had not adopted the topic{', matched on the number and recency of past rows' * matched}"
        )
    citations = "".join(f"; {get_measure(name).title}, {reference.citation}" for name, reference in sources.items())
    sigma, gamma = first.reference_table.constants
    hubs = f" and a hub threshold of {gamma:g} reposts" if math.isfinite(gamma) else ""
    splits = format_list(f"{percent}% {split}" for split, percent in protocol.split_percents.items())
    classifiers = format_list(map(get_classifier_title, first.summary["classifier"].unique()))
    return (
        f"Influence measures ({MARIN.citation}{citations}) were computed from earlier rows only, for "
        f"{first.cell_count} combinations of time spans, with a decay constant of {describe_duration(sigma)}{hubs}. "
        f"Under the {protocol.name} protocol, {pairing} "
        f"({format_list(describe_filter(results.filter) for results in group)}). Pairs were split by time into "
        f"{splits}, and classified with {classifiers} models. Spans were selected by {protocol.selection_split} "
        f"{first.metric_title}. Test scores and their differences have 95% intervals from {REPLICATES:,} paired "
        f"bootstrap resamples of topics and users ({_OWEN.citation})."
    )
