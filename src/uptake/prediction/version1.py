"""The features of version 1 files: their groups, and the names under which they are stored."""

from uptake.prediction.features.matrix import FEATURE_NAMES

_STORED_GROUPS = {
    "topic": "topic",
    "activity": "activity",
    "clock": "clock",
    "stage": "stage",
    "shared_topics": "taste",
    "shared_ties": "circle",
    "exposure": "exposure",
    "top_neighbour": "lead",
}
_STORED_FIELDS = {
    "topic.followees": "circle",
    "clock.recent_hour": "hour_lately",
    "stage.similar_age": "like_age",
    "stage.similar_position": "like_place",
    "stage.relative_age": "usually_later",
    "stage.relative_position": "usually_behind",
    "shared_topics.concurrent": "together",
    "shared_topics.decayed_concurrent": "faded_together",
    "shared_ties.source_share": "named",
    "shared_ties.recent_source_share": "named_lately",
    "shared_ties.followers": "read_by",
    "shared_ties.weighted_followers": "read_by_weighted",
    "shared_ties.latest_followers": "read_by_latest",
    "shared_ties.tie_source_share": "ties_named",
    "shared_ties.tie_recent_source_share": "ties_named_lately",
    "shared_ties.repost_source_share": "reposts_named",
    "shared_ties.repost_recent_source_share": "reposts_named_lately",
    "shared_ties.repost_overlap": "reposts_overlap",
    "shared_ties.decayed_repost_source_share": "faded_reposts_named",
    "exposure.inverse_audience": "obscurity",
    "exposure.inverse_skipped": "unskipped",
    "top_neighbour.topics_since_tie": "offered",
    "top_neighbour.similar_delay": "like_delay",
    "top_neighbour.recently_shared": "shared_lately",
    "top_neighbour.source_share": "named",
    "top_neighbour.recent_source_share": "named_lately",
}


def map_stored_names() -> dict[str, str]:
    """Map each stored feature name of version 1 to its name in `FEATURE_NAMES`."""
    names = {}
    for name in FEATURE_NAMES:
        group, field = name.split(".")
        if group in _STORED_GROUPS:
            names[f"{_STORED_GROUPS[group]}.{_STORED_FIELDS.get(name, field.replace('decayed', 'faded'))}"] = name
    return names
