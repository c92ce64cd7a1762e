"""The cascade study in several datasets: the ranks of the groups of measures."""

from collections.abc import Mapping

import pandas as pd

from uptake.classifiers.registry import get_classifier_title
from uptake.report.cascades.findings import CHANCE_AUC, describe_dominant_topics
from uptake.report.cascades.labels import GROUP_TITLES
from uptake.report.cascades.results import Study
from uptake.report.comparison.rankings import Rankings, compare_rankings
from uptake.report.comparison.records import Record
from uptake.report.section import SectionWriter


def compare_groups(section: SectionWriter, studies: Mapping[str, Study]) -> list[Record]:
    """Add the ranks of the groups to `section`, and return the rows for the CSV."""
    reasons = {dataset: study.explain_insufficient_data() for dataset, study in studies.items()}
    tables = {
        dataset: pd.DataFrame() if reasons[dataset] else _rank_groups(study) for dataset, study in studies.items()
    }
    rankings = Rankings("cascades", "cascade predictor", "auc", CHANCE_AUC, GROUP_TITLES, tables, reasons)
    first = next(iter(studies.values()))
    section.add_paragraph(
        "Each group of measures is scored on how well it tells the exposures that end in adoption from all others. "
        "Busy users and lively topics count as evidence here, so these AUCs are not comparable with the span study’s."
    )
    classifier = get_classifier_title(first.classifiers[0])
    setting = f"{first.summary.protocol_name} protocol, filter {first.summary.filter}, {classifier}"
    records = compare_rankings(section, rankings, setting)
    if first.summary.protocol.last_exposure:
        section.add_note("The published protocol inflates these scores, even if nobody influences anybody.")
    for dataset, study in studies.items():
        if not reasons[dataset] and (text := describe_dominant_topics(study, "test")):
            section.add_note(f"{dataset}: {text}")
    return records


def _rank_groups(study: Study) -> pd.DataFrame:
    table = study.rank_groups("test").rename(columns={"auc": "estimate", "auc_low": "low", "auc_high": "high"})
    return table.assign(rank=table["estimate"].rank(method="min", ascending=False))
