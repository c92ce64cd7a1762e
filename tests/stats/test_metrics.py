import numpy as np
import pytest
from sklearn import metrics

from uptake.stats.metrics import compute_scores


@pytest.mark.parametrize("seed", range(5))
def test_scores_match_scikit_learn_with_ties_and_weights(seed):
    rng = np.random.default_rng(seed)
    label, weight = rng.integers(2, size=300), rng.integers(4, size=300)
    probability = np.round(0.7 * rng.random(300) + 0.3 * label, 1)
    predicted = probability > 0.5
    assert compute_scores(label, probability, weight) == pytest.approx(
        {
            "auc": metrics.roc_auc_score(label, probability, sample_weight=weight),
            "f1": metrics.f1_score(label, predicted, sample_weight=weight),
            "precision": metrics.precision_score(label, predicted, sample_weight=weight),
            "recall": metrics.recall_score(label, predicted, sample_weight=weight),
            "average_precision": metrics.average_precision_score(label, probability, sample_weight=weight),
            "mcc": metrics.matthews_corrcoef(label, predicted, sample_weight=weight),
        }
    )


def test_single_class_gives_nan():
    assert np.isnan(list(compute_scores([1, 1], [0.2, 0.9]).values())).all()
