from collections import Counter, defaultdict

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.stats import chi2

import uptake
from tests.random_logs import LOG_KINDS, generate_case
from tests.reference.spans import encode_times

SETTINGS = {
    "matched": {"protocol": "strict"},
    "unmatched": {"protocol": "strict", "matched": False},
    "published": {"protocol": "published", "tau_sus": 12, "tau_fos": 8},
}


def generate_small_case(seed, kind="reposts"):
    return generate_case(seed, kind, row_count=500, user_count=30, topic_count=25)


def list_candidates(reference, setting, name="all"):
    if setting == "published":
        return reference.list_published_candidates(name, 12, 8)
    return list(reference.list_strict_candidates(name, setting == "matched").items())


def list_pairs(frame):
    """Return each positive (user, topic, time) with its negative's user."""
    positives = zip(frame["user"][::2], frame["topic"][::2], encode_times(frame["time"][::2]), strict=True)
    return list(zip(positives, frame["user"][1::2], strict=True))


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize(
    ("kind", "name"), [*((kind, "all") for kind in LOG_KINDS), ("reposts", "R5"), ("no sources", "H4")]
)
def test_pairs_match_reference(setting, kind, name):
    case = generate_small_case(3, kind)
    candidates = list_candidates(case.reference, setting, name)
    frame = uptake.sample(case.log, filter=name, max_pairs=None, **SETTINGS[setting])
    actual, allowed, counts = list_pairs(frame), dict(candidates), frame.attrs["counts"]
    assert len(actual) > 10
    assert Counter(positive for positive, _ in actual) == Counter(
        positive for positive, negatives in candidates if negatives
    )
    assert all(negative in allowed[positive] for positive, negative in actual)
    assert counts["no_negative"] == sum(not negatives for _, negatives in candidates)
    assert counts["candidates"] == len(candidates) + counts["filtered"] + counts["no_active_neighbour"]
    assert (counts["filtered"] > 0) == (name != "all")


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("kind", ["reposts", "untimed follows"])
def test_negatives_are_uniform(setting, kind):
    case = generate_small_case(4, kind)
    allowed, draw_counts = dict(list_candidates(case.reference, setting)), defaultdict(Counter)
    for seed in range(100):
        for positive, negative in list_pairs(uptake.sample(case.log, seed=seed, **SETTINGS[setting])):
            draw_counts[positive][negative] += 1
    statistic = degrees_of_freedom = 0
    for positive, counts in draw_counts.items():
        expected = counts.total() / len(allowed[positive])
        statistic += sum((counts[user] - expected) ** 2 / expected for user in allowed[positive])
        degrees_of_freedom += len(allowed[positive]) - 1
    assert degrees_of_freedom > 20 and 0.001 < chi2.sf(statistic, degrees_of_freedom) < 0.999


def test_thinning_is_uniform_and_preserves_pairs():
    log, keep_counts = generate_small_case(4).log, Counter()
    for seed in range(60):
        all_pairs = list_pairs(uptake.sample(log, matched=False, seed=seed, max_pairs=None))
        frame = uptake.sample(log, matched=False, seed=seed, max_pairs=50)
        counts = dict(frame.attrs["counts"])
        assert counts.pop("candidates") == sum(counts.values()) and counts["pairs"] == 50
        assert set(list_pairs(frame)) < set(all_pairs)
        keep_counts.update(positive for positive, _ in list_pairs(frame))
    share = 50 / len(all_pairs)
    statistic = sum((keep_counts[positive] - 60 * share) ** 2 / (60 * share * (1 - share)) for positive, _ in all_pairs)
    assert 0.001 < chi2.sf(statistic, len(all_pairs) - 1) < 0.999


@pytest.mark.parametrize(
    ("protocol", "lag", "splits"),
    [
        ("strict", 0, ["train"] * 35 + ["validation"] * 5 + ["test"] * 10),
        ("published", 1, ["train"] * 45 + ["test"] * 5),
    ],
)
def test_layout_and_splits(protocol, lag, splits):
    frame = uptake.sample(generate_small_case(3).log, protocol, matched=False, max_pairs=50)
    assert list(frame) == ["user", "topic", "time", "label", "pair", "split"]
    positives, negatives = (frame[frame["label"] == label].set_index("pair") for label in (1, 0))
    assert positives["time"].is_monotonic_increasing
    assert list(positives["split"]) == list(negatives["split"]) == splits
    assert positives["topic"].equals(negatives["topic"])
    assert (negatives["time"] - positives["time"] == pd.Timedelta(microseconds=lag)).all()


@pytest.mark.parametrize("setting", SETTINGS)
def test_sample_is_independent_of_row_order_and_cores(setting):
    frame = uptake.simulate(10_000)
    serial = uptake.sample(uptake.read_log(frame), max_pairs=5000, cores=1, **SETTINGS[setting])
    shuffled = uptake.read_log(frame.sample(frac=1, random_state=0))
    parallel = uptake.sample(shuffled, max_pairs=5000, cores=3, **SETTINGS[setting])
    assert_frame_equal(serial, parallel)
    assert serial.attrs == parallel.attrs
    assert not serial.equals(uptake.sample(shuffled, max_pairs=5000, seed=1, **SETTINGS[setting]))


def test_later_rows_do_not_change_strict_pairs():
    frame = uptake.simulate(10_000)
    cut = frame["time"][6000]
    full, early = (uptake.sample(uptake.read_log(rows)) for rows in (frame, frame[frame["time"] < cut]))
    assert list_pairs(early) == list_pairs(full[full["time"] < cut])


@pytest.mark.parametrize("protocol", ["strict", "published"])
def test_unsatisfiable_filter_gives_empty_sample(protocol):
    frame = uptake.sample(generate_small_case(3).log, protocol, filter="R999")
    assert frame.empty and frame.attrs["counts"]["filtered"] == frame.attrs["counts"]["candidates"] > 0
