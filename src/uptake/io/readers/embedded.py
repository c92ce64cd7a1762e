"""JSON exports in which a repost embeds its original: Twitter API v1.1, snscrape and twscrape, and Mastodon."""

import re
from functools import partial
from typing import Any, NamedTuple

from msgspec import Raw, Struct, defstruct

from uptake.io.readers.registry import Reader, register_reader
lazy from uptake.io.context import ReadContext
lazy from uptake.io.files import File
lazy from uptake.io.posts import Content, PostCollector, pack_content, read_export
lazy from uptake.io.rows import RowSet
lazy from uptake.io.sources import Sample

# Mastodon renders mentions and hashtags as anchors too, with the class "mention" or "hashtag".
_MASTODON_LINK = re.compile(r'<a (?![^>]*class="[^"]*(?:mention|hashtag))')


class Identified(Struct, gc=False):
    id: str | int | float | None = None
    id_str: str | None = None


class Tag(Struct, gc=False):
    text: str = ""
    name: str = ""


class Entities(Struct, gc=False):
    hashtags: list[Tag] | None = None
    urls: list[Raw] | None = None
    media: list[Raw] | None = None
    user_mentions: list[Raw] | None = None


class ExtendedTweet(Struct, gc=False):
    entities: Entities | None = None


class TwitterPost(Identified, gc=False):
    entities: Entities | None = None
    extended_tweet: ExtendedTweet | None = None

    def get_content(self) -> Content:
        entities = (self.extended_tweet and self.extended_tweet.entities) or self.entities
        if not entities:
            return pack_content((), False, False)
        tags = [tag.text for tag in entities.hashtags] if entities.hashtags else ()
        # The text has a URL for attached media, which v1.1 alone omits from `urls`.
        return pack_content(tags, entities.urls or entities.media, entities.user_mentions)


class ScrapedPost(Identified, gc=False, rename={"raw_content": "rawContent", "mentioned_users": "mentionedUsers"}):
    raw_content: str | None = None
    content: str | None = None  # the name in older versions
    hashtags: list[str] | None = None
    links: list[Raw] | None = None
    mentioned_users: list[Raw] | None = None

    def get_content(self) -> Content:
        has_link = self.links or "://" in (self.raw_content or self.content or "")
        return pack_content(self.hashtags or (), has_link, self.mentioned_users)


class MastodonPost(Identified, gc=False):
    content: str | None = None
    card: dict[str, Raw] | None = None
    tags: list[Tag] | None = None
    mentions: list[Raw] | None = None

    def get_content(self) -> Content:
        has_link = self.card or _MASTODON_LINK.search(self.content or "")
        return pack_content([tag.name for tag in self.tags or ()], has_link, self.mentions)


class Layout(NamedTuple):
    """A format's name and title, the type that gives a post's content, and the keys of its common fields."""

    name: str
    title: str
    post_type: type[Identified]
    user_key: str
    time_key: str
    original_key: str


_LAYOUTS = (
    Layout("twitter-v1", "Twitter v1.1", TwitterPost, "user", "created_at", "retweeted_status"),
    Layout("snscrape", "snscrape or twscrape tweets", ScrapedPost, "user", "date", "retweetedTweet"),
    Layout("mastodon", "Mastodon statuses", MastodonPost, "account", "created_at", "reblog"),
)


def _matches_layout(layout: Layout, sample: Sample) -> bool:
    def is_post(record: Any) -> bool:
        user = record.get(layout.user_key) if isinstance(record, dict) else None
        has_ids = isinstance(user, dict) and all(item.keys() & {"id", "id_str"} for item in (record, user))
        return has_ids and layout.time_key in record and not record.keys() & {"topic", "hashtag"}

    pages = [record["statuses"] for record in sample.records if isinstance(record.get("statuses"), list)]
    return any(map(is_post, sample.records)) or any(not page or is_post(page[0]) for page in pages)


def _read_layout(layout: Layout, files: list[File], context: ReadContext) -> RowSet:
    keys = {"user": layout.user_key, "time": layout.time_key, "original": layout.original_key}
    post_fields = [("user", Identified | None, None), ("time", str | None, None)]
    original_type = defstruct("Original", post_fields, bases=(layout.post_type,), rename=keys, gc=False)
    status_type = defstruct(
        "Status", [("original", original_type | None, None)], bases=(original_type,), rename=keys, gc=False
    )
    # A record is a status, a page of search results, or a notice.
    record_type = defstruct("Record", [("statuses", list[status_type] | None, None)], bases=(status_type,), gc=False)  # type: ignore[valid-type]
    return read_export(files, context, layout.title, record_type, _collect_record)


def _collect_record(record: Any, collector: PostCollector) -> None:
    for status in (record,) if record.statuses is None else record.statuses:
        if not (status.user or status.time):
            collector.other_count += 1
        elif original := status.original:
            collector.add_repost(post := _get_id(original), _get_id(status.user), status.time or "")
            if original.user and post not in collector.complete_originals:
                collector.add_original(post, _get_id(original.user), original.time or None, original.get_content())
        else:
            collector.add_post(_get_id(status), _get_id(status.user), status.time or "", status.get_content())


def _get_id(item: Identified | None) -> str:
    return "" if item is None else item.id_str or str(item.id or "")


for _layout in _LAYOUTS:
    register_reader(Reader(_layout.name, partial(_matches_layout, _layout), partial(_read_layout, _layout)))
