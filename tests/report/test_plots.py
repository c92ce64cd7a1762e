import math

import pytest
import seaborn as sns

from uptake.report.plots import draw_dot_plot, draw_intervals, set_log_scale
from uptake.report.rendering import save_figure
from uptake.report.style import COLUMN_WIDTH, create_figure


@pytest.fixture
def axes():
    return create_figure(COLUMN_WIDTH, 2)[1][0]


def test_limits_contain_all_intervals(axes):
    draw_intervals(axes, [0, 1, 2], [1, 2, math.nan], [1.5, -7, math.nan], [90, 3, math.nan])
    low, high = axes.get_ylim()
    assert low < -7
    assert high > 90


@pytest.mark.parametrize(("low", "high"), [(0.99, 1.03), (0.9, 1.3), (0.7, 3), (0.5, 40), (1, 1e9), (5, 5)])
def test_log_scale_has_legible_ticks_for_any_range(axes, low, high):
    axes.plot([low, high])
    set_log_scale(axes, "y")
    labels = [label.get_text() for label in axes.get_yticklabels()]
    assert 2 <= len(set(labels)) == len(labels) <= 7
    assert [float(label.replace(",", "")) for label in labels] == pytest.approx(axes.get_yticks())


@pytest.mark.filterwarnings("error")  # matplotlib warns of a missing glyph
def test_users_text_is_drawn_literally(axes, tmp_path):
    names = ["<script>", "$x^$", "=1+1", "微博话题", "$x^$ τ_sus", "微博 τ_sus"]
    draw_dot_plot(axes, names, *[range(len(names))] * 3)
    axes.set_xlabel("AUC by τ_fos")
    save_figure(axes.figure, tmp_path, "names")
    assert [(label.get_text(), label.get_parse_math()) for label in axes.get_yticklabels()] == [
        (name, False) for name in names
    ]
    assert axes.get_xlabel() == "AUC by τ$_{fos}$"
    assert axes.xaxis.label.get_parse_math()


def test_files_do_not_depend_on_global_style(tmp_path):
    for name, style in (("first", "ticks"), ("second", "whitegrid")):
        sns.set_style(style)
        figure, (axes,) = create_figure(COLUMN_WIDTH, 2)
        draw_dot_plot(axes, ["a"], [1], [0], [2])
        save_figure(figure, tmp_path, name)
    for suffix in ("png", "pdf"):
        assert (tmp_path / f"first.{suffix}").read_bytes() == (tmp_path / f"second.{suffix}").read_bytes()
