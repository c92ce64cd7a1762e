"""Fit the model of a feature set."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from uptake.classifiers.classifier import Classifier
from uptake.jit.arrays import Array
from uptake.sampling.protocols import Protocol
from uptake.spans.contagion_curve import fit_contagion_curve
from uptake.spans.feature_sets import ALWAYS, CPM, EXPOSED, FeatureSet

type Columns = pd.DataFrame | Mapping[str, Array]


def fit_predict_features(
    features: FeatureSet,
    train: Columns,
    label: Array,
    queries: Columns,
    classifier: Classifier,
    protocol: Protocol,
    seed: int,
) -> Array:
    """Fit on the measures in `train`, and return the probability of adoption for each row of `queries`."""
    columns = list_available_columns(features, train)
    if features == ALWAYS:
        return np.ones(len(queries["NAN"]))
    train_values, query_values = (
        np.column_stack([np.asarray(rows[column], float) for column in columns]) for rows in (train, queries)
    )
    if features == EXPOSED:
        return (query_values[:, 0] > 0).astype(float)
    if features == CPM:
        return fit_contagion_curve(train_values[:, 0], label).predict_probability(query_values[:, 0])
    return classifier.fit_predict(train_values, label, query_values, protocol, seed)


def list_available_columns(features: FeatureSet, rows: Columns) -> list[str]:
    """List the columns of `features` that have values. In a log without sources, some measures are NaN."""
    return [column for column in features.columns if not np.isnan(rows[column]).any()]
