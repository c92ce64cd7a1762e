"""The section's findings, text and tables, in reading order."""

import pandas as pd

from uptake.durations import describe_duration
from uptake.effects.design import (
    CANNOT_TELL,
    EVIDENCE,
    KIND,
    NEIGHBOURS_FIRST,
    NO_EVIDENCE,
    SIGNIFICANCE_LEVEL,
)
from uptake.effects.result import Effects
from uptake.effects.wording import (
    EXPOSURE_LABELS,
    describe_bin,
    describe_contagion,
    describe_durations,
    format_share,
    list_findings,
)
from uptake.io.results import FilePath
from uptake.report.effects import figures
from uptake.report.effects.methods import REFERENCES, describe_method, describe_window
from uptake.report.formatting import format_count, format_estimate, format_list, format_p_value, shorten_name
from uptake.report.registry import SECTIONS
from uptake.report.section import SectionWriter

_TOP_ACCOUNT_COUNT = 15
_MAX_PLOTTED_GROUPS = 40
_RATIO_TITLE = "Before-after ratio (95% interval)"

_SUMMARY_ROWS = {
    "before_after_ratio": ("Before-after ratio", "An earlier neighbour against a later one"),
    "discontinuity": ("Discontinuity", "The same ratio for nearly simultaneous adoptions"),
    "attributable_share": ("Attributable share", "First adoptions that neighbours account for"),
    "author": ("Author’s odds ratio", "Having the topic’s author as a neighbour, against not"),
}
_VERDICT_NOTES = {
    EVIDENCE: "This is not proof. If users follow people who hear the same news much less than {bandwidth} sooner, no "
    "test on times can tell that from influence.",
    NEIGHBOURS_FIRST: "The ratio lies above 1, but not clearly so for nearly simultaneous adoptions. Influence would "
    "do this, and so would following people who hear the news sooner. Read every estimate as an upper bound.",
    NO_EVIDENCE: "This does not rule influence out: the top of the ratio’s interval says how much could go unseen. "
    "Nor can a duration be given. The share is “at most” because none of it need be influence.",
}


def write_effects_section(effects: Effects, directory: FilePath) -> None:
    """Write the section, with its figures and tables, to `directory`."""
    section = SectionWriter(SECTIONS["influence"], directory)
    section.add_finding(*list_findings(effects))
    if durations := describe_durations(effects):
        section.add_finding(*durations)
    section.add_paragraph(
        "Neighbours share tastes and hear the same news, so they adopt the same topics even if nobody influences "
        "anybody. Those causes work as much backwards in time as forwards, whereas influence runs one way. The "
        f"before-after ratio compares the odds of adopting a topic that one neighbour adopted "
        f"{describe_window(effects, 'before')} with those of a topic that one neighbour adopts "
        f"{describe_window(effects, 'after')}. It is 1 without influence."
    )
    if effects.verdict == CANNOT_TELL:
        section.add_note(f"The before-after ratio is unsupported. {effects.test.reason}")
    else:
        _add_summary(section, effects)
        _add_lag(section, effects)
        _add_tie_age(section, effects)
        _add_exposure_counts(section, effects)
        _add_groups(section, effects)
        _add_accounts(section, effects)
        section.add_method(describe_method(effects), REFERENCES)
    section.save()


def _add_summary(section: SectionWriter, effects: Effects) -> None:
    summary = effects.summary
    cells = pd.Series(_format_estimates(summary), summary.index)
    bound = "" if effects.verdict == EVIDENCE else "at most "
    cells["attributable_share"] = "{}{} ({} to {})".format(bound, *map(format_share, summary.loc["attributable_share"]))
    table = pd.DataFrame([_SUMMARY_ROWS[name] for name in summary.index], columns=["Estimate", "Meaning"])
    table.insert(1, "Value (95% interval)", cells.to_numpy())
    caption = (
        f"From {effects.pair_count:,} pairs of {effects.paired_case_count:,} first adoptions. The verdict is evidence "
        f"only if both of the first two intervals lie above 1 (p-value {format_p_value(effects.p_value)})."
    )
    section.add_table("summary", table, caption, data=summary.reset_index())
    if "discontinuity" in effects.reasons:
        section.add_paragraph(f"The discontinuity is unavailable. {effects.reasons['discontinuity']}")
    author_text = (
        f"Its odds ratio is unavailable. {effects.reasons['author']}"
        if "author" in effects.reasons
        else "Its odds ratio largely reflects reposts of the original post. It is only an association, since an author "
        "never adopts later."
    )
    section.add_paragraph(
        "A topic’s author is the account that starts it, if nobody else makes an own post on it. An author counts in "
        f"no other estimate. {author_text}"
    )
    section.add_note(_VERDICT_NOTES[effects.verdict].format(bandwidth=describe_duration(effects.bandwidth)))


def _add_lag(section: SectionWriter, effects: Effects) -> None:
    section.add_heading("The ratio by lag")
    table = effects.by_lag
    if table["estimate"].notna().any():
        caption = (
            "The odds of adopting if one neighbour adopts this much earlier or later, with 95% bands. Influence lifts "
            "only the earlier curve."
        )
        figure = figures.draw_event_study(effects)
        section.add_figure("event_study", figure, effects.event_study, caption, opening_slot="event_study")
        section.add_paragraph(
            "The plot at the top of the page splits the ratio by the lag between the two adoptions. "
            + _describe_bin_tests(table, effects.influence_duration)
        )
    shown = pd.DataFrame({"Lag": _describe_bins(table), "Earlier": table["before"], "Later": table["after"]})
    shown[_RATIO_TITLE] = _format_estimates(table)
    caption = "The odds ratios of a neighbour who adopts earlier and of one who adopts later, by lag."
    section.add_table("by_lag", shown, caption, {"Earlier": ".2f", "Later": ".2f"}, data=table, folded=True)
    _add_reasons(section, effects, "by_lag")


def _describe_bin_tests(table: pd.DataFrame, duration: float) -> str:
    """Reconcile a duration, which is corrected for the number of bins, with the uncorrected intervals of `table`."""
    above_count = (table["low"] > 1).sum()
    sentence = f"The interval lies above 1 in {above_count} of {format_count(len(table), 'bin')}."
    if not above_count:
        return sentence
    if pd.isna(duration):
        return f"{sentence} None does after a Bonferroni correction for the number of bins."
    last_bin = describe_bin(*table.loc[table["bin_end"] == duration, ["bin_start", "bin_end"]].iloc[0])
    return f"{sentence} The last that does after a Bonferroni correction for the number of bins is {last_bin}."


def _add_tie_age(section: SectionWriter, effects: Effects) -> None:
    section.add_heading("The ratio by the age of the tie")
    table = effects.by_tie_age
    if table["estimate"].notna().any():
        section.add_paragraph(_describe_bin_tests(table, effects.tie_duration))
        caption = "The before-after ratio by the age of the tie, with 95% bands."
        section.add_figure("tie_age", figures.draw_tie_age(table), table, caption)
        shown = pd.DataFrame({"Age of the tie": _describe_bins(table), _RATIO_TITLE: _format_estimates(table)})
        section.add_table("by_tie_age", shown, "The ratio by the age of the tie.", data=table, folded=True)
    _add_reasons(section, effects, "by_tie_age")


def _add_exposure_counts(section: SectionWriter, effects: Effects) -> None:
    section.add_heading("Simple or complex contagion")
    table = effects.by_exposure_count
    cause = "influence itself is not established" if effects.verdict != EVIDENCE else "the data allow either"
    section.add_paragraph(describe_contagion(effects) or f"The type of contagion is undetermined: {cause}.")
    if table["estimate"].notna().any():
        caption = (
            "The before-after ratio by the number of neighbours, with 95% intervals. Contagion is complex if two "
            "neighbours raise the ratio above 1 by more than twice as much as one does."
        )
        section.add_figure("exposure_count", figures.draw_exposure_counts(table), table, caption)
        shown = pd.DataFrame({"Neighbours": EXPOSURE_LABELS, _RATIO_TITLE: _format_estimates(table)})
        section.add_table("by_exposure_count", shown, "The ratio by the number of neighbours.", data=table, folded=True)
    _add_reasons(section, effects, "by_exposure_count")


def _add_groups(section: SectionWriter, effects: Effects) -> None:
    section.add_heading("Differences between groups")
    table = effects.by_group
    different = table[table["p_value"] < SIGNIFICANCE_LEVEL].groupby("variable", sort=False)
    sentences = [_describe_difference(str(name), rows) for name, rows in different]
    if similar := list(map(shorten_name, table["variable"][table["p_value"] >= SIGNIFICANCE_LEVEL].unique())):
        sentences.append(f"The test finds no clear difference by {format_list(similar)}.")
    if (table["variable"] == KIND).any():
        sentences.append(
            "Kind is whether the user’s adoption is an own post or a repost. A repost copies an earlier row by "
            "definition, so the ratio on own posts is the more cautious estimate. It can fall below 1, since users "
            "who would have posted can repost a neighbour instead."
        )
    section.add_paragraph(" ".join(sentences))
    if len(supported := table.dropna(subset="estimate")) > 1:
        # The most precise groups, in their order.
        plotted = supported.loc[
            (supported["high"] / supported["low"]).nsmallest(_MAX_PLOTTED_GROUPS).index
        ].sort_index()
        caption = "The before-after ratio by group, with 95% intervals."
        if len(plotted) < len(supported):
            caption += f" The {len(plotted)} most precise groups are shown."
        section.add_figure("groups", figures.draw_groups(plotted), plotted, caption)
    shown = pd.DataFrame({"Variable": table["variable"], "Group": table["group"]})
    shown[_RATIO_TITLE] = _format_estimates(table)
    shown["p, equal ratios"] = table["p_value"].map(format_p_value).mask(table["variable"].duplicated(), "")
    section.add_table(
        "by_group", shown, "The ratio by group, with a test of equal ratios for each variable.", data=table
    )
    _add_reasons(section, effects, "by_group")


def _describe_difference(variable: str, rows: pd.DataFrame) -> str:
    lowest, highest = (rows.loc[index] for index in (rows["estimate"].idxmin(), rows["estimate"].idxmax()))
    return (
        f"The ratio differs by {shorten_name(variable)}, from {lowest['estimate']:.2f} "
        f"({shorten_name(lowest['group'])}) to {highest['estimate']:.2f} ({shorten_name(highest['group'])})."
    )


def _add_accounts(section: SectionWriter, effects: Effects) -> None:
    section.add_heading("The most influential accounts" if effects.verdict == EVIDENCE else "Accounts that adopt first")
    accounts = effects.by_account
    above_count, chance_count = (accounts["low"] > 0).sum(), round(len(accounts) * SIGNIFICANCE_LEVEL / 2)
    section.add_paragraph(
        "An account’s estimate is the number of adoptions that follow its own, net of those that it follows; topics "
        f"that it authored are left out. The interval lies above 0 for {above_count:,} of "
        f"{format_count(len(accounts), 'account')}, and chance alone can put up to about {chance_count:,} there"
        + (", so treat the ranking as tentative." if above_count <= chance_count else ".")
        + ("" if effects.verdict == EVIDENCE else " It shows who is early, which need not be influence.")
    )
    top = accounts.head(min(above_count, _TOP_ACCOUNT_COUNT))
    caption = "The accounts whose 95% intervals lie furthest above 0."
    if above_count:
        section.add_figure("accounts", figures.draw_accounts(top), top, caption)
        shown = pd.DataFrame({"Account": top["user"], "Net adoptions (95% interval)": _format_estimates(top)})
        section.add_table("by_account", shown, caption, data=top, folded=True)


def _add_reasons(section: SectionWriter, effects: Effects, table_name: str) -> None:
    """Explain the gaps of a table, naming together the rows that share a reason."""
    rows_by_reason: dict[str, list[str]] = {}
    for key, reason in effects.reasons.items():
        name, _, row = key.partition(": ")
        if name == table_name:
            rows_by_reason.setdefault(reason, []).append(shorten_name(row))
    if table_name in effects.reasons:
        section.add_paragraph(effects.reasons[table_name])
    elif rows_by_reason:
        with section.fold_blocks("What is left out, and why"):
            for reason, rows in rows_by_reason.items():
                section.add_paragraph(f"{format_list(rows)}: {reason}")


def _format_estimates(table: pd.DataFrame) -> list[str]:
    """Format each row's estimate and interval, with fewer decimals for larger values."""
    return [
        format_estimate(row.estimate, row.low, row.high, f",.{2 - (row.estimate >= 10) - (row.estimate >= 100)}f")
        for row in table.itertuples()
    ]


def _describe_bins(table: pd.DataFrame) -> list[str]:
    return list(map(describe_bin, table["bin_start"], table["bin_end"], strict=True))
