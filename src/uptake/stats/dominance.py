"""Topics that supply so many rows that a score may describe them rather than the log."""

import pandas as pd

MIN_DOMINANT_SHARE = 0.1
_MAX_DOMINANT_COUNT = 3


def find_dominant_topics(rows: pd.DataFrame) -> pd.Series:
    """Return the shares of the up to three topics that each supply a tenth of the positives, largest first.

    >>> rows = pd.DataFrame({"topic": [*"aaaaabbb", *"cdefghijklmn"], "label": 1})
    >>> find_dominant_topics(rows).to_dict()
    {'a': 0.25, 'b': 0.15}
    """
    shares = rows.loc[rows["label"] == 1, "topic"].value_counts(normalize=True).sort_index()
    return shares[shares >= MIN_DOMINANT_SHARE].nlargest(_MAX_DOMINANT_COUNT)
