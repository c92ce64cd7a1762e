import pandas as pd
import pytest

from uptake import Log, UptakeError, read_log

ROWS = pd.DataFrame({"handle": ["ann", "bob", "cy"], "source": [None, "ann", "ann"], "hashtag": "foo", "time": 1})
USERS = "name,party,age,is_verified,zip\n@Bob,R,40,true,01234\nAnn,NA,30,False,99999\nbob,R,40,true,01234\nzed,D,1,,\n"


def test_attributes_align_with_ids_and_are_saved(write_file, tmp_path):
    topics = pd.DataFrame({"is_new": [True]}, index=["#Foo"])
    log = read_log(ROWS, user_attributes=write_file(USERS), topic_attributes=topics)
    expected = {
        "party": [None, "R", None],
        "age": [30, 40, None],
        "is_verified": pd.array([False, True, None]),
        "zip": ["99999", "01234", None],
    }
    log.save(tmp_path / "index")
    for actual in (log, Log.open(tmp_path / "index")):
        pd.testing.assert_frame_equal(actual.user_attributes, pd.DataFrame(expected, log.users))
        assert actual.topic_attributes["is_new"].to_dict() == {"foo": True}


def test_no_attributes_by_default():
    assert read_log(ROWS).user_attributes.shape == (3, 0)


def test_row_numbers_are_not_ids(write_file):
    path = write_file(pd.DataFrame({"user": ["bob", "cy"], "party": ["R", "D"]}).to_csv())
    assert read_log(ROWS, user_attributes=path).user_attributes["party"].dropna().to_dict() == {"bob": "R", "cy": "D"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,party\n1,R\n", "has '1', and the log has 'ann'"),
        ("user,party\nann,R\nANN,D\n", "Line 3 .* same user with other values"),
        ("user\nann\n", "a column for each attribute"),
        ("user,a,a\nann,1,2\n", "Two columns"),
    ],
)
def test_invalid_attributes(write_file, content, message):
    with pytest.raises(UptakeError, match=message):
        read_log(ROWS, user_attributes=write_file(content))
