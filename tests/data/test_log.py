import json

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import uptake
from tests.random_logs import LOG_KINDS, generate_case
from tests.reference.spans import encode_times


@pytest.mark.parametrize("hours", [1, 40])
def test_rows_are_unique_and_sorted(hours):
    case = generate_case(0, hours=hours)
    frame = case.log.to_frame()
    rows = zip(encode_times(frame["time"]), frame["topic"], frame["user"], frame["source"].fillna(""), strict=True)
    assert list(rows) == case.reference.rows
    assert case.log.duplicates == len(case.frame) - len(frame) > 0
    assert case.log.get_percentile_time(70) == case.reference.rows[len(frame) * 7 // 10][0]


@pytest.mark.filterwarnings("ignore:.*unavailable")
@pytest.mark.parametrize("kind", LOG_KINDS)
def test_save_and_open_round_trip(kind, tmp_path):
    case = generate_case(0, kind)
    log = uptake.read_log(case.frame.assign(has_link=case.frame["topic"] < "4"), case.follows)
    generate_case(1, "timed follows").log.save(tmp_path)
    log.save(tmp_path)
    opened = uptake.Log.open(tmp_path)
    assert (opened.duplicates, opened.has_follows) == (log.duplicates, log.has_follows)
    assert opened.has_untimed_follows == (kind != "reposts")
    assert_frame_equal(opened.to_frame(), log.to_frame())
    assert_frame_equal(uptake.measure(opened, case.queries), uptake.measure(log, case.queries))
    assert_frame_equal(uptake.sample(opened), uptake.sample(log))


def test_incomplete_or_outdated_index_is_refused(tmp_path):
    with pytest.raises(uptake.UptakeError, match="no complete index"):
        uptake.Log.open(tmp_path)
    (tmp_path / "log.json").write_text(json.dumps({"layout": "other"}))
    with pytest.raises(uptake.UptakeError, match="Rebuild it"):
        uptake.Log.open(tmp_path)


@pytest.mark.parametrize("study", ["sample", "sweep", "exposures", "influence_test", "fit"])
def test_studies_require_ties(study):
    log = uptake.read_log(pd.DataFrame({"user": ["a", "b"], "source": [None, "b"], "topic": "x", "time": [1, 2]}))
    assert uptake.measure(log, log.to_frame()).sum(axis=None) == 0
    with pytest.raises(uptake.UptakeError, match="no ties"):
        getattr(uptake, study)(log)


def test_flags_of_simultaneous_rows():
    frame = pd.DataFrame({"user": "a", "source": "b", "topic": ["y", "x"], "time": 5, "has_link": [True, False]})
    rows = uptake.read_log(frame).to_frame()
    assert dict(zip(rows["topic"], rows["has_link"], strict=True)) == {"x": False, "y": True}


def test_log_shares_no_memory_with_frame():
    time = pd.to_datetime([1, 1, 2], unit="s", utc=True).as_unit("us")
    frame = pd.DataFrame({"user": ["c", "b", "a"], "source": "a", "topic": "x", "time": time})
    log = uptake.read_log(frame)
    assert list(frame["user"]) == ["c", "b", "a"]
    before = log.to_frame().copy()
    frame.loc[2, "time"] = frame.loc[0, "time"]
    pd.testing.assert_frame_equal(log.to_frame(), before)


@pytest.mark.parametrize(
    ("columns", "expected_users", "expected_topics"),
    [(("screen_name", "hashtag"), [1, 1, 1, 0, -1], [0, 0, 0]), (("user", "topic"), [1, -1, 1, 0, -1], [0, -1, 0])],
)
def test_lookup_normalises_as_the_log_did(columns, expected_users, expected_topics, tmp_path):
    frame = pd.DataFrame({columns[0]: ["12", "bob"], "source": "12", columns[1]: "foo", "time": 1})
    uptake.read_log(frame).save(tmp_path)
    log = uptake.Log.open(tmp_path)
    assert log.encode_users([" bob", "Bob", "@BOB", "12.0", "cy"]).tolist() == expected_users
    assert log.encode_topics(["foo", "FOO", "#Foo"]).tolist() == expected_topics


def test_query_without_id_is_refused():
    log = uptake.read_log(pd.DataFrame({"user": ["a"], "source": "b", "topic": "x", "time": 1}))
    with pytest.raises(uptake.UptakeError, match="Row 1 of the queries has nothing as its user"):
        uptake.measure(log, pd.DataFrame({"user": ["a", None], "topic": "x", "time": 1}))
