import pandas as pd
import pytest

import uptake
from tests.random_logs import generate_case, to_timestamp
from uptake.measures.constants import resolve_constants


@pytest.mark.parametrize("seed", range(4))
def test_defaults_match_reference(seed):
    case = generate_case(seed)
    assert resolve_constants(case.log) == pytest.approx(case.reference.compute_constants())
    assert resolve_constants(case.log, "whole", 104) == pytest.approx((case.reference.compute_constants(100)[0], 104))


def test_sigma_falls_back_to_period_length():
    frame = pd.DataFrame({"user": "a", "source": "b", "topic": "x", "time": to_timestamp(range(10))})
    assert resolve_constants(uptake.read_log(frame)) == (7, 8)


@pytest.mark.parametrize("time", ["1970-01-02", "2099-01-01"])
@pytest.mark.parametrize("sigma", [None, "whole"])
def test_outlier_times_are_ignored(time, sigma):
    case = generate_case(0)
    repost = case.frame.dropna().iloc[:1]
    original = repost.assign(user=repost["source"], source=None)
    outliers = pd.concat([original, repost]).assign(time=pd.Timestamp(time, tz="UTC"))
    log = uptake.read_log(pd.concat([case.frame, outliers]))
    assert resolve_constants(log, sigma) == resolve_constants(case.log, sigma)


def test_measure_records_constants():
    case = generate_case(0)
    assert uptake.measure(case.log, case.queries, sigma="2d", gamma=5).attrs == {"sigma": 48, "gamma": 5}
