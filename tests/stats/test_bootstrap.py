import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, roc_auc_score

from uptake.stats.bootstrap import estimate_means, estimate_scores, generate_resample_weights


def generate_rows(row_count, copy_count=1):
    rng = np.random.default_rng(0)
    label = rng.integers(2, size=row_count)
    rows = pd.DataFrame({"label": label, "score": rng.normal(label)}).loc[np.repeat(np.arange(row_count), copy_count)]
    return rows.assign(topic=np.arange(len(rows)), user=np.arange(len(rows)))


def test_replicates_match_scikit_learn():
    rows = generate_rows(200).assign(topic=np.arange(200) % 40)
    weight, label, score = np.linspace(1, 3, 200), rows["label"], rows["score"]
    estimates = estimate_scores(
        rows, {"a": score, "b": -score}, 3, weight=weight, thresholds={"b": 0}, replicate_count=4
    )
    for replicate, draw_counts in enumerate(generate_resample_weights(rows["topic"], rows["user"], 3, 4)):
        expected_auc = roc_auc_score(label, score, sample_weight=weight * draw_counts)
        assert estimates["a"]["auc"].replicates[replicate] == pytest.approx(expected_auc)
        expected_f1 = f1_score(label, -score > 0, sample_weight=weight * draw_counts)
        assert estimates["b"]["f1"].replicates[replicate] == pytest.approx(expected_f1)
    assert estimates["a"]["auc"].value == pytest.approx(roc_auc_score(label, score, sample_weight=weight))


def test_difference_is_paired():
    rows = generate_rows(200)
    estimates = estimate_scores(rows, {"a": rows["score"], "b": 2 * rows["score"]}, 0)
    assert estimates["a"]["auc"].standard_error > 0.02
    assert (estimates["a"]["auc"] - estimates["b"]["auc"]).to_columns("lead") == {
        "lead": 0,
        "lead_low": 0,
        "lead_high": 0,
    }


@pytest.mark.parametrize("cluster", ["topic", "user"])
def test_clustered_copies_widen_interval(cluster):
    def compute_width(rows):
        return np.ptp(estimate_scores(rows, {0: rows["score"]}, 0, replicate_count=200)[0]["auc"].interval)

    rows = generate_rows(200, copy_count=25)
    assert compute_width(rows.assign(**{cluster: rows.index})) > 2 * compute_width(rows)


def test_mean_lies_within_interval():
    rows = generate_rows(200)
    estimate = estimate_means(rows, {"share": rows["label"].to_numpy()}, 0)["share"]
    assert estimate.interval[0] < estimate.value == rows["label"].mean() < estimate.interval[1]
