"""Write `comparison.html` and `comparison.csv`."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from uptake.data.log import to_datetime_index
from uptake.data.statistics import count_users, find_period
from uptake.durations import HOUR, describe_duration
from uptake.io.results import FilePath, write_spreadsheet_csv
from uptake.report.comparison.cascades import compare_groups
from uptake.report.comparison.effects import compare_effects
from uptake.report.comparison.inputs import ComparisonInputs
from uptake.report.comparison.records import Record, format_datasets
from uptake.report.comparison.spans import compare_best_spans, compare_measures
from uptake.report.formatting import format_list
from uptake.report.page import render_page
from uptake.report.registry import SectionSpec
from uptake.report.section import SectionWriter


def write_comparison(
    inputs: ComparisonInputs,
    settings: Mapping[str, Any],
    page_path: FilePath,
    table_path: FilePath,
    directory: FilePath,
) -> None:
    """Write the page and its table. Each section's figures and tables go to a subdirectory of `directory`."""
    parts: list[tuple[SectionSpec, Callable[[SectionWriter, Any], list[Record]], Any]] = [
        (SectionSpec("datasets", "The datasets", 10), _compare_logs, inputs),
        (SectionSpec("effects", "Influence", 70), compare_effects, inputs.effects),
        (SectionSpec("measures", "Measures", 45), compare_measures, inputs.spans),
        (SectionSpec("spans", "Time spans", 45), compare_best_spans, inputs.spans),
        (SectionSpec("cascades", "Cascades", 30), compare_groups, inputs.cascades),
    ]
    records, directories = [], []
    for spec, compare, results in parts:
        if results:
            section = SectionWriter(spec, Path(directory, spec.name))
            records += compare(section, results)
            section.save()
            directories.append(section.directory)
    write_spreadsheet_csv(pd.DataFrame(records).astype({"rank": "Int64"}), table_path)
    page = render_page(f"Comparison of {format_datasets(inputs.logs)}", directories, settings)
    Path(page_path).write_text(page, encoding="utf-8")


def _compare_logs(section: SectionWriter, inputs: ComparisonInputs) -> list[Record]:
    if inputs.simulated:
        section.add_finding(f"Simulated data: {format_datasets(inputs.simulated)}.")
    records, rows = [], []
    for dataset, log in inputs.logs.items():
        counts = {
            "rows": len(log),
            "reposts": len(log.index.reposts.time),
            "acting_users": count_users(log).acting,
            "topics": len(log.topics),
            "ties": len(log.index.ties.user),
        }
        records += [Record("log", "count", name, dataset, estimate=count) for name, count in counts.items()]
        period = find_period(log)
        rows.append(
            {
                "Dataset": dataset + (" (simulated)" if dataset in inputs.simulated else ""),
                **{name.replace("_", " ").capitalize(): count for name, count in counts.items()},
                "Ties from": "follows" if log.has_follows else "reposts",
                "Start": f"{to_datetime_index(np.array([period.start]))[0]:%Y-%m-%d}",
                "Length": describe_duration((period.end - period.start) / HOUR),
            }
        )
    section.add_paragraph(
        "Each dataset was analysed separately with the same settings, and has a report of its own. A user adopts a "
        "topic by posting or reposting on it, and is exposed to it when a neighbour, whom they repost or follow, "
        "adopts."
    )
    section.add_table("datasets", pd.DataFrame(rows), "The size and period of each dataset.")
    studies = {"influence": inputs.effects, "spans": inputs.spans, "cascades": inputs.cascades}
    if disabled := [key for key, results in studies.items() if not results]:
        section.add_note(f"Disabled in the config, and so not compared: {format_list(disabled)}.")
    return records
