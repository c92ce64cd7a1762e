"""The names of user filters. The config imports this, so it stays lightweight."""

import re

from uptake.errors import UptakeError

FILTER_PATTERN = r"all|[RH][1-9]\d{0,8}"


def normalize_filter(name: str) -> str:
    """Return the canonical spelling of a filter, or raise `UptakeError`."""
    text = str(name).strip()
    normalized = "all" if text.lower() == "all" else text.upper()
    if not re.fullmatch(FILTER_PATTERN, normalized):
        raise UptakeError(
            f"Unknown filter {name!r}. Write all, R<n> for at least n reposts (R30), "
            "or H<n> for reposts on at least n topics (H20)."
        )
    return normalized


def describe_filter(name: str) -> str:
    """Describe the users who pass a normalized filter.

    >>> describe_filter("H20")
    'users with reposts on at least 20 topics'
    """
    if name == "all":
        return "all users"
    if name.startswith("R"):
        return f"users with at least {name[1:]} reposts"
    return f"users with reposts on at least {name[1:]} topics"
