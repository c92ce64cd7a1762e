import numpy as np
import pytest
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.metrics import f1_score, roc_auc_score

from uptake.classifiers.builtin import BUILTIN_CLASSIFIERS
from uptake.classifiers.encoding import compute_bin_edges, find_unique_rows
from uptake.classifiers.registry import get_classifier
from uptake.sampling.protocols import PUBLISHED, STRICT

FOREST = get_classifier("rf")


def generate_rows(size, seed):
    rng = np.random.default_rng(seed)
    count = rng.geometric(0.4, size) - 1
    columns = np.column_stack(
        [count, rng.random(size) * (count > 0), rng.normal(size=size), rng.integers(2, size=size)]
    )
    logit = 0.7 * np.minimum(count, 3) - 0.3 - 2 * columns[:, 1] + np.sin(2 * columns[:, 2])
    return columns, (rng.random(size) < 1 / (1 + np.exp(-logit))).astype(int)


@pytest.mark.parametrize("columns", [[0], [1], [0, 1, 2, 3]])
def test_strict_forest_matches_scikit_learn(columns):
    (train, label), (test, test_label) = generate_rows(5000, 0), generate_rows(5000, 1)
    actual = FOREST.fit_predict(train[:, columns], label, test[:, columns], STRICT, 0)
    reference = RandomForestClassifier(min_samples_leaf=20, random_state=0).fit(train[:, columns], label)
    expected = reference.predict_proba(test[:, columns])[:, 1]
    assert roc_auc_score(test_label, actual) == pytest.approx(roc_auc_score(test_label, expected), abs=0.007)
    assert np.abs(actual - expected).mean() < 0.03


@pytest.mark.parametrize("columns", [[0], [2], [0, 1, 2, 3]])
def test_published_forest_matches_scikit_learn(columns):
    (train, label), (test, test_label) = generate_rows(5000, 2), generate_rows(8000, 3)
    actual = FOREST.fit_predict(train[:, columns], label, test[:, columns], PUBLISHED, 0)
    reference = RandomForestClassifier(random_state=0).fit(train[:, columns], label)
    assert f1_score(test_label, actual > 0.5) == pytest.approx(
        f1_score(test_label, reference.predict(test[:, columns])), abs=0.01
    )


def test_forest_prediction_is_independent_of_other_queries():
    train, label = generate_rows(2000, 4)
    queries, _ = generate_rows(300, 5)
    all_probabilities = FOREST.fit_predict(train, label, queries, STRICT, 7)
    np.testing.assert_array_equal(FOREST.fit_predict(train, label, queries[:3], STRICT, 7), all_probabilities[:3])
    assert not np.array_equal(FOREST.fit_predict(train, label, queries, STRICT, 8), all_probabilities)


def test_strict_forest_respects_min_leaf_size():
    train, label = [[0]] * 200 + [[1]] * 19, [0] * 200 + [1] * 19
    assert FOREST.fit_predict(train, label, [[1]], STRICT, 0)[0] < 0.2
    assert FOREST.fit_predict([*train, [1]], [*label, 1], [[1]], STRICT, 0)[0] == 1


def test_adaboost_on_unique_rows_matches_scikit_learn():
    train, label = generate_rows(3000, 6)
    train = train[:, [0, 3]]
    expected = AdaBoostClassifier(random_state=0).fit(train, label).predict_proba(train)[:, 1]
    np.testing.assert_allclose(get_classifier("ab").fit_predict(train, label, train, STRICT, 0), expected, atol=1e-6)


@pytest.mark.parametrize("name", BUILTIN_CLASSIFIERS)
def test_builtin_learns_or_returns_base_rate(name):
    classifier, (train, label), (test, test_label) = (
        get_classifier(name),
        generate_rows(2000, 7),
        generate_rows(2000, 8),
    )
    assert roc_auc_score(test_label, classifier.fit_predict(train, label, test, STRICT, 0)) > 0.62
    assert classifier.fit_predict([[3]] * 4, [0, 0, 0, 1], [[5]], STRICT, 0) == [0.25]
    assert classifier.fit_predict([[0], [0], [1], [1]] * 8, [0, 1] * 16, [[1]], STRICT, 0) == pytest.approx(
        0.5, abs=0.05
    )


def test_bin_edges_with_dominant_value():
    edges = compute_bin_edges(np.append(np.zeros(90_000), np.arange(1, 10_001)), 255)
    assert 240 < len(edges) < 255
    assert edges[0] == 0.5


def test_unique_rows_with_key_overflow():
    codes = np.random.default_rng(0).integers(2, size=(9, 400)) * 2**20
    indexes, inverse = find_unique_rows(list(codes))
    np.testing.assert_array_equal(codes[:, indexes], np.unique(codes, axis=1))
    np.testing.assert_array_equal(codes[:, indexes[inverse]], codes)
