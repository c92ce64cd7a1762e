"""The config of the cascade study."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from uptake.cascades.design import DEFAULT_HORIZON, MAX_RATIO, MODELS
from uptake.classifiers.builtin import BUILTIN_CLASSIFIERS
from uptake.graph.backends import LOUVAIN_BACKENDS
from uptake.pipeline.config.fields import (
    Classifiers,
    ConfigSection,
    Count,
    Filters,
    Hours,
    Protocols,
    define_choice,
    define_unique_list,
)
from uptake.sampling.protocols import MAX_PAIRS
lazy from uptake.data.timestamps import parse_timestamp


def _validate_cutoff(value: Any) -> str:
    parse_timestamp(value, "The cutoff")
    return str(value)


Ratios: Any = define_unique_list(Annotated[Count, Field(le=MAX_RATIO)])

Backend: Any = define_choice(LOUVAIN_BACKENDS, "Louvain back end")


class CascadesConfig(ConfigSection):
    protocols: Protocols = ["strict"]
    filters: Filters = ["all"]
    """Who can be sampled: all, R<n> or H<n>. The report's findings use the first."""
    split_at: Annotated[str, BeforeValidator(_validate_cutoff, json_schema_input_type=float | str)] | None = None
    """The cutoff: earlier ties form the graph, and later topics are studied. By default, 75% of the rows precede it."""
    horizon: Hours = DEFAULT_HORIZON
    """Under strict, the time within which an adoption must follow an exposure."""
    classifiers: Classifiers = list(BUILTIN_CLASSIFIERS)
    """The report's findings use the first. Logistic regression always runs, for LRCQ."""
    ratios: Ratios | None = list(range(1, MAX_RATIO + 1))
    """Negatives per positive in the training rows of the imbalance experiment. 1 always runs; null leaves it out."""
    louvain: Backend = "auto"
    """auto selects python-louvain for a small graph and NetworKit for a larger one."""
    max_pairs: Count | None = MAX_PAIRS
    """The maximum number of positives over both splits; null keeps all."""

    @property
    def scored_classifiers(self) -> list[str]:
        return list(dict.fromkeys([*self.classifiers, MODELS["lrcq"].classifier]))

    @property
    def train_ratios(self) -> list[int]:
        return sorted({1, *(self.ratios or ())})
