"""Whether a log has enough data for the cascade study, and which options would give it more."""

from typing import NamedTuple

import numpy as np

from uptake.cascades.cutoff import explain_invalid_cutoff, get_cutoff, get_valid_cutoffs, split_topics
from uptake.cascades.design import CUTOFF_PERCENTILE, DEFAULT_HORIZON
from uptake.cascades.sampler import ExposureSampler, SamplingOptions, SplitSample
from uptake.data.build import build_timelines
from uptake.data.log import Log, format_timestamp
from uptake.data.statistics import compute_topic_starts, estimate_length, find_period
from uptake.durations import HOUR, describe_duration
from uptake.errors import UptakeError
from uptake.sampling.protocols import MAX_PAIRS, MIN_PAIRS, MIN_TOPICS, is_insufficient

SPLIT_TITLES = {"train": "training", "test": "test"}
_CANDIDATE_PERCENTILES = (CUTOFF_PERCENTILE, 60, 50, 85, 40, 30, 20, 95, 10, 5, 1)


class Sufficiency(NamedTuple):
    """Whether the study can rank the groups of measures, and the counts that decide it, as text."""

    is_sufficient: bool
    description: str


def assess_sufficiency(log: Log, options: SamplingOptions) -> Sufficiency:
    """Count the positives of each split without sampling them. `log` must have ties."""
    if reason := explain_invalid_cutoff(log, options.cutoff):
        return Sufficiency(False, f"not enough data. {reason}")
    sampler = ExposureSampler(log, options)
    outcome = "lead to an adoption"
    if not options.protocol.last_exposure:
        outcome += f" within {describe_duration(options.horizon)}"
    counts = {title: sampler.count_topic_positives(split) for split, title in SPLIT_TITLES.items()}
    for title, topic_counts in counts.items():
        positive_count, topic_count = topic_counts.sum(), np.count_nonzero(topic_counts)
        if is_insufficient(positive_count, topic_count):
            return Sufficiency(
                False,
                f"not enough data to trust its scores. In its {title} split {positive_count:,} exposures on "
                f"{topic_count:,} topics {outcome}, and it needs {MIN_PAIRS} on {MIN_TOPICS} topics.",
            )
    return Sufficiency(True, f"enough data, with {np.maximum(*counts.values()).sum():,} exposures that {outcome}.")


def compute_max_horizon(log: Log) -> float:
    """Return the longest horizon, in hours, that suits the log at the default cutoff.

    An exposure needs a whole horizon before its split ends, so the horizon takes at most a third of the shorter split.
    It exceeds `DEFAULT_HORIZON` only if topics spread more slowly than that.
    """
    return min(_estimate_split_duration(log) / 3, max(DEFAULT_HORIZON, _compute_median_gap(log)))


def validate_cutoff(log: Log, options: SamplingOptions) -> None:
    """Raise `UptakeError`, with a suggestion, if `options.cutoff` leaves no graph or no topics."""
    if reason := explain_invalid_cutoff(log, options.cutoff):
        raise UptakeError(f"{reason} {suggest_cutoff(log, options)}")


def explain_empty_split(samples: dict[str, SplitSample], options: SamplingOptions) -> str | None:
    """Return why a split has no rows, or `None` if both have some."""
    for split, sample in samples.items():
        if len(sample.positives):
            continue
        if sample.dropped_count:
            reason = "too few exposed users fail to adopt"
        elif sample.total_positives:
            reason = "the sample has too few adoptions to split"
        else:
            subject = "nobody" if options.filter == "all" else f"nobody who passes the filter {options.filter}"
            reason = f"in that split's topics, {subject} adopts after an in-neighbour"
            if not options.protocol.last_exposure:
                reason += f", with the horizon of {describe_duration(options.horizon)} ending inside the split"
        return f"There are no {SPLIT_TITLES[split]} rows: {reason}."
    return None


def suggest_cutoff(log: Log, options: SamplingOptions) -> str:
    """Try other cutoffs, and return a sentence that names one under which both splits have rows, if any."""
    valid_cutoffs = get_valid_cutoffs(log)
    if not valid_cutoffs:
        return "No cutoff would work, since no topic begins after the first tie. Use a longer log."
    times = map(log.get_percentile_time, _CANDIDATE_PERCENTILES)
    candidates = list(dict.fromkeys(min(max(time, valid_cutoffs[0]), valid_cutoffs[-1]) for time in times))
    best_cutoff, best_pair_count = None, 0
    for cutoff in candidates:
        if cutoff == options.cutoff:
            continue
        samples = ExposureSampler(log, options._replace(cutoff=cutoff)).draw_samples(1, MAX_PAIRS, seed=0, cores=1)
        pair_count = min(len(sample.positives) for sample in samples.values())
        if pair_count > best_pair_count:
            best_cutoff, best_pair_count = cutoff, pair_count
        if pair_count >= MIN_PAIRS:
            break
    if best_cutoff is not None:
        return f"A cutoff that would work is split_at='{format_timestamp(best_cutoff)}'."
    advice = (
        "no cutoff that was tried gives both training and test rows: try a wider filter, another horizon or a longer "
        "log."
    )
    if options.cutoff in valid_cutoffs:
        return advice.capitalize()
    return f"The cutoff split_at='{format_timestamp(candidates[0])}' leaves both a graph and topics, but {advice}"


def _estimate_split_duration(log: Log) -> float:
    """Return the hours that the shorter split lasts."""
    train_topics, test_topics = split_topics(log, get_cutoff(log))
    if not len(train_topics):
        return estimate_length(log) / 16  # about the test split's usual share
    train_start, test_start = log.get_cached(compute_topic_starts)[[train_topics[0], test_topics[0]]]
    # The last 1% of the rows is often a sparse tail of late reposts.
    period_end = find_period(log).end
    end = min(log.get_percentile_time(99), period_end)
    return float(min(test_start - train_start, (end if end > test_start else period_end) - test_start)) / HOUR


def _compute_median_gap(log: Log) -> float:
    """Return the median hours between consecutive rows on a topic: seconds for news, weeks on a slow forum."""
    by_topic = build_timelines(log.index.rows.topic, len(log.topics), log.index.rows.time)
    gaps = np.delete(np.diff(by_topic.time), by_topic.start[1:-1] - 1)
    return float(np.median(gaps)) / HOUR if len(gaps) else 0
