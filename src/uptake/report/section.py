"""Write a section's text, tables and figures to the directory from which the page is assembled."""

import html
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from uptake.io.results import FilePath, write_spreadsheet_csv
from uptake.report.content import (
    FigureBlock,
    Finding,
    FoldBlock,
    OpeningSlot,
    SectionContent,
    TableBlock,
    TextBlock,
    save_content,
)
from uptake.report.exports import format_latex, format_markdown
from uptake.report.formatting import MISSING, format_number
from uptake.report.references import Reference
from uptake.report.registry import SectionSpec
from uptake.report.rendering import save_figure

_MAX_UNFOLDED_ROWS = 12
_FORMATTED_NUMBER = re.compile(rf"{MISSING}|(< )?[+−]?[\d.,∞]+%?( \(.+ to .+\)| ± .+)?")


class SectionWriter:
    """Collect a section's content in reading order; `save` completes the directory.

    All text is plain, and is escaped for each output. `τ_sus` and `τ_fos` are set with subscripts. The `name` of a
    table or figure is a file stem, so it must not contain users' text.
    """

    def __init__(self, spec: SectionSpec, directory: FilePath) -> None:
        self.directory = Path(directory)
        self.directory.mkdir(parents=True, exist_ok=True)
        self.content = SectionContent(spec)
        self._blocks = self.content.blocks

    def add_finding(self, lead: str, *details: str) -> None:
        """Add a paragraph to the opening: a `lead` sentence in bold, then one sentence per item of `details`.

        Sentences beyond the section's word budget are in the opening only if other sections leave room. Otherwise the
        whole finding is shown at the top of the section.
        """
        self.content.findings.append(Finding(lead, list(filter(None, details))))

    def add_method(self, text: str, references: Iterable[Reference] = ()) -> None:
        """Add sentences to the methods paragraph, and the works that they cite to the reference list."""
        self.content.methods.append(text)
        self.content.references.extend(references)

    def add_heading(self, text: str) -> None:
        self._blocks.append(TextBlock("heading", text))

    def add_paragraph(self, text: str) -> None:
        self._blocks.append(TextBlock("paragraph", text))

    def add_note(self, text: str) -> None:
        """Add a highlighted caveat."""
        self._blocks.append(TextBlock("note", text))

    def add_table(
        self,
        name: str,
        table: pd.DataFrame,
        caption: str,
        formats: Mapping[str, str] | None = None,
        *,
        data: pd.DataFrame | None = None,
        folded: bool | None = None,
    ) -> None:
        """Add a table, and write it as `name`.csv, .md and .tex.

        Parameters
        ----------
        table
            The columns to show, under their titles.
        formats
            Format specifications by column, such as `"+.1%"`. Floats default to `".3f"`.
        data
            The CSV's content, if it differs from `table`: unrounded numbers where `table` has formatted intervals.
        folded
            Whether the table is collapsed at first. By default, it is if it has more than 12 rows.
        """
        columns = [[_format_cell(value, (formats or {}).get(title)) for value in table[title]] for title in table]
        block = TableBlock(
            name,
            caption,
            header=list(map(str, table)),
            rows=list(map(list, zip(*columns, strict=True))),
            is_numeric=[all(map(_FORMATTED_NUMBER.fullmatch, filter(None, column))) for column in columns],
            is_folded=len(table) > _MAX_UNFOLDED_ROWS if folded is None else folded,
        )
        write_spreadsheet_csv(table if data is None else data, self.directory / f"{name}.csv")
        (self.directory / f"{name}.md").write_text(format_markdown(block), encoding="utf-8")
        (self.directory / f"{name}.tex").write_text(format_latex(block), encoding="utf-8")
        self._blocks.append(block)

    def add_figure(
        self, name: str, figure: Figure, data: pd.DataFrame, caption: str, *, opening_slot: OpeningSlot | None = None
    ) -> None:
        """Add a figure, and write it as `name`.png and .pdf, with its `data` as .csv.

        The page's first figure for each `opening_slot` is shown beside the opening, instead of in its section.
        """
        write_spreadsheet_csv(data, self.directory / f"{name}.csv")
        save_figure(figure, self.directory, name)
        # `snakemake --report` includes this file.
        (self.directory / f"{name}.caption.html").write_text(f"<p>{html.escape(caption)}</p>\n", encoding="utf-8")
        size = float(figure.get_figwidth()), float(figure.get_figheight())
        self._blocks.append(FigureBlock(name, caption, size, opening_slot))

    @contextmanager
    def fold_blocks(self, title: str) -> Iterator[None]:
        """Collapse everything that is added within the `with` statement under `title`."""
        outer_blocks, self._blocks = self._blocks, []
        outer_blocks.append(FoldBlock(title, self._blocks))
        try:
            yield
        finally:
            self._blocks = outer_blocks

    def save(self) -> None:
        save_content(self.content, self.directory)


def _format_cell(value: Any, specification: str | None) -> str:
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return MISSING
    return format_number(value, specification or (".3f" if isinstance(value, float) else ","))
