"""Assemble saved sections into one self-contained HTML page."""

import base64
import itertools
import platform
from collections.abc import Iterable, Mapping
from importlib.metadata import distributions
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import yaml
from markupsafe import Markup, escape

from uptake.io.results import FilePath
from uptake.report.content import FigureBlock, SectionContent, load_content
from uptake.report.formatting import SUBSCRIPTED_SYMBOL, format_list
from uptake.report.opening import format_opening, select_opening

_PACKAGES = ("uptake", "snakemake", "numpy", "pandas", "numba", "scikit-learn", "scipy", "networkit", "python-louvain")
_MEDIA_TYPES = {
    ".png": "image/png",
    ".pdf": "application/pdf",
    ".csv": "text/csv;charset=utf-8",
    ".md": "text/markdown;charset=utf-8",
    ".tex": "application/x-tex;charset=utf-8",
}


class _SavedSection(NamedTuple):
    content: SectionContent
    directory: Path


def render_page(title: str, directories: Iterable[FilePath], settings: Mapping[str, Any]) -> str:
    """Render the sections saved in `directories` as an HTML page that embeds every figure and download.

    `settings` is the config that the page shows under its methods.
    """
    sections = [_SavedSection(load_content(directory), directory) for directory in map(Path, directories)]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"data_url": _encode_data_url, "typeset": _typeset_text}
    versions = {name: package.version for name in _PACKAGES for package in distributions(name=name)}
    return environment.get_template("page.html.j2").render(
        title=title,
        sections=sections,
        opening=select_opening([section.content for section in sections]),
        opening_figures=_find_opening_figures(sections),
        next_figure_number=itertools.count(1).__next__,
        next_table_number=itertools.count(1).__next__,
        references=sorted({reference.entry for section in sections for reference in section.content.references}),
        settings=yaml.safe_dump(dict(settings), sort_keys=False, default_flow_style=None, allow_unicode=True),
        seeds=_describe_seeds(settings.get("seed")),
        versions=versions | {"Python": platform.python_version()},
    )


def render_findings(directories: Iterable[FilePath]) -> str:
    """Render the opening of the sections saved in `directories` as plain text, one finding per line."""
    return format_opening([load_content(Path(directory)) for directory in directories])


def _find_opening_figures(sections: list[_SavedSection]) -> list[tuple[_SavedSection, FigureBlock]]:
    by_slot: dict[str, tuple[_SavedSection, FigureBlock]] = {}
    for section in sections:
        for block in section.content.blocks:
            if isinstance(block, FigureBlock) and block.opening_slot:
                by_slot.setdefault(block.opening_slot, (section, block))
    return list(by_slot.values())


def _describe_seeds(seed: int | list[int] | None) -> str:
    if seed is None:
        return ""
    first, *others = seed if isinstance(seed, list) else [seed]
    return f", with seed {first}" + (f", and repeated with {format_list(map(str, others))}" if others else "")


def _encode_data_url(path: Path) -> Markup:
    return Markup(f"data:{_MEDIA_TYPES[path.suffix]};base64,{base64.b64encode(path.read_bytes()).decode()}")


def _typeset_text(text: str) -> Markup:
    return Markup(SUBSCRIPTED_SYMBOL.sub(r"τ<sub>\1</sub>", str(escape(text))))
