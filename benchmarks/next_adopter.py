"""Hits@k and MAP@100 on a next-adopter benchmark: a table of adoptions whose column `split` divides the topics.

Each adoption of a held-out topic, from its second to its 200th, is a query. The model is fitted on the rows before
the split's first. It ranks every user of the log who has not adopted, 1 µs after the topic's previous adoption.
Equal scores share the middle rank. Use `--split test` only for a final figure, never to choose a setting.
"""

import argparse

import numpy as np
import pandas as pd

import uptake

MAX_POSITION = 200


def list_queries(adoptions, split):
    held_out = adoptions[adoptions["split"] == split].sort_values("time", kind="stable")
    by_topic = held_out.groupby("topic")
    queries = held_out.assign(time=by_topic["time"].shift() + pd.Timedelta(microseconds=1))
    return queries[by_topic.cumcount().between(1, MAX_POSITION - 1)], held_out["time"].min()


def compute_rank(model, log, adoptions, query):
    adopters = adoptions["user"][(adoptions["topic"] == query.topic) & (adoptions["time"] < query.time)]
    users = log.users[~log.users.isin(adopters)]
    scores = model.score(log, pd.DataFrame({"user": users, "topic": query.topic, "time": query.time}))
    own_score = scores[users.get_loc(query.user)]
    return (scores > own_score).sum() + ((scores == own_score).sum() + 1) / 2


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("adoptions", help="a CSV with the columns user, topic, time and split")
    parser.add_argument("follows")
    parser.add_argument("--split", choices=["validation", "test"], default="validation")
    parser.add_argument("--queries", type=int, default=1000, help="the size of the random sample of queries")
    options = parser.parse_args()

    adoptions = pd.read_csv(options.adoptions, dtype={"user": str, "topic": str}, parse_dates=["time"])
    log = uptake.read_log(adoptions.drop(columns="split"), options.follows)
    queries, until = list_queries(adoptions, options.split)
    model, sample = uptake.fit(log, until), queries.sample(frac=1, random_state=0)[: options.queries]
    held_out = adoptions[adoptions["split"] == options.split]
    ranks = np.array([compute_rank(model, log, held_out, query) for query in sample.itertuples()])
    print(f"{len(sample):,} of {len(queries):,} {options.split} queries, in percent ± one standard error:")
    for name, values in {"Hits@10": ranks <= 10, "Hits@100": ranks <= 100, "MAP@100": (ranks <= 100) / ranks}.items():
        print(f"  {name} {100 * values.mean():.1f} ± {100 * values.std() / np.sqrt(len(values)):.1f}")


if __name__ == "__main__":
    main()
