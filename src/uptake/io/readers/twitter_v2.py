"""Twitter and X API v2, as twarc2 and academictwitteR save it, under the old and the new field names."""

import re
from functools import partial
from typing import Annotated, Any

from msgspec import Meta, Raw, Struct

from uptake.errors import UptakeError
from uptake.io.readers.registry import Reader, register_reader
lazy from uptake.data.errors import InvalidRowError
lazy from uptake.io.columns import is_id_column
lazy from uptake.io.context import ReadContext
lazy from uptake.io.files import File
lazy from uptake.io.posts import Content, PostCollector, pack_content, read_export
lazy from uptake.io.rows import UNKNOWN, RowSet
lazy from uptake.io.sources import Sample

Id = str | int | None
Absent = Annotated[dict[Any, Any], Meta(max_length=0)] | None  # academictwitteR writes an absent list as {}

_REFERENCE_KEYS = {"referenced_tweets", "referenced_posts"}
_REPOST_TYPES, _OWN_TYPES = ("retweeted", "reposted"), ("quoted", "replied_to")
_RETWEET_TEXT = re.compile(r'"text":\s*"RT @')


class Hashtag(Struct, gc=False):
    tag: str = ""


class User(Struct, gc=False):
    id: Id = None
    username: str = ""
    start: float | None = None  # in a mention, its offset in the text


class Entities(Struct, gc=False):
    hashtags: list[Hashtag] | Absent = None
    urls: list[Raw] | Absent = None
    mentions: list[User] | Absent = None


class Note(Struct, gc=False):
    """The complete form of a long post."""

    entities: Entities | None = None


class Includes(Struct, gc=False):
    tweets: list[Tweet] | Absent = None
    posts: list[Tweet] | Absent = None
    users: list[User] | Absent = None


class Tweet(Struct, gc=False):
    """A tweet, or a reference to one."""

    id: Id = None
    author_id: Id = None
    author: User | None = None
    created_at: str = ""
    entities: Entities | None = None
    note_tweet: Note | None = None
    note_post: Note | None = None
    type: str = ""
    referenced_tweets: list[Tweet] | Absent = None
    referenced_posts: list[Tweet] | Absent = None


class Record(Tweet, gc=False):
    """A tweet, a page, an error, or a page's `includes` on their own (academictwitteR's users_*.json)."""

    data: list[Tweet] | Tweet | None = None
    includes: Includes | None = None
    tweets: list[Tweet] | Absent = None
    posts: list[Tweet] | Absent = None
    users: list[User] | Absent = None


def is_twitter_v2(sample: Sample) -> bool:
    for record in sample.records:
        data = record.get("data")
        tweet = data[0] if isinstance(data, list) and data else data
        is_page = isinstance(tweet, dict) and "id" in tweet and tweet.keys() & {"text", "author_id"}
        is_error = record.keys() >= {"title", "detail"} or (record.keys() <= {"meta", "errors", "data"} and not data)
        if is_page or is_error or _is_includes(record) or record.keys() & _REFERENCE_KEYS:
            return True
    if not any(record.keys() >= {"id", "author_id", "text"} for record in sample.records):
        return False
    # Flat records that resemble tweets are a table if they mark retweets in any way of their own.
    positions = sample.matcher.find_candidates(sample.header)
    names = {role: [str(sample.header[position]) for position in found] for role, found in positions.items()}
    has_screen_names = any(not is_id_column(name) and "." not in name for name in names.get("user", ()))
    has_sources = any(name != "source" for name in names.get("source", ()))
    has_topics = any(name in ("topic", "hashtag") for name in names.get("topic", ()))
    return not (has_screen_names or has_sources or has_topics or positions.keys() & {"original", "is_repost"})


def read_twitter_v2(files: list[File], context: ReadContext) -> RowSet:
    for file in files:
        is_unreferenced = not any(f'"{key}"' in file.head for key in _REFERENCE_KEYS)
        if is_unreferenced and 10 * len(_RETWEET_TEXT.findall(file.head)) > file.head.count('"text"') > 0:
            raise UptakeError(
                f"{file} has retweets ('RT @name') but no field referenced_tweets, so their sources are unknown. "
                "Collect it again with that field and the expansion referenced_tweets.id, or give a table with "
                "screen names."
            )
    # Files of includes come first, so that their users are known when a retweet mentions one.
    files = sorted(files, key=lambda file: not re.match(r'\s*\{\s*"(?:users|tweets|posts)"\s*:', file.head))
    return read_export(files, context, "Twitter v2", Record, partial(_collect_record, {}))


def _is_includes(record: dict[str, Any]) -> bool:
    items = record.get("users") or record.get("tweets") or record.get("posts")
    has_ids = isinstance(items, list) and bool(items) and isinstance(items[0], dict) and "id" in items[0]
    return has_ids and record.keys() <= {"users", "tweets", "posts", "places", "media", "polls"}


def _collect_record(user_ids: dict[str, str], record: Record, collector: PostCollector) -> None:
    """Collect one record. `user_ids` accumulates the ids, by screen name, in the files of includes."""
    if record.data is None and record.id is None:
        user_ids |= {user.username: str(user.id or "") for user in record.users or ()}
        for tweet in record.tweets or record.posts or ():
            if author := _get_author(tweet):
                collector.add_original(str(tweet.id), author, tweet.created_at or None, _get_content(tweet))
        collector.other_count += not (record.users or record.tweets or record.posts)
        return
    data = record if record.data is None else record.data
    includes = record.includes
    included = {tweet.id: tweet for tweet in includes.tweets or includes.posts or ()} if includes else {}
    for tweet in data if isinstance(data, list) else (data,):
        for reference in tweet.referenced_tweets or tweet.referenced_posts or ():
            if reference.type in _REPOST_TYPES:
                collector.add_repost(post := str(reference.id or ""), _get_author(tweet), tweet.created_at)
                if post in collector.complete_originals:
                    break
                if author := _get_author(original := included.get(reference.id) or reference):
                    collector.add_original(post, author, original.created_at or None, _get_content(original))
                elif author := _find_mentioned_author(tweet, includes, user_ids):
                    collector.add_original(post, author, None, (_get_content(tweet)[0], UNKNOWN))
                break
            if reference.type not in _OWN_TYPES:
                raise InvalidRowError(f"refers to a post with the unknown type {reference.type[:40]!r}.")
        else:
            collector.add_post(str(tweet.id or ""), _get_author(tweet), tweet.created_at, _get_content(tweet))


def _get_author(tweet: Tweet) -> str:
    return str(tweet.author_id or (tweet.author and tweet.author.id) or "")


def _find_mentioned_author(retweet: Tweet, includes: Includes | None, user_ids: dict[str, str]) -> str:
    """Return the id of the account that follows "RT " in the text, for a retweet whose original was not saved."""
    for mention in (retweet.entities and retweet.entities.mentions) or ():
        if mention.start == len("RT "):
            included = (user.id for user in (includes and includes.users) or () if user.username == mention.username)
            return str(mention.id or next(included, None) or user_ids.get(mention.username, ""))
    return ""


def _get_content(tweet: Tweet) -> Content:
    note = tweet.note_tweet or tweet.note_post
    if not (entities := (note and note.entities) or tweet.entities):
        return pack_content((), False, False)
    tags = [hashtag.tag for hashtag in entities.hashtags] if entities.hashtags else ()
    # A note's entities omit the URL of attached media.
    return pack_content(tags, entities.urls or (tweet.entities and tweet.entities.urls), entities.mentions)


register_reader(Reader("twitter-v2", is_twitter_v2, read_twitter_v2))
