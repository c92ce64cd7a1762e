"""The config of the effects model."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import BeforeValidator

from uptake.effects.design import KIND, PERIOD
from uptake.pipeline.config.datasets import DatasetConfig
from uptake.pipeline.config.fields import ConfigSection, Hours, wrap_in_list


class InfluenceConfig(ConfigSection):
    """The effects model. Choose its spans before seeing any result."""

    tau_sus: Hours = 168
    """How long a repost makes its source a neighbour."""
    tau_fos: Hours = 24
    """How far before and after an adoption the before-after ratio looks."""
    by: Annotated[list[str], BeforeValidator(lambda names: wrap_in_list(names or []))] = []
    """Variables by which to split the ratio: attribute names, same:NAME and period. kind is always added."""

    def select_variables(self, dataset: DatasetConfig, datasets: Iterable[DatasetConfig]) -> list[str]:
        """Return `by` and `kind`, without the attributes if only other `datasets` have attribute tables."""
        skips_attributes = not _has_attributes(dataset) and any(map(_has_attributes, datasets))
        return [name for name in dict.fromkeys([*self.by, KIND]) if name in (KIND, PERIOD) or not skips_attributes]


def _has_attributes(dataset: DatasetConfig) -> bool:
    return bool(dataset.user_attributes or dataset.topic_attributes)
