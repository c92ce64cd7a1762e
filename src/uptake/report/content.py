"""The content of a section, as stored in its `section.json`. All text is plain; the page escapes it."""

from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from uptake.report.references import Reference
from uptake.report.registry import SectionSpec

type OpeningSlot = Literal["event_study", "ranking"]

_FILE_NAME = "section.json"


class Finding(Struct):
    """A paragraph of the opening: a sentence in bold, then supporting sentences in order of importance."""

    lead: str
    details: list[str]


class TextBlock(Struct, tag=True):
    kind: Literal["heading", "paragraph", "note"]
    text: str


class TableBlock(Struct, tag=True):
    name: str
    caption: str
    header: list[str]
    rows: list[list[str]]
    is_numeric: list[bool]  # per column
    is_folded: bool


class FigureBlock(Struct, tag=True):
    name: str
    caption: str
    size: tuple[float, float]  # in inches
    opening_slot: OpeningSlot | None


class FoldBlock(Struct, tag=True):
    title: str
    blocks: list[Block]


type Block = TextBlock | TableBlock | FigureBlock | FoldBlock


class SectionContent(Struct):
    spec: SectionSpec
    findings: list[Finding] = []
    blocks: list[Block] = []
    methods: list[str] = []
    references: list[Reference] = []


def save_content(content: SectionContent, directory: Path) -> None:
    (directory / _FILE_NAME).write_bytes(msgspec.json.encode(content))


def load_content(directory: Path) -> SectionContent:
    return msgspec.json.decode((directory / _FILE_NAME).read_bytes(), type=SectionContent)
