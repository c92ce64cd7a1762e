import pandas as pd
import pytest

from uptake.spans.design import UNCONSTRAINED_CELL
from uptake.spans.selection import mark_best


def build_scores(validation, test=None, pairs=200, topics=30, protocol="strict"):
    """Build the scores of one model, from a value per cell and split."""
    splits = {"validation": validation, "test": test or validation} if protocol == "strict" else {"test": validation}
    rows = [
        {"tau_sus": tau_sus, "tau_fos": tau_fos, "split": split, "auc": value, "f1": 1 - value}
        for split, values in splits.items()
        for (tau_sus, tau_fos), value in values.items()
    ]
    return pd.DataFrame(rows).assign(protocol=protocol, features="NAN", classifier="rf", pairs=pairs, topics=topics)


def get_best_cells(scores):
    return {tuple(cell) for cell in mark_best(scores).query("best")[["tau_sus", "tau_fos"]].to_numpy()}


def test_strict_selects_on_validation_and_prefers_longer_spans():
    assert get_best_cells(build_scores({(8, 8): 0.7, (24, 8): 0.6}, test={(8, 8): 0.5, (24, 8): 0.9})) == {(8, 8)}
    assert get_best_cells(build_scores({(8, 72): 0.7, (24, 8): 0.7, (24, 16): 0.7})) == {(24, 16)}
    assert get_best_cells(build_scores({(8, 8): 0.7, UNCONSTRAINED_CELL: 0.7})) == {UNCONSTRAINED_CELL}


def test_published_selects_on_test_f1():
    assert get_best_cells(build_scores({(8, 8): 0.7, (24, 8): 0.6}, protocol="published")) == {(24, 8)}


@pytest.mark.parametrize("sizes", [{"pairs": [200, 199]}, {"topics": [29, 30]}])
def test_insufficient_split_gives_no_best_cell(sizes):
    assert get_best_cells(build_scores({(8, 8): 0.7}, **sizes)) == set()
