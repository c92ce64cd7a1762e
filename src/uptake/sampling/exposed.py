"""What the samplers of exposed non-adopters share.

They draw entries of an `ExposureIndex`, in which a user appears once per active neighbour. Accepting a user only
through the first of those neighbours makes the draw uniform over users.
"""

from uptake.data.index import MISSING_ID, Pairs
from uptake.data.search import count_before, count_pair_events, find_pair
from uptake.graph.active import ActiveNeighbours, Spans, find_active_neighbours
from uptake.graph.exposure_index import ExposureIndex
from uptake.jit.decorators import inline_kernel


@inline_kernel
def find_adoption_range(exposures: ExposureIndex, topic: int, time: int) -> tuple[int, int]:
    """Return the range of `exposures.adoptions` that holds the adoptions of `topic` before `time`."""
    start = exposures.adoptions.start[topic]
    return start, start + count_before(exposures.adoptions, topic, time)


@inline_kernel
def find_first_active_neighbour(
    ties: Pairs, adoptions: Pairs, user: int, topic: int, time: int, spans: Spans, active: ActiveNeighbours
) -> int:
    """Return the active neighbour of `user` with the lowest id, or `MISSING_ID`. `active` needs one element."""
    if find_active_neighbours(ties, adoptions, user, topic, time, spans, active):
        return ties.user[active.tie[0]]
    return MISSING_ID


@inline_kernel
def has_adopted(adoptions: Pairs, user: int, topic: int, time: int) -> bool:
    """Test whether `user` adopted `topic` before `time`."""
    return count_pair_events(adoptions, find_pair(adoptions, topic, user), time) > 0
