"""Which measures predict best: the dot plot, its table and their explanation."""

import math

import pandas as pd
from matplotlib.figure import Figure

from uptake.classifiers.registry import get_classifier_title
from uptake.report.formatting import format_estimate, format_list, format_number, shorten_name
from uptake.report.plots import draw_dot_plot
from uptake.report.section import SectionWriter
from uptake.report.spans.results import SpanResults, describe_features, format_titles
from uptake.report.spans.tables import format_estimates
from uptake.report.style import BLUE, COLUMN_WIDTH, GREY, VERMILION, create_figure
from uptake.spans.feature_sets import ALL, ALWAYS, BASELINES, EXPOSED, get_feature_set, is_measure
from uptake.stats.bootstrap import list_interval_columns

_ROW_HEIGHT = 0.15  # inches
_MAX_LABEL_LENGTH = 34
_MAX_NAMED_COUNT = 3


def select_contenders(results: SpanResults) -> pd.DataFrame:
    """Return the single measures, best first. If none was scored, return the other feature sets."""
    models = results.ranking[~results.ranking["features"].isin(BASELINES)]
    return models.dropna(subset="rank") if models["rank"].notna().any() else models


def list_tied_measures(results: SpanResults) -> list[str]:
    """List the measures whose difference from the best has an interval that includes 0."""
    others = select_contenders(results)[1:]
    return list(others.loc[others["gap_high"] >= 0, "features"])


def add_ranking(section: SectionWriter, results: SpanResults, is_primary: bool) -> None:
    if select_contenders(results).empty:
        return
    section.add_heading("Which measures predict best")
    section.add_paragraph(" ".join([*_describe_ranking(results), *_compare_with_baselines(results)]))
    if sentences := _explain_low_scores(results):
        section.add_paragraph(" ".join(sentences))
    if note := _describe_dominant_topics(results):
        section.add_note(note)

    spans = "each at its best spans" if results.has_best_cells else results.reference_phrase
    estimates = list_interval_columns("score", "gap", "lead", "score_without_dominant")
    data = results.ranking[["features", "rank", "tau_sus", "tau_fos", *estimates]]
    section.add_figure(
        f"ranking_{results.file_suffix}",
        _draw_ranking(results),
        data,
        f"How well single measures (blue), models that combine or transform them (orange) and yardsticks (grey) "
        f"predict adoption, {spans}, with 95% intervals.",
        opening_slot="ranking" if is_primary else None,
    )
    caption = (
        f"Scores on the test pairs, {spans}, with 95% intervals ({get_classifier_title(results.classifier)}). Ranks "
        "count single measures. Differences are paired."
    )
    section.add_table(
        f"measures_{results.file_suffix}", _tabulate_ranking(results), caption, {"Rank": ".0f"}, data=data, folded=False
    )


def _draw_ranking(results: SpanResults) -> Figure:
    rows = results.ranking[results.ranking["features"] != ALWAYS.name]  # that is the reference line
    names = list(rows["features"])
    figure, (axes,) = create_figure(COLUMN_WIDTH, 0.55 + _ROW_HEIGHT * max(len(rows), 4))
    draw_dot_plot(
        axes,
        [shorten_name(get_feature_set(name).title, _MAX_LABEL_LENGTH) for name in names],
        rows["score"],
        rows["score_low"],
        rows["score_high"],
        colors=[GREY if name in BASELINES else BLUE if is_measure(name) else VERMILION for name in names],
        reference=results.chance_score,
    )
    axes.locator_params(axis="x", nbins=6, steps=[1, 5, 10])
    axes.set_xlabel(f"test {results.metric_title} (dotted: chance)")
    return figure


def _tabulate_ranking(results: SpanResults) -> pd.DataFrame:
    rows = results.ranking
    table = pd.DataFrame(
        {
            "Rank": rows["rank"],
            "Measure or model": rows["features"].map(describe_features),
            results.metric_title: format_estimates(rows, "score", ".3f"),
        }
    )
    if rows["gap"].notna().any():
        table["Difference from rank 1"] = format_estimates(rows, "gap", "+.3f")
    if rows["lead"].notna().any():
        table["Lead over yardsticks"] = format_estimates(rows, "lead", "+.3f")
    if rows["score_without_dominant"].notna().any():
        table["Without dominant topics"] = format_estimates(rows, "score_without_dominant", ".3f")
    return table


def _describe_ranking(results: SpanResults) -> list[str]:
    contenders = select_contenders(results)
    best = next(contenders.itertuples())
    score = format_estimate(best.score, best.score_low, best.score_high, ".3f", label=True)
    sentences = [
        f"The highest-ranked is {describe_features(best.features)}, with a test {results.metric_title} of {score}."
    ]
    tied = list_tied_measures(results)
    if len(tied) > _MAX_NAMED_COUNT:
        sentences.append(f"For {len(tied)} other measures, the difference from it has an interval that includes 0.")
    elif tied:
        sentences.append(f"Not clearly behind it: {format_titles(tied)}.")
    elif len(contenders) > 1 and not math.isnan(best.gap):
        sentences.append("Every other measure is clearly behind it.")
    if best.features == ALL.name:
        return sentences
    for row in results.ranking[results.ranking["features"] == ALL.name].itertuples():
        difference = format_estimate(row.gap, row.gap_low, row.gap_high, "+.3f")
        comparison = "" if math.isnan(row.gap) else f", a difference from it of {difference}"
        sentences.append(f"The combined model (All) scores {row.score:.3f}{comparison}.")
    return sentences


def _compare_with_baselines(results: SpanResults) -> list[str]:
    models = results.ranking.dropna(subset="lead")
    if models.empty:
        return []
    strongest = results.get_row(models["yardstick"].iloc[0])
    winners = format_titles(models.loc[models["lead_low"] > 0, "features"])
    return [
        "Yardsticks show what can be predicted without any measure of influence. The strongest is "
        f"{describe_features(strongest.features)}, at {strongest.score:.3f}.",
        f"Clearly ahead of every yardstick: {winners}."
        if winners
        else "No measure or model is clearly ahead of every yardstick.",
    ]


def _explain_low_scores(results: SpanResults) -> list[str]:
    if results.protocol.selection_metric != "auc":
        return []
    rows = results.summary
    is_below = (rows["score"] < 0.5) | (rows["reference_score"] < 0.5)
    is_clearly_below = (rows["score_high"] < 0.5) | (rows["reference_score_high"] < 0.5)
    names, sentences = list(rows.loc[is_clearly_below, "features"].unique()), []
    if fitted := [name for name in names if name != EXPOSED.name]:
        sentences.append(
            f"An AUC is clearly below 0.5 for {format_titles(fitted)}: the relation to adoption that "
            "the model learned from the earlier pairs is reversed in the later ones."
        )
    if EXPOSED.name in names:
        sentences.append(
            "Having any active neighbour scores below 0.5 because non-adopters had one more often than adopters."
        )
    if near_chance := list(rows.loc[is_below & ~is_clearly_below, "features"].unique()):
        sentences.append(
            f"For {format_titles(near_chance)}, the AUC at the best spans or without time limits is below 0.5. Its "
            "interval includes 0.5, and so it is consistent with chance."
        )
    return sentences


def _describe_dominant_topics(results: SpanResults) -> str:
    best = next(select_contenders(results).itertuples())
    if math.isnan(best.score_without_dominant):
        return ""
    shares = results.dominant_topics
    topics = format_list(f"“{shorten_name(topic)}” ({share:.0%})" for topic, share in shares.items())
    score = format_estimate(
        best.score_without_dominant, best.score_without_dominant_low, best.score_without_dominant_high, ".3f"
    )
    note = (
        f"A large share of the test pairs comes from {topics}. Without {'it' if len(shares) == 1 else 'them'}, "
        f"{describe_features(best.features)} scores {score} instead of {best.score:.3f}."
    )
    primary = results.get_row(results.primary_features[0])
    if not math.isnan(primary.gain_without_dominant) and primary.gain != 0:
        gain = format_estimate(
            primary.gain_without_dominant, primary.gain_without_dominant_low, primary.gain_without_dominant_high, "+.3f"
        )
        note += (
            f" The gain from time limits for {describe_features(primary.features)} is then {gain} instead of "
            f"{format_number(primary.gain, '+.3f')}."
        )
    return note
