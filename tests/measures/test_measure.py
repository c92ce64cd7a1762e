import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import uptake
from tests.random_logs import LOG_KINDS, generate_case, to_timestamp
from tests.reference.spans import TEN_MEASURES, TWELVE_MEASURES, ReferenceLog

CELLS = [(math.inf, math.inf), (6, 2), (1.5, 12), (0.5, 0.5), (math.inf, 3), (4, math.inf)]
CONSTANTS = {"sigma": 3, "gamma": 12}


def assert_close(actual, expected):
    assert_frame_equal(actual, expected, check_dtype=False, rtol=1e-8, atol=0)


@pytest.mark.parametrize("kind", LOG_KINDS[:3])
@pytest.mark.parametrize(("seed", "cell"), list(enumerate(CELLS)))
def test_measures_match_reference(kind, seed, cell):
    case = generate_case(seed, kind)
    expected = case.reference.measure(case.queries, *cell, **CONSTANTS)
    assert expected["NAN"].any()
    assert_close(uptake.measure(case.log, case.queries, *cell, **CONSTANTS), expected)


def test_high_degree_user_matches_reference():
    case = generate_case(7, row_count=2500, user_count=300, topic_count=5)
    hub = case.frame.assign(user="hub", source=case.frame["user"])[:600]
    frame = pd.concat([case.frame, hub, case.frame[:900].assign(source="hub")])
    queries = pd.concat([case.queries, case.queries[:5].assign(user="hub")], ignore_index=True)
    expected = ReferenceLog(frame).measure(queries, 20, 10, **CONSTANTS)
    assert_close(uptake.measure(uptake.read_log(frame), queries, 20, 10, **CONSTANTS), expected)


def test_triad_lookup_matches_reference():
    case = generate_case(8, row_count=3000, user_count=40, topic_count=2)
    assert case.frame.value_counts(["user", "topic"]).iloc[2] > 64
    expected = case.reference.measure(case.queries, 8, 8, **CONSTANTS, names=TEN_MEASURES)
    assert_close(uptake.measure(case.log, case.queries, 8, 8, **CONSTANTS, measures=TEN_MEASURES), expected)


@pytest.mark.parametrize("kind", LOG_KINDS[:2])
@pytest.mark.parametrize("cell", [(math.inf, math.inf), (12, 3), (3, 12), (20, 20)])
def test_many_queries_per_user_match_reference(kind, cell):
    """Cycles form and break within a segment, and some active neighbours' ties have expired."""
    case = generate_case(3, kind, row_count=700, user_count=30, topic_count=4)
    users = case.frame["user"].value_counts().index[:2]
    rng = np.random.default_rng(0)
    times = to_timestamp(rng.integers(100, size=200) / 2)
    queries = pd.DataFrame({"user": rng.choice(users, 200), "topic": rng.choice(list("0123"), 200), "time": times})
    expected = case.reference.measure(queries, *cell, **CONSTANTS, names=TEN_MEASURES)
    assert expected["ACR"].nunique() > 10
    assert_close(uptake.measure(case.log, queries, *cell, **CONSTANTS, measures=TEN_MEASURES), expected)


@pytest.mark.parametrize("gamma", [0, 2.5, math.inf])
def test_hub_thresholds(gamma):
    case = generate_case(0, "timed follows")
    expected = case.reference.measure(case.queries, 8, 8, 3, gamma, ["HUB"])
    assert_close(uptake.measure(case.log, case.queries, 8, 8, 3, gamma, "HUB"), expected)


def test_single_query_matches_batch():
    case = generate_case(9, row_count=3000, user_count=1000, topic_count=1)
    combined = uptake.measure(case.log, case.queries, measures=TEN_MEASURES)
    selected = [combined["NAN"].idxmax()]
    assert_frame_equal(
        uptake.measure(case.log, case.queries.loc[selected], measures=TEN_MEASURES), combined.loc[selected]
    )


@pytest.mark.parametrize("name", TWELVE_MEASURES)
def test_single_measure_matches_combined(name):
    case = generate_case(0)
    combined = uptake.measure(case.log, case.queries, 10, 10, **CONSTANTS)
    assert combined[name].any()
    assert_frame_equal(
        uptake.measure(case.log, case.queries, 10, 10, **CONSTANTS, measures=name.lower()), combined[[name]]
    )


def test_repost_measures_unavailable_without_sources():
    case = generate_case(0, "no sources")
    unavailable = ["PRR", "CLT", "CLC", "HUB", "MUR"]
    with pytest.warns(UserWarning, match=f"{', '.join(unavailable)} are unavailable"):
        actual = uptake.measure(case.log, case.queries, 6, 6, **CONSTANTS)
    assert_close(
        actual, case.reference.measure(case.queries, 6, 6, **CONSTANTS).assign(**dict.fromkeys(unavailable, np.nan))
    )


def test_documented_example():
    page = (Path(__file__).parents[2] / "docs/method.md").read_text(encoding="utf-8")
    section = page.split("## A worked case")[1].split("\n## ")[0]
    rows, values = (
        [[cell.strip() for cell in line.split("|")[1:-1]] for line in block.splitlines()[2:]]
        for block in section.split("\n\n")
        if block.startswith("|")
    )
    frame = pd.DataFrame([row[:4] for row in rows], columns=["hour", "user", "source", "topic"])
    log = uptake.read_log(frame.assign(time=to_timestamp(frame["hour"].astype(float))))
    query = pd.DataFrame({"user": ["v"], "topic": ["x"], "time": [to_timestamp(20)]})
    actual = uptake.measure(log, query, tau_sus=10, tau_fos=6, sigma=2, gamma=3).iloc[0]
    assert actual.to_dict() == pytest.approx({row[0]: float(row[1]) for row in values}, abs=5e-4)


@pytest.mark.parametrize("kind", LOG_KINDS[:2])
@pytest.mark.parametrize("hour", [10, 25.5])
def test_future_rows_are_ignored(kind, hour):
    case, now = generate_case(1, kind), to_timestamp(hour)
    queries = case.queries.assign(time=now)
    follows = None if case.follows is None else case.follows[~(case.follows["time"] >= now)]
    past = uptake.read_log(case.frame[case.frame["time"] < now], follows)
    assert (case.frame["time"] == now).any()
    assert_frame_equal(
        uptake.measure(past, queries, 8, 8, **CONSTANTS), uptake.measure(case.log, queries, 8, 8, **CONSTANTS)
    )


def test_invariant_to_order_and_cores():
    case = generate_case(2)
    queries = pd.concat([case.queries] * 40, ignore_index=True)
    shuffled = uptake.read_log(case.frame.sample(frac=1, random_state=0))
    actual = uptake.measure(shuffled, queries.sample(frac=1, random_state=0), cores=3).sort_index()
    assert_frame_equal(actual, uptake.measure(case.log, queries, cores=1), check_exact=True)


def test_unknown_ids_and_empty_queries():
    case = generate_case(0)
    unknown = pd.DataFrame({"user": ["nobody", "u1"], "topic": ["1", "nothing"], "time": to_timestamp(30)})
    assert not uptake.measure(case.log, unknown).to_numpy().any()
    assert uptake.measure(case.log, unknown[:0], measures=TEN_MEASURES).shape == (0, 10)


def test_query_dtypes_are_equivalent():
    case = generate_case(0)
    queries = case.queries[:90]
    expected = uptake.measure(case.log, queries)
    seconds = (queries["time"] - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
    for other in (
        queries.assign(topic=queries["topic"].astype(int), time=seconds),
        queries.assign(user=queries["user"].astype("category"), time=queries["time"].astype(str)),
        queries.assign(user=queries["user"].astype(object), time=queries["time"].dt.tz_convert("Asia/Tokyo")),
    ):
        assert_frame_equal(uptake.measure(case.log, other), expected)


@pytest.mark.parametrize("storage", ["pyarrow", "python"])
def test_ids_are_normalized_and_missing_id_raises(storage):
    case = generate_case(0)
    users = case.queries["user"].astype(pd.StringDtype(storage))
    assert_frame_equal(
        uptake.measure(case.log, case.queries.assign(user=users + " ")), uptake.measure(case.log, case.queries)
    )
    with pytest.raises(uptake.UptakeError, match="nothing as its user"):
        uptake.measure(case.log, case.queries.assign(user=users.mask(users.index == 3)))


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"tau_sus": 0}, "tau_sus"), ({"measures": "NANA"}, "NANA"), ({"gamma": -1}, "gamma"), ({"cores": 0}, "cores")],
)
def test_invalid_argument_raises(options, cause):
    case = generate_case(0)
    with pytest.raises(uptake.UptakeError, match=cause):
        uptake.measure(case.log, case.queries, **options)
