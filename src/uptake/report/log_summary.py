"""The report's section on the log itself."""

import matplotlib.dates
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from uptake.data.log import Log, to_datetime_index
from uptake.data.statistics import count_users, estimate_resolution, find_outlier_rows, find_period
from uptake.durations import DAY, HOUR, describe_duration
from uptake.io.results import FilePath
from uptake.jit.arrays import Array
from uptake.report.formatting import format_count, format_list, shorten_name
from uptake.report.plots import set_log_scale
from uptake.report.registry import SECTIONS
from uptake.report.section import SectionWriter
from uptake.report.style import FULL_WIDTH, create_figure

_MAX_TIME_BINS = 90
# Whole days and weeks, so that the daily and weekly cycles do not alias.
_BIN_WIDTHS = (*(HOUR // count for count in (3600, 360, 60, 12, 4, 1)), 6 * HOUR, DAY, 7 * DAY)
_LISTED_TOPIC_COUNT = 10
_LISTED_OUTLIER_COUNT = 3


def write_log_section(log: Log, is_simulated: bool, directory: FilePath) -> None:
    """Write the section that defines the report's terms, and gives the log's size, largest topics and activity."""
    section = SectionWriter(SECTIONS["log"], directory)
    if is_simulated:
        section.add_finding("This log is simulated.", "It says nothing about real people.")
    section.add_paragraph(
        "A user adopts a topic by posting or reposting on it. A user’s neighbours are the accounts that they "
        f"{'follow' if log.has_follows else 'have reposted'}, and each such link is a tie. A neighbour who has "
        "recently adopted a topic is active, and exposes the user to it."
    )
    _add_counts(section, log)
    _add_caveats(section, log)
    _add_largest_topics(section, log)
    caption = "Rows over time, and the numbers of users and of topics that have at least a given number of rows."
    section.add_figure("activity", *_draw_activity(log), caption)
    if log.notes and not is_simulated:
        with section.fold_blocks("How the log was read"):
            for note in log.notes:
                section.add_paragraph(note)
    section.add_method(_describe_log(log, is_simulated))
    section.save()


def _add_counts(section: SectionWriter, log: Log) -> None:
    users = count_users(log)
    counts = {
        "Rows": len(log),
        "Reposts": len(log.index.reposts.time),
        "Users": len(log.users),
        "Users who act": users.acting,
        f"Users only {_describe_passive_role(log)}": users.passive,
        "Topics": len(log.topics),
        "Follows" if log.has_follows else "Ties": len(log.index.ties.user),
        "Duplicate rows left out": log.duplicates,
    }
    caption = f"The log runs {_describe_period(log)}. Its clock has a resolution of {_describe_resolution(log)}."
    section.add_table("counts", pd.DataFrame([counts]), caption)
    if users.passive:
        share = f", and {users.passive_repost_share:.0%} of reposts point to them" if log.has_sources else ""
        section.add_paragraph(
            f"Users who are only {_describe_passive_role(log)} have no row of their own. They can never be active "
            f"neighbours{share}."
        )


def _add_caveats(section: SectionWriter, log: Log) -> None:
    if len(outliers := find_outlier_rows(log)):
        days = np.unique(log.index.rows.time[outliers] // DAY) * DAY
        dates = format_list(to_datetime_index(days).strftime("%Y-%m-%d"), _LISTED_OUTLIER_COUNT)
        section.add_note(
            f"Far outside that period: {format_count(len(outliers), 'row')}, dated {dates}. Such rows stay in the "
            "analysis, but are left out of the period and of the figure of rows over time."
        )
    if log.has_untimed_follows:
        section.add_note(
            "Follows without a time are taken to hold from the start. Some may have been made after the adoptions "
            "that they seem to explain, which would inflate the score of every measure."
        )


def _add_largest_topics(section: SectionWriter, log: Log) -> None:
    row_counts = np.bincount(log.index.rows.topic)
    largest = np.argsort(-row_counts, kind="stable")[:_LISTED_TOPIC_COUNT]
    data = pd.DataFrame(
        {
            "Topic": log.topics[largest],
            "Adopters": np.diff(log.index.adoptions.start)[largest],
            "Rows": row_counts[largest],
            "Share of rows": row_counts[largest] / len(log),
        }
    )
    table = data.assign(Topic=[shorten_name(topic, 80) for topic in data["Topic"]])
    caption = f"The largest topics. Together they hold {data['Share of rows'].sum():.1%} of the rows."
    section.add_table("largest_topics", table, caption, {"Share of rows": ".2%"}, data=data)


def _describe_log(log: Log, is_simulated: bool) -> str:
    users = count_users(log)
    reposts = f", {len(log.index.reposts.time):,} of them reposts," if log.has_sources else ""
    sentences = [
        f"The {'simulated ' if is_simulated else ''}log held {format_count(len(log), 'distinct row')}{reposts} by "
        f"{format_count(users.acting, 'acting user')} on {format_count(len(log.topics), 'topic')}, "
        f"{_describe_period(log)}, with times at a resolution of {_describe_resolution(log)}."
    ]
    if users.passive:
        share = f"; {users.passive_repost_share:.0%} of reposts pointed to them" if log.has_sources else ""
        subject = format_count(users.passive, "further user was", "further users were")
        sentences.append(f"In addition, {subject} only {_describe_passive_role(log)}{share}.")
    sentences.append(f"Ties were taken from {'a table of follows' if log.has_follows else 'the reposts'}.")
    return " ".join(sentences)


def _describe_passive_role(log: Log) -> str:
    if not log.has_follows:
        return "reposted"
    return "reposted or in follows" if log.has_sources else "in follows"


def _describe_period(log: Log) -> str:
    start, end = to_datetime_index(np.array(find_period(log)))
    if log.get_cached(estimate_resolution) >= DAY:
        return f"from {start:%Y-%m-%d} to {end:%Y-%m-%d} UTC"
    return f"from {start:%Y-%m-%d %H:%M} to {end:%Y-%m-%d %H:%M} UTC"


def _describe_resolution(log: Log) -> str:
    return describe_duration(log.get_cached(estimate_resolution) / HOUR)


def _draw_activity(log: Log) -> tuple[Figure, pd.DataFrame]:
    figure, (time_axes, user_axes, topic_axes) = create_figure(FULL_WIDTH, 1.9, columns=3, width_ratios=[2, 1, 1])
    panels = [
        _draw_rows_over_time(time_axes, log),
        _draw_size_distribution(user_axes, "users", np.diff(log.index.activity.start)),
        _draw_size_distribution(topic_axes, "topics", np.bincount(log.index.rows.topic)),
    ]
    return figure, pd.concat(panels)


def _draw_rows_over_time(axes: Axes, log: Log) -> pd.DataFrame:
    start, end = find_period(log)
    min_width = max((end - start) // _MAX_TIME_BINS, log.get_cached(estimate_resolution))
    width = next((width for width in _BIN_WIDTHS if width >= min_width), -(-min_width // (7 * DAY)) * 7 * DAY)
    edges = np.arange(start - start % min(width, DAY), end + width + 1, width)
    row_counts = np.diff(np.searchsorted(log.index.rows.time, edges))
    axes.stairs(row_counts, matplotlib.dates.date2num(to_datetime_index(edges)), fill=True)
    locator = matplotlib.dates.AutoDateLocator(minticks=3, maxticks=8)
    axes.xaxis.set(major_locator=locator, major_formatter=matplotlib.dates.ConciseDateFormatter(locator))
    axes.yaxis.set_major_formatter("{x:,.12g}")
    axes.set(xlabel="time (UTC)", ylabel=f"rows per {describe_duration(width / HOUR).removeprefix('1 ')}", xmargin=0)
    times = to_datetime_index(edges[:-1]).astype("str")
    return pd.DataFrame({"panel": "rows over time", "x": times, "count": row_counts})


def _draw_size_distribution(axes: Axes, unit: str, sizes: Array) -> pd.DataFrame:
    values, counts = np.unique(sizes[sizes > 0], return_counts=True)
    data = pd.DataFrame({"panel": f"{unit} with at least x rows", "x": values, "count": counts[::-1].cumsum()[::-1]})
    marker = "." if len(data) < 30 else None
    sns.lineplot(data, x="x", y="count", ax=axes, drawstyle="steps-pre", marker=marker, estimator=None, mew=0)
    set_log_scale(axes, "x", max_tick_count=3)
    set_log_scale(axes, "y")
    axes.set(xlabel="minimum rows", ylabel=unit)
    return data
