"""Run the span study of one protocol and filter in this process, with the tables that the workflow writes."""

import pandas as pd

from uptake.classifiers.registry import get_classifier
from uptake.measures.constants import resolve_constants
from uptake.report.spans.results import SpanResults
from uptake.sampling.pairs import draw_sample
from uptake.sampling.protocols import STRICT
from uptake.spans.cells import build_cell_table
from uptake.spans.correlation import compute_correlation_gains, compute_correlations
from uptake.spans.design import UNCONSTRAINED_CELL, build_grid
from uptake.spans.feature_sets import BASELINES, list_measures, resolve_feature_sets
from uptake.spans.scoring import CellScorer
from uptake.spans.selection import mark_best
from uptake.spans.summary import summarise_scores


def run_study(
    log, tau_sus, tau_fos, features, protocol=STRICT, filter="all", seeds=(0,), tree_count=20, max_pairs=None
):
    feature_sets = resolve_feature_sets([*features, *BASELINES])
    cells = build_grid(tau_sus, tau_fos, UNCONSTRAINED_CELL, log.has_follows)
    forest, constants = get_classifier("rf", {"rf": {"trees": tree_count}}), resolve_constants(log)

    def run_seed(seed):
        tables = {
            cell: build_cell_table(
                log,
                draw_sample(log, protocol, filter, seed=seed, max_pairs=max_pairs, cell=cell),
                cell,
                constants,
                list_measures(feature_sets),
            )
            for cell in cells
        }
        scores = [
            CellScorer(tables[cell], protocol, seed).score_models(filter, cell, feature_sets, forest) for cell in cells
        ]
        scores = mark_best(pd.concat(scores, ignore_index=True))
        summary = summarise_scores(scores, tables.get, UNCONSTRAINED_CELL, [forest], seed)
        return tables, scores, summary.astype({"rank": float})

    runs = {seed: run_seed(seed) for seed in seeds}
    tables, scores, _ = runs[seeds[0]]
    correlations = {cell: compute_correlations(table) for cell, table in tables.items()}
    return SpanResults(
        scores,
        {seed: summary for seed, (_, _, summary) in runs.items()},
        compute_correlation_gains(correlations, UNCONSTRAINED_CELL),
        UNCONSTRAINED_CELL,
        tables[UNCONSTRAINED_CELL],
    )
