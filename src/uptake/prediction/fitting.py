"""Fit a model to a log."""

from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from uptake.data.log import Log, format_timestamp, to_datetime_index
from uptake.data.statistics import Period, estimate_resolution, find_period
from uptake.data.timestamps import parse_timestamp
from uptake.durations import HOUR, MAX_TIME, Duration, describe_duration, parse_hours, to_microseconds
from uptake.errors import UptakeError
from uptake.jit.arrays import Array
from uptake.prediction.calibrator import fit_calibrator
from uptake.prediction.choice_sets import build_choice_sets, sample_first_adoptions
from uptake.prediction.design import MAX_ADOPTIONS
from uptake.prediction.errors import InsufficientDataError
from uptake.prediction.features.context import Moments
from uptake.prediction.forecaster import fit_forecaster, sample_moments
from uptake.prediction.model import Model
from uptake.prediction.ranker import train_ranker
from uptake.prediction.scales import estimate_horizon, estimate_time_scales
from uptake.prediction.scorer import Scorer
from uptake.prediction.serialization import VERSION, ModelParameters, Training
from uptake.validation import validate_integer

_MIN_ADOPTIONS = 10
# These are relative to `max_adoptions`. In some logs only a few percent of the adoptions are by exposed users.
_SAMPLED_ADOPTIONS, _FORECAST_MOMENTS, _CALIBRATION_MOMENTS = 30, 2, 1 / 8


def fit(
    log: Log,
    until: Any = None,
    seed: int = 0,
    *,
    horizon: Duration | None = None,
    networks: int = 4,
    max_adoptions: int = MAX_ADOPTIONS,
    cores: int | None = None,
) -> Model:
    """Learn who adopts a topic next, how likely that is, and how far topics spread.

    Parameters
    ----------
    log
        The log to learn from. Rows with outlier times are ignored.
    until
        Learn from the rows strictly before this time. By default from all.
    seed
        The seed of every random draw.
    horizon
        The duration to which probabilities and forecasts refer: hours, or text such as `"7d"`. By default a round
        duration that is scaled to how fast the log's topics spread.
    networks
        The number of networks that the ranker averages.
    max_adoptions
        The size of the sample of adoptions to learn from, which bounds time and memory.
    cores
        The number of threads, by default all cores. It changes no result.

    Returns
    -------
    Model

    Raises
    ------
    UptakeError
        If the log has no ties or fewer than 10 adoptions by exposed users, or if `horizon` is shorter than a step of
        the log's clock or longer than its period.

    Examples
    --------
    >>> import uptake
    >>> log = uptake.read_log(uptake.simulate(rows=1000))
    >>> model = fit(log, horizon="1d", networks=1)
    >>> list(model.rank(log, log.topics[0], top=3))
    ['user', 'score', 'probability', 'reasons']
    """
    log.require_ties()
    end = MAX_TIME if until is None else parse_timestamp(until, "until")
    seed, networks = validate_integer(seed, "seed"), validate_integer(networks, "networks", minimum=1)
    max_adoptions = validate_integer(max_adoptions, "max_adoptions", minimum=100)
    hours = None if horizon is None else parse_hours(horizon, "horizon")
    if end <= log.index.rows.time[0]:
        raise InsufficientDataError(f"No row lies before until={format_timestamp(end)}.", "Give a later until.")

    rng, period = np.random.default_rng(seed), find_period(log, end)
    adoptions = sample_first_adoptions(log, period, _SAMPLED_ADOPTIONS * max_adoptions, rng)
    duration = estimate_horizon(log, period, adoptions) if hours is None else _validate_horizon(log, period, hours)
    # Independent streams keep the scores the same for every horizon.
    ranker_rng, forecaster_rng = rng.spawn(2)
    fix = f"Give a longer log{'' if until is None else ' or a later until'}."
    with threadpool_limits(1):
        scorer, exposed_count = _fit_scorer(log, period, adoptions, max_adoptions, networks, fix, ranker_rng, cores)
        moments = sample_moments(log, period, duration, adoptions[: _FORECAST_MOMENTS * max_adoptions], forecaster_rng)
        if len(moments.times) < _MIN_ADOPTIONS:
            raise InsufficientDataError(
                f"Too little to learn from: a horizon of {describe_duration(duration / HOUR)} requires at least "
                f"{_MIN_ADOPTIONS} adoptions that long before the last row; found {len(moments.times)}.",
                "Give a shorter horizon.",
            )
        forecaster = fit_forecaster(log, duration, moments, forecaster_rng, cores)
        moments = Moments(*(column[: int(_CALIBRATION_MOMENTS * max_adoptions)] for column in moments))
        calibrator = fit_calibrator(log, scorer, forecaster, moments, forecaster_rng, cores)
    training = Training(to_datetime_index(np.array([period.end]))[0], exposed_count, seed)
    return Model(ModelParameters(scorer, forecaster, calibrator, training))


def _fit_scorer(
    log: Log,
    period: Period,
    adoptions: Array,
    max_adoptions: int,
    member_count: int,
    fix: str,
    rng: np.random.Generator,
    cores: int | None,
) -> tuple[Scorer, int]:
    """Also return the number of choice sets among exposed users."""
    scales = estimate_time_scales(log, period)
    sets = build_choice_sets(log, scales, adoptions, max_adoptions, rng, cores)
    if (exposed_count := len(sets.kinds.exposed)) < _MIN_ADOPTIONS:
        raise InsufficientDataError(
            f"Too little to learn from: the predictor requires at least {_MIN_ADOPTIONS} first adoptions by an exposed "
            f"user while another exposed user had not adopted; found {exposed_count}.",
            fix,
        )
    negatives = sets.values[sets.start[sets.kinds.exposed] + 1]
    network = train_ranker(sets, member_count, rng, cores)
    return Scorer(VERSION, scales, network, float(np.median(network.compute_outputs(negatives)))), exposed_count


def _validate_horizon(log: Log, period: Period, hours: float) -> int:
    horizon, resolution = to_microseconds(hours), estimate_resolution(log, period.end + 1)
    if not resolution <= horizon <= period.end - period.start:
        raise UptakeError(
            f"horizon must lie between the step of the log's clock ({describe_duration(resolution / HOUR)}) and the "
            f"length of the training period ({describe_duration((period.end - period.start) / HOUR)}), "
            f"not {describe_duration(hours)}."
        )
    return horizon
