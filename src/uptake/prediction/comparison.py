"""Evaluate the predictor, the papers' models and plain baselines on the same later rows."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from uptake.classifiers.classifier import Settings
from uptake.data.log import Log
from uptake.data.queries import Queries, encode_queries
from uptake.data.statistics import find_period
from uptake.durations import Cell
from uptake.jit.arrays import Array
from uptake.prediction.backtest import FORECAST_COLUMNS, RELIABILITY_COLUMNS, tabulate_forecasts, tabulate_reliability
from uptake.prediction.baselines import PaperModels, score_count_baselines
from uptake.prediction.choice_sets import sample_first_adoptions
from uptake.prediction.design import CHANCE, EXPOSED_HIT_RANK, HIT_RANKS, PREDICTOR
from uptake.prediction.errors import InsufficientDataError
from uptake.prediction.features.context import Moments
from uptake.prediction.features.matrix import concatenate_queries, select_queries
from uptake.prediction.fitting import fit
from uptake.prediction.hits import Rankings, list_exposed_rankings, sample_next_adopter_rankings
from uptake.sampling.pairs import draw_sample
from uptake.stats.bootstrap import estimate_means, estimate_scores, list_interval_columns

SUMMARY_COLUMNS = [
    "model",
    *Cell._fields,
    *list_interval_columns("auc", "lead", "top_ten", *(f"hits_{rank}" for rank in HIT_RANKS)),
    *("pairs", "topics", "ranked", "median_exposed", "ranked_all", "median_candidates", "horizon", "note"),
]
_NETWORK_COUNT = 2
_SAMPLED_ADOPTIONS, _FORECAST_COUNT, _RELIABILITY_COUNT = 20_000, 2000, 300


class Comparison(NamedTuple):
    summary: pd.DataFrame  # a row per model
    rows: pd.DataFrame  # the test rows, with a column of scores per model
    reliability: pd.DataFrame
    forecasts: pd.DataFrame


def compare_models(
    log: Log,
    cells: Iterable[Cell],
    *,
    max_pairs: int | None,
    max_adoptions: int,
    ranked: int,
    horizon: float | None,
    seed: int,
    settings: Settings | None = None,
    cores: int | None = None,
) -> Comparison:
    """Fit every model on what precedes the test rows of an unmatched sample, and evaluate it on what follows.

    The parameters are the keys of the config's `predictor` section. If the log has too little data, the summary has
    one row, whose `note` gives the cause.
    """
    rows, counts = draw_sample(log, matched=False, seed=seed, max_pairs=max_pairs, cores=cores)
    train_count, test_start = int((rows["split"] == "train").sum()), int((rows["split"] != "test").sum())
    test = rows[test_start:].drop(columns="split").reset_index(drop=True)
    try:
        if not train_count:
            raise InsufficientDataError(
                f"Nothing to learn from: {'one pair' if len(rows) else counts.explain_empty_sample()}."
            )
        until = test["time"].iloc[0]
        model = fit(
            log, until, seed, horizon=horizon, networks=_NETWORK_COUNT, max_adoptions=max_adoptions, cores=cores
        )
    except InsufficientDataError as error:
        summary = pd.DataFrame([{"model": PREDICTOR, "note": error.cause}], columns=SUMMARY_COLUMNS)
        return Comparison(
            summary, test, pd.DataFrame(columns=RELIABILITY_COLUMNS), pd.DataFrame(columns=FORECAST_COLUMNS)
        )

    scorer, forecaster, calibrator, _ = model.parameters
    assert forecaster is not None and calibrator is not None  # only version 1 files lack them
    rng, queries = np.random.default_rng(seed), encode_queries(log, rows)
    earlier, pairs = (select_queries(queries, part) for part in (slice(test_start), slice(test_start, None)))
    exposed = list_exposed_rankings(log, select_queries(pairs, 2 * rng.permutation(len(test) // 2)[:ranked]))

    papers = PaperModels(log, earlier, rows["label"].to_numpy()[:test_start], train_count, settings, seed, cores)
    best_cells, combined = papers.select_cells(cells), concatenate_queries(pairs, exposed.queries)
    scores = {
        PREDICTOR: scorer.compute_scores(log, combined, cores)[0],
        **papers.predict_probabilities(best_cells, combined),
        **score_count_baselines(log, combined, forecaster.horizon, cores),
    }
    pair_scores = {name: values[: len(test)] for name, values in scores.items()}
    exposed_scores = {name: values[len(test) :] for name, values in scores.items()}

    period = find_period(log)._replace(start=int(pairs.time[0]))
    adoption_rows, log_rows = sample_first_adoptions(log, period, _SAMPLED_ADOPTIONS, rng), log.index.rows
    adoptions = Queries(log_rows.user[adoption_rows], log_rows.topic[adoption_rows], log_rows.time[adoption_rows])
    everyone = sample_next_adopter_rankings(log, scorer.scales, adoptions, ranked)
    all_scores = {
        PREDICTOR: scorer.compute_logits(log, everyone.queries, cores),
        **score_count_baselines(log, everyone.queries, forecaster.horizon, cores),
    }

    parts = [
        pd.DataFrame(best_cells.values(), list(best_cells)),
        _estimate_hit_rates(log, exposed, exposed_scores, {"top_ten": EXPOSED_HIT_RANK}, seed),
        _estimate_hit_rates(log, everyone, all_scores, {f"hits_{rank}": rank for rank in HIT_RANKS}, seed),
    ]
    summary = _estimate_aucs(test, pair_scores, seed).join(parts).reset_index(names="model")
    summary = summary.assign(
        pairs=len(test) // 2,
        topics=test["topic"].nunique(),
        ranked=len(exposed.adoptions.user),
        median_exposed=np.median(np.bincount(exposed.indices)),
        ranked_all=len(everyone.adoptions.user),
        median_candidates=pd.Series(np.bincount(everyone.indices, everyone.weights)).round().median(),
        horizon=model.horizon,
        note="",
    )

    observable = np.flatnonzero(adoptions.time + forecaster.horizon <= period.end)

    def select_moments(count: int) -> Moments:
        return Moments(adoptions.topic[observable[:count]], adoptions.time[observable[:count]] + 1)

    return Comparison(
        summary.reindex(columns=SUMMARY_COLUMNS),
        test.assign(**pair_scores).drop(columns=CHANCE),
        tabulate_reliability(log, scorer, forecaster, calibrator, select_moments(_RELIABILITY_COUNT), cores),
        tabulate_forecasts(log, forecaster, select_moments(_FORECAST_COUNT)),
    )


def _estimate_aucs(test: pd.DataFrame, scores: Mapping[str, Array], seed: int) -> pd.DataFrame:
    aucs = {name: metrics["auc"] for name, metrics in estimate_scores(test, scores, seed).items()}
    rows = [auc.to_columns("auc") | (aucs[PREDICTOR] - auc).to_columns("lead") for auc in aucs.values()]
    return pd.DataFrame(rows, list(aucs))


def _estimate_hit_rates(
    log: Log, rankings: Rankings, scores: Mapping[str, Array], ranks: Mapping[str, int], seed: int
) -> pd.DataFrame:
    """Return a row per model, with the interval columns of each key of `ranks`."""
    hits = {
        (name, column): values
        for column, rank in ranks.items()
        for name, values in rankings.compute_hits(scores, rank).items()
    }
    rows: dict[str, dict[str, float]] = {name: {} for name in scores}
    if len(rankings.indices):
        for (name, column), estimate in estimate_means(log.decode_rows(*rankings.adoptions), hits, seed).items():
            rows[name] |= estimate.to_columns(column)
    return pd.DataFrame(list(rows.values()), list(rows))
