"""The usual names of each role's column, and matching of a header against them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from uptake.errors import UptakeError
from uptake.io.options import FLAGS, format_column_option

type Header = Sequence[object]
type Positions = dict[str, list[int]]


def _combine_words(prefixes: str, suffixes: str) -> str:
    return " ".join(f"{prefix}_{suffix}" for suffix in suffixes.split() for prefix in prefixes.split())


# Each string lists a role's usual names in order of preference. Case, spaces and punctuation are ignored.
_USER_IDS = (
    "user_id user_id_str author_id author_id_str from_user_id from_user_id_str account_id uid user_did author_did"
)
_USER_NAMES = (
    "screen_name user_screen_name author_screen_name username author_username user_username handle user_handle "
    "author_handle account_acct from_user from_user_name user author account retweeter reposter"
)
_REPOSTED = "retweeted reposted reblogged shared reshared forwarded original parent"
_REPOSTED_USERS = _combine_words(
    f"{_REPOSTED} retweet rt retweeted_status reblog retweet_or_quote sourcetweet",
    "user_id_str user_id author_id account_id user username screen_name user_screen_name author handle account_acct "
    "from",
)
_ORIGINALS = (
    "retweeted_status_id_str retweeted_status_id retweeted_tweet_id retweet_status_id referenced_tweets.retweeted.id "
    "referenced_posts.retweeted.id retweeted_id original_tweet_id original_post_id retweet_tweet_id"
)
# These may also be a row's own id, a quoted post or a user, so they never supply the topic of a plain table.
_PARENTS = " ".join(
    [
        _combine_words("retweet repost reblog rt retweet_or_quote sourcetweet", "id of of_id"),
        _combine_words(f"{_REPOSTED} source referenced", "post_id tweet_id status_id message_id uri"),
        _combine_words(_REPOSTED, "id"),
        "parent",
    ]
)
_TIMES = (
    "time timestamp created_at created_utc datetime timestamp_ms timestamp_utc tweet_time posted_at published_at "
    "created ts time_utc datetime_utc created_at_utc date date_utc"
)
TOPIC_NAMES = "topic topic_id hashtag tag cascade cascade_id"
_COMMON_NAMES = {
    "time": _TIMES,
    "date": f"date day created_date post_date tweet_date {_TIMES}",
    "clock": "time_of_day clock_time clock hour",
    "timezone": "timezone tz utc_offset tz_offset timezone_offset gmt_offset zone",
    "hashtags": "hashtags entities.hashtags hashtag_list tags hashtag tag",
    "text": "full_text text tweet_text tweet raw_content content message body",
    "post": "id_str tweet_id status_id post_id message_id id uri post_uri",
    "original": f"{_ORIGINALS} {_PARENTS}",
    "type": (
        "tweet_type post_type message_type status_type sourcetweet_type reference_type referenced_tweets.type "
        "interaction_type interaction action action_type event_type event relationship relation kind type"
    ),
    "is_repost": "is_retweet is_repost is_rt is_reblog is_share is_retweeted retweet repost retweeted reposted",
    "reposter": "repost_by_user_handle repost_by_user_did reposted_by retweeted_by shared_by retweeter reposter",
    "reposted_at": "repost_timestamp_utc reposted_at retweeted_at shared_at",
} | {flag: flag for flag in FLAGS}
LOG_NAMES = {
    "user": f"user {_USER_IDS} {_USER_NAMES} adopter",
    "source": f"source_id source_user source_user_id {_REPOSTED_USERS} parent_id parent source",
    "topic": f"{TOPIC_NAMES} {_ORIGINALS} post post_id tweet_id item item_id url status_id message_id",
} | _COMMON_NAMES
POST_NAMES = {
    "user": f"{_USER_NAMES} {_USER_IDS} adopter",
    "source": f"source_user source_user_id {_REPOSTED_USERS} source_id source",
} | _COMMON_NAMES
FOLLOW_NAMES = {
    "follower": "user follower follower_id user_id source from",
    "followee": "followee followee_id followed followed_id following friend friend_id target to",
    "followed_at": f"followed_at since {_TIMES}",
}

# All columns that fit one of these roles are read, and their content decides among them.
CONTENT_CHOSEN_ROLES = ("user", "source", "reposter", "post", "original", "type", "is_repost")
_CASELESS_SUFFIXES = ("screenname", "username", "handle", "acct")
_CONCLUSIVE_NAME_COUNT = 4
_MAX_LISTED_COLUMNS = 40


@dataclass(frozen=True)
class ColumnMatcher:
    """Finds the columns of a reader's roles in a header."""

    usual_names: Mapping[str, str]
    required_roles: tuple[str, ...]
    columns_option: Mapping[str, str | int | None]
    prune: Callable[[Positions, Header], Positions] = lambda positions, _: positions  # drops roles that are not needed

    @property
    def explicit_columns(self) -> dict[str, str | int]:
        """The name or position that the user gave for each role."""
        items = self.columns_option.items()
        return {role: column for role, column in items if role in self.usual_names and column is not None}

    def find_candidates(self, header: Header) -> Positions:
        """Return the positions in `header` that fit each role, in order of preference."""
        names = [normalize_name(name) for name in header]
        positions = {role: _find_explicit(column, header, names) for role, column in self.explicit_columns.items()}
        taken = {position for found in positions.values() for position in found}
        for position, name in enumerate(names):
            for role in self.usual_names if position not in taken and name else ():
                if role not in self.columns_option and name in rank_names(self.usual_names[role]):
                    positions.setdefault(role, []).append(position)
        for role in positions.keys() - self.columns_option.keys():
            ranks = rank_names(self.usual_names[role])
            positions[role].sort(key=lambda position: ranks[names[position]])
        return {role: positions[role] for role in self.usual_names if positions.get(role)}

    def select_columns(self, header: Header, label: str) -> Positions:
        """Return the positions to read. Raise `UptakeError` if a required or explicit role has no unique column."""
        positions = self.find_candidates(header)
        for role in (*self.explicit_columns, *self.required_roles):
            if role not in positions:
                raise UptakeError(self._describe_missing(role, header, label, has_match=bool(positions)))
        if "date" in positions:
            positions["date"] = [position for position in positions["date"] if position != positions["time"][0]]
        positions = {
            role: found if role in CONTENT_CHOSEN_ROLES else found[:1]
            for role, found in self.prune(positions, header).items()
            if found
        }
        names = [str(name).strip() for name in header]
        for role, (position, *_) in positions.items():
            if names.count(names[position]) > 1 and not isinstance(self.explicit_columns.get(role), int):
                raise UptakeError(f"Two columns of {label} are named {names[position]!r}. Rename or remove one.")
        return positions

    def count_named_columns(self, row: Header) -> int:
        """Return how many cells of `row` are the usual or explicit name of a column."""
        return len(self._known_names.intersection(map(normalize_name, row)))

    def find_header(self, rows: Sequence[Header]) -> int:
        """Return the index of the row that has the required roles and the most known names, or else the most cells."""

        def score_row(index: int) -> tuple[bool, int, int]:
            known_count = self.count_named_columns(rows[index])
            if known_count and self.find_candidates(rows[index]).keys() >= set(self.required_roles):
                return True, known_count, 0
            return False, known_count, sum(bool(normalize_name(cell)) for cell in rows[index])

        scores = []
        for index in range(len(rows)):
            scores.append(score_row(index))
            if scores[-1] >= (True, _CONCLUSIVE_NAME_COUNT):
                break
        return scores.index(max(scores))

    @cached_property
    def _known_names(self) -> set[str]:
        explicit = [normalize_name(column) for column in self.explicit_columns.values() if isinstance(column, str)]
        return set(explicit).union(*map(rank_names, self.usual_names.values())) - {""}

    def _describe_missing(self, role: str, header: Header, label: str, has_match: bool) -> str:
        names = ", ".join(repr(str(name).strip()[:40]) for name in header[:_MAX_LISTED_COLUMNS]) or "none"
        if any("." in str(name) for name in header):
            names += " (a dot leads into a nested field)"
        advice = f"Say which column it is with {format_column_option(role)}"
        if has_match:
            return (
                f"No column {self.explicit_columns.get(role, role)!r} in {label}. Its columns are: {names}. {advice}."
            )
        return (
            f"No column {role!r} in {label}, and its format is not recognised. Its columns seem to be: {names}. "
            f"{advice}; without a header row, give positions from 0, as in --column {role}=0. If it is a platform's "
            "export, remove any lines above its first record, or name its --format."
        )


def prune_reposter(positions: Positions) -> Positions:
    """Keep `reposter` only in a table that has no source, and whose user column names the original's author."""
    users = positions["user"]
    reposters = (
        [] if positions.get("source") else [found for found in positions.get("reposter", ()) if found != users[0]]
    )
    if not reposters:
        return positions | {"reposter": [], "reposted_at": []}
    return positions | {"reposter": reposters, "user": [found for found in users if found not in reposters]}


def normalize_name(name: object) -> str:
    return re.sub(r"[\W_]+", "", str(name)).casefold()


@cache
def rank_names(names: str) -> dict[str, int]:
    """Return the rank of each of the space-separated `names`, by its normalised form."""
    return {name: rank for rank, name in enumerate(dict.fromkeys(map(normalize_name, names.split())))}


def is_caseless_column(name: str) -> bool:
    """Return whether a column of this name holds screen names, which platforms compare in any case."""
    return normalize_name(name).endswith(_CASELESS_SUFFIXES)


def is_id_column(name: str) -> bool:
    return normalize_name(name).endswith(("id", "idstr"))


def _find_explicit(column: str | int, header: Header, normalized_names: list[str]) -> list[int]:
    names = [str(name).strip() for name in header]
    if isinstance(column, int) and not has_default_labels(names):
        return [column] if column < len(header) else []
    if (name := str(column).strip()) in names:
        return [names.index(name)]
    name = normalize_name(name)
    return [normalized_names.index(name)] if name and name in normalized_names else []


def has_default_labels(names: Sequence[str]) -> bool:
    """Return whether `names` are 0, 1, 2, …, as pandas labels unnamed columns, possibly after its unnamed index."""
    labels = [name for name in names if name]
    return len(labels) > 2 and labels == list(map(str, range(len(labels))))
