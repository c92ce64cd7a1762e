"""The words in which the report names the cascade study's groups, measures, models and ratios."""

from collections.abc import Iterable
from typing import Any

from uptake.cascades.adoption import ACTIVE_BY_VALUE
from uptake.cascades.design import MULTI
from uptake.report.formatting import format_estimate, format_list, shorten_name
from uptake.stats.bootstrap import list_interval_columns

GROUP_TITLES = {
    "neighbourhood": "neighbour activity",
    "structural": "community structure",
    "locality": "influence locality",
    "cascade": "cascade shape",
    "temporal": "topic age",
    "metadata": "post metadata",
}
GROUP_DESCRIPTIONS = {
    "neighbourhood": "how many neighbours have adopted, their share of all neighbours, and their own neighbour count",
    "structural": "how many communities those active neighbours belong to, and their share of all neighbours’",
    "locality": "how close, recent and interconnected the active neighbours are (LRCQ)",
    "cascade": "how many users have adopted, and how many reposts separate the user from an original post",
    "temporal": "the time since the topic’s first row",
    "metadata": "whether the topic’s first post has a link, a mention or a hashtag",
}
FEATURE_SET_TITLES = GROUP_TITLES | {MULTI: "combined model"}
MEASURE_TITLES = {
    "active": "active neighbours",
    ACTIVE_BY_VALUE: "active, up to 20",
    "exposure": "share active",
    "active_in_degree": "their neighbour count",
    "communities": "active communities",
    "community_ratio": "share of communities",
    "lrcq": "influence locality",
    "cascade_size": "adopters so far",
    "path_length": "path length",
    "delay": "topic age (hours)",
    "has_link": "link",
    "has_mention": "mention",
    "has_hashtag": "hashtag",
}
MODEL_TITLES = {"multi": "combined random forest", "lrcq": "logistic regression on influence locality"}
METRIC_TITLES = {
    "auc": "AUC",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "average_precision": "Average precision",
    "mcc": "Matthews correlation",
}


def format_score(row: Any, metric: str, specification: str = ".3f", *, label: bool = False) -> str:
    """Format the field `metric` of `row` with its interval."""
    value, low, high = (row[column] for column in list_interval_columns(metric))
    return format_estimate(value, low, high, specification, label=label)


def format_ratio(ratio: float) -> str:
    """Format a number of negatives per positive.

    >>> format_ratio(1234.5), format_ratio(2.54)
    ('1,234:1', '2.5:1')
    """
    return f"{ratio:,.0f}:1" if ratio >= 10 else f"{ratio:.2g}:1"


def format_topics(topics: Iterable[str]) -> str:
    return format_list(f"“{shorten_name(topic)}”" for topic in topics)
