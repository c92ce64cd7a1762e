"""The registry of measures, built-in and registered. The config imports it, so it imports nothing heavy."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import Any

from uptake.errors import UptakeError
from uptake.validation import validate_choice, validate_choices

type MeasureFunction = Callable[[Any, Any, float, float], Any]


@dataclass(frozen=True, eq=False)
class Measure:
    """A registry entry."""

    name: str
    title: str
    """A few plain words, for the title of a figure."""
    description: str
    """A noun phrase that is clear without context, for sentences and tables."""
    function: MeasureFunction | None = None
    """`function(log, queries, tau_sus, tau_fos)`, or `None` if `measures.kernels` computes the column."""
    is_count: bool = False
    needs_sources: bool = False
    source_file: Path | None = None
    """The file that registered the measure; `None` for a built-in measure or an interactive session."""


_BUILTIN_ENTRIES = (
    Measure("NAN", "active neighbours", "the number of active neighbours", is_count=True),
    Measure("PNE", "share of neighbours active", "the share of neighbours who are active"),
    Measure("CDI", "decayed active neighbours", "the number of active neighbours, decayed by time"),
    Measure(
        "PRR", "previous reposts", "the user’s previous reposts of active neighbours", is_count=True, needs_sources=True
    ),
    Measure("CLT", "closed triads", "reposts of the topic among active neighbours", is_count=True, needs_sources=True),
    Measure("CLC", "clustering", "the density of the topic’s reposts among active neighbours", needs_sources=True),
    Measure("HUB", "active hubs", "the number of hubs among active neighbours", is_count=True, needs_sources=True),
    Measure("MUR", "mutual reposts", "active neighbours who have reposted the user", is_count=True, needs_sources=True),
    Measure("ACC", "active components", "the strongly connected components of active neighbours", is_count=True),
    Measure("ACR", "share of components active", "the ratio of active neighbours’ components to all neighbours’"),
    Measure("LRCQ", "influence locality", "influence locality"),
    Measure("SB", "static Bernoulli", "the static Bernoulli probability of adoption"),
)

BUILTIN_MEASURES = tuple(entry.name for entry in _BUILTIN_ENTRIES)
# The measures of Marin, Guo and Shakarian, which form the feature set "All".
TEN_MEASURES = ("NAN", "PNE", "CDI", "PRR", "CLT", "CLC", "HUB", "MUR", "ACC", "ACR")

# A name becomes a column, a feature set, a CSV value and part of a path.
_NAME_PATTERN = re.compile(r"[^\W\d]\w{0,63}")
_RESERVED_NAMES = {
    "a built-in measure": BUILTIN_MEASURES,
    "a built-in feature set": ("All", "CPM", "always", "exposed", "recency"),
    "a column of the results": ("user", "topic", "time", "label", "pair", "split", "past_rows", "idle_hours"),
    "a missing value in CSV and YAML files": ("NA", "None", "null"),
}

_registry = {entry.name: entry for entry in _BUILTIN_ENTRIES}


def register_measure(name: str, function: MeasureFunction, description: str = "") -> None:
    """Register a measure, whose name then works wherever "NAN" does.

    Parameters
    ----------
    name : str
        Up to 64 letters, digits and underscores, not starting with a digit. Case is ignored in lookups. Registering a
        name again replaces its function.
    function : callable
        `function(log, queries, tau_sus, tau_fos)` returns one finite number per query. `queries` is a DataFrame of
        `user`, `topic` and `time` with the index 0, 1, …; the spans are hours, possibly `math.inf`. The function must
        use only rows strictly before each query's time.
    description : str, optional
        A noun phrase for the report, such as "active neighbours of the same party".

    Raises
    ------
    UptakeError
        If `name` is invalid or reserved, or `function` does not accept four positional arguments.

    See Also
    --------
    list_active_neighbours : The table from which most measures are computed.

    Examples
    --------
    >>> def get_hour(log, queries, tau_sus, tau_fos):
    ...     return queries["time"].dt.hour
    >>> register_measure("hour", get_hour, description="the hour of the day")  # doctest: +SKIP
    """
    _validate_name(name)
    _validate_function(name, function)
    if not isinstance(description, str):
        raise UptakeError(f"The description of measure {name!r} must be a string, not {description!r}.")
    for registered in [key for key in _registry if key.casefold() == name.casefold()]:
        del _registry[registered]
    title = name.replace("_", " ").strip()
    description = " ".join(description.split()).removesuffix(".") or title
    _registry[name] = Measure(name, title, description, function, source_file=_find_calling_file())


def get_registered_measures() -> Mapping[str, Measure]:
    """Return a read-only view of all measures by name: the built-in ones, then the others in order of registration."""
    return MappingProxyType(_registry)


def get_measure(name: str) -> Measure:
    """Return the entry for `name`, ignoring case."""
    return _registry[validate_choice(name, _registry, "measure")]


def resolve_measures(names: str | Iterable[str]) -> list[Measure]:
    """Return the entries for one name or several, in their order and without duplicates."""
    return [_registry[name] for name in validate_choices(names, _registry, "measure")]


def _validate_name(name: object) -> None:
    if not isinstance(name, str) or not _NAME_PATTERN.fullmatch(name):
        raise UptakeError(
            f"Invalid measure name {name!r}: use up to 64 letters, digits and underscores, not starting with a digit. "
            "Names become parts of paths, and '+' joins them in feature sets."
        )
    for meaning, reserved_names in _RESERVED_NAMES.items():
        for reserved in reserved_names:
            if reserved.casefold() == name.casefold():
                raise UptakeError(f"Cannot register the measure {name!r}: {reserved!r} is {meaning}. Use another name.")


def _validate_function(name: str, function: MeasureFunction) -> None:
    try:
        inspect.signature(function).bind("log", "queries", "tau_sus", "tau_fos")
    except TypeError as error:
        raise UptakeError(f"Measure {name!r} needs a function(log, queries, tau_sus, tau_fos): {error}.") from None
    except ValueError:
        pass  # Compiled functions may have no signature.


def _find_calling_file() -> Path | None:
    """Return the file whose top-level code is running. Its imports cover the function and any helper that it calls."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    path = Path(frame.f_code.co_filename) if frame is not None else None
    return path.resolve() if path is not None and path.is_file() else None
