"""`InfluenceTest`: the verdict and the before-after ratio, which the workflow stores as `influence.json`."""

import math
from dataclasses import asdict, dataclass, field, fields
from os import PathLike

from uptake.effects.design import CANNOT_TELL, EVIDENCE, NEIGHBOURS_FIRST, NO_EVIDENCE, SIGNIFICANCE_LEVEL
from uptake.effects.serialization import encode_non_finite, read_json, write_json

_VERDICT_SENTENCES = {
    EVIDENCE: "There is evidence consistent with influence.",
    NEIGHBOURS_FIRST: "Neighbours adopt first, which may or may not be influence.",
    NO_EVIDENCE: "There is no evidence of influence.",
    CANNOT_TELL: "This log cannot tell whether there is influence.",
}


@dataclass(frozen=True)
class InfluenceTest:
    """The result of `uptake.influence_test`. Printing it gives the verdict in words.

    Attributes
    ----------
    tau_sus, tau_fos : float
        The spans in hours. `tau_sus` is infinite if ties come from follows, which never lapse.
    mutual_share : float
        The share of the log's ties whose reverse is also a tie at some time.
    cases, topics : int
        The cases and the topics in pairs with a non-zero term.
    effect, low, high : float
        The before-after ratio, which is 1 without influence, and its 95% interval.
    p_value : float
        Twice the larger of the one-sided p-values of the ratio and the discontinuity, at most 1. It is below 0.05 if
        and only if the verdict is evidence.
    coefficients, errors : dict of str to float
        The coefficients of the ratio's fit, and their standard errors.
    reason : str
        Why the ratio is unsupported, if it is. The estimates are then NaN.
    """

    tau_sus: float
    tau_fos: float
    mutual_share: float
    cases: int = 0
    topics: int = 0
    effect: float = math.nan
    low: float = math.nan
    high: float = math.nan
    p_value: float = math.nan
    coefficients: dict[str, float] = field(default_factory=dict)
    errors: dict[str, float] = field(default_factory=dict)
    reason: str = ""

    @property
    def verdict(self) -> str:
        """`evidence consistent with influence`, `neighbours adopt first`, `no evidence` or `cannot tell`."""
        if self.reason:
            return CANNOT_TELL
        if self.p_value < SIGNIFICANCE_LEVEL:
            return EVIDENCE
        return NEIGHBOURS_FIRST if self.low > 1 else NO_EVIDENCE

    @property
    def wording(self) -> tuple[str, str]:
        """The verdict as a sentence, and the sentence that supports it."""
        return _VERDICT_SENTENCES[self.verdict], self.reason or (
            f"The odds of adopting are {self.effect:.2f} times as high if a neighbour adopts earlier rather than later "
            f"(95% interval {self.low:.2f} to {self.high:.2f})."
        )

    def __eq__(self, other: object) -> bool:
        """Compare the fields, treating NaN as equal to NaN."""
        return isinstance(other, InfluenceTest) and encode_non_finite(asdict(self)) == encode_non_finite(asdict(other))

    def __str__(self) -> str:
        return " ".join(self.wording)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the fields and the verdict as JSON, with `null` for NaN and `"inf"` for infinity."""
        write_json(asdict(self) | {"verdict": self.verdict}, path)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> InfluenceTest:
        """Read a file that `save` wrote."""
        values = read_json(path)
        return cls(**{attribute.name: values[attribute.name] for attribute in fields(cls)})
