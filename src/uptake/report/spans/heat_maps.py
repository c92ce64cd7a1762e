"""Heat maps over the grid of time spans."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from uptake.durations import Cell, describe_duration
from uptake.report.formatting import shorten_name
from uptake.report.spans.results import SpanResults, list_equivalent_cells
from uptake.report.style import DIVERGING_COLORMAP, FULL_WIDTH, SEQUENTIAL_COLORMAP, VERMILION, create_figure
from uptake.spans.feature_sets import get_feature_set

_MAX_PANEL_COLUMNS = 4
_MAX_TICKS_PER_ROW = 28
_MAX_TITLE_CHARACTERS_PER_ROW = 112
_TITLE_HEIGHT = 0.22  # inches


def select_mapped_scores(results: SpanResults) -> pd.DataFrame:
    """Return the primary models' scores on the split that selects the best cell."""
    scores = results.scores
    is_primary = scores["features"].isin(results.primary_features) & (scores["classifier"] == results.classifier)
    return scores[is_primary & (scores["split"] == results.protocol.selection_split)]


def get_gain_column(results: SpanResults) -> str:
    return "binned_gain_percent" if results.protocol.bins_correlations else "r_gain"


def draw_score_maps(results: SpanResults) -> Figure:
    scores, metric = select_mapped_scores(results), results.protocol.selection_metric
    panels = {name: _pivot_cells(scores[scores["features"] == name], metric) for name in results.primary_features}
    mosaic = _Mosaic(panels, max_panel_height=2.6, colormap=SEQUENTIAL_COLORMAP)
    mosaic.add_colorbar(f"{results.protocol.selection_split} {results.metric_title}")
    for name in panels:
        mosaic.label_cells(name)
        if not math.isnan((row := results.get_row(name)).score):
            for cell in list_equivalent_cells(row):
                mosaic.outline_cell(name, cell, linewidth=0.7, linestyle="--")
            mosaic.outline_cell(name, Cell(row.tau_sus, row.tau_fos), linewidth=2)
    return mosaic.figure


def draw_gain_maps(results: SpanResults) -> Figure:
    """Draw Marin et al.'s Figure 2: each measure's correlation with adoption, relative to the reference cell."""
    table, column, is_binned = results.correlations, get_gain_column(results), results.protocol.bins_correlations
    if results.cell_count > 1:
        table = table[np.isfinite(table["tau_sus"]) | np.isfinite(table["tau_fos"])]  # omit the unconstrained cell
    # A reference r near 0 gives extreme percentages, so the colour scale is clipped.
    limit = float(np.nan_to_num(table[column].abs().quantile(0.9 if is_binned else 1))) or 1.0
    panels = {str(name): _pivot_cells(rows, column) for name, rows in table.groupby("measure", sort=False)}
    mosaic = _Mosaic(panels, max_panel_height=1.1, colormap=DIVERGING_COLORMAP, vmin=-limit, vmax=limit)
    if is_binned:
        mosaic.add_colorbar("(r − r₀) / |r₀| over bins, %", extend="both")
    else:
        mosaic.add_colorbar("r − r₀")
    return mosaic.figure


def _pivot_cells(rows: pd.DataFrame, column: str) -> pd.DataFrame:
    return rows.pivot(index="tau_sus", columns="tau_fos", values=column).astype(float)


class _Mosaic:
    """A heat map per feature set on one colour scale. They share one `Axes`, since each costs more than its map."""

    def __init__(
        self, panels: Mapping[str, pd.DataFrame], max_panel_height: float, colormap: str, **limits: float
    ) -> None:
        self._panels, grid = panels, next(iter(panels.values()))
        (height, width), column_count = grid.shape, min(len(panels), _MAX_PANEL_COLUMNS)
        row_count = math.ceil(len(panels) / column_count)
        cell_height = min(0.32, max_panel_height / height)
        x_step, y_step = 1.08 * width, height + _TITLE_HEIGHT / cell_height
        self._origins = {
            name: (index % column_count * x_step, index // column_count * y_step) for index, name in enumerate(panels)
        }
        self.figure, (self._axes,) = create_figure(FULL_WIDTH, 0.9 + max(1, row_count * y_step * cell_height))
        self._is_dense = width * column_count > 16

        values = np.array(list(panels.values()))
        if not limits and not np.isnan(values).all():
            limits = {"vmin": np.nanmin(values), "vmax": np.nanmax(values)}
        colors = colormaps[colormap].with_extremes(bad="0.85")
        for name, (x, y) in self._origins.items():
            self._mesh = self._axes.pcolormesh(
                x + np.arange(width + 1), y + np.arange(height + 1), panels[name].to_numpy(), cmap=colors, **limits
            )
            title = shorten_name(get_feature_set(name).title, _MAX_TITLE_CHARACTERS_PER_ROW // column_count)
            self._add_text(x + width / 2, y - 0.03 / cell_height, title, va="bottom", size=7)

        self._axes.set_xticks(*_list_ticks(grid.columns, column_count, x_step, _MAX_TICKS_PER_ROW), rotation=90)
        self._axes.set_yticks(*_list_ticks(grid.index, row_count, y_step, round(row_count * max_panel_height * 7)))
        self._axes.set(
            xlabel="how long an adoption is remembered, τ_fos",
            ylabel="how long a tie lasts, τ_sus" if height > 2 else "τ_sus",
            xlim=(0, (column_count - 1) * x_step + width),
            ylim=((row_count - 1) * y_step + height, height - y_step),
        )
        self._axes.tick_params(length=0)
        self._axes.spines[:].set_visible(False)

    def add_colorbar(self, label: str, **options: Any) -> None:
        colorbar = self.figure.colorbar(self._mesh, ax=self._axes, label=label, aspect=30, pad=0.02, **options)
        colorbar.ax.locator_params(nbins=5)

    def label_cells(self, name: str) -> None:
        (x, y), values = self._origins[name], self._panels[name].to_numpy()
        is_light = self._mesh.to_rgba(values)[..., :3] @ [0.3, 0.6, 0.1] > 0.5
        for (row, column), value in np.ndenumerate(values):
            if not math.isnan(value):
                text, size = (f"{value:.2f}".removeprefix("0"), 6) if self._is_dense else (f"{value:.3f}", 7)
                color = "black" if is_light[row, column] else "white"
                self._add_text(x + column + 0.5, y + row + 0.5, text, va="center", size=size, color=color)

    def outline_cell(self, name: str, cell: Cell, **style: Any) -> None:
        (x, y), panel = self._origins[name], self._panels[name]
        corner = x + panel.columns.get_loc(cell.tau_fos), y + panel.index.get_loc(cell.tau_sus)
        self._axes.add_artist(
            Rectangle(corner, 1, 1, fill=False, edgecolor=VERMILION, clip_on=False, in_layout=False, **style)
        )

    def _add_text(self, x: float, y: float, text: str, **style: Any) -> None:
        self._axes.text(x, y, text, ha="center", in_layout=False, **style)


def _list_ticks(spans: pd.Index, panel_count: int, step: float, max_count: int) -> tuple[list[float], list[str]]:
    """Return the positions and labels of `spans` in each panel, thinned to about `max_count` in all."""
    indexes = range(len(spans))[:: math.ceil(len(spans) * panel_count / max_count)]
    positions = [panel * step + index + 0.5 for panel in range(panel_count) for index in indexes]
    return positions, [describe_duration(spans[index]) for index in indexes] * panel_count
