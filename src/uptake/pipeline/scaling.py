"""Time spans that suit a log's length and clock resolution. They depend on its times alone, never on a score."""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from uptake.cascades.diagnostics import compute_max_horizon
from uptake.data.log import Log
from uptake.data.statistics import estimate_length, estimate_resolution
from uptake.durations import DAY, Duration, parse_hours, to_microseconds
from uptake.prediction.design import BASELINE_CELLS

_ROUND_SPANS = "1s 3s 10s 30s 1min 2min 5min 15min 30min 1h 3h 8h 24h 3d 7d 14d 30d 90d 180d 365d".split()  # noqa: SIM905
# For a clock that counts days or longer units, in those units.
_CLOCK_MULTIPLES = (1, 2, 3, 7, 14, 30, 90, 180, 365)
_AXIS_SIZE = 5


class ScaledSpans(NamedTuple):
    tau_sus: list[str]
    tau_fos: list[str]
    horizon: str
    influence: dict[str, str]
    baseline_cells: list[list[Duration]]
    """The cells from which each of the papers' models takes its best, when the predictor is compared with them."""


def scale_spans(log: Log) -> ScaledSpans:
    """Choose the spans of every study. None is shorter than one step of the log's clock."""
    length, candidates = estimate_length(log), _list_candidates(log)
    # A coarse clock has few candidates, and five of them could outlast the log.
    min_index = _AXIS_SIZE if candidates[0] == _ROUND_SPANS[0] else 2
    longest = max(_find_index(candidates, length / 3), min_index)
    tau_sus, tau_fos = _build_axis(candidates, longest, 24), _build_axis(candidates, longest - 1, 3)
    # A span longer than the log is no constraint, which would leave the papers' models without their spans.
    shortest = parse_hours(candidates[0])
    cells: list[list[Duration]] = [list(cell) for cell in BASELINE_CELLS if shortest <= min(cell) <= max(cell) < length]
    cells += map(list, zip(tau_sus[:0:-1], tau_fos[-2::-1], strict=False))
    horizon = candidates[_find_index(candidates, compute_max_horizon(log))]
    return ScaledSpans(tau_sus, tau_fos, horizon, scale_influence_spans(log), cells[: len(BASELINE_CELLS)])


def scale_influence_spans(log: Log) -> dict[str, str]:
    """Choose `tau_sus` and `tau_fos` for the effects model."""
    length, candidates = estimate_length(log), _list_candidates(log)
    return {
        "tau_sus": candidates[max(_find_index(candidates, length / 6), 1)],
        "tau_fos": candidates[_find_index(candidates, min(length / 40, parse_hours("7d")))],
    }


def _list_candidates(log: Log) -> list[str]:
    resolution = log.get_cached(estimate_resolution)
    if resolution >= DAY:
        return [f"{multiple * resolution // DAY}d" for multiple in _CLOCK_MULTIPLES]
    return [span for span in _ROUND_SPANS if to_microseconds(parse_hours(span)) >= resolution]


def _find_index(candidates: list[str], hours: float) -> int:
    """Return the index of the longest candidate up to `hours`, or else 0."""
    return max(bisect_right(candidates, hours, key=parse_hours) - 1, 0)


def _build_axis(candidates: list[str], longest: int, first_hours: float) -> list[str]:
    """Return up to five candidates that end at index `longest`, spread out if needed to start at `first_hours`."""
    shortest = max(0, min(longest - _AXIS_SIZE + 1, _find_index(candidates, first_hours)))
    return list(dict.fromkeys(candidates[round(index)] for index in np.linspace(shortest, longest, _AXIS_SIZE)))
