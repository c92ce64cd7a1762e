"""A synthetic stream of posts, its serialisation in each export format, and the rows that it must be read as."""

import json
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
import pandas as pd

START = 1_710_000_000
_TID_DIGITS = "234567abcdefghijklmnopqrstuvwxyz"
_LINK = "https://t.co/x"


class Post(NamedTuple):
    id: str
    user: str
    time: int
    tags: tuple
    has_link: bool
    original: Post | None = None

    @property
    def text(self):
        return " ".join([f"Post {self.id} says", *(f"#{tag}" for tag in self.tags), *[_LINK] * self.has_link])


def generate_posts(count=60, user_count=12, seed=0):
    """Return posts in time order. About two in three repost an earlier post of another user."""
    random = np.random.default_rng(seed)
    users, draws = random.integers(1, user_count + 1, count).tolist(), random.random(count)
    posts, originals = [], []
    for index, (user, draw) in enumerate(zip(users, draws, strict=True)):
        post = Post(str(10**18 + index), str(user), START + 7 * index, (), False)
        original = originals[-1 - int(draw * 7919) % min(len(originals), 50)] if originals else None
        if original and draw > 1 / 3 and original.user != post.user:
            posts.append(post._replace(original=original))
        else:
            originals.append(post._replace(tags=(f"Tag{index % 997}", "Été")[: index % 3], has_link=index % 2 == 0))
            posts.append(originals[-1])
    return posts


def build_rows(posts, topic="post", format_user=str, format_post=lambda post: post.id):
    rows = []
    for post in posts:
        original = post.original or post
        for name in [format_post(original)] if topic == "post" else [tag.casefold() for tag in original.tags]:
            rows.append((format_user(post.user), post.original and format_user(original.user), name, post.time))
    return pd.DataFrame(rows, columns=["user", "source", "topic", "time"])


def format_json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def format_date(post, pattern="%Y-%m-%dT%H:%M:%S.000Z"):
    return datetime.fromtimestamp(post.time, UTC).strftime(pattern)


def format_screen_name(user):
    return f"name{user}"


def format_did(user):
    return f"did:plc:{user:a>24}"


def format_uri(post):
    key = "".join(_TID_DIGITS[(post.time * 10**6 << 10) >> shift & 31] for shift in range(60, -5, -5))
    return f"at://{format_did(post.user)}/app.bsky.feed.post/{key}"


def _build_profile(user):
    return {"name": f"User {user}", "description": "Says things.", "verified": False, "followers_count": 10}


def build_v1_tweet(post):
    tweet = {
        "created_at": format_date(post, "%a %b %d %H:%M:%S +0000 %Y"),
        "id": int(post.id),
        "id_str": post.id,
        "text": post.text,
        "source": "Twitter for iPhone",
        "user": {"id": int(post.user), "id_str": post.user, **_build_profile(post.user)},
        "entities": {
            "hashtags": [{"text": tag, "indices": [0, 1]} for tag in post.tags],
            "urls": [{"url": _LINK}] * post.has_link,
            "user_mentions": [{"id_str": post.original.user}] if post.original else [],
        },
    }
    return tweet | ({"retweeted_status": build_v1_tweet(post.original)} if post.original else {})


def build_v2_tweet(post, is_flat=False):
    tweet = {"id": post.id, "author_id": post.user, "created_at": format_date(post), "text": post.text, "lang": "en"}
    tweet |= {"author": {"id": post.user, **_build_profile(post.user)}} if is_flat else {}
    if original := post.original:
        embedded = build_v2_tweet(original, True) if is_flat else {}
        tweet["referenced_tweets"] = [{"type": "retweeted", "id": original.id} | embedded]
        tweet["entities"] = {"mentions": [{"start": 3, "username": format_screen_name(original.user)}]}
    elif post.tags or post.has_link:
        tweet["entities"] = {"hashtags": [{"tag": tag} for tag in post.tags], "urls": [{"url": "x"}] * post.has_link}
    return tweet


def build_v2_pages(posts, page_size=25):
    for start in range(0, len(posts), page_size):
        page = posts[start : start + page_size]
        originals = {post.original.id: post.original for post in page if post.original}
        users = sorted({post.user for post in (*page, *originals.values())})
        includes = {
            "tweets": [build_v2_tweet(post) for post in originals.values()],
            "users": [{"id": user, "username": format_screen_name(user), **_build_profile(user)} for user in users],
        }
        yield {"data": [build_v2_tweet(post) for post in page], "includes": includes}


def build_snscrape_tweet(post):
    return {
        "id": int(post.id),
        "date": format_date(post, "%Y-%m-%dT%H:%M:%S+00:00"),
        "rawContent": post.text,
        "user": {"id": int(post.user), "username": format_screen_name(post.user)},
        "hashtags": list(post.tags) or None,
        "retweetedTweet": post.original and build_snscrape_tweet(post.original),
    }


def build_mastodon_status(post):
    anchors = [f'<a href="https://a.example/tags/{tag}" class="mention hashtag">#{tag}</a>' for tag in post.tags]
    return {
        "id": post.id,
        "created_at": format_date(post),
        "content": " ".join(anchors + [f'<a href="{_LINK}" rel="nofollow">t.co</a>'] * post.has_link),
        "account": {"id": post.user, "acct": format_screen_name(post.user)},
        "tags": [{"name": tag} for tag in post.tags],
        "reblog": post.original and build_mastodon_status(post.original),
    }


def _build_bluesky_record(post):
    record = {"createdAt": format_date(post)}
    if post.original:
        return record | {"subject": {"cid": "b" * 59, "uri": format_uri(post.original)}}
    features = [{"$type": "app.bsky.richtext.facet#tag", "tag": tag} for tag in post.tags]
    features += [{"$type": "app.bsky.richtext.facet#link", "uri": _LINK}] * post.has_link
    return record | {"text": post.text, "facets": [{"features": [feature]} for feature in features]}


def build_jetstream_event(post):
    collection = "app.bsky.feed.repost" if post.original else "app.bsky.feed.post"
    commit = {"operation": "create", "collection": collection, "rkey": format_uri(post)[-13:], "cid": "b" * 59}
    commit["record"] = {"$type": collection, **_build_bluesky_record(post)}
    return {"did": format_did(post.user), "time_us": post.time * 10**6, "kind": "commit", "commit": commit}


def build_jetstream_frame(post):
    payload = {"seq": post.time, "did": format_did(post.user), "time": format_date(post)}
    return {"$type": "message", "payload": payload | build_jetstream_event(post)["commit"]}


def build_feed_item(post):
    original = post.original or post
    view = {"uri": format_uri(original), "author": {"did": format_did(original.user)}}
    item = {"post": view | {"record": _build_bluesky_record(original), "indexedAt": format_date(original)}}
    reason = {"by": {"did": format_did(post.user)}, "indexedAt": format_date(post)}
    return item | ({"reason": reason} if post.original else {})


def build_tweet_table(posts):
    texts = [f"RT @Name{post.original.user}: {post.original.text}" if post.original else post.text for post in posts]
    return pd.DataFrame(
        {
            "id": [post.id for post in posts],
            "screen_name": [format_screen_name(post.user).upper() for post in posts],
            "created_at": [format_date(post) for post in posts],
            "source": "Twitter for iPhone",
            "text": texts,
        }
    )


def format_casflow(posts):
    paths = {}
    for post in posts:
        root = post.original or post
        path = f"{root.user}/{post.user}" if post.original else post.user
        paths.setdefault(root, []).append(f"{path}:{post.time - root.time}")
    return "".join(
        f"{root.id}\t{root.user}\t{root.time}\t{len(events)}\t{' '.join(reversed(events))}\n"
        for root, events in paths.items()
    )


def format_weng(posts, has_sources):
    entries = {}
    for post in posts:
        if post.original or not has_sources:
            for tag in (post.original or post).tags:
                entry = f"{post.time},{post.user}" + (f",{post.original.user}" if has_sources else "")
                entries.setdefault(tag, []).append(entry)
    return "".join(f"{tag} {' '.join(uses)}\n" for tag, uses in entries.items())
