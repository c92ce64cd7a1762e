"""`compare_protocols`: how much each difference between the two protocols changes the scores."""

from itertools import product
from typing import Any

import pandas as pd

from uptake.cascades.cutoff import build_static_graph
from uptake.cascades.design import DEFAULT_HORIZON, MODELS
from uptake.cascades.diagnostics import validate_cutoff
from uptake.cascades.exposure_table import draw_exposure_table
from uptake.cascades.sampler import ExposureSampler, SamplingOptions
from uptake.cascades.scoring import predict_rows
from uptake.classifiers.registry import get_classifier
from uptake.data.log import Log
from uptake.durations import Duration
from uptake.errors import UptakeError
from uptake.graph.communities import find_communities
from uptake.sampling.protocols import MAX_PAIRS, PROTOCOLS
from uptake.stats.metrics import compute_scores


def compare_protocols(
    log: Log,
    split_at: Any = None,
    horizon: Duration = DEFAULT_HORIZON,
    seed: int = 0,
    max_pairs: int | None = MAX_PAIRS,
) -> pd.DataFrame:
    """Score the multi-measurement forest with its rows, split and forest each taken from either protocol.

    Parameters
    ----------
    log, split_at, horizon, seed, max_pairs
        As in `uptake.exposures`. No user is filtered out.

    Returns
    -------
    pandas.DataFrame
        Eight rows, from the strict protocol to the published one. ``rows``, ``split`` and ``forest`` name the
        protocol of each part, and are followed by the number of test ``pairs`` and the test scores.

    Raises
    ------
    UptakeError
        If the log has no ties, `split_at` leaves no graph or no topics, or a split has no rows.
    """
    log.require_ties()
    options = SamplingOptions.parse(log, split_at, horizon=horizon)
    validate_cutoff(log, options)
    membership = find_communities(build_static_graph(log, options.cutoff), seed=seed).membership
    model, records = MODELS["multi"], []
    classifier = get_classifier(model.classifier)
    for row_protocol, split_protocol in product(PROTOCOLS.values(), repeat=2):
        mixed = options.protocol._replace(
            last_exposure=row_protocol.last_exposure, random_split=split_protocol.random_split
        )
        sampler = ExposureSampler(log, options._replace(protocol=mixed))
        table = draw_exposure_table(sampler, membership, 1, max_pairs, seed, None)
        if table.summary.note:
            raise UptakeError(table.summary.note)
        train, test = table.select_split("train"), table.select_split("test")
        columns = table.summary.feature_sets[model.feature_set]
        for forest_protocol in PROTOCOLS.values():
            probability = predict_rows(classifier, train, test, columns, forest_protocol, seed)
            parts = {"rows": row_protocol.name, "split": split_protocol.name, "forest": forest_protocol.name}
            records.append(parts | {"pairs": len(test) // 2} | compute_scores(test["label"], probability))
    return pd.DataFrame(records)
