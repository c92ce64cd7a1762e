import re
import tracemalloc
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chisquare

import uptake
from tests.cascades.samples import FLAGS, build_log, build_table, generate_rows, simulate_log
from tests.reference.cascades import HOUR, ReferenceCascades, list_row_keys
from uptake.cascades.cutoff import build_static_graph
from uptake.cascades.design import FEATURE_COLUMNS
from uptake.cascades.diagnostics import assess_sufficiency, compute_max_horizon
from uptake.cascades.exposure_table import ExposureTable
from uptake.cascades.sampler import ExposureSampler, SamplingOptions
from uptake.graph.communities import find_communities

pytestmark = pytest.mark.filterwarnings("ignore:There are too few negatives")

CUTOFF, HORIZON = 20, 3  # hours
OPTIONS = {"split_at": CUTOFF * 3600, "horizon": HORIZON}


def sample_exposures(log, **options):
    return uptake.exposures(log, **OPTIONS | options)


def build_reference(log, ties=None):
    membership = find_communities(build_static_graph(log, CUTOFF * HOUR)).membership
    return ReferenceCascades(log.to_frame(), CUTOFF * HOUR, dict(zip(log.users, membership, strict=True)), ties)


@pytest.mark.parametrize("protocol", ["strict", "published"])
@pytest.mark.parametrize(("seed", "min_reposts"), [(0, 0), (1, 0), (2, 0), (3, 2), (4, 9)])
def test_rows_match_reference(protocol, seed, min_reposts):
    scale = 2 if min_reposts > 2 else 1
    log = uptake.read_log(generate_rows(seed, row_count=500 * scale, user_count=30 * scale))
    min_reposts = min(min_reposts, 4) if protocol == "strict" else min_reposts
    rows = sample_exposures(log, protocol=protocol, filter=f"R{min_reposts}" if min_reposts else "all")
    reference, keys = build_reference(log), list_row_keys(rows)
    exposures = reference.list_exposures(protocol, HORIZON * HOUR, min_reposts)

    assert list(rows) == ["user", "topic", "time", "label", "split", *FEATURE_COLUMNS]
    assert len(set(keys)) == len(rows) > 20
    splits = rows["split"] if protocol == "strict" else [None] * len(rows)
    assert [exposures[key] for key in keys] == list(zip(rows["label"], splits, strict=True))
    expected = pd.DataFrame([reference.compute_features(*key) for key in keys])
    pd.testing.assert_frame_equal(rows[list(expected)], expected, rtol=1e-9)
    for bit, name in enumerate(FLAGS):
        assert rows[name].tolist() == [(int(topic) >> bit) % 2 for topic in rows["topic"]]

    totals = Counter(exposures.values())
    assert rows["label"].sum() == sum(count for (label, _), count in totals.items() if label)
    for split, counts in rows.attrs["counts"].items():
        reference_split = split if protocol == "strict" else None
        assert (counts["positives"], counts["negatives"]) == (totals[1, reference_split], totals[0, reference_split])
        assert rows.loc[rows["split"] == split, "label"].mean() == 0.5


def test_follows_without_sources_match_reference():
    rng = np.random.default_rng(0)
    follows = pd.DataFrame(rng.integers(30, size=(150, 2)).astype(str), columns=["user", "followee"])
    follows = follows[follows["user"] != follows["followee"]]
    follows["time"] = (CUTOFF - 2 + follows.index % 4) * 3600
    log = uptake.read_log(generate_rows(0).drop(columns=["source", *FLAGS]), follows=follows)
    with pytest.warns(UserWarning, match="path_length is unavailable"):
        rows = sample_exposures(log)
    reference = build_reference(log, follows.loc[follows["time"] < CUTOFF * 3600, ["user", "followee"]].to_numpy())
    expected = pd.DataFrame([reference.compute_features(*key) for key in list_row_keys(rows)])
    pd.testing.assert_frame_equal(rows[list(expected)], expected.assign(path_length=np.nan), rtol=1e-9)
    assert set(rows.attrs["left_out"]) == {"path_length", *FLAGS}
    assert not set(FLAGS) & set(rows)


@pytest.mark.parametrize("protocol", ["strict", "published"])
def test_sampling_is_uniform(protocol):
    log = uptake.read_log(generate_rows(5, user_count=14, topic_count=20, row_count=130))
    exposures = build_reference(log).list_exposures(protocol, HORIZON * HOUR)
    sampler, draw_counts = ExposureSampler(log, SamplingOptions.parse(log, protocol=protocol, **OPTIONS)), Counter()
    for seed in range(600):
        for sample in sampler.draw_samples(1, 6, seed, 1).values():
            for user, topic, time in np.concatenate([sample.positives, sample.negatives]):
                draw_counts[log.users[user], log.topics[topic], time] += 1
    assert set(draw_counts) == set(exposures)
    for stratum in set(exposures.values()):
        assert chisquare([draw_counts[key] for key in exposures if exposures[key] == stratum]).pvalue > 0.001


def test_strict_split_separates_topics_and_periods():
    log = uptake.read_log(generate_rows(6))
    table = build_table(log, **OPTIONS)
    train = table.select_split("train")
    assert (table.rows.groupby("topic")[["split", "fold"]].nunique() == 1).all(axis=None)
    assert set(train["fold"]) == set(range(10))
    starts = log.to_frame().groupby("topic")["time"].min()
    starts = starts[starts >= pd.Timestamp(CUTOFF * 3600, unit="s", tz="UTC")].sort_values()
    assert train["time"].max() + pd.Timedelta(hours=HORIZON) == starts.iloc[len(starts) * 7 // 10]


@pytest.mark.parametrize("seed", range(3))
def test_features_ignore_future_rows(seed):
    frame, boundary = generate_rows(seed, row_count=900, user_count=50), 32 * 3600
    future = generate_rows(seed + 10, row_count=900, user_count=70).query(f"time > {boundary}")
    original = sample_exposures(uptake.read_log(frame))
    modified = sample_exposures(uptake.read_log(pd.concat([frame.query(f"time <= {boundary}"), future])))
    shared = original.merge(modified, on=["user", "topic", "time"])
    shared = shared[shared["time"] <= pd.Timestamp(boundary, unit="s", tz="UTC")]
    assert len(shared) > 30
    for name in FEATURE_COLUMNS:
        assert shared[f"{name}_x"].tolist() == shared[f"{name}_y"].tolist()


def test_sample_depends_only_on_seed():
    frame, split_at = generate_rows(7, user_count=300, topic_count=200, row_count=12_000), 50 * 3600
    rows = sample_exposures(uptake.read_log(frame), split_at=split_at, cores=1)
    assert len(rows) > 4000  # enough for several chunks
    shuffled = uptake.read_log(frame.sample(frac=1, random_state=0))
    pd.testing.assert_frame_equal(rows, sample_exposures(shuffled, split_at=split_at, cores=3))
    assert list_row_keys(rows) != list_row_keys(sample_exposures(shuffled, split_at=split_at, seed=1))


@pytest.mark.parametrize("protocol", ["strict", "published"])
@pytest.mark.parametrize("topic", ["38", "new"])
def test_late_outlier_row_changes_nothing(protocol, topic):
    frame = generate_rows(0)
    outlier = frame.head(1).assign(user="zed", source="", topic=topic, time=pd.Timestamp("2099").timestamp())
    log, log_with_outlier = uptake.read_log(frame), uptake.read_log(pd.concat([frame, outlier]))
    expected = sample_exposures(log, protocol=protocol)
    pd.testing.assert_frame_equal(sample_exposures(log_with_outlier, protocol=protocol), expected)
    assert compute_max_horizon(log_with_outlier) == compute_max_horizon(log)


def test_max_pairs_limits_both_splits_together():
    rows = sample_exposures(uptake.read_log(generate_rows(0)), max_pairs=40)
    assert rows["label"].value_counts().to_dict() == {0: 40, 1: 40}


def test_drops_positives_without_negatives():
    rows = [(follower, "hub", "old", 0) for follower in "abcd"] + [("hub", None, "new", 10)]
    rows += [(follower, "hub", "new", 20) for follower in "abc"]
    with pytest.warns(UserWarning, match="2 positives were left out"):
        assert sorted(uptake.exposures(build_log(rows), 5, "published")["label"]) == [0, 1]


@pytest.mark.parametrize(("split_at", "message"), [(0, "no graph"), ("2030-01-01", "no topics")])
def test_invalid_cutoff_suggests_valid_one(split_at, message):
    log = uptake.read_log(generate_rows(0))
    with pytest.raises(uptake.UptakeError, match=message) as error:
        sample_exposures(log, split_at=split_at)
    suggestion = re.search(r"would work is split_at='(.+)'", str(error.value))[1]
    assert set(sample_exposures(log, split_at=suggestion)["split"]) == {"train", "test"}


def test_rejects_log_without_valid_cutoff():
    with pytest.raises(uptake.UptakeError, match="No cutoff would work"):
        uptake.exposures(build_log([("a", None, "x", 0), ("b", "a", "x", 60)]))


def test_warns_if_filter_excludes_everyone():
    with pytest.warns(UserWarning, match="nobody who passes the filter R999"):
        assert sample_exposures(uptake.read_log(generate_rows(0)), filter="r999").empty


def test_sufficiency_counts_match_sample():
    large, small = simulate_log(), uptake.read_log(generate_rows(0))
    positive_count = uptake.exposures(large)["label"].sum()
    expected = f"enough data, with {positive_count:,} exposures that lead to an adoption within 1 day."
    assert assess_sufficiency(large, SamplingOptions.parse(large)) == (True, expected)
    is_sufficient, description = assess_sufficiency(small, SamplingOptions.parse(small, **OPTIONS))
    assert not is_sufficient
    assert f"training split {sample_exposures(small).attrs['counts']['train']['positives']} exposures" in description


def test_table_round_trips_with_documented_attrs(tmp_path):
    path, table = tmp_path / "exposures.parquet", build_table(simulate_log(), horizon="inf", protocol="published")
    table.save(path)
    assert ExposureTable.load(path).summary == table.summary
    stored, expected = pd.read_parquet(path), uptake.exposures(simulate_log(), protocol="published")
    pd.testing.assert_frame_equal(stored[list(expected)], expected)
    assert stored.attrs == {key: expected.attrs[key] for key in ("split_at", "counts", "left_out")}


def test_memory_is_bounded_with_billion_exposures():
    followers, posts = np.arange(1, 50_001), np.arange(1, 20_001)
    parts = [(followers, 0, 0, 0), (0, 0, posts, posts * 7200), (posts, 0, posts, posts * 7200 + 60)]
    frames = [pd.DataFrame(dict(zip(["user", "source", "topic", "time"], part, strict=True))) for part in parts]
    log = uptake.read_log(pd.concat(frames))
    uptake.exposures(log, split_at=1, horizon=1, max_pairs=1)  # exclude imports and compilation
    tracemalloc.start()
    rows = uptake.exposures(log, split_at=1, horizon=1)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(rows) == 2 * 19_999
    assert peak_bytes < 150e6
    assert not rows.attrs["counts"]["test"]["negatives_exact"]
    assert rows.attrs["counts"]["test"]["natural_ratio"] == pytest.approx(49_999, rel=1e-3)
