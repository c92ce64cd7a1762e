"""The conditional logit for matched pairs, as statsmodels fits it."""

import numpy as np
from statsmodels.discrete.conditional_models import ConditionalLogit


def fit_with_statsmodels(x, method="newton"):
    """Return the coefficients for pairs whose chosen alternative has the covariates `x`, and whose other has 0."""
    chosen, groups = np.repeat([1, 0], len(x)), np.tile(np.arange(len(x)), 2)
    model = ConditionalLogit(chosen, np.vstack([x, np.zeros_like(x)]), groups=groups)
    return model.fit(method=method).params
