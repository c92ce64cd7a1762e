import numpy as np
import pandas as pd
import pytest

from uptake.durations import Cell
from uptake.spans.cells import CellTable
from uptake.spans.correlation import compute_correlation_gains, compute_correlations
from uptake.spans.design import UNCONSTRAINED_CELL


def correlate_values(values, label):
    return compute_correlations(CellTable(pd.DataFrame({"NAN": values, "label": label}), None, None))


def test_binned_r_separates_zero_and_omits_small_bins():
    sizes, positives = [100, 50, 30, 29], [20, 25, 27, 0]
    values = np.repeat([0, 1, 5, 9], sizes)
    label = np.concatenate([np.arange(size) < count for size, count in zip(sizes, positives, strict=True)])
    row = correlate_values(values, label).iloc[0]
    assert row["r"] == pytest.approx(np.corrcoef(values, label)[0, 1])
    assert row["binned_r"] == pytest.approx(np.corrcoef([0, 1, 5], [0.2, 0.5, 0.9])[0, 1])


def test_continuous_values_use_quantile_bins():
    rng = np.random.default_rng(1)
    values = pd.Series(np.append(np.zeros(5000), rng.exponential(size=2000)))
    label = pd.Series(rng.random(7000) < 0.3 + 0.2 * np.tanh(values))
    bins = pd.qcut(values[values > 0], 20, labels=False).reindex(values.index, fill_value=-1)
    expected = values.groupby(bins).mean().corr(label.groupby(bins).mean())
    assert correlate_values(values, label)["binned_r"][0] == pytest.approx(expected)


def test_undefined_reference_is_noted():
    label = np.arange(120) % 7 < 3
    cells = {
        Cell(8, 8): correlate_values(np.arange(120) % 3, label),
        UNCONSTRAINED_CELL: correlate_values(np.ones(120), label),
    }
    gains = compute_correlation_gains(cells, UNCONSTRAINED_CELL).query("measure == 'NAN'")
    assert gains["r_gain"].isna().all()
    assert list(gains["note"]) == ["in the reference cell the measure has one value", "the measure has one value"]
