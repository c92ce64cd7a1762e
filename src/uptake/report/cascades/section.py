"""The cascade study's section, in reading order."""

import math
from contextlib import nullcontext

import pandas as pd

from uptake.cascades.adoption import ACTIVE_BY_VALUE, MIN_BIN_NEGATIVES, MIN_BIN_ROWS
from uptake.cascades.community_table import GraphSummary
from uptake.cascades.design import FOLD_COUNT, MAX_RATIO, MODELS, TRAIN_PERCENT
from uptake.cascades.exposure_table import ExposureSummary
from uptake.classifiers.registry import get_classifier_title
from uptake.durations import describe_duration
from uptake.io.results import FilePath
from uptake.report.cascades import figures, findings, tables
from uptake.report.cascades.labels import MEASURE_TITLES, MODEL_TITLES, format_ratio
from uptake.report.cascades.results import Study
from uptake.report.formatting import format_count, format_list
from uptake.report.references import BLONDEL, KUMAR, ZHANG
from uptake.report.registry import SECTIONS
from uptake.report.section import SectionWriter

_BACKEND_TITLES = {"networkit": "NetworKit", "python-louvain": "python-louvain"}
# The measures of the paper's Figures 1 and 2, by file name.
_ADOPTION_FIGURES = {
    "neighbourhood": ("active", ACTIVE_BY_VALUE, "exposure", "active_in_degree", "delay"),
    "structure": ("communities", "community_ratio", "cascade_size", "path_length", "lrcq"),
}


def write_cascade_section(graph: GraphSummary, studies: list[Study], directory: FilePath) -> None:
    """Write the section to `directory`. The first of `studies` gives the findings, and the others are folded."""
    section = SectionWriter(SECTIONS["cascades"], directory)
    findings.add_findings(section, studies[0])
    if graph.edge_count:
        section.add_paragraph(
            f"Ties made before the cutoff, {_format_cutoff(graph)}, form a fixed graph. In the "
            f"{format_count(graph.topic_count, 'topic')} that began later, each adoption by a neighbour is an "
            "exposure. The study asks which group of measures tells the exposures that end in adoption (positives) "
            "from the others (negatives)."
        )
        for study in studies:
            title = f"The {study.summary.protocol_name} protocol, for {_describe_users(study.summary)}"
            with nullcontext() if study is studies[0] else section.fold_blocks(title):
                _add_study(section, study, is_first=study is studies[0])
        _add_graph(section, graph, studies)
    else:
        section.add_note(studies[0].summary.note)
    if scored := [study for study in studies if not study.summary.note]:
        _add_methods(section, graph, scored)
    section.save()


def _add_study(section: SectionWriter, study: Study, is_first: bool) -> None:
    summary = study.summary
    caption = (
        f"The exposures of {_describe_users(summary)}. A row is {_describe_row(summary)}. A pair is one positive and "
        "one negative."
    )
    if not all(counts.negatives_exact for counts in summary.counts.values()):
        caption += " Large numbers of negatives are estimated from a sample."
    section.add_table(f"exposures_{study.file_suffix}", tables.tabulate_exposure_counts(study), caption)
    if summary.note:
        section.add_note(summary.note)
        return
    if dropped_count := sum(counts.short_of_negatives for counts in summary.counts.values()):
        section.add_note(f"For lack of negatives, the sample omits {format_count(dropped_count, 'positive')}.")
    if reason := study.explain_insufficient_data():
        remedy = "A longer log" if summary.filter == "all" else "A wider filter"
        section.add_note(f"The scores below are unreliable. {reason} {remedy} or another split_at may give more.")
    if summary.protocol.last_exposure:
        section.add_note(
            "Under the published protocol, which exposure is a user’s last depends on whether they adopt, so scores "
            "exceed chance even if nobody influences anybody. Draw conclusions from the strict protocol. Kumar "
            "et al.’s figures come from another log, and need not agree."
        )
    _add_ranking(section, study, is_first)
    _add_ablations(section, study)
    if not study.natural.empty:
        _add_imbalance(section, study)
    with section.fold_blocks("Every score of every group and classifier"):
        _add_all_scores(section, study)
    with section.fold_blocks("The probability of adoption against each measure"):
        _add_probabilities(section, study)


def _add_ranking(section: SectionWriter, study: Study, is_first: bool) -> None:
    section.add_heading("Which group of measures predicts best")
    is_sufficient, classifier = not study.explain_insufficient_data(), get_classifier_title(study.classifiers[0])
    if is_sufficient:
        section.add_paragraph(findings.describe_ranking(study))
    if text := findings.describe_dominant_topics(study, "test"):
        section.add_note(text)
    if text := findings.describe_dominant_topics(study, "train"):
        section.add_paragraph(text)
    section.add_figure(
        f"ranking_{study.file_suffix}",
        *figures.plot_group_ranking(study),
        f"How well each group of measures tells which exposures end in adoption ({classifier}), with 95% "
        "intervals. Chance is 0.5.",
        opening_slot="ranking" if is_first and is_sufficient else None,
    )
    caption = (
        "AUC is the probability that a positive is ranked above a negative. Test scores have 95% intervals. The "
        f"training scores pool {FOLD_COUNT} folds, each predicted from the others."
    )
    if (study.select_scores("folds")["auc"] < findings.CHANCE_AUC).any():
        caption += " Pooling can put a weak group below 0.5: holding out a fold rich in positives lowers its scores."
    _add_table(section, f"auc_{study.file_suffix}", tables.tabulate_ranking(study), caption)
    if explanation := findings.explain_low_aucs(study):
        section.add_paragraph(explanation)
    section.add_paragraph(
        "These AUCs can differ widely from the span study’s for much the same measure, because the negatives differ: "
        "here they are drawn from all exposures, so busy users and lively topics also count as evidence, whereas "
        "that study compares an adopter with a user exposed to the same topic at the same time. An AUC above 0.5 "
        "shows prediction, not influence: simulated logs without any influence have one too."
    )
    left_out = study.summary.left_out
    for reason in dict.fromkeys(left_out.values()):
        names = [f"{MEASURE_TITLES[name]} ({name})" for name in left_out if left_out[name] == reason]
        section.add_paragraph(f"Left out of every model, because {reason}: {format_list(names)}.")


def _add_ablations(section: SectionWriter, study: Study) -> None:
    section.add_heading("What each group adds")
    if not study.explain_insufficient_data():
        section.add_paragraph(findings.describe_ablations(study))
    caption = (
        "The test score that the combined model loses without each group, with paired 95% intervals. A group that "
        "another can replace adds little, however well it does alone."
    )
    section.add_figure(f"without_{study.file_suffix}", *figures.plot_ablations(study), caption)


def _add_imbalance(section: SectionWriter, study: Study) -> None:
    section.add_heading("When most exposures lead to nothing")
    if not study.has_imbalance_scores:
        reason = study.natural["note"].iloc[0]
        section.add_note(f"This experiment is left out, since it needs {MAX_RATIO} negatives per positive. {reason}")
        return
    section.add_paragraph(findings.describe_natural_precision(study))
    with section.fold_blocks("Training ratios and thresholds"):
        section.add_paragraph(" ".join(findings.describe_tuned_threshold(study.natural, model) for model in MODELS))
        sampled_count, used_count = study.summary.counts["test"].sampled_positives, study.imbalance["positives"].iloc[0]
        if used_count < sampled_count:
            section.add_note(
                f"There are too few negatives for {MAX_RATIO}:1, so every ratio is tested on {used_count:,.0f} of the "
                f"{sampled_count:,} test positives."
            )
        _add_natural_scores(section, f"natural_{study.file_suffix}", study.natural, "At")
        if not study.natural_without_dominant.empty:
            name = f"natural_without_dominant_{study.file_suffix}"
            _add_natural_scores(section, name, study.natural_without_dominant, "Without the dominant topics, at")
        for number, model in enumerate(MODELS, 4):
            caption = (
                f"The {MODEL_TITLES[model]} as more negatives per positive are used, in training and in test "
                f"(Kumar et al.’s Figure {number}). Recall, in the CSV, does not depend on the test ratio. A model "
                "that flags nothing has precision 0."
            )
            section.add_figure(f"imbalance_{model}_{study.file_suffix}", *figures.plot_imbalance(study, model), caption)


def _add_natural_scores(section: SectionWriter, name: str, natural: pd.DataFrame, caption_start: str) -> None:
    caption = (
        f"{caption_start} the natural ratio of {format_ratio(natural['natural_ratio'].iloc[0])} negatives to "
        "positives, with 95% intervals. The tuned threshold gave the best F1 on the training folds, at their own "
        "natural ratio. The last column is paired, and not corrected for the number of ratios."
    )
    _add_table(section, name, tables.tabulate_natural_scores(natural), caption)


def _add_all_scores(section: SectionWriter, study: Study) -> None:
    suffix, classifier = study.file_suffix, get_classifier_title(study.classifiers[0])
    caption = (
        "Each group under each classifier, on balanced test rows, with 95% intervals (Kumar et al.’s Figure 3). Dotted "
        "lines mark chance. Flagging every row has recall 1 and F1 0.667."
    )
    section.add_figure(f"groups_{suffix}", *figures.plot_group_scores(study), caption)
    caption = (
        "Influence locality (LRCQ) against the combined model, which Kumar et al. call multi-measurement, on the test "
        "rows, with 95% intervals (Kumar et al.’s Table III)."
    )
    _add_table(section, f"models_{suffix}", tables.tabulate_paper_models(study), caption)
    caption = f"Every score of the {classifier} classifier, on the test rows, with 95% intervals."
    _add_table(section, f"test_{suffix}", tables.tabulate_group_scores(study, "test"), caption)
    if not study.select_scores("folds").empty:
        caption = f"Every score of the {classifier} classifier, pooled over {FOLD_COUNT} folds of the training rows."
        _add_table(section, f"folds_{suffix}", tables.tabulate_group_scores(study, "folds"), caption)


def _add_probabilities(section: SectionWriter, study: Study) -> None:
    basis, minimum = "in the balanced sample", f"{MIN_BIN_ROWS} rows"
    if study.summary.protocol.natural_weights:
        basis, minimum = "among all exposures", f"{minimum} or {MIN_BIN_NEGATIVES} negatives"
    for number, (name, measures) in enumerate(_ADOPTION_FIGURES.items(), 1):
        caption = (
            f"The probability of adoption {basis}, at the centre of each bin, with 95% intervals (Kumar et al.’s "
            f"Figure {number}). Bins with fewer than {minimum} are only in the CSV."
        )
        figure, data = figures.plot_adoption_curves(study, measures)
        section.add_figure(f"adoption_{name}_{study.file_suffix}", figure, data, caption)
    if "metadata" in study.summary.feature_sets:
        caption = f"The probability of adoption {basis}, by metadata, with 95% intervals (Kumar et al.’s Table II)."
        _add_table(section, f"metadata_{study.file_suffix}", tables.tabulate_flags(study), caption)


def _add_graph(section: SectionWriter, graph: GraphSummary, studies: list[Study]) -> None:
    table = tables.tabulate_graph(graph, any(study.summary.protocol.replicates_paper for study in studies))
    caption = f"The graph at the cutoff (Kumar et al.’s Table I). Communities are by {_describe_louvain(graph)}."
    section.add_table("graph", table, caption, folded=True)


def _add_methods(section: SectionWriter, graph: GraphSummary, studies: list[Study]) -> None:
    section.add_method(
        f"For the cascade study ({KUMAR.citation}), the {format_count(graph.edge_count, 'tie')} made before "
        f"{_format_cutoff(graph)} formed a static graph, split into "
        f"{format_count(graph.community_count, 'community', 'communities')} by {_describe_louvain(graph)} "
        f"({BLONDEL.citation}), and the "
        f"{format_count(graph.topic_count, 'topic')} that began later were studied with six groups of measures, "
        f"among them influence locality ({ZHANG.citation}).",
        [KUMAR, BLONDEL, ZHANG],
    )
    users = format_list(dict.fromkeys(_describe_users(study.summary) for study in studies))
    classifiers = format_list(map(get_classifier_title, studies[0].classifiers))
    for summary in {study.summary.protocol_name: study.summary for study in studies}.values():
        if summary.protocol.random_split:
            train_rows = f"a random {TRAIN_PERCENT}% of the rows"
        else:
            train_rows = (
                f"the earliest {TRAIN_PERCENT}% of the topics, without rows whose horizon reached the test period"
            )
        section.add_method(
            f"Under the {summary.protocol_name} protocol a row was {_describe_row(summary)}, with as many uniformly "
            f"drawn negatives as positives (among {users}). Classifiers ({classifiers}) were trained on "
            f"{train_rows}. Intervals resampled topics and users."
        )


def _add_table(section: SectionWriter, name: str, table_with_data: tables.TableWithData, caption: str) -> None:
    table, data = table_with_data
    section.add_table(name, table, caption, data=data)


def _describe_louvain(graph: GraphSummary) -> str:
    return f"Louvain ({_BACKEND_TITLES[graph.backend]}), with modularity {graph.modularity:.3f}"


def _describe_users(summary: ExposureSummary) -> str:
    return "all users" if summary.filter == "all" else f"users who pass the filter {summary.filter}"


def _describe_row(summary: ExposureSummary) -> str:
    if summary.protocol.last_exposure:
        return "a user’s last exposure to a topic, positive if they ever adopt it"
    return f"an exposure, positive if the user adopts within {describe_duration(summary.horizon or math.inf)}"


def _format_cutoff(graph: GraphSummary) -> str:
    return f"{pd.Timestamp(graph.split_at):%Y-%m-%d %H:%M} UTC"
