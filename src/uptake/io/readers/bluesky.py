"""Bluesky: the events of Jetstream v1 and v2, and the feeds of its API."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

from msgspec import DecodeError, Raw, Struct, field, json

from uptake.io.readers.registry import Reader, register_reader
lazy from uptake.data.errors import InvalidRowError
lazy from uptake.io.context import ReadContext
lazy from uptake.io.files import File
lazy from uptake.io.posts import UNKNOWN_CONTENT, Content, PostCollector, pack_content, read_export
lazy from uptake.io.rows import RowSet
lazy from uptake.io.sources import Sample

_POST, _REPOST = "app.bsky.feed.post", "app.bsky.feed.repost"
_FACET_PREFIX = "app.bsky.richtext.facet#"
_POST_URI = re.compile(r"at://([^/]+)/[^/]+/(.+)")
# A record key is usually a TID: the time in microseconds and ten more bits, in 13 of these 32 digits.
_TID_DIGITS = bytes.maketrans(b"234567abcdefghijklmnopqrstuvwxyz", b"0123456789abcdefghijklmnopqrstuv")
_TID_LENGTH = 13
_LAUNCH_TIME = 1_667_260_800_000_000  # November 2022
_MAX_DELAY = 3_600_000_000  # an hour; a record that the server saw later than this was backfilled
_EPOCH, _MICROSECOND = datetime.fromtimestamp(0, UTC), timedelta(microseconds=1)


class Feature(Struct, gc=False):
    type: str = field(default="", name="$type")
    tag: str = ""


class Facet(Struct, gc=False):
    features: list[Feature] = []


class Embed(Struct, gc=False):
    media: Embed | None = None
    type: str = field(default="", name="$type")


class Subject(Struct, gc=False):
    uri: str = ""


class Record(Struct, gc=False, rename="camel"):
    created_at: str = ""
    subject: Subject | None = None
    facets: list[Facet] | None = None
    tags: list[str] | None = None
    embed: Embed | None = None


class Commit(Struct, gc=False):
    operation: str = ""
    collection: str = ""
    rkey: str = ""
    record: Raw = Raw(b"{}")  # Any app may write records, in any shape.


class Payload(Commit, gc=False):
    did: str = ""
    time: datetime | None = None


class Event(Payload, gc=False):
    """A v1 event with its `commit`, a v2 frame with its `payload`, or a v2 payload on its own."""

    time_us: int = 0
    commit: Commit | None = None
    payload: Payload | None = None


class Actor(Struct, gc=False):
    did: str = ""


class Reason(Struct, gc=False, rename="camel"):
    by: Actor | None = None  # absent where the reason is a pin
    indexed_at: datetime | None = None


class PostView(Struct, gc=False, rename="camel"):
    uri: str = ""
    author: Actor | None = None
    indexed_at: datetime | None = None
    record: Raw = Raw(b"{}")


class FeedItem(PostView, gc=False):
    """A post, an item of a feed, or a page of either."""

    post: PostView | None = None
    reason: Reason | None = None
    feed: list[FeedItem] | None = None
    posts: list[FeedItem] | None = None


_decode_record = json.Decoder(Record).decode


def is_jetstream(sample: Sample) -> bool:
    def is_event(record: dict[str, Any]) -> bool:
        payload = record.get("payload", record)
        return record.keys() >= {"did", "time_us"} or (
            isinstance(payload, dict) and payload.keys() >= {"did", "seq", "time"}
        )

    return any(map(is_event, sample.records))


def is_feed(sample: Sample) -> bool:
    def is_item(item: Any) -> bool:
        post = item.get("post", item) if isinstance(item, dict) else None
        return (
            isinstance(post, dict) and str(post.get("uri")).startswith("at://") and isinstance(post.get("author"), dict)
        )

    pages = [record.get("feed", record.get("posts", [record])) for record in sample.records]
    return any(isinstance(page, list) and (not page or is_item(page[0])) for page in pages)


def read_jetstream(files: list[File], context: ReadContext) -> RowSet:
    note = "A repost's source is the post's author, also where `via` names a reposter. Deletions undo nothing."
    context.notes.add_sentence(note)
    return read_export(files, context, "Bluesky Jetstream", Event, _collect_event)


def read_feeds(files: list[File], context: ReadContext) -> RowSet:
    return read_export(files, context, "a Bluesky feed", FeedItem, _collect_feed_item)


def _collect_event(event: Event, collector: PostCollector) -> None:
    payload = event.payload or event
    commit = event.commit or payload
    if commit.collection not in (_POST, _REPOST) or commit.operation != "create":
        collector.other_count += 1
        return
    record = _parse_record(commit.record)
    time = _correct_backfill(event.time_us or _to_microseconds(payload.time), commit.rkey, record, collector)
    if commit.collection == _POST:
        collector.add_post(f"at://{payload.did}/{_POST}/{commit.rkey}", payload.did, time, _get_content(record))
        return
    uri = record.subject.uri if record and record.subject else ""
    collector.add_repost(uri, payload.did, time, f"{payload.did}/{commit.rkey}/{uri}")
    if uri not in collector.complete_originals and (parts := _POST_URI.fullmatch(uri)):
        posted_at = _decode_key_time(parts[2])
        collector.add_original(uri, parts[1], posted_at if 0 < posted_at <= time else None, UNKNOWN_CONTENT)


def _collect_feed_item(item: FeedItem, collector: PostCollector) -> None:
    if (page := item.feed or item.posts) is not None:
        for member in page:
            _collect_feed_item(member, collector)
        return
    post = item.post or item
    if not post.author:
        collector.other_count += 1
        return
    record = _parse_record(post.record)
    time = _correct_backfill(_to_microseconds(post.indexed_at), post.uri.rpartition("/")[2], record, collector)
    if item.reason and item.reason.by:
        collector.add_repost(post.uri, item.reason.by.did, _to_microseconds(item.reason.indexed_at))
        collector.add_original(post.uri, post.author.did, time, _get_content(record))
    else:
        collector.add_post(post.uri, post.author.did, time, _get_content(record))


def _parse_record(record: Raw) -> Record | None:
    try:
        return _decode_record(record)
    except DecodeError:
        return None


def _to_microseconds(time: datetime | None) -> int:
    if time is None:
        raise InvalidRowError("has no time. Export it again with the field time_us, time or indexedAt.")
    return ((time if time.tzinfo else time.replace(tzinfo=UTC)) - _EPOCH) // _MICROSECOND


def _decode_key_time(key: str) -> int:
    """Return the time in a record key, or 0 if it has no plausible one."""
    try:
        time = int(key.encode().translate(_TID_DIGITS), 32) >> 10 if len(key) == _TID_LENGTH else 0
    except ValueError:
        return 0
    return time if time >= _LAUNCH_TIME else 0


def _correct_backfill(server_time: int, key: str, record: Record | None, collector: PostCollector) -> int:
    """Return `server_time`, unless the record's key and its `createdAt` agree on a much earlier time."""
    key_time = _decode_key_time(key)
    if not key_time or server_time - key_time <= _MAX_DELAY or record is None:
        return server_time
    try:
        is_confirmed = abs(_to_microseconds(datetime.fromisoformat(record.created_at)) - key_time) <= _MAX_DELAY
    except ValueError:
        return server_time
    collector.notes.add_count(
        is_confirmed, "Backfilled records, dated by their record key instead of the server's time"
    )
    return key_time if is_confirmed else server_time


def _get_content(record: Record | None) -> Content:
    if record is None:
        return UNKNOWN_CONTENT
    embed = record.embed and (record.embed.media or record.embed)
    has_card = embed is not None and embed.type == "app.bsky.embed.external"
    if not record.facets:
        return pack_content(record.tags or (), has_card, False)
    features = [feature for facet in record.facets for feature in facet.features]
    kinds = {feature.type.removeprefix(_FACET_PREFIX) for feature in features}
    tags = [feature.tag for feature in features if feature.tag] + (record.tags or [])
    return pack_content(tags, has_card or "link" in kinds, "mention" in kinds)


register_reader(Reader("bluesky", is_jetstream, read_jetstream))
register_reader(Reader("bluesky-feed", is_feed, read_feeds))
