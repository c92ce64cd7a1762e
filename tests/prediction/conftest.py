import pandas as pd
import pytest

import uptake


@pytest.fixture(scope="session")
def frame():
    return uptake.simulate(rows=8000, seed=3, users=200, days=30)


@pytest.fixture(scope="session")
def log(frame):
    return uptake.read_log(frame)


@pytest.fixture(scope="session")
def held_out(log):
    return uptake.sample(log, matched=False, max_pairs=1000).query("split == 'test'")


@pytest.fixture(scope="session")
def model(log, held_out):
    return uptake.fit(log, held_out["time"].min(), networks=1, max_adoptions=3000)


@pytest.fixture(scope="session")
def other_log():
    """An independent log from the same process. The end of `log` has too few topics to test calibration."""
    return uptake.read_log(uptake.simulate(rows=8000, seed=4, users=200, days=30))


@pytest.fixture(scope="session")
def other_moments(other_log, model):
    """Moments just after adoptions in `other_log`, each with the set of adopters within the horizon."""
    adoptions, horizon = other_log.to_frame().drop_duplicates(["user", "topic"]), pd.Timedelta(hours=model.horizon)
    times = adoptions["time"]
    moments = adoptions[times < times.max() - horizon].sample(300, random_state=0)
    moments = moments[["topic"]].assign(time=moments["time"] + pd.Timedelta(microseconds=1))
    adopters = [
        set(adoptions["user"][(adoptions["topic"] == topic) & times.between(time, time + horizon, "left")])
        for topic, time in moments.itertuples(index=False)
    ]
    return moments.assign(adopters=adopters)
