"""The effects of several datasets, with tests of their differences."""

import math
from collections.abc import Mapping
from itertools import combinations
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from uptake.durations import describe_duration
from uptake.effects.design import CANNOT_TELL, CRITICAL_VALUE, EVIDENCE, INTERVAL_COLUMNS, SIGNIFICANCE_LEVEL
from uptake.effects.result import Effects
from uptake.effects.wording import describe_last_bin
from uptake.report.comparison.records import Record, format_dataset, format_datasets, select_plotted
from uptake.report.effects.figures import draw_binned_curve, format_duration_axes, format_exposure_count_axes
from uptake.report.formatting import MISSING, format_estimate, format_list, format_p_value
from uptake.report.plots import draw_intervals
from uptake.report.section import SectionWriter
from uptake.report.series_plot import LINE_STYLES, add_legend, compute_series_offset, get_series_style
from uptake.report.style import COLUMN_WIDTH, create_figure
from uptake.stats.heterogeneity import adjust_p_values, compute_equality_p_value

_STUDY = "effects"
_RATIO, _SHARE = "before_after_ratio", "attributable_share"
_TITLES = {
    _RATIO: "Before-after ratio",
    "discontinuity": "Discontinuity",
    _SHARE: "Share of adoptions due to neighbours",
    "author": "Author’s odds ratio",
}
_CURVE_LABELS = {
    "by_lag": "time between the two adoptions",
    "by_tie_age": "time since the user last reposted the neighbour",
}


def compare_effects(section: SectionWriter, effects: Mapping[str, Effects]) -> list[Record]:
    """Add the estimates, their tests and the overlaid curves to `section`, and return the rows for the CSV."""
    estimates = [record for dataset, each in effects.items() for record in _list_estimates(dataset, each)]
    samples = {name: _collect_estimates(effects, name) for name in _TITLES}
    tests = [Record(_STUDY, "equality", name, p_value=_test_equality(sample)) for name, sample in samples.items()]
    contrasts = [record for name, sample in samples.items() for record in _list_contrasts(name, sample)]

    _add_findings(section, effects, samples[_RATIO])
    test = next(iter(effects.values())).test
    section.add_paragraph(
        f"The before-after ratio compares the odds of adopting within {describe_duration(test.tau_fos)} after a "
        "neighbour with the odds of adopting within that time before; it is 1 without influence. The discontinuity is "
        "the jump in those odds at the moment when the neighbour adopts. Evidence of influence requires both above 1."
    )
    caption = (
        "The effects in each dataset, with 95% intervals. Without evidence of influence, the share is an upper bound."
    )
    section.add_table("effects", _tabulate_estimates(effects), caption, data=pd.DataFrame(estimates))
    for dataset, each in effects.items():
        if each.test.reason:
            section.add_note(f"{dataset} has no estimate. {each.test.reason}")
    if contrasts:
        _add_tests(section, tests, contrasts, len(effects))
    _add_curves(section, select_plotted(section, effects))
    section.add_method(
        "Effects were estimated separately in each dataset, and compared with Cochran’s Q and with pairwise z-tests "
        "under Holm’s correction, on the logarithms of odds ratios and on shares as they are."
    )
    return estimates + tests + contrasts


def _list_estimates(dataset: str, effects: Effects) -> list[Record]:
    records = [Record(_STUDY, "verdict", "influence", dataset, p_value=effects.p_value, note=effects.verdict)]
    for name in _TITLES:
        interval = effects.summary.loc[name, INTERVAL_COLUMNS].to_dict()
        records.append(Record(_STUDY, "estimate", name, dataset, note=effects.reasons.get(name, ""), **interval))
    durations = {"influence_duration": effects.influence_duration, "tie_duration": effects.tie_duration}
    return records + [Record(_STUDY, "hours", name, dataset, estimate=hours) for name, hours in durations.items()]


def _collect_estimates(effects: Mapping[str, Effects], name: str) -> dict[str, tuple[float, float]]:
    """Return, by dataset, each supported estimate with its standard error, on the scale on which it is normal."""
    sample = {}
    for dataset, each in effects.items():
        estimate, standard_error = each.summary["estimate"][name], each.standard_errors[name]
        if math.isfinite(estimate) and 0 < standard_error < math.inf:
            sample[dataset] = (estimate if name == _SHARE else math.log(estimate)), standard_error
    return sample


def _test_equality(sample: Mapping[str, tuple[float, float]]) -> float:
    return compute_equality_p_value([value for value, _ in sample.values()], [error for _, error in sample.values()])


def _list_contrasts(name: str, sample: Mapping[str, tuple[float, float]]) -> list[Record]:
    """Compare each pair of datasets: shares by their difference, and odds ratios by their ratio."""
    quantity, transform = ("difference", float) if name == _SHARE else ("ratio", math.exp)
    records = []
    for first, second in combinations(sample, 2):
        difference = sample[first][0] - sample[second][0]
        margin = CRITICAL_VALUE * math.hypot(sample[first][1], sample[second][1])
        estimate, low, high = map(transform, (difference, difference - margin, difference + margin))
        p_value = _test_equality({dataset: sample[dataset] for dataset in (first, second)})
        records.append(Record(_STUDY, quantity, name, first, second, estimate, low, high, p_value))
    adjusted = adjust_p_values([record.p_value for record in records])
    return [record._replace(p_adjusted=p_value) for record, p_value in zip(records, adjusted, strict=True)]


def _add_findings(
    section: SectionWriter, effects: Mapping[str, Effects], ratios: Mapping[str, tuple[float, float]]
) -> None:
    with_evidence = [dataset for dataset, each in effects.items() if each.verdict == EVIDENCE]
    undecided = [dataset for dataset, each in effects.items() if each.verdict == CANNOT_TELL]
    without_evidence = [dataset for dataset in effects if dataset not in (*with_evidence, *undecided)]
    if len(with_evidence) == len(effects):
        lead = "Every dataset has evidence consistent with influence."
    elif with_evidence:
        lead = f"There is evidence consistent with influence in {format_datasets(with_evidence)}."
    else:
        lead = "No dataset has evidence of influence."
    section.add_finding(
        lead,
        f"It is lacking in {format_datasets(without_evidence)}." if with_evidence and without_evidence else "",
        f"The data cannot tell in {format_datasets(undecided)}." if undecided else "",
    )
    if len(ratios) < 2:
        return
    p_value = _test_equality(ratios)
    verb = "differs" if p_value < SIGNIFICANCE_LEVEL else "does not clearly differ"
    low, high = (
        format_estimate(*effects[dataset].summary.loc[_RATIO, INTERVAL_COLUMNS], label=label)
        + f" in {format_dataset(dataset)}"
        for dataset, label in (
            (min(ratios, key=ratios.__getitem__), True),
            (max(ratios, key=ratios.__getitem__), False),
        )
    )
    section.add_finding(
        f"The strength of the effect {verb} between datasets ({_describe_p_value(p_value)}).",
        f"The odds of adopting after a neighbour, over those before, range from {low} to {high}.",
    )


def _describe_p_value(p_value: float) -> str:
    text = format_p_value(p_value)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def _tabulate_estimates(effects: Mapping[str, Effects]) -> pd.DataFrame:
    columns = {}
    for dataset, each in effects.items():
        column = columns[dataset] = {"Verdict": each.verdict}
        for name, title in _TITLES.items():
            estimate, low, high = each.summary.loc[name, INTERVAL_COLUMNS]
            column[title] = format_estimate(estimate, low, high, ".1%" if name == _SHARE else ".2f")
        column["Neighbours lead for"] = describe_last_bin(each.influence_duration, each.by_lag) or MISSING
        column["A tie matters for"] = describe_last_bin(each.tie_duration, each.by_tie_age) or MISSING
    return pd.DataFrame(columns).reset_index(names="Verdict or estimate")


def _add_tests(section: SectionWriter, tests: list[Record], contrasts: list[Record], dataset_count: int) -> None:
    section.add_heading("Do the effects differ?")
    caption = (
        "The first dataset against the second, with 95% intervals: a ratio of odds ratios, or a difference of shares."
    )
    table = pd.DataFrame(
        {
            "Estimate": _TITLES[record.name],
            "First": record.dataset,
            "Second": record.other_dataset,
            "Contrast": format_estimate(
                record.estimate, record.low, record.high, "+.1%" if record.name == _SHARE else ".2f"
            ),
            "p-value": format_p_value(record.p_value),
            "Corrected": format_p_value(record.p_adjusted),
        }
        for record in contrasts
    )
    if dataset_count == 2:
        table = table.drop(columns="Corrected")
    else:
        p_values = format_list(
            f"{_TITLES[test.name].lower()} ({_describe_p_value(test.p_value)})"
            for test in tests
            if not math.isnan(test.p_value)
        )
        section.add_paragraph(f"Tests that all datasets with an estimate have the same value: {p_values}.")
        caption += " The last column corrects for the number of pairs."
    section.add_table("differences", table, caption, data=pd.DataFrame(contrasts))
    section.add_paragraph(
        "The tests treat the datasets as independent. If they share rows, as a log and a part of it do, the p-values "
        "are only approximate. Datasets can also differ through their kind of topic or the density of their ties."
    )


def _add_curves(section: SectionWriter, effects: Mapping[str, Effects]) -> None:
    subjects = _CURVE_LABELS | {"by_exposure_count": "number of neighbours who adopt"}
    for name, subject in subjects.items():
        curves = {dataset: getattr(each, name) for dataset, each in effects.items()}
        data = pd.concat(curves, names=["dataset"]).reset_index(0)
        if data["estimate"].notna().any():
            caption = f"The before-after ratio by the {subject}, with 95% intervals."
            caption += " Each dataset has its own bins; the first starts at 0." if name in _CURVE_LABELS else ""
            figure = _draw_binned_curves(curves, subject) if name in _CURVE_LABELS else _draw_exposure_curves(curves)
            section.add_figure(name, figure, data, caption, opening_slot="event_study" if name == "by_lag" else None)


def _draw_binned_curves(curves: Mapping[str, pd.DataFrame], x_label: str) -> Figure:
    """Each dataset keeps its own bins, and the same colour in every figure."""
    figure, (axes,) = create_figure(COLUMN_WIDTH, 2.3)
    drawn = []
    for index, (dataset, curve) in enumerate(curves.items()):
        if curve["estimate"].notna().any():
            color, line_style = get_series_style(index)["color"], LINE_STYLES[index % len(LINE_STYLES)]
            draw_binned_curve(axes, curve, color, line_style, format_dataset(dataset))
            drawn.append(curve)
    format_duration_axes(axes, pd.concat(drawn).sort_values("bin_end"), x_label, _TITLES[_RATIO].lower())
    add_legend(figure, axes)
    return figure


def _draw_exposure_curves(curves: Mapping[str, pd.DataFrame]) -> Figure:
    figure, (axes,) = create_figure(COLUMN_WIDTH, 2.3)
    for index, (dataset, curve) in enumerate(curves.items()):
        if curve["estimate"].notna().any():
            positions = curve["exposure_count"] + compute_series_offset(index, len(curves)) / 2
            style: dict[str, Any] = get_series_style(index) | {"linestyle": "-", "label": format_dataset(dataset)}
            draw_intervals(axes, positions, curve["estimate"], curve["low"], curve["high"], **style)
    format_exposure_count_axes(axes)
    add_legend(figure, axes)
    return figure
