"""The cascade study's tables. If the protocol replicates the paper, they include the paper's values."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from uptake.cascades.community_table import GraphSummary
from uptake.cascades.design import GROUPS, MODELS, MULTI
from uptake.cascades.diagnostics import SPLIT_TITLES
from uptake.cascades.imbalance import PAPER_METRICS
from uptake.classifiers.registry import get_classifier_title
from uptake.effects.design import CRITICAL_VALUE
from uptake.report.cascades.labels import (
    FEATURE_SET_TITLES,
    GROUP_DESCRIPTIONS,
    GROUP_TITLES,
    MEASURE_TITLES,
    METRIC_TITLES,
    MODEL_TITLES,
    format_ratio,
    format_score,
)
from uptake.report.cascades.results import Study
from uptake.report.formatting import MISSING

type TableWithData = tuple[pd.DataFrame, pd.DataFrame]  # as shown, and as numbers for the CSV

# Each count's title, and its value for the paper's Sina Weibo log, from its Table I and the text below that.
_GRAPH_COUNTS = {
    "user_count": ("Users in the graph", 7_668_693),
    "edge_count": ("Ties in the graph", 55_381_104),
    "active_user_count": ("Its users who adopt a studied topic", 5_910_608),
    "active_edge_count": ("Ties among those", 52_472_547),
    "topic_count": ("Studied topics", None),
    "reposted_topic_count": ("Studied topics that are reposted", 2_238_659),
    "repost_count": ("Reposts of them", 22_182_703),
    "reposted_user_count": ("Users reposted in them", 394_441),
    "community_count": ("Communities", None),
}
# The paper's Table II: the probability of adoption without and with each flag.
_PAPER_FLAG_PROBABILITIES = {"has_link": (0.51, 0.48), "has_mention": (0.51, 0.45), "has_hashtag": (0.50, 0.66)}
# The paper's Table III, by feature set and classifier.
_PAPER_SCORES = {
    ("locality", "lr"): {"precision": 0.679, "recall": 0.573, "f1": 0.622},
    (MULTI, "rf"): {"precision": 0.95, "recall": 0.947, "f1": 0.948},
    (MULTI, "ab"): {"precision": 0.794, "recall": 0.765, "f1": 0.784},
    (MULTI, "lr"): {"precision": 0.602, "recall": 0.704, "f1": 0.649},
    (MULTI, "nb"): {"precision": 0.764, "recall": 0.285, "f1": 0.415},
}


def tabulate_graph(graph: GraphSummary, include_paper: bool) -> pd.DataFrame:
    rows = [(title, getattr(graph, name), paper_value) for name, (title, paper_value) in _GRAPH_COUNTS.items()]
    table = pd.DataFrame(rows, columns=["Count", "This log", "Paper"]).astype({"Paper": "Int64"})
    return table if include_paper else table.drop(columns="Paper")


def tabulate_exposure_counts(study: Study) -> pd.DataFrame:
    rows = [
        {
            "Split": SPLIT_TITLES[split],
            "Positives": counts.positives,
            "Negatives": counts.negatives,
            "Negatives to positives": MISSING if counts.natural_ratio is None else format_ratio(counts.natural_ratio),
            "Pairs drawn": counts.sampled_positives,
        }
        for split, counts in study.summary.counts.items()
    ]
    if study.summary.protocol.random_split:  # it divides the sample, not the exposures
        pair_count = sum(counts.sampled_positives for counts in study.summary.counts.values())
        rows = [rows[0] | {"Split": "both", "Pairs drawn": pair_count}]
    return pd.DataFrame(rows)


def tabulate_ranking(study: Study) -> TableWithData:
    """Tabulate what each group measures, with its AUC in training and test, also without the dominant topics."""
    names = [*study.rank_groups("test").index, MULTI]
    descriptions = GROUP_DESCRIPTIONS | {MULTI: f"all groups but {GROUP_TITLES['locality']}"}
    columns = {
        "Test AUC": study.select_scores("test"),
        "Test, without dominant topics": study.select_scores_without_dominant("test"),
        "Training folds": study.select_scores("folds"),
        "Folds, without dominant topics": study.select_scores_without_dominant("folds"),
    }
    columns = {title: scores.loc[names] for title, scores in columns.items() if not scores.empty}
    table = {"Group": [FEATURE_SET_TITLES[name] for name in names], "Measures": [descriptions[name] for name in names]}
    table |= {title: [format_score(row, "auc") for _, row in scores.iterrows()] for title, scores in columns.items()}
    return pd.DataFrame(table), pd.concat(columns.values()).reset_index()


def tabulate_flags(study: Study) -> TableWithData:
    """Tabulate the probability of adoption without and with each metadata flag."""
    data = add_probability_intervals(study.adoption[study.adoption["measure"].isin(GROUPS["metadata"])])
    rows = []
    for name, bins in data.groupby("measure", sort=False):
        row: dict[str, Any] = {"The first post has a": MEASURE_TITLES[str(name)]}
        for value, title in enumerate(("No", "Yes")):
            row[title] = format_score(bins.set_index("low").reindex([value]).iloc[0], "probability", ".2%")
            if study.summary.protocol.replicates_paper:
                row[f"Paper: {title.lower()}"] = f"{_PAPER_FLAG_PROBABILITIES[str(name)][value]:.0%}"
        rows.append(row)
    return pd.DataFrame(rows), data


def tabulate_paper_models(study: Study) -> TableWithData:
    """Tabulate the models of the paper's Table III."""
    models = [tuple(MODELS["lrcq"]), *((MULTI, name) for name in study.classifiers)]
    data = study.scores[study.scores["split"] == "test"].set_index(["features", "classifier"]).loc[models].reset_index()
    rows = []
    for (feature_set, classifier), (_, scores) in zip(models, data.iterrows(), strict=True):
        row: dict[str, Any] = {"Model": f"{FEATURE_SET_TITLES[feature_set]}, {get_classifier_title(classifier)}"}
        for metric in PAPER_METRICS:
            row |= _format_scores(scores, [metric])
            if study.summary.protocol.replicates_paper:
                row[f"Paper: {METRIC_TITLES[metric]}"] = _PAPER_SCORES.get((feature_set, classifier), {}).get(metric)
        rows.append(row | _format_scores(scores, ["auc"]))
    return pd.DataFrame(rows), data


def tabulate_group_scores(study: Study, split: str) -> TableWithData:
    """Tabulate every metric of every group under the first classifier."""
    data = study.select_scores(split).reset_index()
    data = data[data["features"].isin(list(FEATURE_SET_TITLES))]
    rows = [
        {"Group": FEATURE_SET_TITLES[row["features"]]} | _format_scores(row, METRIC_TITLES)
        for _, row in data.iterrows()
    ]
    return pd.DataFrame(rows), data


def tabulate_natural_scores(natural: pd.DataFrame) -> TableWithData:
    rows = [
        {
            "Model": MODEL_TITLES[row["model"]],
            "Training ratio": format_ratio(row["train_ratio"]),
            "Threshold": f"{row['threshold']:.3f}, tuned" if row["tuned"] else f"{row['threshold']:g}",
            **_format_scores(row, PAPER_METRICS),
            "Tuned F1 minus this F1": format_score(row, "lead"),
        }
        for _, row in natural.iterrows()
    ]
    return pd.DataFrame(rows), natural


def add_probability_intervals(bins: pd.DataFrame) -> pd.DataFrame:
    """Add 95% Wilson intervals at the sample size that each standard error implies, except at 0 and 1."""
    probability = bins["probability"].where(bins["probability"].between(0, 1, inclusive="neither"))
    shrinkage = (CRITICAL_VALUE * bins["standard_error"]) ** 2 / (probability * (1 - probability))  # z² / n
    centre = (probability + shrinkage / 2) / (1 + shrinkage)
    margin = np.sqrt(shrinkage * probability * (1 - probability) + shrinkage**2 / 4) / (1 + shrinkage)
    return bins.assign(probability_low=centre - margin, probability_high=centre + margin)


def _format_scores(row: Any, metrics: Iterable[str]) -> dict[str, str]:
    return {METRIC_TITLES[metric]: format_score(row, metric) for metric in metrics}
