import math
import runpy
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import uptake
from tests.random_logs import generate_case
from uptake.errors import PluginError
from uptake.measures.registry import BUILTIN_MEASURES, get_measure, get_registered_measures


def count_active(log, queries, tau_sus, tau_fos):
    active = uptake.list_active_neighbours(log, queries, tau_sus, tau_fos)
    return np.bincount(active["query_index"], minlength=len(queries))


def measure_with(function, queries=None):
    case = generate_case(0)
    uptake.register_measure("custom", function)
    return uptake.measure(case.log, case.queries if queries is None else queries, measures="custom")["custom"]


def test_registered_measure_matches_builtin():
    case = generate_case(0)
    uptake.register_measure("custom", count_active)
    queries = case.queries.sample(frac=1, random_state=0)
    table = uptake.measure(case.log, queries, "6h", "2h", measures=["CUSTOM", "PNE", "NAN"])
    assert list(table) == ["custom", "PNE", "NAN"]
    assert table["custom"].equals(table["NAN"])
    assert tuple(uptake.measure(case.log, queries)) == BUILTIN_MEASURES


def test_function_receives_normalized_queries_and_hours():
    calls = []
    uptake.register_measure("custom", lambda *arguments: calls.append(arguments) or [0, 0])
    queries = pd.DataFrame({"user": [" u1", "unknown"], "topic": [1, 99], "time": "2024-03-02", "label": 1}, [7, 7])
    uptake.measure(generate_case(0).log, queries, "2d", "inf", measures="custom")
    ((_, received, *spans),) = calls
    time = pd.Timestamp("2024-03-02", tz="UTC")
    assert_frame_equal(received, pd.DataFrame({"user": ["u1", "unknown"], "topic": ["1", "99"], "time": time}))
    assert spans == [48, math.inf]


def test_function_cannot_modify_other_queries():
    def overwrite_queries(log, queries, tau_sus, tau_fos):
        queries.loc[:, "user"] = "u0"
        queries["time"].array[:] = queries["time"].min()
        return np.zeros(len(queries))

    case = generate_case(0)
    queries = case.queries.copy()
    uptake.register_measure("overwrite", overwrite_queries)
    uptake.register_measure("custom", count_active)
    table = uptake.measure(case.log, queries, measures=["overwrite", "custom", "NAN"])
    assert_frame_equal(queries, case.queries)
    assert table["custom"].equals(uptake.measure(case.log, queries)["NAN"])


@pytest.mark.parametrize(
    "convert",
    [
        list,
        lambda values: values.sort_values(),
        lambda values: values.set_axis(["u"] * len(values)),
        lambda values: values.astype("Int64"),
        lambda values: values.astype(object),
        lambda values: values.astype("category"),
        lambda values: values.to_numpy(np.float32),
    ],
)
def test_result_types_are_equivalent(convert):
    actual = measure_with(lambda log, queries, *spans: convert(queries["time"].dt.hour))
    assert actual.tolist() == generate_case(0).queries["time"].dt.hour.tolist()


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        (None, "found NoneType"),
        (1.0, "found float"),
        ([1, 2], "each of 3 queries, found length 2"),
        (np.zeros((3, 2)), r"shape \(3, 2\)"),
        ([1, math.nan, 2], "NaN for user 'u"),
        ([1, None, 2], "NaN"),
        (pd.array([True, None, False]), "NaN"),
        ([1, math.inf, 2], "infinity"),
        (["1", "2", "3"], "expected numbers"),
        (pd.to_timedelta([1, 2, 3]), "expected numbers"),
    ],
)
def test_invalid_result_raises(result, cause):
    with pytest.raises(PluginError, match=f"'custom'.*{cause}"):
        measure_with(lambda *arguments: result, generate_case(0).queries[:3])


def test_exception_names_measure_and_line():
    with pytest.raises(PluginError, match=r"'custom' failed.*test_registry.py, line \d+.*KeyError: 'party'") as caught:
        measure_with(lambda log, queries, *spans: queries["party"])
    assert isinstance(caught.value.__cause__, KeyError)


def test_empty_queries_skip_function():
    assert measure_with(lambda *arguments: 1 / 0, generate_case(0).queries[:0]).empty


@pytest.mark.parametrize("name", ["nan", "All", "recency", "Label", "NA", "a+b", "a/b", "..", "a b", "", "1st", None])
def test_invalid_name_raises(name):
    with pytest.raises(uptake.UptakeError, match="measure"):
        uptake.register_measure(name, count_active)
    assert tuple(get_registered_measures())[: len(BUILTIN_MEASURES)] == BUILTIN_MEASURES
    assert name not in get_registered_measures()


@pytest.mark.parametrize("function", [None, lambda log, queries: 0])
def test_invalid_function_raises(function):
    with pytest.raises(uptake.UptakeError, match=r"'custom' needs a function\(log, queries, tau_sus, tau_fos\)"):
        uptake.register_measure("custom", function)


def test_registering_again_replaces_entry():
    uptake.register_measure("Custom", lambda *arguments: 1 / 0)
    assert measure_with(count_active).any()
    assert "Custom" not in get_registered_measures()


def test_entry_records_description_and_file(tmp_path):
    file = tmp_path / "plugin.py"
    file.write_text("import uptake\nuptake.register_measure('custom', lambda *arguments: 0, description='a count')")
    runpy.run_path(str(file))
    assert (get_measure("custom").description, get_measure("custom").source_file) == ("a count", file.resolve())


def test_registry_imports_no_heavy_module():
    code = "import sys, uptake; uptake.register_measure('a', print); assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
