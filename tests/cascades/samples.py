"""Logs and exposure tables that the tests of the cascade study and of its report section share."""

from functools import cache

import numpy as np
import pandas as pd

import uptake
from uptake.cascades.community_table import build_community_table
from uptake.cascades.design import GROUPS
from uptake.cascades.exposure_table import build_exposure_table
from uptake.cascades.sampler import SamplingOptions
from uptake.jit.arrays import as_readonly

FLAGS = list(GROUPS["metadata"])


@cache
def simulate_log():
    return uptake.read_log(uptake.simulate(rows=40_000, rows_per_topic=30))


def generate_rows(seed, user_count=30, topic_count=40, row_count=500):
    """Times are whole hours, so many rows share one, or lie exactly on the cutoff or on a horizon."""
    rng = np.random.default_rng(seed)
    topic = rng.integers(topic_count, size=row_count)
    frame = pd.DataFrame(
        {
            "user": rng.integers(user_count, size=row_count).astype(str),
            "source": np.where(rng.random(row_count) < 0.25, "", rng.integers(user_count, size=row_count).astype(str)),
            "topic": topic.astype(str),
            "time": (10 + topic + rng.integers(8, size=row_count)) * 3600,
        }
    )
    return frame.assign(**{name: (topic >> bit) % 2 for bit, name in enumerate(FLAGS)})


def build_log(rows):
    return uptake.read_log(pd.DataFrame(rows, columns=["user", "source", "topic", "time"]))


def build_table(log, ratio=1, **options):
    options = SamplingOptions.parse(log, **options)
    communities = build_community_table(log, options.cutoff, "networkit", 0).rows
    return build_exposure_table(log, options, as_readonly(communities["community"].to_numpy()), ratio, None, 0, 1)


def plant_signal(table, column, strength=3):
    """Replace `column` with the label times `strength`, plus standard normal noise."""
    table.rows[column] = strength * table.rows["label"] + np.random.default_rng(0).normal(size=len(table.rows))


def plant_dominant_topic(table, name):
    """Give `name` half of the test positives, and make `delay` predict adoption only in it and in the training rows."""
    rows = table.rows
    is_test = rows["split"] == "test"
    rows.loc[is_test & (rows["label"] == 1) & (rows.index % 2 == 0), "topic"] = name
    table.summary.dominant_topics["test"] = {name: 0.5}
    plant_signal(table, "delay", 10 * (~is_test | (rows["topic"] == name)))
