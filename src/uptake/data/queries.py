"""Queries of user, topic and time, encoded as indices and microseconds."""

from typing import NamedTuple

import pandas as pd

from uptake.data.ids import require_columns, require_ids
from uptake.data.index import MISSING_ID
from uptake.data.log import Log
from uptake.data.timestamps import parse_timestamps
from uptake.jit.arrays import Array

_LABEL = "the queries"


class Queries(NamedTuple):
    user: Array
    topic: Array
    time: Array


def encode_queries(log: Log, queries: pd.DataFrame) -> Queries:
    """Encode the `user`, `topic` and `time` columns. An id that the log lacks becomes `MISSING_ID`."""
    require_columns(queries, Queries._fields, _LABEL)
    user, topic = log.encode_users(queries["user"], _LABEL), log.encode_topics(queries["topic"], _LABEL)
    for name, indices in (("user", user), ("topic", topic)):
        if (is_unknown := indices == MISSING_ID).any():
            require_ids(queries[name][is_unknown], _LABEL)
    return Queries(user, topic, parse_timestamps(queries["time"], _LABEL))
