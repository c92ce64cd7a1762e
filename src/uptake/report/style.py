"""The style of all figures: colour-blind-safe colours, and 8-point text at a journal's column or text width."""

from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.rcsetup import cycler
from noto_cjk_sans_jp_regular import FONT_PATH

COLUMN_WIDTH = 3.4  # inches
FULL_WIDTH = 7.0

# The palette of Okabe and Ito, without its yellow, which is illegible on white.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY_BLUE = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY_BLUE, "#000000")
GREY = "#737373"
MARKERS = "osD^vPX"  # paired with PALETTE, so that series differ in greyscale too
SEQUENTIAL_COLORMAP = "viridis"
DIVERGING_COLORMAP = "RdBu_r"

# Matplotlib's font lacks Chinese, Japanese and Korean. This one covers all three.
fontManager.addfont(str(FONT_PATH))

_RC_PARAMS: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.linewidth": 0.6,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 8,
    "axes.titley": 1.0,  # automatic placement measures every tick label again
    "font.family": ["DejaVu Sans", "Noto Sans CJK JP"],
    "font.size": 8,
    "image.cmap": SEQUENTIAL_COLORMAP,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "mathtext.default": "regular",
    "text.hinting": "no_hinting",  # slow, and of no use at print resolution
    "text.parse_math": False,  # users' text may contain `$`
    "xtick.labelsize": 7,
    "xtick.major.size": 2.5,
    "xtick.major.width": 0.6,
    "ytick.labelsize": 7,
    "ytick.major.size": 2.5,
    "ytick.major.width": 0.6,
}


def create_figure(width: float, height: float, rows: int = 1, columns: int = 1, **options: Any) -> tuple[Figure, Any]:
    """Create a figure, sized in inches, and return it with a flat array of its axes. `options` go to `subplots`."""
    # Reset every time: importing networkit or a plug-in can change the global settings.
    mpl.rcdefaults()
    mpl.rcParams.update(_RC_PARAMS)
    figure = Figure((width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **options).ravel()
