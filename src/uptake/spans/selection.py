"""Select each model's best cell, where the data suffices."""

import pandas as pd

from uptake.durations import Cell
from uptake.sampling.protocols import PROTOCOLS, is_insufficient

MODEL_COLUMNS = ["features", "classifier"]
CELL_COLUMNS = list(Cell._fields)


def has_sufficient_data(scores: pd.DataFrame) -> pd.Series:
    """Test, per row of one protocol and filter, whether every held-out split of its cell is large enough."""
    is_sufficient = ~is_insufficient(scores["pairs"], scores["topics"])
    return is_sufficient.groupby([scores[column] for column in CELL_COLUMNS]).transform("all")


def rank_cells(scores: pd.DataFrame) -> pd.DataFrame:
    """Return the selection split's rows of one protocol and filter, best first. Ties go to the longer spans."""
    protocol = PROTOCOLS[scores["protocol"].iloc[0]]
    metric, is_selection_split = protocol.selection_metric, scores["split"] == protocol.selection_split
    eligible = scores[has_sufficient_data(scores) & is_selection_split & scores[metric].notna()]
    return eligible.sort_values([metric, *CELL_COLUMNS], ascending=False)


def mark_best(scores: pd.DataFrame) -> pd.DataFrame:
    """Add the column `best` to the scores of one protocol and filter: true on the rows of each model's best cell."""
    keys = MODEL_COLUMNS + CELL_COLUMNS
    best = rank_cells(scores).drop_duplicates(MODEL_COLUMNS).set_index(keys).index
    return scores.assign(best=scores.set_index(keys).index.isin(best))
