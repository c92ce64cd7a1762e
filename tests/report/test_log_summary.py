import pandas as pd
import pytest

import uptake
from uptake.report.content import load_content
from uptake.report.log_summary import write_log_section
from uptake.report.page import render_findings, render_page


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    """A date-only log of 40 reposts, a quarter of them from a passive user, and one own post dated 2099."""
    rows = [
        (
            f"u{index % 8}",
            "news" if index < 10 else f"u{(index + 1) % 8}",
            f"t{min(index, 30)}",
            f"2020-03-{index % 20 + 1:02}",
        )
        for index in range(40)
    ]
    frame = pd.DataFrame([*rows, ("u0", None, "t0", "2099-01-01")], columns=["user", "source", "topic", "time"])
    directory = tmp_path_factory.mktemp("log")
    write_log_section(uptake.read_log(frame), False, directory)
    return directory


def test_counts_distinguish_acting_and_passive_users(directory):
    counts = pd.read_csv(directory / "counts.csv").iloc[0]
    assert list(counts[["Users", "Users who act", "Users only reposted"]]) == [9, 8, 1]
    (method,) = load_content(directory).methods
    assert "8 acting users" in method
    assert "1 further user was only reposted; 25% of reposts pointed to them" in method


def test_largest_topics_are_named(directory):
    largest = pd.read_csv(directory / "largest_topics.csv")
    assert largest[["Topic", "Adopters", "Rows"]][:2].to_numpy().tolist() == [["t30", 8, 10], ["t0", 1, 2]]


def test_period_and_figure_exclude_outliers(directory):
    page = render_page("Example", [directory], {})
    assert "from 2020-03-01 to 2020-03-20 UTC. Its clock has a resolution of 1 day." in page
    assert "1 row, dated 2099-01-01" in page
    activity = pd.read_csv(directory / "activity.csv").query("panel == 'rows over time'")
    assert list(activity["count"]) == [2] * 20


@pytest.mark.filterwarnings("error")
def test_single_row_log_is_summarised(tmp_path):
    frame = pd.DataFrame({"user": ["a"], "source": ["b"], "topic": ["t"], "time": ["2020-03-01 10:11:12"]})
    write_log_section(uptake.read_log(frame), True, tmp_path)
    assert render_findings([tmp_path]) == "This log is simulated. It says nothing about real people.\n"
