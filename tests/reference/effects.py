"""The terms of the effects model, computed plainly from their definitions. Times are microseconds."""

import math
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from uptake.durations import HOUR


class Case(NamedTuple):
    user: str
    topic: str
    time: int


class Entry(NamedTuple):
    neighbour: str
    lag: int
    age: int
    is_mutual: bool
    is_author: bool


class Slot(NamedTuple):
    sign: int  # 1 if observed, −1 if swapped
    case: Case
    entries: list[Entry]


def find_authors(reference):
    """Return the author of each topic that has one."""
    if not any(source for *_, source in reference.rows):
        return {}
    authors = {}
    for topic in {row[1] for row in reference.rows}:
        rows = [(time, user, source) for time, other, user, source in reference.rows if other == topic]
        own_posts = [(time, user) for time, user, source in rows if not source]
        if len({user for _, user in own_posts}) == 1 and own_posts[0][0] == rows[0][0]:
            authors[topic] = own_posts[0][1]
    return authors


def is_valid_pair(reference, authors, earlier, later):
    return all(
        authors.get(case.topic) != case.user and case.user not in reference.adoptions[other.topic]
        for case, other in ((earlier, later), (later, earlier))
    )


def list_slots(reference, authors, earlier, later, tau_sus):
    def list_entries(user, topic, time):
        for neighbour in reference.find_neighbours(user, earlier.time, tau_sus) - {earlier.user, later.user}:
            if neighbour in reference.adoptions[topic]:
                yield Entry(
                    neighbour,
                    lag=time - reference.adoptions[topic][neighbour][0],
                    age=earlier.time - max(t for t in reference.ties[user][neighbour] if t < earlier.time),
                    is_mutual=user in reference.find_neighbours(neighbour, earlier.time, tau_sus),
                    is_author=authors.get(topic) == neighbour,
                )

    cases = [earlier, later, earlier._replace(user=later.user), later._replace(user=earlier.user)]
    return [Slot(sign, case, list(list_entries(*case))) for sign, case in zip([1, 1, -1, -1], cases, strict=True)]


def select_contrasts(entries, window=math.inf):
    return [entry for entry in entries if not (entry.is_mutual or entry.is_author) and 0 < abs(entry.lag) <= window]


def compute_x(slots, window, compute_terms):
    """Return a pair's x: the four nuisance terms, then `compute_terms(slot, contrast entries)`."""

    def list_terms(slot):
        peers = [entry for entry in slot.entries if not entry.is_author]
        counts = [
            sum(entry.lag > window for entry in peers),
            sum(entry.lag < -window for entry in peers),
            sum(entry.is_mutual and abs(entry.lag) <= window for entry in peers),
            len(slot.entries) - len(peers),
        ]
        terms = [*map(math.log1p, counts), *compute_terms(slot, select_contrasts(slot.entries, window))]
        return [slot.sign * term for term in terms]

    return [sum(terms) for terms in zip(*map(list_terms, slots), strict=True)]


def compute_group_terms(entries, get_group, groups):
    """Return a before and an after term for each of `groups`."""
    counts = Counter((get_group(entry), entry.lag > 0) for entry in entries)
    return [math.log1p(counts[group, is_before]) for group in groups for is_before in (True, False)]


def compute_bin_terms(entries, get_duration, edges_in_hours):
    bins = list(pairwise([0, *(edge * HOUR for edge in edges_in_hours)]))
    return compute_group_terms(entries, lambda entry: next(b for b in bins if b[0] < get_duration(entry) <= b[1]), bins)


def compute_exposure_terms(entries):
    before = sum(entry.lag > 0 for entry in entries)
    return [min(count, 3) == level for level in (1, 2, 3) for count in (before, len(entries) - before)]


def compute_discontinuity_terms(entries, bandwidth):
    points = [(math.copysign(1, entry.lag), abs(entry.lag) / bandwidth) for entry in entries]
    sums = [sum(s / 2 for s, _ in points), sum(s * d for s, d in points), len(points), sum(d for _, d in points)]
    return [total * math.log1p(len(points)) / max(len(points), 1) for total in sums]


def compute_dyadic_variance(scores, topic_pairs, multiply=lambda total: total * total):
    """Sum the squared totals of `scores` by topic, and subtract those by unordered pair of topics."""
    by_topic, by_dyad = Counter(), Counter()
    for score, topics in zip(scores, topic_pairs, strict=True):
        by_dyad[frozenset(topics)] += score
        for topic in topics:
            by_topic[topic] += score
    return sum(map(multiply, by_topic.values())) - sum(map(multiply, by_dyad.values()))
