"""The base class and field types that config sections share."""

import difflib
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from uptake.classifiers.registry import CLASSIFIERS
from uptake.durations import parse_hours
from uptake.errors import UptakeError
from uptake.sampling.filter_names import normalize_filter
from uptake.sampling.protocols import PROTOCOLS
from uptake.validation import validate_choice


def wrap_in_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def define_unique_list(item: Any) -> Any:
    """Return the type of a non-empty list, from which duplicates are removed. A single value counts as a list."""
    deduplicate = AfterValidator(lambda values: list(dict.fromkeys(values)))
    return Annotated[list[item], Field(min_length=1), BeforeValidator(wrap_in_list), deduplicate]


def define_registered_choice(get_names: Callable[[], Iterable[str]], kind: str) -> Any:
    """Return the type of a name from a registry, which plug-ins can extend after this call."""
    validator = AfterValidator(lambda name: validate_choice(name, list(get_names()), kind))
    return Annotated[str, validator, Field(examples=list(get_names()))]


def define_choice(choices: Any, kind: str) -> Any:
    return Annotated[Literal[tuple(choices)], BeforeValidator(lambda name: validate_choice(name, choices, kind))]


Hours = Annotated[float, BeforeValidator(lambda span: parse_hours(span), json_schema_input_type=float | str)]

Count = Annotated[int, Field(ge=1)]

Protocols: Any = define_unique_list(define_choice(PROTOCOLS, "protocol"))

Filters: Any = define_unique_list(Annotated[str, AfterValidator(normalize_filter)])

Classifiers: Any = define_unique_list(define_registered_choice(lambda: CLASSIFIERS, "classifier"))


class ConfigSection(BaseModel):
    """A part of the config that rejects unknown keys."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, validate_default=True)

    @model_validator(mode="before")
    @classmethod
    def _validate_keys(cls, values: Any) -> Any:
        if isinstance(values, Mapping):
            reject_unknown_keys(values, list(cls.model_fields))
            # Snakemake's --config passes null as a string. In a dataset's entry, that can be a name.
            return values if cls.__name__ == "DatasetConfig" else parse_nulls(values)
        return values


def parse_nulls(values: Mapping[Any, Any]) -> dict[Any, Any]:
    return {key: None if value == "null" else value for key, value in values.items()}


def reject_unknown_keys(values: Mapping[Any, Any], known_keys: list[str]) -> None:
    for key in values:
        if key not in known_keys:
            matches = difflib.get_close_matches(str(key).lower(), known_keys, n=1)
            hint = f"Did you mean {matches[0]!r}?" if matches else f"The keys here are {', '.join(known_keys)}."
            raise UptakeError(f"Unknown key {key!r}. {hint}")
