"""Plot elements that sections share."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator
from numpy.typing import ArrayLike

from uptake.report.style import BLUE, GREY

# Tick positions within a decade, from dense to sparse.
_DECADE_STEPS = (
    np.arange(1, 10, 0.01),
    np.arange(1, 10, 0.05),
    np.arange(1, 10, 0.1),
    np.arange(1, 10, 0.2),
    [1, 1.5, 2, 3, 4, 6],
    [1, 2, 5],
    [1, 3],
    [1],
)


def draw_intervals(
    axes: Axes,
    positions: ArrayLike,
    estimates: ArrayLike,
    low: ArrayLike,
    high: ArrayLike,
    *,
    horizontal: bool = False,
    color: str = BLUE,
    marker: str = "o",
    linestyle: str = "none",
    label: str | None = None,
) -> None:
    """Draw estimates with error bars from `low` to `high`. NaN is skipped, and an interval may exclude its estimate.

    The axis limits grow to include every bar, so callers must not fix the limits of the value axis.
    """
    positions, estimates, low, high = (np.asarray(values, float) for values in (positions, estimates, low, high))
    # One line with NaN gaps is cheaper than a collection, and counts fully in autoscaling.
    bars = np.repeat(positions, 3), np.column_stack([low, high, np.full_like(low, np.nan)]).ravel()
    order = slice(None, None, -1 if horizontal else 1)
    axes.plot(*bars[order], color=color, linewidth=1, solid_capstyle="butt")
    axes.plot(*(positions, estimates)[order], color=color, marker=marker, linestyle=linestyle, label=label, zorder=3)


def draw_dot_plot(
    axes: Axes,
    labels: Sequence[str],
    estimates: ArrayLike,
    low: ArrayLike,
    high: ArrayLike,
    *,
    colors: Sequence[str] | None = None,
    reference: float | None = None,
) -> None:
    """Draw one labelled row per estimate, from the top, with a dotted line at `reference`."""
    columns = np.array([np.arange(len(labels)), estimates, low, high], float)
    row_colors = np.array([BLUE] * len(labels) if colors is None else colors)
    for color in dict.fromkeys(row_colors):
        draw_intervals(axes, *columns[:, row_colors == color], horizontal=True, color=color)
    if reference is not None:
        draw_reference_line(axes, x=reference)
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


def draw_reference_line(axes: Axes, *, x: float | None = None, y: float | None = None) -> None:
    """Draw a dotted line at the value that means no effect."""
    if x is not None:
        axes.axvline(x, color=GREY, linewidth=0.7, linestyle=":", zorder=1)
    if y is not None:
        axes.axhline(y, color=GREY, linewidth=0.7, linestyle=":", zorder=1)


def set_log_scale(axes: Axes, axis_name: Literal["x", "y"], max_tick_count: int = 7) -> None:
    """Make an axis logarithmic with plain tick labels. Matplotlib's own need mathtext, which the style turns off."""
    axes.set(**{f"{axis_name}scale": "log"})
    axis = axes.xaxis if axis_name == "x" else axes.yaxis
    axis.set_major_locator(_RoundLogLocator(max_tick_count))
    axis.set_major_formatter("{x:,.12g}")
    axis.set_minor_locator(NullLocator())


class _RoundLogLocator(LogLocator):
    """Round ticks on a logarithmic axis of any range, even a fraction of a decade."""

    def __init__(self, max_tick_count: int) -> None:
        super().__init__()
        self.max_tick_count = max_tick_count

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        low, high = sorted((vmin, vmax))
        decades = 10.0 ** np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
        for steps in _DECADE_STEPS:
            ticks = np.outer(decades, steps).ravel().round(12)
            ticks = ticks[(low <= ticks) & (ticks <= high)]
            if len(ticks) <= self.max_tick_count:
                break
        return list(ticks[:: max(1, math.ceil(len(ticks) / self.max_tick_count))])
