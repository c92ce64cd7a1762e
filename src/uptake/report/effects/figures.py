"""The figures of the effects model. Odds ratios are drawn on logarithmic axes."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from uptake.durations import describe_duration
from uptake.effects.result import Effects
from uptake.effects.wording import EXPOSURE_LABELS, describe_group
from uptake.report.formatting import shorten_name
from uptake.report.plots import draw_dot_plot, draw_intervals, draw_reference_line, set_log_scale
from uptake.report.style import BLUE, COLUMN_WIDTH, PALETTE, VERMILION, create_figure

_RATIO_LABEL = "before-after ratio"
_ROW_HEIGHT, _MARGIN_HEIGHT = 0.16, 0.55  # inches
_MAX_DURATION_TICKS = 5
# The first bin starts at 0, which a logarithmic axis lacks, so it is drawn from this fraction of its end.
_FIRST_BIN_FRACTION = 1 / 3
_SHORT_UNITS = {"millisecond": "ms", "second": "s", "minute": "min", "hour": "h", "day": "d"}


def draw_event_study(effects: Effects) -> Figure:
    """Draw the odds ratios of neighbours who adopt before and after the user, against the lag."""
    figure, (axes,) = create_figure(COLUMN_WIDTH, 2.2)
    styles = {"before": (BLUE, "-", "neighbour adopts earlier"), "after": (VERMILION, "--", "later (placebo)")}
    for side, style in styles.items():
        draw_binned_curve(axes, effects.event_study[effects.event_study["side"] == side], *style)
    format_duration_axes(axes, effects.by_lag, "time between the two adoptions", "odds ratio of adopting")
    figure.legend(loc="outside upper center", ncols=2, columnspacing=1, handlelength=1.8, borderpad=0)
    return figure


def draw_tie_age(table: pd.DataFrame) -> Figure:
    figure, (axes,) = create_figure(COLUMN_WIDTH, 2)
    draw_binned_curve(axes, table, BLUE, "-")
    format_duration_axes(axes, table, "time since the user last reposted the neighbour", _RATIO_LABEL)
    return figure


def draw_exposure_counts(table: pd.DataFrame) -> Figure:
    figure, (axes,) = create_figure(COLUMN_WIDTH, 1.8)
    draw_intervals(axes, table["exposure_count"], table["estimate"], table["low"], table["high"], linestyle="-")
    format_exposure_count_axes(axes)
    return figure


def format_exposure_count_axes(axes: Axes) -> None:
    draw_reference_line(axes, y=1)
    set_log_scale(axes, "y")
    axes.set_xticks(range(1, len(EXPOSURE_LABELS) + 1), EXPOSURE_LABELS)
    axes.set(xlim=(0.6, len(EXPOSURE_LABELS) + 0.4), xlabel="neighbours who adopt", ylabel=_RATIO_LABEL)


def draw_groups(table: pd.DataFrame) -> Figure:
    """Draw a forest plot with one colour per variable."""
    rows = zip(table["variable"], table["group"], strict=True)
    labels = [describe_group(shorten_name(variable, 16), shorten_name(group, 16)) for variable, group in rows]
    colors = [PALETTE[code % len(PALETTE)] for code in pd.factorize(table["variable"])[0]]
    figure, axes = _create_dot_plot(len(table))
    draw_dot_plot(axes, labels, table["estimate"], table["low"], table["high"], colors=colors, reference=1)
    set_log_scale(axes, "x")
    axes.set_xlabel(_RATIO_LABEL)
    return figure


def draw_accounts(table: pd.DataFrame) -> Figure:
    figure, axes = _create_dot_plot(len(table))
    labels = [shorten_name(user, 22) for user in table["user"]]
    draw_dot_plot(axes, labels, table["estimate"], table["low"], table["high"], reference=0)
    axes.locator_params(axis="x", nbins=4)
    axes.set_xlabel("net adoptions that follow")
    return figure


def _create_dot_plot(row_count: int) -> tuple[Figure, Axes]:
    figure, (axes,) = create_figure(COLUMN_WIDTH, _MARGIN_HEIGHT + _ROW_HEIGHT * max(row_count, 3))
    return figure, axes


def _get_drawn_edges(table: pd.DataFrame) -> np.ndarray:
    return np.append(table["bin_end"].iloc[0] * _FIRST_BIN_FRACTION, table["bin_end"])


def draw_binned_curve(axes: Axes, table: pd.DataFrame, color: str, linestyle: str, label: str | None = None) -> None:
    """Draw a step per bin, with its interval as a band. Unsupported bins are gaps."""
    positions = _get_drawn_edges(table).repeat(2)[1:-1]
    estimate, low, high = (table[column].to_numpy().repeat(2) for column in ("estimate", "low", "high"))
    axes.fill_between(positions, low, high, color=color, alpha=0.2, linewidth=0)
    axes.plot(positions, estimate, color=color, linestyle=linestyle, label=label)


def format_duration_axes(axes: Axes, table: pd.DataFrame, x_label: str, y_label: str) -> None:
    draw_reference_line(axes, y=1)
    set_log_scale(axes, "x")
    set_log_scale(axes, "y")
    edges = _get_drawn_edges(table)
    # Label bin edges, from the last one down, that lie far enough apart.
    min_ratio, ticks = (edges[-1] / edges[0]) ** (1 / (_MAX_DURATION_TICKS + 2)), [edges[-1]]
    for edge in edges[:0:-1]:
        if ticks[-1] / edge >= min_ratio:
            ticks.append(edge)
    axes.set_xticks(ticks, [_abbreviate_duration(tick) for tick in ticks])
    axes.set(xlim=(edges[0], edges[-1]), xlabel=x_label, ylabel=y_label)


def _abbreviate_duration(hours: float) -> str:
    count, unit = describe_duration(hours).split()
    return f"{count} {_SHORT_UNITS.get(unit.removesuffix('s'), unit)}"
