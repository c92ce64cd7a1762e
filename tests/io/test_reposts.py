import pandas as pd
import pytest

from tests.io.assertions import has_note, list_rows
from uptake import UptakeError, read_log

EXPECTED = [("ann", "", "10", 1), ("bob", "ann", "10", 2), ("cy", "", "12", 3)]
LAYOUTS = {
    "parent id": "post_id,parent_id,user,time\n10,,ann,1\n11,10,bob,2\n12,,cy,3\n",
    "parent equals own id": "id,original_id,user,time\n10,10,ann,1\n11,10,bob,2\n12,12,cy,3\n",
    "float parent id": "id,repost_id,user,time\n10,,ann,1\n11,10.0,bob,2\n12,,cy,3\n",
    "NA parent id": "id,repost_id,user,time\n10,NA,ann,1\n11,10,bob,2\n12,NA,cy,3\n",
    "parent beside topic": "id,parent_id,user,topic,time\na,,ann,10,1\nb,a,bob,10,2\nc,,cy,12,3\n",
    "parent is a user": "parent,user,topic,time\n,ann,10,1\nann,bob,10,2\n,cy,12,3\n",
    "type": "id,parent_id,type,user,time\n10,,post,ann,1\n11,10,Retweet,bob,2\n12,10,quote,cy,3\n13,10,like,cy,4\n",
    "type beside source": "user,source,kind,topic,time\nann,,tweet,10,1\nbob,ann,RT,10,2\ncy,ann,reply,12,3\n",
    "unrelated type": "user,source,type,topic,time\nann,,post,10,1\nbob,ann,post,10,2\ncy,,photo,12,3\n",
    "flag": "id,parent_id,is_retweet,user,time\n10,,FALSE,ann,1\n11,10,TRUE,bob,2\n12,10,FALSE,cy,3\n",
    "flag and shared id": "tweet_id,is_retweet,user,time\n10,0,ann,1\n10,1,bob,2\n12,0,cy,3\n",
    "retweet count": "user,source,retweet,topic,time\nann,,1000,10,1\nbob,ann,0,10,2\ncy,,1,12,3\n",
    "reposter": "uri,author,time,reposted_by,reposted_at,text\n10,ann,1,bob,2,hi\n12,cy,3,,,ho\n",
    "mark beside topic": "user,topic,time,text\nAnn,10,1,hi\nbob,10,2,RT @ANN: hi\ncy,12,3,ho\n",
    "typed mark": "id,user,retweeted_user,is_rt,time,text\n10,ann,,0,1,hi\n11,bob,,0,2,RT @ann: hi\n12,cy,,0,3,ho\n",
    "no own ids": "user,retweeted_status_id,time,text\nann,,1,hi\nbob,10,2,RT @ann: hi\n",
    "flat JSON": (
        '{"id": "10", "author_id": "1", "username": "Ann", "created_at": 1, "text": "hi"}\n'
        '{"id": "11", "author_id": "2", "username": "bob", "created_at": 2, "text": "RT @ann: hi"}\n'
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_repost_is_resolved(read_content, layout):
    assert list_rows(read_content(LAYOUTS[layout])) == EXPECTED[: 2 if layout in ("no own ids", "flat JSON") else 3]


def test_parent_chain_across_files(read_content):
    log = read_content("user,time,id,parent_id\ncy,3,12,11\n", "id,parent_id,user,time\n10,,ann,1\n11,10,bob,2\n")
    assert list_rows(log) == [*EXPECTED[:2], ("cy", "bob", "10", 3)]


def test_originals_in_table_of_their_own(read_content):
    log = read_content("post_id,user,time\n10,ann,1\n", "post_id,shared_id,user,time\n11,10,bob,2\n")
    assert list_rows(log) == EXPECTED[:2]


def test_cyclic_parents_terminate(read_content):
    assert len(read_content("id,parent_id,user,time\n1,2,a,1\n2,3,b,2\n3,1,c,3\n")) == 3


def test_repost_of_absent_parent_is_omitted(read_content):
    with pytest.warns(UserWarning, match="original is not in the log, the first at line 5 of day0: 1"):
        assert list_rows(read_content(LAYOUTS["parent id"] + "13,99,dee,4\n")) == EXPECTED


def test_flagged_repost_without_source(read_content):
    content = "user,topic,is_retweet,time\nann,x,0,1\nbob,x,1,2\n"
    with pytest.raises(UptakeError, match=r"Line 3 .* retweet or repost"):
        read_content(content, on_bad_rows="skip")
    log = read_content(content, follows=pd.DataFrame({"follower": ["bob"], "followee": ["ann"]}))
    assert (len(log), log.has_sources) == (2, False)
    with pytest.raises(UptakeError, match=r"Line 5 .* retweet or repost.*--on-bad-rows"):
        read_content(LAYOUTS["flag"] + "13,,TRUE,dee,4\n")


def test_non_unique_post_ids_are_refused(read_content):
    with pytest.raises(UptakeError, match="--column source=NAME"):
        read_content("post_id,parent_id,user,time\n10,,1,1\n10,1,2,2\n")


def test_file_without_source_column(read_content):
    reposts = "user,source,topic,time\nbob,ann,10,2\n"
    with pytest.raises(UptakeError, match=r"day1 has no source column.*'von'"):
        read_content(reposts, "user,von,topic,time\ncy,ann,10,3\n")
    log = read_content(reposts, "user,topic,time\nann,10,1\n")
    assert list_rows(log) == EXPECTED[:2]
    assert has_note(log, "no source column: 1")


def test_mark_is_translated_to_account_id(read_content):
    content = (
        "id,user_id,screen_name,retweeted_user_id,time,text\n10,1,Ann,,1,hi\n11,2,bob,1,2,hi\n12,3,cy,,3,RT @ann: hi\n"
    )
    assert list_rows(read_content(content)) == [("1", "", "10", 1), ("2", "1", "10", 2), ("3", "1", "10", 3)]


def test_source_column_beside_text_is_ambiguous(read_content):
    content = "user,source,post_id,time,text\nann,,10,1,hi\nbob,ann,10,2,hi\n"
    with pytest.raises(UptakeError, match="--format table"):
        read_content(content)
    for options in ({"format": "table"}, {"columns": {"source": "source"}}):
        assert list_rows(read_content(content, **options)) == EXPECTED[:2]


TWEETS = pd.DataFrame(
    [
        ("1", "Ann", "On #climate and #Été"),
        ("2", "bob", "RT @ANN: On #climate and #Ét…"),
        ("3", "ann", "Good morning"),
        ("4", "bob", "RT @ann: Good morning"),
        ("5", "ann", "Good morning"),
        ("6", "@Cy", "RT @ann: Good morning"),
        ("7", "cy", "Yes! RT @ann: Good morning"),
        ("8", "cy", "RT @dee: #हिन्दी #cu…"),
    ],
    columns=["id", "user", "text"],
).assign(time=range(8))


def test_retweets_match_truncated_and_repeated_texts():
    frame = read_log(TWEETS).to_frame()
    assert frame["topic"].tolist() == ["1", "1", "3", "3", "5", "5", "7", "dee: #हिन्दी #cu…"]
    assert frame["source"].fillna("").tolist() == ["", "ann", "", "ann", "", "ann", "", "dee"]
    assert frame["has_link"].isna().tolist() == [False] * 7 + [True]
    hashtags = read_log(TWEETS.drop(columns="id"), topic="hashtag").to_frame()["topic"]
    assert hashtags.tolist() == ["climate", "été", "climate", "été", "हिन्दी"]


def test_equal_texts_with_different_ids_stay_apart():
    frame = pd.DataFrame({"user": ["a", "b"], "text": "RT @c: hi", "retweeted_status_id": [1, 2], "time": 1})
    assert list(read_log(frame).topics) == ["1", "2"]


@pytest.mark.parametrize("users", [TWEETS["id"], TWEETS["user"] + " Lee"], ids=["numbers", "display names"])
def test_marks_need_screen_names(users):
    with pytest.raises(UptakeError, match=r"ids do not match.*--column user=NAME"):
        read_log(TWEETS.assign(user=users))
