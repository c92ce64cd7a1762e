import numpy as np
import pytest
from statsmodels.stats.meta_analysis import combine_effects
from statsmodels.stats.multitest import multipletests

from uptake.stats.heterogeneity import adjust_p_values, compute_equality_p_value


@pytest.mark.parametrize("count", [2, 5])
def test_equality_p_value_matches_statsmodels(count):
    rng = np.random.default_rng(count)
    estimates, errors = 2 * rng.normal(size=count), rng.uniform(0.2, 1, count)
    expected = combine_effects(estimates, errors**2).test_homogeneity().pvalue
    assert compute_equality_p_value(estimates, errors) == pytest.approx(expected)


def test_adjusted_p_values_match_statsmodels():
    p_values = np.random.default_rng(0).uniform(size=12) ** 3
    assert adjust_p_values(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])
