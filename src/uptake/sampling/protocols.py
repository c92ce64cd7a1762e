"""The two protocols and the sample sizes that the studies share. The config imports this, so it stays lightweight."""

from typing import Any, NamedTuple

from uptake.validation import validate_choice

MAX_PAIRS = 100_000
# Below either limit, a split is too small to select a model on.
MIN_PAIRS = 200
MIN_TOPICS = 30


class Protocol(NamedTuple):
    """Every decision in which the protocols differ. Code branches on these fields, never on `name`."""

    name: str
    replicates_paper: bool  # the report compares with the papers' figures, and warns of their biases

    # The random forest.
    min_leaf_size: int
    max_bins: int | None

    # The span study.
    samples_per_cell: bool  # each cell draws pairs from its own live ties; otherwise all cells share matched pairs
    split_percents: dict[str, int]  # of the pairs, in time order
    selection_split: str
    selection_metric: str
    bins_correlations: bool  # gains in correlation are computed over bins, in percent; otherwise per row

    # The cascade study.
    last_exposure: bool  # a row per user and topic, labelled "ever adopts"; otherwise a row per exposure
    random_split: bool  # rows are split and folded at random; otherwise by topic
    filter_after_cut: bool  # the user filter counts the rows after the cut; otherwise those before it
    natural_weights: bool  # adoption probabilities are reweighted to the natural class ratio

    @property
    def held_out_splits(self) -> list[str]:
        return [split for split in self.split_percents if split != "train"]


STRICT = Protocol(
    name="strict",
    replicates_paper=False,
    min_leaf_size=20,
    max_bins=255,
    samples_per_cell=False,
    split_percents={"train": 70, "validation": 10, "test": 20},
    selection_split="validation",
    selection_metric="auc",
    bins_correlations=False,
    last_exposure=False,
    random_split=False,
    filter_after_cut=False,
    natural_weights=True,
)
PUBLISHED = Protocol(
    name="published",
    replicates_paper=True,
    min_leaf_size=1,
    max_bins=None,
    samples_per_cell=True,
    split_percents={"train": 90, "test": 10},
    selection_split="test",
    selection_metric="f1",
    bins_correlations=True,
    last_exposure=True,
    random_split=True,
    filter_after_cut=True,
    natural_weights=False,
)
PROTOCOLS = {protocol.name: protocol for protocol in (STRICT, PUBLISHED)}


def get_protocol(name: str) -> Protocol:
    """Return the protocol called `name`, ignoring case, or raise `UptakeError`."""
    return PROTOCOLS[validate_choice(name, PROTOCOLS, "protocol")]


def is_insufficient(pair_count: Any, topic_count: Any) -> Any:
    """Test whether a split is too small to select a model on. The counts are scalars or columns."""
    return (pair_count < MIN_PAIRS) | (topic_count < MIN_TOPICS)
