"""Numbers every exposure, a pair of an adoption and a user who saw it, without listing them."""

from typing import NamedTuple

import numpy as np

from uptake.data.build import build_timelines
from uptake.data.index import Timelines
from uptake.data.log import Log
from uptake.data.search import count_before, find_lower_bound
from uptake.durations import MAX_TIME
from uptake.jit.arrays import Array, as_readonly
from uptake.jit.decorators import inline_kernel, kernel


class ExposureIndex(NamedTuple):
    """An adoption exposes those in its user's audience who have not yet seen that user adopt the topic.

    The exposures of adoption i have the indices `offsets[i] : offsets[i + 1]`.
    """

    adoptions: Timelines  # topic → adopter, with an event per row
    offsets: Array
    audience_start: Array  # per adoption, the event in `Index.audience` of its first exposed user


def build_exposure_index(log: Log, ties_before: int = MAX_TIME) -> ExposureIndex:
    """Number the exposures along the ties that began before the time `ties_before`."""
    rows = log.index.rows
    by_topic = build_timelines(rows.topic, len(log.topics), rows.time)
    adoptions = by_topic._replace(value=as_readonly(rows.user[by_topic.value]))
    offsets, audience_start = np.zeros(len(log) + 1, np.int64), np.empty(len(log), np.int64)
    exposed_counts = np.zeros(len(log.users), np.int64)
    _fill_offsets(adoptions, log.index.audience, ties_before, exposed_counts, offsets, audience_start)
    return ExposureIndex(adoptions, as_readonly(offsets), as_readonly(audience_start))


@kernel
def _fill_offsets(
    adoptions: Timelines,
    audience: Timelines,
    ties_before: int,
    exposed_counts: Array,
    offsets: Array,
    audience_start: Array,
) -> None:
    """`exposed_counts` is zeroed scratch: per user, how many of their audience are exposed to the current topic."""
    for topic in range(len(adoptions.start) - 1):
        events = range(adoptions.start[topic], adoptions.start[topic + 1])
        for event in events:
            user = adoptions.value[event]
            audience_size = count_before(audience, user, min(adoptions.time[event] + 1, ties_before))
            audience_start[event] = audience.start[user] + exposed_counts[user]
            offsets[event + 1] = offsets[event] + audience_size - exposed_counts[user]
            exposed_counts[user] = audience_size
        for event in events:
            exposed_counts[adoptions.value[event]] = 0


@inline_kernel
def find_exposure(exposures: ExposureIndex, audience: Timelines, low: int, high: int, index: int) -> tuple[int, int]:
    """Return the adoption and the exposed user of the exposure `index`. The adoption must lie in `low : high`."""
    event = find_lower_bound(exposures.offsets, low, high, index + 1) - 1
    return event, audience.value[exposures.audience_start[event] + index - exposures.offsets[event]]
