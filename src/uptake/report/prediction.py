"""The predictor's section: how well it tells who adopts next, how likely that is, and how far topics spread."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from uptake.durations import describe_duration
from uptake.io.results import FilePath
from uptake.prediction.design import (
    BASELINES,
    CHANCE,
    FORECAST_LEVEL,
    HIT_RANKS,
    MOST_ACTIVE,
    MOST_ACTIVE_LATELY,
    MOST_EXPOSED,
    PAPER_MODELS,
    PREDICTOR,
)
from uptake.report.formatting import MISSING, format_count, format_estimate, shorten_name
from uptake.report.plots import draw_dot_plot, draw_intervals, set_log_scale
from uptake.report.registry import SECTIONS
from uptake.report.section import SectionWriter
from uptake.report.style import BLUE, FULL_WIDTH, GREY, create_figure
from uptake.sampling.protocols import MIN_PAIRS, MIN_TOPICS, is_insufficient
from uptake.stats.metrics import compute_scores

_TITLES = {
    PREDICTOR: "uptake’s predictor",
    "All": "forest on the ten measures",
    "NAN": "forest on active neighbours",
    "LRCQ": "regression on influence locality",
    "SB": "forest on Static Bernoulli",
    "CPM": "complex contagion curve",
    MOST_ACTIVE_LATELY: "most active lately",
    MOST_ACTIVE: "most active ever",
    MOST_EXPOSED: "most exposed",
    CHANCE: "guessing",
}
_MIN_RANKINGS, _DOMINANT_SHARE = 30, 0.2


def write_prediction_section(
    summary: pd.DataFrame, rows: pd.DataFrame, reliability: pd.DataFrame, forecasts: pd.DataFrame, directory: FilePath
) -> None:
    section, models = SectionWriter(SECTIONS["predictor"], directory), summary.set_index("model")
    predictor = models.loc[PREDICTOR]
    if pd.isna(predictor["auc"]):
        section.add_finding("The log has too little data to test who adopts next.")
        section.add_note(f"No predictor was fitted. {predictor['note']}")
    else:
        section.add_finding(*_summarize_findings(models))
        _add_overview(section, models, rows)
        _add_rankings(section, models)
        _add_backtests(section, reliability, forecasts, _describe_horizon(predictor))
        section.add_method(
            "To test prediction, sampled first adoptions with an active neighbour were each paired with a uniformly "
            "drawn exposed non-adopter, and the last 20% of the pairs were held out. The predictor, an average of "
            "small neural networks, was fitted on the log before them. The published models were refitted on the other "
            "pairs, with the spans that validation chose. Ranks among all users were estimated by importance sampling. "
            "Intervals resample topics and users."
        )
    section.save()


def _summarize_findings(models: pd.DataFrame) -> list[str]:
    predictor = models.loc[PREDICTOR]
    if is_insufficient(predictor["pairs"], predictor["topics"]):
        return [
            "There is too little data to say how well the next adopter can be predicted.",
            f"The test rows hold {format_count(predictor['pairs'], 'pair')} on "
            f"{format_count(predictor['topics'], 'topic')}; a verdict takes {MIN_PAIRS} on {MIN_TOPICS}.",
        ]
    if predictor["auc_low"] <= 0.5:
        return ["The next adopter cannot be told clearly better than by guessing."]
    if predictor["ranked_all"] < _MIN_RANKINGS:
        column, population, rivals = "top_ten", "the exposed users", [*PAPER_MODELS, *BASELINES]
    else:
        column, population, rivals = "hits_10", "all users", list(BASELINES)
    baseline = models.loc[rivals, column].max()
    return [
        f"The predictor’s top ten of {population} holds the next adopter in {predictor[column]:.0%} of cases "
        f"(95% interval {predictor[f'{column}_low']:.0%} to {predictor[f'{column}_high']:.0%}).",
        f"A simpler rule does as well: {baseline:.0%}."
        if round(baseline, 2) >= round(predictor[column], 2)
        else f"The best simpler rule achieves {baseline:.0%}.",
    ]


def _add_overview(section: SectionWriter, models: pd.DataFrame, rows: pd.DataFrame) -> None:
    predictor, rival = models.loc[PREDICTOR], models.loc[models.loc[list(PAPER_MODELS), "auc"].idxmax()]
    if rival["lead_low"] > 0:
        verdict = f"has {rival['lead'] / (1 - rival['auc']):.0%} less error (1 − AUC) than"
    else:
        verdict = "does worse than" if rival["lead_high"] < 0 else "does about as well as"
    section.add_paragraph(
        "The predictor reads a user’s habits, their ties to those who have adopted, and after whom they adopted "
        f"earlier topics. Among exposed users it {verdict} the best published model, the {_TITLES[rival.name]}: "
        f"its AUC is {predictor['auc']:.3f} against {rival['auc']:.3f}, a difference of "
        f"{_format_column(rival, 'lead', '+.3f', label=True)}. These AUCs differ from those of the studies, and say "
        "nothing about influence, because non-adopters here are not matched on activity, so being a busy user counts "
        "as evidence. To use the predictor, run “uptake fit”, then “uptake rank” or “uptake forecast”."
    )
    shares = rows["topic"].value_counts(normalize=True)
    if _DOMINANT_SHARE <= shares.iloc[0] < 1:
        others = rows[rows["topic"] != shares.index[0]]
        own_auc, rival_auc = (compute_scores(others["label"], others[name])["auc"] for name in (PREDICTOR, rival.name))
        section.add_note(
            f"The topic “{shorten_name(shares.index[0])}” supplies {shares.iloc[0]:.0%} of the test pairs. Without it, "
            f"the AUCs are {own_auc:.3f} against {rival_auc:.3f}."
        )


def _add_rankings(section: SectionWriter, models: pd.DataFrame) -> None:
    predictor = models.loc[PREDICTOR]
    shown = models.drop(CHANCE)
    figure, axes = create_figure(FULL_WIDTH, 2.1, columns=3, sharey=True)
    labels = {"auc": "AUC", "top_ten": "In top ten of exposed users", "hits_10": "In top ten of all users"}
    colors = [BLUE if name == PREDICTOR else GREY for name in shown.index]
    for panel, (column, label) in zip(axes, labels.items(), strict=True):
        estimates, low, high = (shown[column + suffix] for suffix in ("", "_low", "_high"))
        chance = models.loc[CHANCE, column]
        reference = None if pd.isna(chance) else chance
        draw_dot_plot(
            panel, [_TITLES[name] for name in shown.index], estimates, low, high, colors=colors, reference=reference
        )
        panel.set_xlabel(label)
        panel.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        if column != "auc":
            panel.xaxis.set_major_formatter(PercentFormatter(1, decimals=0 if high.max() > 0.05 else 1))
    data = models.drop(columns="note").reset_index()
    caption = (
        "Left: how often an adopter outscores an exposed non-adopter, over "
        f"{format_count(predictor['pairs'], 'test pair')} on {format_count(predictor['topics'], 'topic')}. Middle: how "
        f"often the adopter is in the top ten of the exposed users (a median of {predictor['median_exposed']:,.0f}), "
        f"over {predictor['ranked']:,.0f} of those adoptions. Right: how often the next adopter is in the top ten of "
        "all users; the published models rank only exposed users. Bars are 95% intervals; the dotted line is guessing."
    )
    section.add_figure("comparison", figure, data, caption)

    if predictor["ranked_all"]:
        ranked = models.loc[[PREDICTOR, *BASELINES, CHANCE]]
        columns = {f"Hits@{rank}": _format_rows(ranked, f"hits_{rank}", ".1%") for rank in HIT_RANKS}
        caption = (
            "How often the next adopter is among the first k of all users who have not adopted (Hits@k), just after "
            f"the topic’s previous adoption, over {format_count(predictor['ranked_all'], 'test adoption')} with a "
            f"median of about {predictor['median_candidates']:,.0f} candidates. An adopter who was not yet in the log "
            f"is a miss. “Lately” is the last {_describe_horizon(predictor)}. In brackets are 95% intervals."
        )
        table = pd.DataFrame({"Model": ranked.index.map(_TITLES), **columns})
        section.add_table("hits", table, caption, data=ranked.filter(like="hits_").reset_index())

    spans = [
        ", ".join(map(describe_duration, cell)) if cell.notna().all() else MISSING
        for _, cell in models[["tau_sus", "tau_fos"]].iterrows()
    ]
    table = pd.DataFrame(
        {
            "Model": models.index.map(_TITLES),
            "τ_sus, τ_fos": spans,
            "AUC": _format_rows(models, "auc", ".3f"),
            "Predictor’s lead": [MISSING, *_format_rows(models.drop(PREDICTOR), "lead", "+.3f")],
            "In top ten of exposed": _format_rows(models, "top_ten", ".1%"),
        }
    )
    caption = (
        "Among exposed users, with 95% intervals. Each published model has its best spans on the validation rows. "
        "The cascade study’s multi-measurement model is absent: it scores exposures on a frozen graph, not these rows."
    )
    section.add_table("models", table, caption, data=data, folded=True)


def _add_backtests(section: SectionWriter, reliability: pd.DataFrame, forecasts: pd.DataFrame, horizon: str) -> None:
    section.add_heading("How likely, and how far")
    if forecasts.empty:
        section.add_note(
            f"The log ends within the next {horizon} of every test adoption, so probabilities and forecasts cannot be "
            "checked. Set predictor.horizon to a shorter duration."
        )
        return
    observed = forecasts["observed"]
    coverage = observed.between(forecasts["low"], forecasts["high"]).mean()
    predicted_count, observed_count = reliability["users"] @ reliability[["predicted", "observed"]]
    section.add_paragraph(
        f"Probabilities and forecasts refer to the next {horizon}, and are checked just after randomly drawn test "
        f"adoptions. Estimated from a weighted sample of the candidates, the probabilities add up to "
        f"{predicted_count:,.0f} adopters, and {observed_count:,.0f} adopted. The {FORECAST_LEVEL:.0%} interval for a "
        f"topic’s further adopters covers the outcome in {coverage:.0%} of {format_count(len(forecasts), 'forecast')}"
        + (f"; in {(observed == 0).mean():.0%} of them nobody else adopted." if (observed == 0).mean() > 0.5 else ".")
    )
    figure, (left, right) = create_figure(FULL_WIDTH, 2.7, columns=2)
    _draw_reliability(left, reliability)
    _draw_forecasts(right, forecasts)
    caption = (
        "Left: the share of candidates who adopted, in bins of predicted probability, with 95% intervals; bins without "
        "an adopter are left out. Right: each forecast of a topic’s further adopters against the outcome. The dotted "
        "lines are perfect agreement. The download holds the bins; the forecasts are in predictor/forecasts.csv."
    )
    section.add_figure("reliability", figure, reliability, caption)


def _draw_reliability(axes: Axes, reliability: pd.DataFrame) -> None:
    bins = reliability[reliability["observed"] > 0]
    minimum = min([0.01, *bins["predicted"], *bins["observed"]]) / 2
    axes.plot([minimum, 1], [minimum, 1], color=GREY, linewidth=0.7, linestyle=":")
    draw_intervals(
        axes, bins["predicted"], bins["observed"], bins["observed_low"].clip(lower=minimum), bins["observed_high"]
    )
    set_log_scale(axes, "x", max_tick_count=5)
    set_log_scale(axes, "y", max_tick_count=5)
    axes.set(xlabel="Predicted probability", ylabel="Share who adopted")


def _draw_forecasts(axes: Axes, forecasts: pd.DataFrame) -> None:
    median, observed = (np.log1p(forecasts[column].to_numpy(float)) for column in ("median", "observed"))
    maximum = max(median.max(), observed.max(), np.log1p(1))
    axes.plot([0, maximum], [0, maximum], color=GREY, linewidth=0.7, linestyle=":")
    axes.plot(median, observed, "o", color=BLUE, markersize=2.5, markeredgewidth=0, alpha=0.3)
    counts = [0, 1, 3, 10, 30, 100] if maximum < np.log1p(300) else [0, *(10**power for power in range(9))]
    counts = [count for count in counts if np.log1p(count) <= maximum]
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(np.log1p(counts), [f"{count:,}" for count in counts])
    axes.set(xlabel="Forecast of further adopters (median)", ylabel="Observed further adopters")


def _describe_horizon(predictor: pd.Series) -> str:
    """Format the horizon to follow "the next" or "the last"."""
    return describe_duration(predictor["horizon"]).removeprefix("1 ")


def _format_column(model: pd.Series, column: str, specification: str, *, label: bool = False) -> str:
    value, low, high = (model[column + suffix] for suffix in ("", "_low", "_high"))
    return format_estimate(value, np.nan if low == high else low, high, specification, label=label)


def _format_rows(models: pd.DataFrame, column: str, specification: str) -> list[str]:
    return [_format_column(model, column, specification) for _, model in models.iterrows()]
