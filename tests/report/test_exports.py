import re

import pandas as pd
import pytest

from uptake.report.registry import SectionSpec
from uptake.report.section import SectionWriter

TOPICS = ["<script>", "$x^$", "=1+1", "微博话题", "a|b\nc", r"\input{x} 50% & #1_", "[a](b)"]


@pytest.fixture
def directory(tmp_path):
    table = pd.DataFrame({"topic": TOPICS, "τ_sus": -1.5})
    SectionWriter(SectionSpec("topics", "Topics"), tmp_path).add_table("topics", table, "About $x^$.", {"τ_sus": ".1f"})
    return tmp_path


@pytest.mark.parametrize("dtype", ["str", "object", "category"])
def test_csv_escapes_formulas_in_cells_and_header(tmp_path, dtype):
    table = pd.DataFrame({"=A1": pd.Series(["=1+1", "@name", "-x", " +x", "a=b", None], dtype=dtype), "gain": -1.5})
    SectionWriter(SectionSpec("topics", "Topics"), tmp_path).add_table("topics", table, "")
    expected = ["'=A1,gain", "'=1+1,-1.5", "'@name,-1.5", "'-x,-1.5", "' +x,-1.5", "a=b,-1.5", ",-1.5"]
    assert (tmp_path / "topics.csv").read_text().splitlines() == expected


def test_csv_preserves_other_text(directory):
    assert list(pd.read_csv(directory / "topics.csv")["topic"]) == [*TOPICS[:2], "'=1+1", *TOPICS[3:]]


def test_markdown_escapes_markup(directory):
    assert (directory / "topics.md").read_text(encoding="utf-8").splitlines() == [
        "| topic | τ<sub>sus</sub> |",
        "| :-- | --: |",
        "| &lt;script&gt; | −1.5 |",
        r"| \$x^\$ | −1.5 |",
        "| =1+1 | −1.5 |",
        "| 微博话题 | −1.5 |",
        r"| a\|b c | −1.5 |",
        r"| \\input{x} 50% &amp; #1\_ | −1.5 |",
        r"| \[a\](b) | −1.5 |",
        "",
        r"About \$x^\$.",
    ]


def test_latex_escapes_commands(directory):
    lines = (directory / "topics.tex").read_text(encoding="utf-8").splitlines()
    assert r"\caption{About \$x\textasciicircum{}\$.}" in lines
    assert lines[lines.index(r"\toprule") + 1 : lines.index(r"\bottomrule")] == [
        r"topic & $\tau_\mathrm{sus}$ \\",
        r"\midrule",
        r"\textless{}script\textgreater{} & $-$1.5 \\",
        r"\$x\textasciicircum{}\$ & $-$1.5 \\",
        r"=1+1 & $-$1.5 \\",
        r"微博话题 & $-$1.5 \\",
        r"a\textbar{}b c & $-$1.5 \\",
        r"\textbackslash{}input\{x\} 50\% \& \#1\_ & $-$1.5 \\",
        r"{[}a](b) & $-$1.5 \\",
    ]


def test_latex_wraps_only_wide_tables(directory):
    assert r"\begin{tabular}{lr}" in (directory / "topics.tex").read_text(encoding="utf-8")
    table = pd.DataFrame({"meaning": ["word " * 40], "score": [0.5]})
    SectionWriter(SectionSpec("wide", "Wide"), directory).add_table("wide", table, "")
    text_share, score_share = map(float, re.findall(r"([\d.]+)\\linewidth", (directory / "wide.tex").read_text()))
    assert score_share < text_share < 1 - score_share
