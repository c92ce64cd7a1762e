import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from uptake.data.id_table import IdTable, argsort_strings

EDGE_CASES = ["", "é", "日本", "a", "a\0", "\0a", "\0", "a" * 8, "a" * 9, "a" * 16, "a" * 299, "a" * 300, "a" * 7 + "b"]


def to_arrow(strings):
    return pa.array(strings, pa.large_string())


@pytest.fixture(scope="module")
def strings():
    """Enough strings to force rehashing and collisions of the 32-bit hash."""
    numbers = np.random.default_rng(0).integers(10 ** np.arange(1, 19), size=(25_000, 18)).ravel()
    return [*EDGE_CASES, *map(str, numbers), *EDGE_CASES]


def test_codes_match_pandas(strings):
    table, (codes, distinct) = IdTable(), pd.factorize(pd.Series(strings, dtype="str"))
    column = to_arrow(strings)
    parts = (column[:0], column[:1], pa.chunked_array([column[1:70_000], column[70_000:]]))
    assert np.array_equal(np.concatenate([table.insert_strings(part) for part in parts]), codes)
    assert table.values.to_pylist() == list(distinct)


def test_find_codes_does_not_insert(strings):
    table = IdTable()
    assert list(table.find_codes(to_arrow([""]))) == [-1]
    table.insert_strings(to_arrow(strings[::2]))
    assert np.array_equal(table.find_codes(to_arrow(strings)), pd.Index(strings[::2]).unique().get_indexer(strings))
    assert len(table.values) == len(set(strings[::2]))


def test_argsort_is_bytewise(strings):
    for subset in ([], [""], strings):
        assert [subset[index] for index in argsort_strings(to_arrow(subset))] == sorted(subset, key=str.encode)
