"""The cascade study's measures, groups and constants. The config imports this, so it stays lightweight."""

from collections.abc import Collection
from typing import NamedTuple

GROUPS = {
    "neighbourhood": ("active", "exposure", "active_in_degree"),
    "structural": ("communities", "community_ratio"),
    "locality": ("lrcq",),
    "cascade": ("cascade_size", "path_length"),
    "temporal": ("delay",),
    "metadata": ("has_link", "has_mention", "has_hashtag"),
}
FEATURE_COLUMNS = tuple(column for columns in GROUPS.values() for column in columns)
MULTI = "multi"  # the feature set of the multi-measurement model
MULTI_GROUPS = tuple(group for group in GROUPS if group != "locality")
ABLATION_PREFIX = "without_"  # followed by a group, it names the feature set of `MULTI` without that group


class Model(NamedTuple):
    """A model of the imbalance experiment."""

    feature_set: str
    classifier: str


MODELS = {"multi": Model(MULTI, "rf"), "lrcq": Model("locality", "lr")}
MAX_RATIO = 9

CUTOFF_PERCENTILE = 75
DEFAULT_HORIZON = 24  # hours
SPLITS = ("train", "test")
TRAIN_PERCENT = 70
FOLD_COUNT = 10


def build_feature_sets(left_out: Collection[str] = ()) -> dict[str, list[str]]:
    """Return the columns of each group, of `MULTI`, and of each ablation. Sets with no column are omitted.

    >>> build_feature_sets(left_out=["path_length"])["cascade"]
    ['cascade_size']
    """
    groups = {group: [name for name in columns if name not in left_out] for group, columns in GROUPS.items()}
    multi = [name for group in MULTI_GROUPS for name in groups[group]]
    ablations = {
        ABLATION_PREFIX + group: [name for name in multi if name not in groups[group]]
        for group in MULTI_GROUPS
        if groups[group]
    }
    return {name: columns for name, columns in (groups | {MULTI: multi} | ablations).items() if columns}
