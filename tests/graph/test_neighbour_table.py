import math

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import uptake
from tests.random_logs import LOG_KINDS, generate_case
from tests.reference.spans import encode_times
from uptake.graph import neighbour_table


def list_expected_rows(reference, queries, cell):
    keys = zip(queries["user"], queries["topic"], encode_times(queries["time"]), strict=True)
    for query_index, (user, topic, time) in enumerate(keys):
        for neighbour, adopted_at in sorted(reference.find_active_neighbours(user, topic, time, *cell).items()):
            renewed_at = max(event for event in reference.ties[user][neighbour] if event <= adopted_at)
            repost_count = sum(event < time for event in reference.reposts[user].get(neighbour, ()))
            yield query_index, neighbour, adopted_at, renewed_at, repost_count


@pytest.mark.parametrize("kind", LOG_KINDS)
@pytest.mark.parametrize("cell", [(math.inf, math.inf), (6, 2), (1.5, 12)])
def test_table_matches_reference(kind, cell):
    case = generate_case(0, kind)
    queries = case.queries[::-1]
    table = uptake.list_active_neighbours(case.log, queries, *cell)
    assert list(table) == ["query_index", "neighbour", "adopted_at", "tie_renewed_at", "repost_count"]
    columns = [encode_times(table[name]) if name.endswith("_at") else table[name] for name in table]
    assert list(zip(*columns, strict=True)) == list(list_expected_rows(case.reference, queries, cell)) != []


def test_table_is_independent_of_block_size(monkeypatch):
    case = generate_case(0)
    expected = uptake.list_active_neighbours(case.log, case.queries)
    monkeypatch.setattr(neighbour_table, "_BLOCK_SIZE", 1)
    assert_frame_equal(uptake.list_active_neighbours(case.log, case.queries), expected)


def test_unknown_ids_and_empty_queries_give_empty_table():
    case = generate_case(0)
    expected = uptake.list_active_neighbours(case.log, case.queries)[:0]
    unknown = pd.DataFrame({"user": ["unknown", "u1"], "topic": ["1", "unknown"], "time": case.queries["time"].max()})
    assert_frame_equal(uptake.list_active_neighbours(case.log, unknown), expected)
    assert_frame_equal(uptake.list_active_neighbours(case.log, unknown[:0]), expected)
