"""Explain a user's rank in words."""

from functools import cache

import numpy as np

from uptake.data.index import MISSING_ID, Index
from uptake.data.log import Log
from uptake.data.search import count_pair_events, find_pair
from uptake.durations import DAY, HOUR, MIN_TIME, MINUTE, SECOND
from uptake.graph.active import UNCONSTRAINED, ActiveNeighbours, find_active_neighbours
from uptake.jit.arrays import Array
from uptake.jit.decorators import kernel
from uptake.prediction.features.exposure import allocate_exposure_workspace
from uptake.prediction.features.matrix import FEATURE_NAMES, compute_features
from uptake.prediction.scorer import Scorer
from uptake.sampling.risk_set import expand_queries

_NEIGHBOUR_EVIDENCE = "their active neighbours"
_EVIDENCE = {
    _NEIGHBOUR_EVIDENCE: ("exposure.", "top_neighbour."),
    "how much and how lately they post": ("activity.", "rhythm."),
    "their usual hours": ("clock.", "schedule."),
    "how early they join topics": ("stage.",),
    "topics shared with the adopters": ("shared_topics.", "coactivity."),
    "ties shared with the adopters": ("shared_ties.",),
    "adopting just after the latest adopters in other topics": ("succession.",),
    "how lately their neighbours have posted": ("neighbourhood.",),
}
_EVIDENCE_COLUMNS = np.array([[name.startswith(groups) for name in FEATURE_NAMES] for groups in _EVIDENCE.values()])
_UNITS = {"day": DAY, "hour": HOUR, "minute": MINUTE, "second": SECOND}
_MAX_NAMED_NEIGHBOURS = 3
_MIN_CONTRIBUTION = 0.1  # in units of the score
_BATCH_SIZE = 16_384


def explain_ranks(scorer: Scorer, log: Log, users: Array, baseline_users: Array, topic: int, time: int) -> list[str]:
    """Name each user's active neighbours, and the evidence that most sets them apart from `baseline_users`."""

    def compute_values(selected: Array) -> Array:
        return compute_features(log, scorer.scales, expand_queries(selected[None], np.array([topic]), np.array([time])))

    reasons: list[str] = []
    if not len(users):
        return reasons
    baseline, compute_logits = compute_values(baseline_users).mean(axis=0), scorer.network.compute_outputs
    for first in range(0, len(users), _BATCH_SIZE):
        batch = users[first : first + _BATCH_SIZE]
        values = compute_values(batch)
        ablated = np.column_stack([compute_logits(np.where(mask, baseline, values)) for mask in _EVIDENCE_COLUMNS])
        contributions = compute_logits(values)[:, None] - ablated
        neighbours, counts = _describe_neighbours(log, batch, topic, time)
        # Without an active neighbour, those features hold only defaults and totals, which would be a false reason.
        contributions[counts == 0, list(_EVIDENCE).index(_NEIGHBOUR_EVIDENCE)] = 0
        reasons += map("{}. {}.".format, neighbours, _describe_contributions(contributions), strict=True)
    return reasons


def _describe_contributions(contributions: Array) -> list[str]:
    """Describe each row of user × evidence by its two largest positive elements and its largest negative one."""
    order = np.argsort(-contributions, axis=1, kind="stable")[:, [0, 1, -1]]
    is_notable = np.take_along_axis(contributions, order, axis=1) * [1, 1, -1] >= _MIN_CONTRIBUTION
    return [_format_evidence(*row) for row in np.where(is_notable, order, -1).tolist()]


@cache
def _format_evidence(strongest: int, second: int, against: int) -> str:
    names = list(_EVIDENCE)
    supporting = ", then ".join(names[index] for index in (strongest, second) if index >= 0)
    text = f"Weighed most: {supporting}" if supporting else "Nothing sets them above the other candidates"
    return text + (f". Against: {names[against]}" if against >= 0 else "")


def _describe_neighbours(log: Log, users: Array, topic: int, time: int) -> tuple[list[str], Array]:
    """Also return each user's number of active neighbours."""
    counts = np.empty(len(users), np.int64)
    neighbours, adoption_times, repost_counts = np.full((3, len(users), _MAX_NAMED_NEIGHBOURS), MISSING_ID)
    active = allocate_exposure_workspace(log).active
    _fill_latest_neighbours(log.index, users, topic, time, active, counts, neighbours, adoption_times, repost_counts)
    is_named = neighbours != MISSING_ID
    names, elapsed = log.users.take(neighbours[is_named]).tolist(), (time - adoption_times[is_named]).tolist()
    phrases = map(_format_neighbour, names, elapsed, repost_counts[is_named].tolist(), strict=True)

    def describe_user(count: int) -> str:
        if not count:
            return "No neighbour has adopted"
        named = ", ".join(next(phrases) for _ in range(min(count, _MAX_NAMED_NEIGHBOURS)))
        remainder = f" and {count - _MAX_NAMED_NEIGHBOURS:,} more" if count > _MAX_NAMED_NEIGHBOURS else ""
        return f"{count:,} neighbour{'' if count == 1 else 's'} adopted: {named}{remainder}"

    return [describe_user(count) for count in counts.tolist()], counts


def _format_neighbour(name: str, elapsed: int, repost_count: int) -> str:
    frequency = "once" if repost_count == 1 else f"{repost_count:,} times"
    return f"{name} ({_format_elapsed(elapsed)}{f'; reposted {frequency} before' if repost_count else ''})"


def _format_elapsed(elapsed: int) -> str:
    """Format microseconds in the largest unit that fits twice.

    >>> _format_elapsed(90 * MINUTE), _format_elapsed(50 * HOUR), _format_elapsed(1)
    ('90 minutes ago', '2 days ago', 'just now')
    """
    return next(
        (f"{elapsed // size:,} {unit}s ago" for unit, size in _UNITS.items() if elapsed >= 2 * size), "just now"
    )


@kernel
def _fill_latest_neighbours(
    index: Index,
    users: Array,
    topic: int,
    time: int,
    active: ActiveNeighbours,
    counts: Array,
    neighbours: Array,
    adoption_times: Array,
    repost_counts: Array,
) -> None:
    for row, user in enumerate(users):
        count = find_active_neighbours(index.ties, index.adoptions, user, topic, time, UNCONSTRAINED, active)
        counts[row] = count
        for column in range(min(count, _MAX_NAMED_NEIGHBOURS)):
            latest = 0
            for member in range(count):
                latest = member if active.time[member] > active.time[latest] else latest
            neighbour = index.ties.user[active.tie[latest]]
            neighbours[row, column], adoption_times[row, column] = neighbour, active.time[latest]
            repost_counts[row, column] = count_pair_events(
                index.reposts, find_pair(index.reposts, user, neighbour), time
            )
            active.time[latest] = MIN_TIME
