"""The methods paragraph of the effects model, and the works that it cites."""

import math

from uptake.durations import describe_duration
from uptake.effects.design import PAIRING_PROBABILITY, PAIRING_RANGE
from uptake.effects.result import Effects
from uptake.effects.wording import format_share
from uptake.report.references import Reference
from uptake.stats.conditional_logit import RIDGE

_FIXED_EFFECTS = Reference(
    "Charbonneau, 2017",
    "Charbonneau, K. B. (2017). Multiple fixed effects in binary response panel data models. The Econometrics Journal, "
    "20(3), S1–S13.",
)
_TIMING = Reference(
    "Anagnostopoulos et al., 2008",
    "Anagnostopoulos, A., Kumar, R. and Mahdian, M. (2008). Influence and correlation in social networks. Proceedings "
    "of the 14th ACM SIGKDD International Conference on Knowledge Discovery and Data Mining, 7–15.",
)
_DISCONTINUITY = Reference(
    "Imbens and Lemieux, 2008",
    "Imbens, G. W. and Lemieux, T. (2008). Regression discontinuity designs: a guide to practice. Journal of "
    "Econometrics, 142(2), 615–635.",
)
_DYADIC_VARIANCE = Reference(
    "Aronow et al., 2015",
    "Aronow, P. M., Samii, C. and Assenova, V. A. (2015). Cluster-robust variance estimation for dyadic data. "
    "Political Analysis, 23(4), 564–577.",
)
REFERENCES = [_FIXED_EFFECTS, _TIMING, _DISCONTINUITY, _DYADIC_VARIANCE]


def describe_method(effects: Effects) -> str:
    tau_sus = effects.test.tau_sus
    ties = "all earlier ties" if math.isinf(tau_sus) else f"accounts reposted within {describe_duration(tau_sus)}"
    thinning = f", a uniform {format_share(effects.sampled_share)} sample" if effects.sampled_share < 1 else ""
    discontinuity = (
        "the log did not support a regression discontinuity at lag 0"
        if "discontinuity" in effects.reasons
        else f"a linear regression discontinuity at lag 0 had a bandwidth of {describe_duration(effects.bandwidth)}"
    )
    return (
        f"To estimate influence, each first adoption, except that of a topic’s author, was paired with probability "
        f"{PAIRING_PROBABILITY} with each of the next {PAIRING_RANGE}, if neither user ever adopted the other’s topic "
        f"({effects.pair_count:,} pairs{thinning}). A conditional logit with a ridge of {RIDGE} distinguished each "
        f"observed pair from the one with its users swapped, which removes user and topic fixed effects "
        f"({_FIXED_EFFECTS.citation}). Its terms were log(1 + count) of the one-way neighbours ({ties}) who first "
        f"adopted the topic {describe_window(effects, 'before')} and {describe_window(effects, 'after')}, with "
        f"earlier, later and mutual neighbours and the author as covariates. Influence acts only forwards in time "
        f"({_TIMING.citation}), so the estimate is the ratio of the before and the after odds ratio; {discontinuity} "
        f"({_DISCONTINUITY.citation}). Intervals are 95%, with errors clustered by both topics of a pair "
        f"({_DYADIC_VARIANCE.citation})."
    )


def describe_window(effects: Effects, side: str) -> str:
    tau_fos = effects.test.tau_fos
    return f"at any time {side}" if math.isinf(tau_fos) else f"up to {describe_duration(tau_fos)} {side}"
