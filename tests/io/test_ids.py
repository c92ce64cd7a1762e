import pandas as pd
import pytest

from tests.io.assertions import has_note, list_rows
from uptake import UptakeError, read_log
from uptake.io.writing import write_log

HEADER = "user,source,topic,time\n"


def test_user_column_shares_ids_with_sources_over_all_files(read_content):
    header = "user_id,screen_name,source,topic,time\n"
    log = read_content(header + "1,ann,,x,1\n", header + "2,bob,ann,x,2\n")
    assert list(log.users) == ["ann", "bob"]
    assert log.ignored_columns == ("user_id",)
    assert list(read_content(header + "1,ann,,x,1\n2,bob,1,x,2\n").users) == ["1", "2"]


def test_named_source_column_precedes_app_column(read_content):
    header = "user_id,screen_name,retweeted_screen_name,source,hashtag,time\n"
    assert list(read_content(header + "1,ann,,web,x,1\n2,bob,ann,web,x,2\n").users) == ["ann", "bob"]


def test_different_id_spaces_are_refused(read_content, write_file):
    names, numbers = (HEADER + "".join(f"{user},,x,1\n" for user in users) for users in ("abc", "123"))
    with pytest.raises(UptakeError, match=r"are numbers, such as '1'.*sources are names, such as 'ann'"):
        read_content(numbers + "4,ann,x,2\n5,bob,x,3\n")
    with pytest.raises(UptakeError, match=r"users of day0 are names.*users of day1 are numbers"):
        read_content(names, numbers)
    with pytest.raises(UptakeError, match="followers in follows are numbers"):
        read_content(names, follows=write_file("follower,followee\n1,2\n2,3\n", "follows"))
    with pytest.raises(UptakeError, match="No follower or followee"):
        read_content(names, follows=write_file("follower,followee\nx,y\n", "follows"))


def test_device_column_can_be_switched_off(read_content):
    content, follows = HEADER + "a,web,x,1\nb,iPhone,x,2\n", pd.DataFrame({"follower": ["a"], "followee": ["b"]})
    with pytest.raises(UptakeError, match="an app"):
        read_content(content, follows=follows)
    assert list(read_content(content, follows=follows, columns={"source": None}).users) == ["a", "b"]


def test_case_counts_except_in_screen_names(read_content):
    rows = "Ann,,x,1\nBob,ann,x,2\n"
    assert list(read_content(HEADER + rows).users) == ["Ann", "Bob", "ann"]
    assert list(read_content(HEADER.replace("user", "screen_name") + rows).users) == ["Bob", "ann"]
    assert list(read_content(HEADER + rows.replace("ann", "@ANN")).users) == ["Bob", "ann"]
    assert list(read_content(HEADER + "ann,Bob,x,1\nbob,Ann,x,2\n").users) == ["ann", "bob"]
    assert list(read_content(HEADER + "@a,,x,1\n@b,@a,x,2\n").users) == ["@a", "@b"]


def test_ids_written_as_floats(read_content, write_file):
    assert list(read_content(HEADER + "1,,x,1\n2,1.0,x,2\n", HEADER + "3,1,x,3\n").users) == ["1", "2", "3"]
    assert list(read_content(HEADER + "1.0,,x,1\n2,1.0,x,2\n").users) == ["1.0", "2"]
    follows = write_file("2.0 1.0\n", "follows")
    log = read_content(HEADER + "1,,x,1\n", follows=follows, columns={"follower": 0, "followee": 1})
    assert list(log.users) == ["1", "2"]


def test_long_integers_with_gaps_stay_exact(read_content):
    large = 1380242611781386245
    frame = pd.DataFrame({"user": [large, 1], "source": pd.array([None, large]), "topic": 5, "time": [1, 2]})
    for log in (read_content(frame.to_parquet()), read_content(frame.to_json(orient="records")), read_log(frame)):
        assert list_rows(log) == [(str(large), "", "5", 1), ("1", str(large), "5", 2)]


def test_rounded_ids_are_refused(read_content):
    content = HEADER + "1.3E+18,,x,1\n"
    with pytest.raises(UptakeError, match=r"Line 2 .*'1.3E\+18'.*--scientific-ids"):
        read_content(content)
    assert list(read_content(content, scientific_ids=True).users) == ["1.3E+18"]
    for inexact in (pd.Series([1.3e18]), pd.Series(["a", 1.3e18]), pd.Series([2**25], dtype="float32")):
        with pytest.raises(UptakeError, match="cannot hold"):
            read_log(pd.DataFrame({"user": inexact, "source": None, "topic": "x", "time": 1}))


def test_mixed_id_types():
    frame = pd.DataFrame({"user": [7, " 007", 8.0], "source": None, "topic": "x", "time": 1})
    assert list(read_log(frame).users) == ["007", "7", "8"]


@pytest.mark.parametrize("mark", ["NA", "#N/A", "null", "\\N", "-1"])
def test_mark_is_no_source_user_or_topic(read_content, mark):
    log = read_content(f"{HEADER}a,{mark},x,1\nb,a,x,2\n", HEADER + "c,,x,3\n")
    assert list(log.users) == ["a", "b", "c"]
    assert has_note(log, f"{mark!r}, read as empty")
    for row, role in ((f"{mark},{mark},x,1", "user"), (f"a,,{mark},1", "topic")):
        with pytest.raises(UptakeError, match=f"as its {role}. That marks a missing value"):
            read_content(HEADER + row)


def test_account_named_na(read_content):
    reposted = HEADER + "a,,x,1\nb,NA,x,2\n"
    assert list_rows(read_content(reposted, HEADER + "NA,,x,0\n"))[-1] == ("b", "NA", "x", 2)
    assert "NA" in read_content(reposted, no_source="").users
    assert list_rows(read_content(HEADER + "NA,?,null,1\n", missing_values=["?"])) == [("NA", "", "null", 1)]
    written_by_r = '"user","source","topic","time"\n"NA",NA,"NA",1\n"b","NA","NA",2\n'
    assert list_rows(read_content(written_by_r)) == [("NA", "", "NA", 1), ("b", "NA", "NA", 2)]


def test_no_source_option(read_content):
    assert list(read_content(HEADER + "a,0,x,1\nb,a,x,2\n", no_source="0").users) == ["a", "b"]


def test_mark_in_follows(read_content):
    with pytest.raises(UptakeError, match="'NA' as its followee"):
        read_content(HEADER + "a,,x,1\n", follows=pd.DataFrame({"follower": ["a"], "followee": ["NA"]}))


@pytest.mark.parametrize("name", ["log.csv", "log.tsv.gz", "log.parquet"])
def test_converted_log_is_read_verbatim(tmp_path, name):
    frame = pd.DataFrame(
        {
            "user": ["1.0", "2.0", "1.3E+18", "3.0"],
            "source": ["NA", "@bob", "bob", "#N/A"],
            "topic": ["#Foo", "foo", "null", '["a", "b"]'],
            "time": pd.to_datetime(range(4), unit="s", utc=True).as_unit("us"),
            "has_link": pd.array([True, None, True, True]),
        }
    )
    write_log(frame, tmp_path / name)
    pd.testing.assert_frame_equal(read_log(tmp_path / name).to_frame(), frame)


def test_rare_word_is_no_mark(read_content):
    common = "".join(f"u{index},,x,{index}\n" for index in range(1000))
    log = read_content(HEADER + common + "nan,u1,null,5\n")
    assert ("nan", "u1", "null", 5) in list_rows(log)
