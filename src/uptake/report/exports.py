"""Tables as Markdown and LaTeX. In both formats, users' text is escaped so that it stays text."""

import re

import numpy as np

from uptake.report.content import TableBlock
from uptake.report.formatting import SUBSCRIPTED_SYMBOL

_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]|$~]")
_LATEX_LINE_LENGTH = 95  # characters in a line of 6.5 inches
_LATEX_COLUMN_GAP = 3
_HTML_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
    | {"−": "$-$", "∞": r"$\infty$", "×": r"$\times$", "±": r"$\pm$", "≥": r"$\geq$", "≤": r"$\leq$", "₀": "$_0$"}
    | {"τ": r"$\tau$", "σ": r"$\sigma$", "γ": r"$\gamma$", "β": r"$\beta$", "\N{GREEK SMALL LETTER ALPHA}": r"$\alpha$"}
)


def format_markdown(table: TableBlock) -> str:
    """Format `table` as a GitHub Flavored Markdown table, followed by its caption."""
    header, *rows = ([_escape_markdown(cell) for cell in row] for row in [table.header, *table.rows])
    alignments = ["--:" if is_numeric else ":--" for is_numeric in table.is_numeric]
    lines = [f"| {' | '.join(row)} |" for row in [header, alignments, *rows]]
    return "\n".join([*lines, "", _escape_markdown(table.caption), ""])


def format_latex(table: TableBlock) -> str:
    """Format `table` as a LaTeX float."""
    header, *rows = (" & ".join(map(_escape_latex, row)) + r" \\" for row in [table.header, *table.rows])
    columns = _specify_latex_columns(table)
    lines = [
        r"% Requires \usepackage{array,booktabs}. Text in a non-Latin script requires XeLaTeX or LuaLaTeX, and a font.",
        r"\begin{table}",
        r"\centering\small",
        rf"\caption{{{_escape_latex(table.caption)}}}",
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        header,
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _specify_latex_columns(table: TableBlock) -> str:
    """Return the argument of `tabular`. A table that would exceed the line gets columns whose text wraps."""
    columns = list(zip(table.header, *table.rows, strict=True))
    full_widths = np.array([max(map(len, column)) for column in columns]) + _LATEX_COLUMN_GAP
    if full_widths.sum() <= _LATEX_LINE_LENGTH:
        return "".join("r" if is_numeric else "l" for is_numeric in table.is_numeric)
    # Each column gets room for its longest word, and a part of the remainder.
    word_widths = np.array([max(map(len, " ".join(column).split()), default=0) for column in columns])
    min_widths = word_widths + _LATEX_COLUMN_GAP
    weights = np.sqrt(full_widths - min_widths + 1)
    widths = min_widths + max(_LATEX_LINE_LENGTH - min_widths.sum(), 0) * weights / weights.sum()
    return "".join(
        rf">{{\ragged{'left' if is_numeric else 'right'}\arraybackslash}}p{{\dimexpr{share:.3f}\linewidth-2\tabcolsep}}"
        for is_numeric, share in zip(table.is_numeric, 0.99 * widths / widths.sum(), strict=True)
    )


def _escape_markdown(text: str) -> str:
    parts = SUBSCRIPTED_SYMBOL.split(" ".join(text.split()))
    parts[::2] = [_MARKDOWN_SPECIAL.sub(r"\\\g<0>", part).translate(_HTML_ENTITIES) for part in parts[::2]]
    parts[1::2] = [f"τ<sub>{subscript}</sub>" for subscript in parts[1::2]]
    return "".join(parts)


def _escape_latex(text: str) -> str:
    parts = SUBSCRIPTED_SYMBOL.split(" ".join(text.split()))
    parts[::2] = [part.translate(_LATEX_ESCAPES) for part in parts[::2]]
    parts[1::2] = [rf"$\tau_\mathrm{{{subscript}}}$" for subscript in parts[1::2]]
    return "".join(parts)
