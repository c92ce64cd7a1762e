"""The config of the predictor's evaluation."""

from typing import Annotated

from pydantic import Field

from uptake.pipeline.config.fields import ConfigSection, Count, Hours
from uptake.prediction.design import BASELINE_CELLS


class PredictorConfig(ConfigSection):
    cells: list[tuple[Hours, Hours]] = list(BASELINE_CELLS)
    """The pairs of τ_sus and τ_fos from which each of the papers' models takes its best, beside the unconstrained."""
    max_pairs: Count | None = 10_000
    """The number of pairs of an adopter and an exposed non-adopter. The last 20% are the test rows."""
    max_adoptions: Annotated[int, Field(ge=100)] = 3000
    """The number of adoptions that the predictor learns from. `uptake fit` uses 24,000."""
    ranked: Count = 200
    """The number of test adoptions at which users are ranked."""
    horizon: Hours | None = None
    """The duration to which probabilities and forecasts refer. By default it is scaled to the log."""
