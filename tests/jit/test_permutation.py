import numpy as np
import pytest
from scipy.stats import chisquare

from uptake.jit.permutation import permute_range


@pytest.mark.parametrize("size", [0, 1, 2, 255, 256, 257, 5000])
def test_slices_form_a_permutation(size):
    slices = [permute_range(size, 7, start, start + 100) for start in range(0, size + 1, 100)]
    assert sorted(np.concatenate(slices)) == list(range(size))


def test_first_two_elements_are_jointly_uniform():
    pairs = np.array([permute_range(6, key, 0, 2) for key in range(6000)])
    _, counts = np.unique(pairs, axis=0, return_counts=True)
    assert len(counts) == 30
    assert chisquare(counts).pvalue > 0.001
