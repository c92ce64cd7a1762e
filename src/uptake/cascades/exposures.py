"""`exposures`: the cascade study's rows, with their measures."""

import warnings
from typing import Any

import pandas as pd

from uptake.cascades.design import DEFAULT_HORIZON
from uptake.cascades.diagnostics import validate_cutoff
from uptake.cascades.exposure_table import draw_exposure_table
from uptake.cascades.sampler import ExposureSampler, SamplingOptions
from uptake.data.log import NO_SOURCES, Log
from uptake.durations import Duration
from uptake.graph.backends import LOUVAIN_BACKENDS
from uptake.graph.communities import find_communities
from uptake.sampling.protocols import MAX_PAIRS
from uptake.validation import validate_choice, validate_integer


def exposures(
    log: Log,
    split_at: Any = None,
    protocol: str = "strict",
    filter: str = "all",
    horizon: Duration = DEFAULT_HORIZON,
    seed: int = 0,
    max_pairs: int | None = MAX_PAIRS,
    *,
    louvain: str = "auto",
    cores: int | None = None,
) -> pd.DataFrame:
    """Sample exposures, the times at which a user's neighbour adopts a topic, half of which end in adoption.

    Parameters
    ----------
    log : Log
        A log with ties.
    split_at : time, optional
        The cutoff. Earlier ties form the graph, and topics that begin at or after it are studied. The default is the
        time of the row 75% of the way through the log.
    protocol : {"strict", "published"}
        Under ``"strict"``, every exposure is a row, and topics are split by time. Under ``"published"``, a user's
        last exposure to a topic is a row, and rows are split at random.
    filter : str
        The users who can be sampled: ``"all"``, ``"R<n>"`` (at least n reposts) or ``"H<n>"`` (at least n topics).
    horizon : float or str
        Under ``"strict"``, the time within which an adoption must follow an exposure: hours, or text such as ``"7d"``.
    seed : int
        The seed of the sample and of the communities.
    max_pairs : int or None
        The maximum number of positives over both splits. None keeps all.
    louvain : {"auto", "networkit", "python-louvain"}
        The back end that finds communities.
    cores : int, optional
        The number of threads. It does not change the result.

    Returns
    -------
    pandas.DataFrame
        Rows in time order, with ``user``, ``topic``, ``time``, ``label``, ``split`` and the measures. ``attrs`` holds
        ``split_at``, the ``counts`` of each split with its natural ratio, the columns ``left_out`` with the reason,
        the ``louvain`` back end and the ``modularity``.

    Raises
    ------
    UptakeError
        If an option is invalid, the log has no ties, or `split_at` leaves no graph or no topics.

    References
    ----------
    Kumar, Guo, Aleali and Shakarian (2016), "An Empirical Evaluation Of Social Influence Metrics", arXiv:1607.00720.

    Examples
    --------
    >>> import uptake
    >>> rows = [("v", "u", "old", 0), ("w", "u", "old", 0), ("u", None, "new", 7200), ("v", "u", "new", 9000)]
    >>> log = uptake.read_log(pd.DataFrame(rows, columns=["user", "source", "topic", "time"]))
    >>> exposures(log, split_at=3600, protocol="published")[["user", "topic", "label", "active", "cascade_size"]]
      user topic  label  active  cascade_size
    0    v   new      1       1             1
    1    w   new      0       1             1
    """
    log.require_ties()
    louvain = validate_choice(louvain, LOUVAIN_BACKENDS, "Louvain back end")
    max_pairs = None if max_pairs is None else validate_integer(max_pairs, "max_pairs", minimum=1)
    options = SamplingOptions.parse(log, split_at, protocol, filter, horizon)
    validate_cutoff(log, options)
    sampler = ExposureSampler(log, options)
    communities = find_communities(sampler.population.graph, louvain, seed)
    table = draw_exposure_table(sampler, communities.membership, 1, max_pairs, seed, cores)
    frame = table.to_frame().drop(columns=["fold", "ratio"])
    frame.attrs |= {"louvain": communities.backend, "modularity": communities.modularity}
    if not log.has_sources:
        warnings.warn(f"path_length is unavailable (NaN): {NO_SOURCES}.", stacklevel=2)
    if dropped_count := sum(counts.short_of_negatives for counts in table.summary.counts.values()):
        warnings.warn(f"There are too few negatives, so {dropped_count:,} positives were left out.", stacklevel=2)
    if frame.empty:
        warnings.warn(table.summary.note, stacklevel=2)
    return frame
