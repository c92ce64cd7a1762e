import json

import pytest

from tests.io import exports
from tests.io.assertions import assert_rows, has_note
from tests.io.exports import build_rows, format_json_lines
from uptake import UptakeError, read_log

POSTS = exports.generate_posts()
REPOSTS = [post for post in POSTS if post.original]
ORIGINALS = list(dict.fromkeys(post.original for post in REPOSTS))
BLUESKY_IDS = {"format_user": exports.format_did, "format_post": exports.format_uri}


def format_v2_pages(posts, page_size=25):
    return format_json_lines(exports.build_v2_pages(posts, page_size))


def format_v2_stream(posts):
    return format_json_lines(page | {"data": page["data"][0]} for page in exports.build_v2_pages(posts, 1))


def create_line_formatter(build_record):
    return lambda posts: format_json_lines(map(build_record, posts))


FORMATTERS = {
    "v1": create_line_formatter(exports.build_v1_tweet),
    "v1 search": lambda posts: json.dumps({"statuses": list(map(exports.build_v1_tweet, posts))}, indent=1),
    "v1 array": lambda posts: json.dumps(list(map(exports.build_v1_tweet, posts))),
    "v2 pages": format_v2_pages,
    "v2 renamed": lambda posts: format_v2_pages(posts).replace('tweets"', 'posts"'),
    "v2 flat": create_line_formatter(lambda post: exports.build_v2_tweet(post, is_flat=True)),
    "v2 stream": format_v2_stream,
    "snscrape": create_line_formatter(exports.build_snscrape_tweet),
    "mastodon array per line": create_line_formatter(lambda post: [exports.build_mastodon_status(post)]),
    "bluesky jetstream": create_line_formatter(exports.build_jetstream_event),
    "bluesky jetstream v2": create_line_formatter(exports.build_jetstream_frame),
    "bluesky feed": lambda posts: json.dumps({"feed": list(map(exports.build_feed_item, posts))}, indent=1),
    "tweet table": lambda posts: exports.build_tweet_table(posts).to_csv(index=False),
}


def get_id_formats(kind):
    if kind == "tweet table":
        return {"format_user": exports.format_screen_name}
    return BLUESKY_IDS if kind.startswith("bluesky") else {}


@pytest.mark.parametrize("topic", ["post", "hashtag"])
@pytest.mark.parametrize("kind", FORMATTERS)
def test_export_round_trip(read_content, kind, topic):
    expected = build_rows(POSTS, topic, **get_id_formats(kind))
    log = read_content(FORMATTERS[kind](POSTS), topic=topic)
    assert_rows(log, expected)
    assert log.duplicates == 0
    assert_rows(
        read_content(*(FORMATTERS[kind](part[::-1]) for part in (POSTS[30:], POSTS[:30])), topic=topic), expected
    )


@pytest.mark.parametrize("kind", FORMATTERS)
def test_flags_describe_original(read_content, kind):
    flags = read_content(FORMATTERS[kind](POSTS)).to_frame().groupby("topic").first()
    format_post = get_id_formats(kind).get("format_post", lambda post: post.id)
    for post in ORIGINALS:
        actual = flags.loc[format_post(post), ["has_link", "has_mention", "has_hashtag"]].tolist()
        assert actual == [post.has_link, False, bool(post.tags)]


@pytest.mark.parametrize("kind", list(FORMATTERS)[:-1])
def test_embedded_original_gets_row(read_content, kind):
    assert_rows(read_content(FORMATTERS[kind](REPOSTS)), build_rows(REPOSTS + ORIGINALS, **get_id_formats(kind)))


def test_flags_of_absent_post_are_unknown(read_content):
    absent = ORIGINALS[0]
    log = read_content(FORMATTERS["bluesky jetstream"]([post for post in POSTS if post != absent]))
    frame = log.to_frame()
    assert frame["has_link"].isna().tolist() == (frame["topic"] == exports.format_uri(absent)).tolist()
    assert read_content(FORMATTERS["bluesky jetstream"](REPOSTS)).flags == {}


def test_v1_media_counts_as_link(read_content):
    tweet = exports.build_v1_tweet(POSTS[0]) | {"entities": {"urls": [], "media": [{"url": "https://t.co/x"}]}}
    assert read_content(json.dumps(tweet)).to_frame()["has_link"].tolist() == [True]


def test_v1_extended_tweets_quotes_and_notices(read_content):
    extension = {"extended_tweet": {"entities": {"hashtags": [{"text": "STRAßE"}]}}, "text": "cut \ud83d"}
    extended = exports.build_v1_tweet(ORIGINALS[0]) | extension
    quote = exports.build_v1_tweet(ORIGINALS[0]._replace(id="5", user="77", tags=("strasse",)))
    records = [{"limit": {"track": 3}}, extended, quote | {"quoted_status": extended}]
    log = read_content(format_json_lines(records), topic="hashtag")
    assert (len(log), list(log.topics), log.has_sources) == (2, ["strasse"], False)


def test_v1_nested_pages_are_no_posts(read_content):
    log = read_content(FORMATTERS["v1"](POSTS) + '{"statuses": [' * 2_000 + "]}" * 2_000)
    assert_rows(log, build_rows(POSTS))
    assert has_note(log, "no post or repost")


def test_v2_retweet_without_original(read_content):
    (page,) = exports.build_v2_pages(REPOSTS, 100)
    del page["includes"]["tweets"]
    assert_rows(read_content(json.dumps(page)), build_rows(REPOSTS))
    del page["data"][0]["entities"]
    page["data"][0]["referenced_tweets"][0]["id"] = "9"
    with pytest.warns(UserWarning, match="Reposts omitted.*: 1"):
        assert_rows(read_content(json.dumps(page)), build_rows(REPOSTS[1:]))


def test_v2_unknown_reference_type_is_refused(read_content):
    with pytest.raises(UptakeError, match=r"line 1 .* unknown type 'boosted'"):
        read_content(format_v2_pages(POSTS).replace('"retweeted"', '"boosted"'))


def test_v2_without_references_is_refused(read_content):
    tweets = [exports.build_v2_tweet(post) | {"text": "RT @ann: hello"} for post in ORIGINALS]
    with pytest.raises(UptakeError, match="no field referenced_tweets"):
        read_content(json.dumps({"data": tweets}))


@pytest.mark.parametrize("has_originals", [True, False])
def test_academictwitter_directory(write_file, has_originals):
    for index, page in enumerate(exports.build_v2_pages(REPOSTS, 10)):
        quoted = exports.build_v2_tweet(POSTS[0]._replace(id="1"))
        includes = {"users": page["includes"]["users"], "tweets": [quoted, *page["includes"]["tweets"] * has_originals]}
        write_file(json.dumps(page["data"]), f"study/data_{index}.json")
        write_file(json.dumps(includes).replace("[]", "{}"), f"study/users_{index}.json")
    write_file('[{"title": "Not Found Error", "detail": "Could not find tweet"}]', "study/errors_0.json")
    directory = write_file("#climate", "study/query").parent
    assert_rows(read_log(directory), build_rows(REPOSTS + ORIGINALS * has_originals))


def test_stream_with_errors_and_truncated_lines(read_content):
    stream = format_v2_stream(POSTS)
    with pytest.warns(UserWarning, match="first at line 62: 1"):
        log = read_content('{"errors": [{"title": "operational-disconnect"}]}\n' + stream + stream[:40])
    assert_rows(log, build_rows(POSTS))
    assert has_note(log, "error messages: 1")
    with pytest.raises(UptakeError, match=r"Line 64 .* cannot be read"):
        read_content(stream + (stream[:40] + "\n") * 10)


def test_record_without_time_is_bad_row(read_content):
    stream = format_v2_stream(POSTS[1:2]).replace("created_at", "other") + format_v2_stream(POSTS[2:] + POSTS[:1])
    with pytest.raises(UptakeError, match=r"Line 1 .* nothing as its time"):
        read_content(stream)
    with pytest.warns(UserWarning, match="Bad rows skipped: 1"):
        assert len(read_content(stream, on_bad_rows="skip")) >= len(POSTS) - 1


def test_jetstream_ignores_via_deletions_and_other_collections(read_content):
    events = list(map(exports.build_jetstream_event, POSTS))
    for event in events:
        event["commit"]["record"]["via"] = {"uri": "at://did:plc:other/app.bsky.feed.repost/3mptbtxwtn32y"}
    commits = [
        {"operation": "delete", "collection": "app.bsky.feed.repost", "rkey": events[-1]["commit"]["rkey"]},
        {"operation": "create", "collection": "app.bsky.graph.follow", "record": {"subject": "did:plc:x"}},
    ]
    events += [events[-1] | {"commit": commit} for commit in commits]
    assert_rows(read_content(format_json_lines(events)), build_rows(POSTS, **BLUESKY_IDS))
    with pytest.raises(UptakeError, match="no hashtags"):
        read_content(FORMATTERS["bluesky jetstream"](REPOSTS), topic="hashtag")


def test_jetstream_redelivery_counts_once(read_content):
    events = list(map(exports.build_jetstream_event, POSTS))
    redelivered = [event | {"time_us": event["time_us"] + 10**7} for event in events[:20]]
    log = read_content(format_json_lines(redelivered + events))
    assert_rows(log, build_rows(POSTS, **BLUESKY_IDS))
    assert log.duplicates == 20


def test_jetstream_backfill_needs_key_and_created_at(read_content):
    events = [exports.build_jetstream_event(post) | {"time_us": 1_790_000_000 * 10**6} for post in POSTS]
    assert_rows(read_content(format_json_lines(events)), build_rows(POSTS, **BLUESKY_IDS))
    events[0]["commit"]["record"]["createdAt"] = "2001-01-01T00:00:00Z"
    assert read_content(format_json_lines(events[:1])).index.rows.time.tolist() == [1_790_000_000 * 10**6]
