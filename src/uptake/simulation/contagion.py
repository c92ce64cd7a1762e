"""Spread adoptions along the ties that hold at their time."""

import heapq

import numpy as np
from numpy.random import Generator

from uptake.data.build import group_by_key
from uptake.data.index import MISSING_ID
from uptake.durations import MAX_TIME, MIN_TIME
from uptake.jit.arrays import Array
from uptake.jit.decorators import allocating_kernel
from uptake.simulation.background import PotentialTies, SimulatedRows
from uptake.simulation.parameters import ContagionParameters

# A smaller probability is treated as 0, since 1 − p would round to 1.
MIN_PROBABILITY = 1e-15


def spread_adoptions(
    background: SimulatedRows,
    ties: PotentialTies,
    probabilities: Array,
    parameters: ContagionParameters,
    rng: Generator,
) -> SimulatedRows:
    """Return as many rows as `background` has: each caused adoption replaces the next background row.

    `probabilities` holds, per user, the probability that an adoption of theirs spreads along one tie.
    """
    user_count = len(probabilities)
    audience_start = np.searchsorted(ties.source, np.arange(user_count + 1))
    rows = SimulatedRows(*map(np.empty_like, background))
    has_author = np.zeros(background.topic.max() + 1, bool)
    ties_by_user = group_by_key(ties.user, user_count)
    _fill_rows(background, ties, audience_start, ties_by_user, probabilities, parameters, rng, has_author, rows)
    return rows


@allocating_kernel
def _fill_rows(
    background: SimulatedRows,
    ties: PotentialTies,
    audience_start: Array,
    ties_by_user: tuple[Array, Array],
    probabilities: Array,
    parameters: ContagionParameters,
    rng: Generator,
    has_author: Array,
    rows: SimulatedRows,
) -> None:
    user_count, (user_start, user_ties) = len(probabilities), ties_by_user
    renewed_at = np.full(len(ties.user), MIN_TIME)
    adopted_at = {-1: MIN_TIME}  # by topic × user_count + user; the first item fixes the types
    scheduled = [(MAX_TIME, 0, 0)]  # a heap of (time, tie, topic); the first item is never due
    row = 0
    while row < len(rows.time):
        is_caused = scheduled[0][0] <= background.time[row]
        if is_caused:
            time, tie, topic = heapq.heappop(scheduled)
            user = ties.user[tie]
            if topic * user_count + user in adopted_at:
                continue
        else:
            user, tie, topic, time = (
                background.user[row],
                background.tie[row],
                background.topic[row],
                background.time[row],
            )
        is_author = parameters.authors_only and not has_author[topic]
        if is_author:
            tie, has_author[topic] = MISSING_ID, True
        rows.user[row], rows.tie[row], rows.topic[row], rows.time[row] = user, tie, topic, time
        rows.is_caused[row] = is_caused
        row += 1
        adopted_at[topic * user_count + user] = time
        if tie != MISSING_ID:
            renewed_at[tie] = time
        if probabilities[user] <= MIN_PROBABILITY or is_author != parameters.authors_only:
            continue

        # Geometric gaps skip the ties along which nothing spreads, which saves a draw for each.
        tie = audience_start[user] + rng.geometric(probabilities[user]) - 1
        while tie < audience_start[user + 1]:
            follower = ties.user[tie]
            if time - renewed_at[tie] <= parameters.tau_sus and topic * user_count + follower not in adopted_at:
                active_count = 1
                if parameters.threshold > 1:
                    for other in user_ties[user_start[follower] : user_start[follower + 1]]:
                        key = topic * user_count + ties.source[other]
                        if other != tie and time - renewed_at[other] <= parameters.tau_sus and key in adopted_at:
                            active_count += time - adopted_at[key] <= parameters.tau_fos
                if active_count >= parameters.threshold:
                    heapq.heappush(scheduled, (time + 1 + int(rng.random() * parameters.tau_fos), tie, topic))
            tie += rng.geometric(probabilities[user])
