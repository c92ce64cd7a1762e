"""The calibration of the effects model on simulated logs: its verdicts, its recovery of the truth, and its coverage."""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import uptake
from uptake.effects.design import CANNOT_TELL, EVIDENCE, INTERVAL_COLUMNS, SIGNIFICANCE_LEVEL
from uptake.simulation import NO_INFLUENCE

ROW_COUNT, RECOVERY_ROW_COUNT = 30_000, 60_000
SHUFFLED_RUN_LENGTH = 200

NEWS = NO_INFLUENCE["news"]
HEAVY_TAILS = {"users": 5000, "topics": 4000, "activity_skew": 1.8, "fame_skew": 2.5, "topic_skew": 3}
OPTIONS = NO_INFLUENCE | {
    "heavy_tails": HEAVY_TAILS | {"contagion": 0},
    "deadlines": NEWS | {"deadlines": True},
    "local_deadlines": NO_INFLUENCE["local_news"] | {"deadlines": True},
    "head_start": NEWS | {"fame_skew": 2, "head_start": 48},
    "tie_head_start": NEWS | {"tie_head_start": 48},
    "authors_only": {"authors_only": True, "contagion": 0.3, "rows_per_topic": 10, "topic_life": 12},
    "contagion": {},
    "weak_steady": NO_INFLUENCE["alike"] | {"contagion": 0.002},
    "weak_contagion": {"contagion": 0.002},
}
RECOVERY_OPTIONS = {
    "plain": {"users": 1500},
    "weak": {"users": 1500, "contagion": 0.01},
    "tastes": {"users": 1500, "tastes": 0.7},
    "local_news": {"users": 1500, "topic_life": 12, "local_news": True},
    "default": {},
}
COVERAGE_KINDS = ("unequal", "everything", "local_news", "heavy_tails", "authors_only", "weak_steady", "contagion")
VARIABLES = ["user_group", "topic_group", "same:user_group", "period"]


def simulate_log(options, seed):
    return uptake.read_log(uptake.simulate(ROW_COUNT, seed, **options))


def simulate_mutual_follows(options, seed):
    """Simulate a log whose ties are given as follows, three quarters of them reciprocated."""
    frame = uptake.simulate(ROW_COUNT, seed, variety=0.1, **options)
    ties = frame[["user", "source"]].dropna().drop_duplicates().set_axis(["user", "followee"], axis=1)
    reciprocated = ties.sample(frac=0.75, random_state=seed).set_axis(["followee", "user"], axis=1)
    return uptake.read_log(frame, pd.concat([ties, reciprocated]))


def simulate_coarse_clock(step, seed):
    frame = uptake.simulate(ROW_COUNT, seed, **NO_INFLUENCE["everything"])
    return uptake.read_log(frame.assign(time=frame["time"].dt.floor(step)))


def shuffle_topics(frame, seed):
    """Shuffle the topics within runs of consecutive rows, which removes influence and keeps everything else."""
    keys = np.arange(len(frame)) // SHUFFLED_RUN_LENGTH + np.random.default_rng(seed).random(len(frame))
    return uptake.read_log(frame[["user", "source", "time"]].assign(topic=frame["topic"].array[np.argsort(keys)]))


def list_generators(paths):
    """Return, by kind of log, a function from a seed to a log."""
    return {
        **{kind: partial(simulate_log, options) for kind, options in OPTIONS.items()},
        "mostly_mutual": partial(simulate_mutual_follows, NO_INFLUENCE["tastes"]),
        "mutual_contagion": partial(simulate_mutual_follows, {}),
        **{
            name: partial(simulate_coarse_clock, step)
            for name, step in (("minutes", "min"), ("hours", "h"), ("days", "D"))
        },
        **{f"shuffled {Path(path).name}": partial(shuffle_topics, uptake.read_log(path).to_frame()) for path in paths},
    }


def measure_verdicts(generate_log, log_count):
    tests = [uptake.influence_test(generate_log(seed), seed=seed, cores=1) for seed in range(log_count)]
    return {
        "ratio above 1": np.mean([test.low > 1 for test in tests]),
        "evidence": np.mean([test.verdict == EVIDENCE for test in tests]),
        "cannot tell": np.mean([test.verdict == CANNOT_TELL for test in tests]),
        "median ratio": pd.Series([test.effect for test in tests]).median(),
    }


def estimate_with_truth(options, seed):
    frame = uptake.simulate(RECOVERY_ROW_COUNT, seed, ground_truth=True, **options)
    return frame, uptake.estimate_effects(uptake.read_log(frame), seed=seed, cores=1)


def measure_recovery(options, seed):
    """Compare the estimates on one log with what was planted: simple contagion within 168 and 24 hours."""
    frame, effects = estimate_with_truth(options, seed)
    true_share = frame.drop_duplicates(["user", "topic"])["caused"].mean()
    share, low, high = effects.summary.loc["attributable_share"]
    lag, age = (table.set_index("bin_end")["estimate"] for table in (effects.by_lag, effects.by_tie_age))
    return {
        "true share": true_share,
        "share": share,
        "worst share error": abs(share / true_share - 1),
        "share covered": low <= true_share <= high,
        "ratio to 24 h": lag[24],
        "ratio beyond": lag[lag.index > 24].iloc[0],
        "ratio to 168 h": age[168],
        "ratio older": age[age.index > 168].iloc[0],
        "duration is 24 h": effects.influence_duration == 24,
        "called simple": effects.contagion_type == "simple",
        "called complex": effects.contagion_type == "complex",
    }


def measure_variants(options, seed):
    """Test whether a threshold of two neighbours is called complex, and whether strong accounts rank first."""
    _, effects = estimate_with_truth(options | {"threshold": 2, "contagion": 0.6}, seed)
    frame, ranked = estimate_with_truth(options | {"strong_share": 0.1, "contagion": 0.005}, seed)
    strong_users = frame["user"][frame["contagion"] > frame["contagion"].min()]
    return {
        "threshold called complex": effects.contagion_type == "complex",
        "threshold called simple": effects.contagion_type == "simple",
        "strong in top 20": ranked.by_account["user"].head(20).isin(strong_users).sum(),
    }


def estimate_with_random_groups(options, seed):
    frame, rng = uptake.simulate(ROW_COUNT, seed, **options), np.random.default_rng(seed)
    users, topics = pd.concat([frame["user"], frame["source"]]).dropna().unique(), frame["topic"].unique()
    log = uptake.read_log(
        frame,
        user_attributes=pd.DataFrame({"user": users, "user_group": rng.choice(list("abc"), len(users))}),
        topic_attributes=pd.DataFrame({"topic": topics, "topic_group": rng.choice(list("abcdefgh"), len(topics))}),
    )
    return uptake.estimate_effects(log, by=VARIABLES, seed=seed, cores=1)


def list_intervals(effects):
    """Return every interval, with the name of its `table` and a `key` that identifies it across logs."""
    tables = {name: effects.summary.loc[[name]].assign(key=name) for name in effects.summary.index}
    for name in ("by_lag", "by_tie_age", "by_exposure_count", "by_account", "by_group"):
        table = getattr(effects, name)
        keys = table.drop(columns=[*INTERVAL_COLUMNS, "before", "after", "p_value"], errors="ignore")
        tables[name] = table.assign(key=list(map(str, keys.itertuples(index=False, name=None))))
    return pd.concat(tables, names=["table"]).reset_index(0)[["table", "key", *INTERVAL_COLUMNS]].dropna()


def measure_coverage(kind, log_count):
    """Return the share of intervals that hold their target, by table, and the rates of false positives.

    Without influence the target is no effect. With influence, and for authors, it is the median over the logs.
    """
    results = [estimate_with_random_groups(OPTIONS[kind], seed) for seed in range(log_count)]
    intervals = pd.concat(map(list_intervals, results), ignore_index=True)
    by_key = intervals.groupby(["table", "key"])["estimate"]
    target = by_key.transform("median").where(by_key.transform("size") >= log_count / 2)
    is_account = intervals["table"] == "by_account"
    if kind in ("weak_steady", "contagion"):
        target = target.mask(is_account)  # an account's true effect differs from log to log
    else:
        no_effect = np.where(is_account | (intervals["table"] == "attributable_share"), 0, 1)
        target = target.where(intervals["table"] == "author", no_effect)
    is_covered = target.between(intervals["low"], intervals["high"])[target.notna()]
    p_values = pd.concat(effects.by_group.drop_duplicates("variable") for effects in results).dropna(subset="p_value")
    rejections = (p_values["p_value"] < SIGNIFICANCE_LEVEL).groupby(p_values["variable"]).mean()
    return {
        **is_covered.groupby(intervals["table"], sort=False).mean(),
        **rejections.add_prefix("differs by "),
        "has influence duration": np.mean([effects.influence_duration > 0 for effects in results]),
        "has tie duration": np.mean([effects.tie_duration > 0 for effects in results]),
        "called complex": np.mean([effects.contagion_type == "complex" for effects in results]),
    }


def print_table(columns):
    print(pd.DataFrame(columns).to_string(float_format="{:.3f}".format, na_rep="–"), end="\n\n", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["verdicts", "recovery", "coverage"])
    parser.add_argument("--logs", type=int, default=20, help="the number of logs of each kind")
    parser.add_argument("--kinds", nargs="+", help="by default all")
    parser.add_argument("--shuffle", nargs="+", default=[], metavar="LOG", help="real logs to shuffle, for verdicts")
    arguments = parser.parse_args()
    seeds = range(arguments.logs)
    if arguments.part == "verdicts":
        generators = list_generators(arguments.shuffle)
        print("| kind | ratio above 1 | evidence | cannot tell | median ratio |")
        for kind in arguments.kinds or generators:
            shares = measure_verdicts(generators[kind], arguments.logs)
            print("| `{}` | {:.0%} | {:.0%} | {:.0%} | {:.2f} |".format(kind, *shares.values()), flush=True)
    elif arguments.part == "recovery":
        columns = {}
        for kind in arguments.kinds or RECOVERY_OPTIONS:
            options = RECOVERY_OPTIONS[kind]
            logs = pd.DataFrame(measure_recovery(options, seed) | measure_variants(options, seed) for seed in seeds)
            columns[kind] = logs.agg(dict.fromkeys(logs, "mean") | {"worst share error": "max"})
        print_table(columns)
    else:
        print_table({kind: measure_coverage(kind, arguments.logs) for kind in arguments.kinds or COVERAGE_KINDS})


if __name__ == "__main__":
    main()
