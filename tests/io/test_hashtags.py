import json

import pandas as pd
import pyarrow as pa
import pytest

from tests.io.assertions import has_note
from uptake import UptakeError, read_log
from uptake.io.hashtags import extract_hashtags


def build_frame(**columns):
    frame = pd.DataFrame(columns)
    return frame.assign(user="ann", source="bob", time=range(len(frame)))


@pytest.mark.parametrize(
    "cell",
    [
        *("Été;b2", "été, B2", "#Été #b2", "#été#b2", "été b2", "été|b2|", "\uff03été \uff03b2", "été;b2;ÉTÉ"),
        *("['Été', 'b2']", "['Été' 'b2']", "[été, b2]", 'c("Été", "b2")', "{été,b2}", json.dumps(["#Été", "#b2"])),
        str([{"text": "Été", "indices": [0, 4]}, {"text": "b2", "indices": [5, 8]}]),
    ],
)
def test_list_in_cell_gives_row_each(cell):
    log = read_log(build_frame(hashtags=[cell, "", "[]", "character(0)", "NA"]))
    assert (list(log.topics), len(log), log.duplicates) == (["b2", "été"], 2, 0)
    assert has_note(log, "without a hashtag: 4")


@pytest.mark.parametrize("name", ["hashtags", "topic"])
def test_typed_lists(read_content, name):
    frame = build_frame(**{name: [["Été", "b2"], []]})
    for log in (read_log(frame), read_content(frame.to_parquet()), read_content(frame.to_json(orient="records"))):
        assert list(log.topics) == ["b2", "été"]


def test_tags_may_contain_spaces():
    assert list(read_log(build_frame(tags=["deep learning;c#", "open data"])).topics) == [
        "c#",
        "deep learning",
        "open data",
    ]


def test_topic_column_merges_only_colliding_hashtags():
    log = read_log(build_frame(topic=["#Climate", "climate", "#Other", "aB", "Ab"]))
    assert list(log.topics) == ["#Other", "Ab", "aB", "climate"]


def test_hashtag_option_is_honoured_or_refused():
    frame = build_frame(tweet_id=["1", "2"], hashtags=["A b", "a"])
    assert list(read_log(frame).topics) == ["1", "2"]
    assert list(read_log(frame, topic="hashtag").topics) == ["a", "b"]
    assert list(read_log(build_frame(topic=["#A", "b"]), topic="hashtag").topics) == ["a", "b"]
    with pytest.raises(UptakeError, match="needs a column of hashtags"):
        read_log(frame.drop(columns="hashtags"), topic="hashtag")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#a, (#b_2) #c: #d.", ["a", "b_2", "c", "d"]),
        ("a#b #1 #_ &#39; http://x.org/#top #http://x.org #cut…", []),
        ("#col·legi #パン・菓子 #کتاب\u200cی", ["col·legi", "パン・菓子", "کتاب\u200cی"]),
        ("今日は \uff03天気", ["天気"]),
        ("line\\n#a\\n#b", ["a", "b"]),
        ("\u2764\ufe0f#love #\ufe0f\u20e3", ["love"]),
    ],
)
def test_extraction_follows_twitter_rule(text, expected):
    assert extract_hashtags(pa.array([text], pa.large_string())).to_pylist() == [expected]
