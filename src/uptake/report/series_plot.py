"""Dot plots that show several series, such as classifiers or datasets, in each row."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from uptake.report.plots import draw_intervals
from uptake.report.style import MARKERS, PALETTE

LINE_STYLES = ("-", "--", ":", "-.")

_ROW_HEIGHT = 0.75  # the share of a row over which its series are spread
_LEGEND_CHARACTERS_PER_INCH = 15


def get_series_style(index: int) -> dict[str, Any]:
    """Return a colour and a marker. Beyond the palette's length, they pair up differently."""
    cycle_count, color_index = divmod(index, len(PALETTE))
    return {"color": PALETTE[color_index], "marker": MARKERS[(index + cycle_count) % len(MARKERS)]}


def compute_series_offset(index: int, series_count: int) -> float:
    """Return the distance of a series from the centre of its row, in rows."""
    return _ROW_HEIGHT * ((index + 0.5) / series_count - 0.5)


def draw_series_dot_plot(axes: Axes, titles: Mapping[str, str], series: Mapping[str, pd.DataFrame]) -> None:
    """Draw a row per key of `titles`. Each series is indexed by those keys, with columns estimate, low and high."""
    for index, (label, table) in enumerate(series.items()):
        positions = np.arange(len(titles)) + compute_series_offset(index, len(series))
        columns = table.reindex(list(titles)).to_numpy(float).T
        if not table.empty:
            draw_intervals(axes, positions, *columns, horizontal=True, label=label, **get_series_style(index))
    axes.set_yticks(range(len(titles)), titles.values())
    axes.set_ylim(len(titles) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


def add_legend(figure: Figure, axes: Axes) -> None:
    """Add a legend of the series in `axes` below the figure, if they have labels."""
    # `get_legend_handles_labels` would omit a dataset whose name starts with an underscore.
    handles = [line for line in axes.lines if not str(line.get_label()).startswith("_child")]
    if labels := [str(line.get_label()) for line in handles]:
        column_count = figure.get_figwidth() * _LEGEND_CHARACTERS_PER_INCH // (6 + np.mean(list(map(len, labels))))
        figure.legend(handles, labels, loc="outside lower center", ncols=max(1, int(column_count)))
