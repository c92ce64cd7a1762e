"""The config of the span study."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from uptake.durations import Cell, parse_hours
from uptake.measures.registry import BUILTIN_MEASURES
from uptake.pipeline.config.datasets import DatasetConfig
from uptake.pipeline.config.fields import (
    Classifiers,
    ConfigSection,
    Count,
    Filters,
    Hours,
    Protocols,
    define_unique_list,
)
from uptake.sampling.protocols import MAX_PAIRS, STRICT
from uptake.spans.design import GRID, build_grid, get_reference_cell
from uptake.spans.feature_sets import (
    BASELINES,
    BUILTIN_FEATURE_SETS,
    get_feature_set,
    list_feature_sets,
    list_measures,
    resolve_feature_sets,
)

FeatureSets: Any = define_unique_list(
    Annotated[
        str,
        BeforeValidator(lambda spec: get_feature_set(spec).name, json_schema_input_type=str | list[str]),
        Field(examples=list(BUILTIN_FEATURE_SETS)),
    ]
)

Axis: Any = define_unique_list(Hours)

Sigma = Annotated[
    float | str, BeforeValidator(lambda sigma: sigma if sigma == "whole" else parse_hours(sigma, "sigma"))
]


class SpansConfig(ConfigSection):
    protocols: Protocols = [STRICT.name]
    filters: Filters = ["all"]
    """Who can be sampled: all, R<n> or H<n>. The first gives the report's findings."""
    tau_sus: Axis = list(GRID)
    """For how long a tie lasts after a repost."""
    tau_fos: Axis = list(GRID)
    """For how long a neighbour's adoption is remembered."""
    classifiers: Classifiers = ["rf"]
    """The first gives the report's findings."""
    features: FeatureSets | None = None
    """Measures, All, CPM, or lists such as [NAN, PNE]. By default the 14 built-in sets and the plug-ins' measures."""
    matched: bool = True
    """Whether a strict negative must match its positive in the number and recency of past rows."""
    max_pairs: Count | None = MAX_PAIRS
    sigma: Sigma | None = None
    """CDI's decay, or 'whole' to take it from all rows. By default it comes from the first 70% of them."""
    gamma: Annotated[float, Field(ge=0)] | None = None
    """The number of reposts that makes a user a hub. By default the 99th percentile in the first 70% of the rows."""
    reference: tuple[Hours, Hours] | None = None
    """The cell that gains are measured against. By default the unconstrained one."""

    @property
    def feature_sets(self) -> list[str]:
        """The names of all sets to score: named ones in the registry's order, then lists, then the baselines."""
        named = list_feature_sets()
        selected = [name for name in self.features or named if name not in BASELINES]
        return [*sorted(selected, key=lambda name: named.index(name) if name in named else len(named)), *BASELINES]

    @property
    def measures(self) -> list[str]:
        """The columns of each cell's table: all built-in measures, and the registered ones that are scored."""
        return list(dict.fromkeys([*BUILTIN_MEASURES, *list_measures(resolve_feature_sets(self.feature_sets))]))

    def get_reference_cell(self, dataset: DatasetConfig) -> Cell:
        return get_reference_cell(self.reference, dataset.follows is not None)

    def list_cells(self, dataset: DatasetConfig) -> list[Cell]:
        return build_grid(self.tau_sus, self.tau_fos, self.get_reference_cell(dataset), dataset.follows is not None)
