"""The cascade study's figures. Each function returns a figure and its data."""

from collections.abc import Iterable, Mapping
from itertools import cycle

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from uptake.cascades.design import ABLATION_PREFIX, MULTI
from uptake.cascades.imbalance import PAPER_METRICS
from uptake.classifiers.registry import get_classifier_title
from uptake.report.cascades.findings import CHANCE_AUC
from uptake.report.cascades.labels import FEATURE_SET_TITLES, GROUP_TITLES, MEASURE_TITLES, METRIC_TITLES
from uptake.report.cascades.results import Study
from uptake.report.cascades.tables import add_probability_intervals
from uptake.report.plots import draw_intervals, draw_reference_line
from uptake.report.series_plot import LINE_STYLES, add_legend, draw_series_dot_plot
from uptake.report.style import COLUMN_WIDTH, FULL_WIDTH, SEQUENTIAL_COLORMAP, create_figure
from uptake.stats.bootstrap import list_interval_columns

type FigureWithData = tuple[Figure, pd.DataFrame]


def plot_group_ranking(study: Study) -> FigureWithData:
    """Plot the test AUC of each group, best first, also without the dominant topics."""
    names = [*study.rank_groups("test").index, MULTI]
    series = {"all topics": study.select_scores("test").loc[names]}
    if not (reduced := study.select_scores_without_dominant("test")).empty:
        series["without the dominant topics"] = reduced.loc[names]
    figure, (axes,) = create_figure(COLUMN_WIDTH, 0.55 + 0.09 * (1 + len(series)) * len(names))
    draw_series_dot_plot(axes, {name: FEATURE_SET_TITLES[name] for name in names}, _select_metric(series, "auc"))
    draw_reference_line(axes, x=CHANCE_AUC)
    axes.set_xlabel("AUC on the test rows")
    if len(series) > 1:
        add_legend(figure, axes)
    return figure, pd.concat(series.values()).reset_index()


def plot_group_scores(study: Study) -> FigureWithData:
    """Plot the test scores of each group under each classifier."""
    scores = study.scores[study.scores["features"].isin(list(FEATURE_SET_TITLES)) & study.scores["auc"].notna()]
    titles = {name: title for name, title in FEATURE_SET_TITLES.items() if name in scores["features"].array}
    axis_labels = {metric: METRIC_TITLES[metric] for metric in ("auc", *PAPER_METRICS)}
    return _plot_by_classifier(study, titles, axis_labels, {"auc": CHANCE_AUC, "precision": 0.5}), scores


def plot_ablations(study: Study) -> FigureWithData:
    """Plot the test scores that the combined model loses without each group."""
    scores = study.scores.dropna(subset="auc_loss")
    titles = {name: GROUP_TITLES[name.removeprefix(ABLATION_PREFIX)] for name in scores["features"]}
    axis_labels = {f"{metric}_loss": f"{METRIC_TITLES[metric]} lost without the group" for metric in ("auc", "f1")}
    return _plot_by_classifier(study, titles, axis_labels, dict.fromkeys(axis_labels, 0)), scores


def plot_adoption_curves(study: Study, measures: Iterable[str]) -> FigureWithData:
    """Plot the probability of adoption against each of `measures` that the log has."""
    names = [name for name in measures if name in study.adoption["measure"].array]
    data = add_probability_intervals(study.adoption[study.adoption["measure"].isin(names)])
    figure, panels = create_figure(FULL_WIDTH, 1.8, columns=len(names))
    for axes, name in zip(panels, names, strict=True):
        bins = data[(data["measure"] == name) & data["reliable"]]
        axes.set_xlabel(MEASURE_TITLES[name])
        if bins.empty:
            axes.set(xticks=[], yticks=[])
            axes.text(0.5, 0.5, "too few rows\nin every bin", ha="center", va="center", transform=axes.transAxes)
            continue
        centres = (bins["low"] + bins["high"]) / 2
        draw_intervals(axes, centres, *(100 * bins[list_interval_columns("probability")].to_numpy().T), marker=".")
        axes.margins(x=0.1)
        axes.update_datalim([(centres.iloc[0], 0)])
        axes.xaxis.set_major_locator(MaxNLocator(3, integer=bool((centres % 1 == 0).all()), min_n_ticks=1))
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    panels[0].set_ylabel("adoption (%)")
    return figure, data


def plot_imbalance(study: Study, model: str) -> FigureWithData:
    """Plot the scores of `model` against the test ratio, with a line per training ratio."""
    data = study.imbalance[study.imbalance["model"] == model]
    figure, panels = create_figure(COLUMN_WIDTH, 2.2, columns=2, sharey=True)
    colors = mpl.colormaps[SEQUENTIAL_COLORMAP](np.linspace(0, 0.85, data["train_ratio"].nunique()))
    for axes, metric in zip(panels, ("precision", "f1"), strict=True):
        for (ratio, rows), color, style in zip(data.groupby("train_ratio"), colors, cycle(LINE_STYLES), strict=False):
            axes.plot(rows["test_ratio"], rows[metric], style, color=color, label=f"{ratio}:1")
        axes.set(title=METRIC_TITLES[metric], xlabel="test ratio", xticks=[1, 5, 9])
    panels[0].set(ylim=(-0.02, 1.02), yticks=[0, 0.5, 1])
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", title="training")
    return figure, data


def _plot_by_classifier(
    study: Study, titles: Mapping[str, str], axis_labels: Mapping[str, str], references: Mapping[str, float]
) -> Figure:
    """Draw a panel per metric in `axis_labels`, a row per feature set in `titles`, and a series per classifier."""
    series = {get_classifier_title(name): study.select_scores("test", name) for name in study.classifiers}
    height = 0.7 + 0.08 * (1 + len(series)) * len(titles)
    figure, panels = create_figure(FULL_WIDTH, height, columns=len(axis_labels), sharey=True)
    for axes, (metric, label) in zip(panels, axis_labels.items(), strict=True):
        draw_series_dot_plot(axes, titles, _select_metric(series, metric))
        draw_reference_line(axes, x=references.get(metric))
        axes.set_xlabel(label)
        axes.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    add_legend(figure, panels[0])
    return figure


def _select_metric(series: Mapping[str, pd.DataFrame], metric: str) -> dict[str, pd.DataFrame]:
    return {label: scores[list_interval_columns(metric)] for label, scores in series.items()}
