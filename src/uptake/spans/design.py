"""The grid of the span study. The config imports this, so it stays lightweight."""

import math
from collections.abc import Iterable, Sequence
from itertools import product

from uptake.durations import Cell, Duration
from uptake.errors import UptakeError

GRID = (8, 16, 24, 48, 72, 96, 120, 144, 168, 336, 504, 720)
UNCONSTRAINED_CELL = Cell(math.inf, math.inf)


def get_reference_cell(reference: Sequence[Duration] | None, has_follows: bool) -> Cell:
    """Return the cell that gains are measured against."""
    if reference is None:
        return UNCONSTRAINED_CELL
    if isinstance(reference, str) or not isinstance(reference, Sequence) or len(reference) != 2:
        raise UptakeError(f"reference must be a pair of spans such as (720, 720), not {reference!r}.")
    return Cell.parse(math.inf if has_follows else reference[0], reference[1])


def build_grid(
    tau_sus: Iterable[Duration], tau_fos: Iterable[Duration], reference: Cell, has_follows: bool
) -> list[Cell]:
    """Return the cells of a study, sorted. Follows never expire, so with them `tau_sus` has one value."""
    cells = {Cell.parse(*spans) for spans in product(tau_sus, tau_fos)}
    if has_follows:
        cells = {cell._replace(tau_sus=math.inf) for cell in cells}
    return sorted(cells | {reference, UNCONSTRAINED_CELL})
