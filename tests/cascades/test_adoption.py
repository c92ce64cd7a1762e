import numpy as np
import pandas as pd
import pytest

from uptake.cascades.adoption import tabulate_adoption
from uptake.cascades.design import FEATURE_COLUMNS
from uptake.cascades.exposure_table import ExposureSummary, ExposureTable, SplitCounts


def tabulate_example(protocol):
    """60 positives, and 60 negatives that represent 600."""
    rows = pd.DataFrame({"label": [1] * 60 + [0] * 60, "active": [1] * 20 + [2] * 40 + [1] * 50 + [2] * 10})
    rows = rows.assign(user=range(120), topic=range(120), split="test", delay=np.linspace(0, 100, 120))
    rows["has_link"] = [0, 1, 1, np.nan] * 30
    counts = {"test": SplitCounts(60, 600, True, 10, 60, 0)}
    left_out = {name: "absent" for name in FEATURE_COLUMNS if name not in rows}
    summary = ExposureSummary(protocol, "all", 24, "2024-01-01", counts=counts, left_out=left_out)
    return tabulate_adoption(ExposureTable(rows, summary), seed=0).set_index("measure")


def test_strict_reweights_to_natural_ratio():
    bins = tabulate_example("strict")
    assert bins.loc["active", "probability"].tolist() == pytest.approx([20 / 520, 40 / 140])
    assert bins.loc["delay", "high"].tolist() == pytest.approx(range(5, 101, 5))
    assert not bins.loc["delay", "reliable"].any()


def test_published_uses_sample_shares():
    bins = tabulate_example("published")
    assert bins.loc["active", "probability"].tolist() == pytest.approx([20 / 70, 40 / 50])
    assert bins.loc["active", "standard_error"].iloc[1] == pytest.approx((0.8 * 0.2 / 50) ** 0.5)


def test_unknown_flags_have_no_bin():
    assert tabulate_example("strict").loc["has_link", ["low", "rows"]].to_numpy().tolist() == [[0, 30], [1, 60]]
