from itertools import chain

import pandas as pd
import pytest

import uptake
from uptake.durations import parse_hours
from uptake.pipeline.scaling import scale_spans


def simulate_days(days):
    rows = uptake.simulate(10_000)
    start = rows["time"].min()
    return rows.assign(time=start + (rows["time"] - start) * (days / 60))


@pytest.mark.parametrize("days", [0.1, 2, 10, 60, 2000])
def test_spans_scale_with_length_and_fill_both_splits(days):
    log = uptake.read_log(simulate_days(days))
    scale = scale_spans(log)
    for axis in (scale.tau_sus, scale.tau_fos):
        lengths = [parse_hours(step) for step in axis]
        assert lengths == sorted(set(lengths))
        assert len(lengths) == 5
        assert 24 * days / 30 < lengths[-1] <= 24 * days / 3
    assert parse_hours(scale.influence["tau_fos"]) < parse_hours(scale.influence["tau_sus"]) < 24 * days / 5
    assert len(scale.baseline_cells) >= 4
    assert max(parse_hours(step) for cell in scale.baseline_cells for step in cell) < 24 * days
    assert set(uptake.exposures(log, horizon=scale.horizon)["split"]) == {"train", "test"}


def test_horizon_exceeds_a_day_on_a_slow_log():
    assert parse_hours(scale_spans(uptake.read_log(simulate_days(20_000))).horizon) > 24


def test_spans_ignore_old_originals():
    rows = simulate_days(2)
    old = rows[:20].assign(source=None, time=rows["time"][:20] - pd.Timedelta(days=3000))
    assert scale_spans(uptake.read_log([old, rows])) == scale_spans(uptake.read_log(rows))


def test_log_with_one_timestamp_has_a_grid():
    log = uptake.read_log(pd.DataFrame({"user": ["a"], "source": "b", "topic": "x", "time": 0}))
    assert len(set(scale_spans(log).tau_fos)) >= 2


@pytest.mark.parametrize(
    ("days", "frequency", "hours"), [(60, "D", 24), (10, "D", 24), (2, "h", 1), (400, "168h", 168)]
)
def test_no_span_is_shorter_than_the_clock_step(days, frequency, hours):
    rows = simulate_days(days)
    scale = scale_spans(uptake.read_log(rows.assign(time=rows["time"].dt.floor(frequency))))
    spans = [*scale.tau_sus, *scale.tau_fos, scale.horizon, *scale.influence.values(), *chain(*scale.baseline_cells)]
    assert min(map(parse_hours, spans)) == hours
    assert max(map(parse_hours, spans)) < 24 * days
