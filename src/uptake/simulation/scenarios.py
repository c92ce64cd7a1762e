"""Named options of `simulate`."""

import math
from typing import Any

_ALIKE = {"contagion": 0, "activity_skew": 0, "fame_skew": 0, "topic_life": math.inf}
_LOCAL_NEWS = _ALIKE | {"topic_life": 12, "local_news": True}

NO_INFLUENCE: dict[str, dict[str, Any]] = {
    "alike": _ALIKE,
    "unequal": _ALIKE | {"activity_skew": 1, "fame_skew": 1},
    "churn": _ALIKE | {"stay": "15d"},
    "sittings": _ALIKE | {"sitting": 5},
    "news": _ALIKE | {"topic_life": 12},
    "tastes": _ALIKE | {"tastes": 0.7},
    "local_news": _LOCAL_NEWS,
    "small_topics": _LOCAL_NEWS | {"rows_per_topic": 5, "tastes": 0.7},
    "everything": _ALIKE | {"tastes": 0.7, "topic_life": 12, "stay": "15d", "sitting": 5},
}
"""Options of `simulate` for logs without influence, named after the confounder that each contains."""
