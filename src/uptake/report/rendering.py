"""Figures as PNG and PDF files."""

import re
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_pdf import FigureCanvasPdf
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from uptake.report.formatting import SUBSCRIPTED_SYMBOL

_DPI = 200
# Mathtext would interpret `$` and `\`, and has no fallback font for scripts such as Chinese.
_UNSAFE_FOR_MATHTEXT = re.compile(r"[$\\\u2e80-\U0010ffff]")


def save_figure(figure: Figure, directory: Path, name: str) -> None:
    """Write `name`.png and `name`.pdf, computing the layout once and drawing each format once."""
    figure.set_dpi(_DPI)
    canvas = FigureCanvasAgg(figure)
    for text in figure.findobj(Text):
        _typeset_subscripts(text)
    _freeze_layout(figure)
    canvas.draw()
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    image.save(directory / f"{name}.png", dpi=(_DPI, _DPI))
    FigureCanvasPdf(figure).print_pdf(directory / f"{name}.pdf", metadata={"CreationDate": None})


def _typeset_subscripts(text: Text) -> None:
    content = text.get_text()
    if SUBSCRIPTED_SYMBOL.search(content) and not _UNSAFE_FOR_MATHTEXT.search(content):
        text.set(text=SUBSCRIPTED_SYMBOL.sub(r"τ$_{\1}$", content), parse_math=True)


def _freeze_layout(figure: Figure) -> None:
    # Measuring a spine, or placing even an empty axis label, recomputes all ticks.
    for axes in figure.axes:
        axes.spines[:].set_in_layout(False)
        for axis in (axes.xaxis, axes.yaxis):
            if not axis.get_label_text():
                axis.set_label_coords(0.5, 0.5)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
