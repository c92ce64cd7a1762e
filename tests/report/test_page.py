import base64
import re

import pandas as pd
import pytest

from tests.report.browser import inspect_page, requires_chromium
from uptake.report.page import render_page
from uptake.report.plots import draw_dot_plot
from uptake.report.references import MARIN
from uptake.report.registry import SectionSpec
from uptake.report.section import SectionWriter
from uptake.report.style import COLUMN_WIDTH, FULL_WIDTH, create_figure

NAMES = ["<script>alert(1)</script>", "$x^$", "=1+1", "微博话题", '"><img src=x>', "{{ 7 * 7 }}"]
LONG_NAME = "x" * 300


@pytest.fixture(scope="module")
def directories(tmp_path_factory):
    root, text = tmp_path_factory.mktemp("sections"), " ".join(NAMES)
    data = pd.DataFrame({"topic": NAMES, "estimate": 1.0, "low": 0.5, "high": 2.0})
    for name, width in (("first", COLUMN_WIDTH), ("second", FULL_WIDTH)):
        section = SectionWriter(SectionSpec(name, name.title(), word_budget=15), root / name)
        section.add_finding(text, LONG_NAME, "This exceeds the budget. " * 60)
        figure, (axes,) = create_figure(width, 2)
        draw_dot_plot(axes, NAMES, data["estimate"], data["low"], data["high"])
        section.add_figure("dots", figure, data, text, opening_slot="ranking")
        section.add_table("short", data.assign(name=LONG_NAME), text)
        with section.fold_blocks(text):
            section.add_table("long", pd.concat([data] * 3), "Spans τ_sus.")
        section.add_method(f"See {MARIN.citation}.", [MARIN])
        section.save()
    return [root / "first", root / "second"]


@pytest.fixture(scope="module")
def page(directories):
    return render_page(NAMES[0], directories, {"seed": 0, "topics": NAMES})


def test_downloads_are_embedded(page, directories):
    downloads = re.findall(r'<a download="([^"]+)" href="data:[^,]+;base64,([^"]*)"', page)
    assert {name: base64.b64decode(content) for name, content in downloads} == {
        f"{directory.name}_{path.name}": path.read_bytes()
        for directory in directories
        for path in directory.iterdir()
        if path.suffix in (".png", ".pdf", ".csv", ".tex", ".md")
    }
    assert all(url.startswith(("data:", "#")) for url in re.findall(r'(?:href|src)="([^"]*)"', page))


def test_first_figure_of_slot_moves_to_opening(page):
    opening, details = page.split("</aside>")
    assert re.findall(r'download="(\w+)\.png"', opening) == ["first_dots"]
    assert re.findall(r'download="(\w+)\.png"', details) == ["second_dots"]


def test_sentence_beyond_budget_moves_to_section(page):
    assert [part.count("exceeds the budget") for part in page.split("</aside>")] == [0, 120]


def test_long_tables_are_folded(page):
    assert re.findall(r"<summary><b>Table (\d+)", page) == ["2", "4"]


def test_figures_and_tables_are_numbered_in_page_order(page):
    expected = ["Figure 1", "Table 1", "Table 2", "Figure 2", "Table 3", "Table 4"]
    assert re.findall(r"<b>(.+?)\.</b>", page) == expected


def test_references_are_listed_once(page):
    assert page.count("arXiv:1705.02399") == 1


def test_methods_name_all_seeds(directories):
    assert "with seed 3, and repeated with 1 and 2." in render_page("", directories, {"seed": [3, 1, 2]})


def test_symbols_have_subscripts(page):
    assert "Spans τ<sub>sus</sub>." in page


@requires_chromium
def test_page_displays_users_text_at_desktop_and_phone_width(page, tmp_path):
    desktop, phone = inspect_page(page, tmp_path)
    assert desktop["has_figures_beside_opening"]
    assert not phone["has_figures_beside_opening"]
    assert all(name in state["text"] for name in NAMES for state in (desktop, phone))
