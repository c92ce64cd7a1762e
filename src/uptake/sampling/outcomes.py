"""Why a candidate positive ends up in no pair."""

from typing import NamedTuple

# Samplers return these in place of a negative's user id.
FILTERED, NO_ACTIVE_NEIGHBOUR, NO_NEGATIVE = -1, -2, -3


class SampleCounts(NamedTuple):
    """The outcomes of all candidate positives. The other fields sum to `candidates`."""

    candidates: int
    thinned: int  # not examined, because `max_pairs` was reached
    filtered: int
    no_active_neighbour: int
    no_negative: int
    pairs: int

    def explain_empty_sample(self) -> str:
        """Return the reason why a sample with these counts has no pairs."""
        if not self.candidates:
            return "the log has no reposts"
        if self.no_negative:
            return "no negative exists for any positive"
        if self.no_active_neighbour:
            return "no adopter who passes the filter has an active neighbour"
        return "no adopter passes the filter"
