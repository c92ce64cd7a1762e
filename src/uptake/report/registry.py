"""The report's sections, in page order. The Snakefile imports this module, so it has no heavy imports."""

from pathlib import Path
from typing import NamedTuple

MAX_OPENING_WORDS = 200
# A rule that renders a page hashes these files, which no import reveals.
TEMPLATE_FILES = tuple(Path(__file__).with_name(name) for name in ("page.html.j2", "page.css"))


class SectionSpec(NamedTuple):
    """A section of a page."""

    name: str  # the HTML anchor, and the directory under results/{dataset}/figures/
    title: str
    word_budget: int = MAX_OPENING_WORDS  # its guaranteed share of the opening
    config_key: str | None = None  # the section is omitted if this key is false


SECTIONS = {
    spec.name: spec
    for spec in (
        SectionSpec("log", "The log", 10),
        SectionSpec("influence", "Influence", 65, "influence"),
        SectionSpec("spans", "Measures and time spans", 52, "spans"),
        SectionSpec("cascades", "Cascades", 35, "cascades"),
        SectionSpec("predictor", "Who adopts next", 38, "predictor"),
    )
}
