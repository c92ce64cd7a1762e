"""The cascade study's results in sentences. Each is derived from the rows of a table that the section shows."""

import numpy as np
import pandas as pd

from uptake.cascades.design import ABLATION_PREFIX, MULTI
from uptake.cascades.diagnostics import SPLIT_TITLES
from uptake.cascades.scoring import WITHOUT_DOMINANT
from uptake.classifiers.registry import get_classifier_title
from uptake.effects.wording import format_share
from uptake.report.cascades.labels import (
    FEATURE_SET_TITLES,
    GROUP_TITLES,
    MODEL_TITLES,
    format_ratio,
    format_score,
    format_topics,
)
from uptake.report.cascades.results import Study
from uptake.report.formatting import format_list
from uptake.report.section import SectionWriter

CHANCE_AUC = 0.5
# An AUC below this is explained even if its interval includes chance.
_NOTABLY_LOW_AUC = 0.45


def add_findings(section: SectionWriter, study: Study) -> None:
    """Add the study's part of the opening."""
    if study.summary.note:
        section.add_finding("Cascades could not be studied.", study.summary.note.split(". ")[0].rstrip(".") + ".")
    elif study.explain_insufficient_data():
        section.add_finding("There is too little data to rank predictors within cascades.")
    else:
        lead, group = _state_best_group(study)
        score = format_score(study.select_scores("test").loc[group], "auc", ".2f", label=True)
        sentences = [f"Test AUC, against unmatched non-adopters: {score}."]
        if not (reduced := study.select_scores_without_dominant("test")).empty:
            topics = study.summary.dominant_topics["test"]
            subject = f"{'topic' if len(topics) == 1 else 'topics'} {format_topics(topics)}"
            sentences.append(f"Without {subject}: {format_score(reduced.loc[group], 'auc', '.2f')}.")
        section.add_finding(lead, *sentences)
        if study.summary.protocol.replicates_paper:
            section.add_finding("The published protocol inflates such scores.")


def describe_ranking(study: Study) -> str:
    """State which groups are above chance, which led in training, and how the combined model scores."""
    ranked, best_in_training = study.rank_groups("test"), study.rank_groups("folds").index[0]
    above_chance = [GROUP_TITLES[group] for group in ranked.index[ranked["auc_low"] > CHANCE_AUC]]
    verdict = (
        f"{format_list(above_chance)} {'is' if len(above_chance) == 1 else 'are'}" if above_chance else "no group is"
    )
    return (
        f"On the test rows, {verdict} clearly above chance. On the training folds, {GROUP_TITLES[best_in_training]} "
        f"ranks first; its test AUC, which that selection does not inflate, is "
        f"{format_score(ranked.loc[best_in_training], 'auc', label=True)}. The combined model has an AUC of "
        f"{format_score(study.select_scores('test').loc[MULTI], 'auc')}."
    )


def describe_dominant_topics(study: Study, split: str) -> str:
    """Name the topics that dominate `split` and give the scores without them, or return an empty string."""
    if not (topics := study.summary.dominant_topics[split]):
        return ""
    subject, pronoun = ("The topic {} supplies", "it") if len(topics) == 1 else ("The topics {} supply", "them")
    text = f"{subject.format(format_topics(topics))} {sum(topics.values()):.0%} of the {SPLIT_TITLES[split]} positives."
    score_split, metric = ("test", "test AUC") if split == "test" else ("folds", "AUC on the training folds")
    scores, reduced = study.select_scores(score_split), study.select_scores_without_dominant(score_split)
    if reduced.empty:
        return f"{text} Too few rows remain for a score without {pronoun}."
    best = study.rank_groups(score_split).index[0]
    changes = (
        f"from {scores.loc[name, 'auc']:.3f} to {format_score(reduced.loc[name], 'auc')} for {title}"
        for name, title in ((best, GROUP_TITLES[best]), (MULTI, f"the {FEATURE_SET_TITLES[MULTI]}"))
    )
    text += f" Without {pronoun}, the {metric} goes {format_list(changes)}."
    if (new_best := study.rank_groups(score_split + WITHOUT_DOMINANT).index[0]) != best:
        text += f" The first group is then {GROUP_TITLES[new_best]}, at {format_score(reduced.loc[new_best], 'auc')}."
    return text


def explain_low_aucs(study: Study) -> str:
    """Explain the test AUCs that lie below chance, or return an empty string if there is none."""
    scores = study.scores[(study.scores["split"] == "test") & study.scores["features"].isin(list(FEATURE_SET_TITLES))]
    is_reversed = scores["auc_high"] < CHANCE_AUC
    sentences = []
    if is_reversed.any():
        sentences.append(
            f"The AUC is clearly below 0.5 for {_list_models(study, scores[is_reversed])}: what went with adoption "
            "in the training rows goes with non-adoption in the test rows, so the model ranks them in reverse."
        )
    if (is_low := ~is_reversed & (scores["auc"] < _NOTABLY_LOW_AUC)).any():
        sentences.append(
            f"The AUC is below 0.5 for {_list_models(study, scores[is_low])}, but with 0.5 inside the interval: "
            "a pattern learned in training happens to be reversed on a few test topics or users."
        )
    return " ".join([*sentences, "The scores of every classifier are folded below."]) if sentences else ""


def describe_ablations(study: Study) -> str:
    """State which groups the combined model needs, and which harm it."""
    losses = study.select_scores("test").dropna(subset="auc_loss").sort_values("auc_loss", ascending=False)
    losses = losses.rename(index=lambda name: GROUP_TITLES[name.removeprefix(ABLATION_PREFIX)])

    def list_losses(mask: pd.Series) -> str:
        return format_list(f"{format_score(row, 'auc_loss')} without {name}" for name, row in losses[mask].iterrows())

    is_needed, is_harmful = losses["auc_loss_low"] > 0, losses["auc_loss_high"] < 0
    prefix = f"With the {get_classifier_title(study.classifiers[0])} classifier, "
    if is_needed.any():
        text = f"{prefix}the combined model’s test AUC falls by {list_losses(is_needed)}."
        text += "" if is_needed.all() else " No other group is clearly needed."
    else:
        text = f"{prefix}no single group is clearly needed by the combined model."
    return text + (f" It does better without {format_list(losses.index[is_harmful])}." if is_harmful.any() else "")


def describe_natural_precision(study: Study) -> str:
    """State what the forest's predictions are worth at the natural class ratio."""
    natural, balanced = (table[table["model"] == "multi"].iloc[0] for table in (study.natural, study.imbalance))
    text = (
        f"In the log, {format_share(1 / (1 + natural['natural_ratio']))} of the test exposures end in adoption, not "
        f"half. At that rate, the {MODEL_TITLES['multi']} finds {format_share(natural['recall'])} of those, and "
        f"{format_share(natural['precision'])} of the exposures that it flags end in adoption, against "
        f"{format_share(balanced['precision'])} on balanced rows."
    )
    if not study.natural_without_dominant.empty:
        reduced = study.natural_without_dominant.query("model == 'multi'").iloc[0]
        text += (
            f" Without the dominant topics, the rate is {format_share(1 / (1 + reduced['natural_ratio']))} and the "
            f"precision {format_share(reduced['precision'])}."
        )
    return text


def describe_tuned_threshold(natural: pd.DataFrame, model: str) -> str:
    """State whether a tuned threshold does as well as changing the training ratio."""
    rows = natural[natural["model"] == model]
    if not rows["tuned"].any():
        return f"For the {MODEL_TITLES[model]} there are {rows['note'].iloc[0]}."
    untuned = rows[~rows["tuned"]]
    ratios, is_better, is_worse = (
        untuned["train_ratio"].map(format_ratio),
        untuned["lead_low"] > 0,
        untuned["lead_high"] < 0,
    )
    outcomes = {"worse than": is_worse, "not clearly different from": ~is_better & ~is_worse, "better than": is_better}
    verdicts = [f"{outcome} {format_list(ratios[mask])}" for outcome, mask in outcomes.items() if mask.any()]
    return (
        f"For the {MODEL_TITLES[model]}, tuning the threshold {'does not do' if is_worse.any() else 'does'} as well "
        f"as changing the training ratio: its F1 of {rows['f1'].iloc[-1]:.3f} is {'; '.join(verdicts)}."
    )


def _state_best_group(study: Study) -> tuple[str, str]:
    """Return the lead sentence, and the group whose test AUC follows it."""
    ranked, best_in_training = study.rank_groups("test"), study.rank_groups("folds").index[0]
    best, title = ranked.index[0], GROUP_TITLES[ranked.index[0]]
    if not (ranked["auc_low"] > CHANCE_AUC).any():
        return f"In cascades, nothing clearly predicts adoption, not even {title}.", best
    if best != best_in_training:
        return f"In cascades, {GROUP_TITLES[best_in_training]} leads in training, {title} in test.", best
    # The margin of each difference treats the two scores as independent, which is conservative on shared rows.
    first, others = ranked.iloc[0], ranked.iloc[1:]
    margins = np.hypot(first["auc"] - first["auc_low"], others["auc_high"] - others["auc"])
    if first["auc_low"] > CHANCE_AUC and (first["auc"] - others["auc"] > margins).all():
        return f"In cascades, {title} predicts adoption best.", best
    return f"In cascades, {title} predicts adoption best, by no clear margin.", best


def _list_models(study: Study, scores: pd.DataFrame) -> str:
    phrases = []
    for _, row in scores.sort_values("auc").iterrows():
        features, classifier, values = row["features"], row["classifier"], f"{row['auc']:.3f}"
        if not (reduced := study.select_scores_without_dominant("test", classifier)).empty:
            values += f", or {reduced['auc'][features]:.3f} without the dominant topics"
        phrases.append(f"{FEATURE_SET_TITLES[features]} ({get_classifier_title(classifier)}: {values})")
    return format_list(phrases, max_count=4)
