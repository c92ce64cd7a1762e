import pytest

import uptake
from tests.random_logs import generate_case
from uptake.durations import MAX_TIME
from uptake.sampling.filters import compute_filter_times


@pytest.mark.parametrize("kind", ["reposts", "no sources"])
@pytest.mark.parametrize("name", ["all", "R1", "R15", "H6"])
def test_filter_times_match_reference(kind, name):
    case = generate_case(0, kind)
    for user, time in zip(case.log.users, compute_filter_times(case.log, name.lower()).tolist(), strict=True):
        assert case.reference.passes_filter(user, name, time + 1) == (time != MAX_TIME)
        assert name == "all" or not case.reference.passes_filter(user, name, time)


def test_since_excludes_earlier_rows():
    case = generate_case(0)
    frame, median_time = case.log.to_frame(), case.log.get_percentile_time(50)
    late_log = uptake.read_log(frame[frame["time"] >= frame["time"][len(frame) // 2]])
    filter_times = compute_filter_times(case.log, "H3", since=median_time)[case.log.users.get_indexer(late_log.users)]
    assert list(filter_times) == list(compute_filter_times(late_log, "H3"))


@pytest.mark.parametrize("name", ["R0", "30", "X5", "R-1", ""])
def test_unknown_filter_raises(name):
    with pytest.raises(uptake.UptakeError, match="Unknown filter"):
        compute_filter_times(generate_case(0).log, name)
