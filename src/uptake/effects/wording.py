"""The findings of the effects model as sentences, shared by the library, the command and the report."""

import math
from typing import TYPE_CHECKING

import pandas as pd

from uptake.durations import describe_duration
from uptake.effects.design import (
    CANNOT_TELL,
    EVIDENCE,
    KIND,
    NEIGHBOURS_FIRST,
    NO_EVIDENCE,
    PERIOD,
    SAME_PREFIX,
    SIGNIFICANCE_LEVEL,
)

if TYPE_CHECKING:
    from uptake.effects.result import Effects

EXPOSURE_LABELS = ("1", "2", "3 or more")

_TOP_ACCOUNT_COUNT = 5
_CONTAGION_SENTENCES = {
    "simple": "Contagion is simple: a second neighbour adds less than the first.",
    "complex": "Contagion is complex: a second neighbour adds more than the first.",
}


def describe_share(effects: Effects) -> str:
    """Describe the attributable share. Without the evidence verdict it is only an upper bound."""
    estimate, low, high = map(format_share, effects.summary.loc["attributable_share"])
    if effects.verdict == CANNOT_TELL:
        return ""
    if effects.verdict == EVIDENCE:
        return f"Neighbours account for {estimate} of adoptions ({low} to {high})."
    return f"Neighbours account for at most {estimate} of adoptions (interval {low} to {high})."


def describe_durations(effects: Effects) -> list[str]:
    """Describe for how long a neighbour's adoption and a tie matter, if neighbours adopt first at all."""
    if effects.verdict not in (EVIDENCE, NEIGHBOURS_FIRST):
        return []
    subject = "Influence" if effects.verdict == EVIDENCE else "Their lead"
    duration = describe_last_bin(effects.influence_duration, effects.by_lag)
    sentences = [
        f"{subject} is detectable for {duration}."
        if duration
        else f"The log cannot tell how long {subject.lower()} lasts."
    ]
    if effects.verdict == EVIDENCE and (duration := describe_last_bin(effects.tie_duration, effects.by_tie_age)):
        sentences.append(f"A tie matters for {duration} after a repost.")
    return sentences


def describe_kinds(effects: Effects) -> str:
    """Say so if the ratio lies above 1 for reposts, and is clearly lower and not above 1 for own posts."""
    kinds = effects.by_group[effects.by_group["variable"] == KIND]
    if effects.verdict not in (EVIDENCE, NEIGHBOURS_FIRST) or kinds.empty:
        return ""
    own_posts, reposts = kinds.itertuples()
    is_reposts_only = reposts.p_value < SIGNIFICANCE_LEVEL and own_posts.low <= 1 < reposts.low
    return "It shows only in reposts." if is_reposts_only else ""


def describe_authors(effects: Effects) -> str:
    """Without evidence among peers, mention an author's odds ratio that lies above 1."""
    author = effects.summary.loc["author"]
    if effects.verdict != NO_EVIDENCE or not author["low"] > 1:
        return ""
    return f"This leaves out topics’ authors, whose followers do adopt more (odds ratio {author['estimate']:,.1f})."


def list_findings(effects: Effects) -> list[str]:
    """Return the verdict and the sentences that qualify it."""
    return [*effects.test.wording, describe_share(effects), describe_kinds(effects), describe_authors(effects)]


def describe_contagion(effects: Effects) -> str:
    return _CONTAGION_SENTENCES.get(effects.contagion_type, "")


def describe_last_bin(duration: float, table: pd.DataFrame) -> str:
    """Describe a duration, with "at least" if no later bin of its `table` has an estimate. Empty for NaN."""
    if math.isnan(duration):
        return ""
    if math.isinf(duration):
        start = table["bin_start"].iloc[-1]
        return f"at least {describe_duration(start)}" if start else ""
    is_censored = table["estimate"][table["bin_end"] > duration].isna().all()
    return f"{'at least ' if is_censored else ''}{describe_duration(duration)}"


def describe_bin(start: float, end: float) -> str:
    """Describe a bin whose edges are in hours.

    >>> describe_bin(0, 0.5), describe_bin(8, 24), describe_bin(168, math.inf)
    ('up to 30 minutes', '8 hours to 1 day', 'over 7 days')
    """
    if math.isinf(end):
        return f"over {describe_duration(start)}" if start else "any"
    return f"{describe_duration(start) if start else 'up'} to {describe_duration(end)}"


def describe_group(variable: str, group: str) -> str:
    """Label a row of `by_group`.

    >>> describe_group("party", "D"), describe_group("same:party", "different"), describe_group("kind", "repost")
    ('party: D', 'different party', 'repost')
    """
    if variable.startswith(SAME_PREFIX):
        return f"{group} {variable.removeprefix(SAME_PREFIX)}"
    return group if variable in (KIND, PERIOD) else f"{variable}: {group}"


def format_share(share: float) -> str:
    """Format a share as a percentage, with two significant digits where it is small.

    >>> [format_share(share) for share in (0, 0.00042, 0.02, 0.314)]
    ['0%', '0.042%', '2.0%', '31%']
    """
    if share < 0.0095:
        return f"{round(100 * share, 3):.2g}%"
    return f"{share:.1%}" if share < 0.0995 else f"{share:.0%}"


def format_summary(effects: Effects) -> str:
    """Format the findings and the summary table as plain text."""
    sentences = [*list_findings(effects), *describe_durations(effects)]
    lines = [*filter(None, [*sentences, describe_contagion(effects)]), ""]
    if effects.verdict == CANNOT_TELL:
        return "\n".join(lines).strip()
    lines.append(_format_table(effects.summary.rename_axis(None), ".3f"))
    lines += [f"{name}: {effects.reasons[name]}" for name in effects.summary.index if name in effects.reasons]
    return "\n".join(lines)


def format_details(effects: Effects) -> str:
    """Format the ratios by group, the top accounts and the spans as plain text."""
    test, groups, parts = effects.test, effects.by_group, []
    if effects.verdict != CANNOT_TELL:
        labels = list(map(describe_group, groups["variable"], groups["group"], strict=True))
        table = _format_table(groups.set_axis(labels).drop(columns=["variable", "group"]), ".3f")
        lines = (f"{name}: {reason}" for name, reason in effects.reasons.items())
        reasons = [line.removeprefix("by_group: ") for line in lines if line.startswith("by_group: ")]
        parts.append("\n".join(["The before-after ratio by group", table, *reasons]))
        accounts = effects.by_account.head(_TOP_ACCOUNT_COUNT).set_index("user").rename_axis(None)
        parts.append(f"The top accounts, by net adoptions that follow theirs\n{_format_table(accounts, '.1f')}")
    parts.append(
        f"Spans: tau_sus {describe_duration(test.tau_sus)}, tau_fos {describe_duration(test.tau_fos)}. "
        f"{effects.pair_count:,} pairs of {effects.paired_case_count:,} adoptions; 95% intervals."
    )
    return "\n\n".join(parts)


def _format_table(table: pd.DataFrame, specification: str) -> str:
    return table.to_string(float_format=lambda value: format(value, specification), na_rep="–")
