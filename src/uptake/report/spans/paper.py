"""The published figures of Marin, Guo and Shakarian, beside the user's."""

import math

import pandas as pd

from uptake.data.log import Log
from uptake.data.statistics import estimate_length
from uptake.durations import Cell
from uptake.report.formatting import MISSING
from uptake.report.section import SectionWriter
from uptake.report.spans.results import SpanResults, describe_features, format_cell

_COUNTS = {"Reposts": 1_687_700, "Users": 314_756, "Topics": 226_488, "Days": 33}
# Their Table 2, for filter R60 and a random forest: best τ_sus and τ_fos, F1 there, F1 without time limits.
_TABLE_2 = {
    "NAN": (144, 72, 0.689, 0.596),
    "PNE": (168, 24, 0.658, 0.534),
    "CDI": (144, 16, 0.677, 0.596),
    "PRR": (72, 8, 0.672, 0.612),
    "CLT": (144, 8, 0.657, 0.560),
    "CLC": (72, 16, 0.652, 0.534),
    "HUB": (120, 16, 0.630, 0.573),
    "MUR": (336, 72, 0.712, 0.664),
    "ACC": (144, 16, 0.675, 0.596),
    "ACR": (336, 120, 0.632, 0.532),
    "All": (336, 48, 0.755, 0.683),
    "LRCQ": (72, 16, 0.657, 0.606),
    "SB": (72, 8, 0.675, 0.621),
    "CPM": (72, 8, 0.689, 0.612),
}


def add_paper_comparison(section: SectionWriter, log: Log, results: SpanResults) -> None:
    section.add_heading("Beside the paper")
    section.add_paragraph(
        "Marin, Guo and Shakarian studied hashtag retweets from 24 March to 25 April 2012. Unless this log is theirs, "
        "the figures need not agree. On balanced pairs, always predicting adoption has an F1 of 0.667."
    )
    counts = len(log.index.reposts.time), len(log.users), len(log.topics), math.ceil(estimate_length(log) / 24)
    table = pd.DataFrame([["paper", *_COUNTS.values()], ["this", *counts]], columns=["Log", *_COUNTS])
    section.add_table("paper_counts", table, "The two logs.")
    rows = [
        {
            "Measure or model": describe_features(name),
            "Paper: best cell": format_cell(Cell(tau_sus, tau_fos)),
            "Paper: F1": score,
            "Paper: F1 without limits": unconstrained_score,
            "Best cell": MISSING if math.isnan(row.score) else format_cell(row),
            "F1": row.score,
            f"F1 {results.reference_phrase}": row.reference_score,
        }
        for name, (tau_sus, tau_fos, score, unconstrained_score) in _TABLE_2.items()
        if name in results.summary["features"].array and (row := results.get_row(name))
    ]
    if rows:
        caption = f"Their Table 2 (filter R60, rf) and this log (filter {results.filter}, {results.classifier})."
        section.add_table("paper_table_2", pd.DataFrame(rows), caption)
