"""What the sections of the comparison share: the rows of `comparison.csv`, and the handling of dataset names."""

import math
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import NamedTuple

from uptake.report.formatting import format_list, shorten_name
from uptake.report.section import SectionWriter
from uptake.report.style import PALETTE

_MAX_NAME_LENGTH = 28
_MAX_LISTED_DATASETS = 4


class Record(NamedTuple):
    """A row of `comparison.csv`. `docs/comparison.md` defines the columns."""

    study: str
    quantity: str
    name: str
    dataset: str = ""
    other_dataset: str = ""
    estimate: float = math.nan
    low: float = math.nan
    high: float = math.nan
    p_value: float = math.nan
    p_adjusted: float = math.nan
    rank: float = math.nan
    tau_sus: float = math.nan
    tau_fos: float = math.nan
    note: str = ""


def format_dataset(dataset: str) -> str:
    return shorten_name(dataset, _MAX_NAME_LENGTH)


def format_datasets(datasets: Iterable[str]) -> str:
    return format_list(map(format_dataset, datasets), _MAX_LISTED_DATASETS)


def select_plotted[Value](section: SectionWriter, by_dataset: Mapping[str, Value]) -> dict[str, Value]:
    """Return as many datasets as there are colours, and note it in `section` if that omits any."""
    if len(by_dataset) > len(PALETTE):
        section.add_note(f"Figures show the first {len(PALETTE)} of the {len(by_dataset)} datasets; tables have all.")
    return dict(islice(by_dataset.items(), len(PALETTE)))
