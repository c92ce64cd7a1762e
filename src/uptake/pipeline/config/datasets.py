"""The config of one dataset."""

import inspect
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, TypeAdapter, ValidationError, model_validator

from uptake.durations import parse_hours
from uptake.errors import UptakeError
from uptake.io.options import TABLE_OPTIONS, ReadOptions
from uptake.io.paths import expand_path
from uptake.pipeline.config.fields import ConfigSection, define_unique_list, reject_unknown_keys
lazy from uptake.simulation.generate import simulate

# Checking any other option imports the simulator, which takes seconds.
_COMMON_SIMULATE_TYPES = {"rows": int, "seed": int, "tau_sus": float | str, "tau_fos": float | str}


def _validate_path(path: str) -> str:
    for file in expand_path(path):
        if set("{}<>") & set(str(file)):
            raise UptakeError(f"Snakemake reads braces and angle brackets in {file} as placeholders. Rename the file.")
    return str(Path(path).expanduser())


def _validate_file(path: str) -> str:
    if expand_path(path) != [Path(path).expanduser()]:
        raise UptakeError(f"{path} must be one file, not a directory or a pattern.")
    return _validate_path(path)


def _validate_simulate_options(options: dict[str, Any]) -> dict[str, Any]:
    types = _COMMON_SIMULATE_TYPES
    if not options.keys() <= types.keys():
        types = {name: parameter.annotation for name, parameter in inspect.signature(simulate).parameters.items()}
        reject_unknown_keys(options, list(types))
    return {name: _convert_simulate_option(name, options[name], types[name]) for name in sorted(options)}


def _convert_simulate_option(name: str, value: Any, annotation: Any) -> Any:
    if isinstance(value, str):  # YAML reads 1e5 as text, and Snakemake's --config passes every value as text.
        with suppress(ValueError):
            value = int(value) if value.isdigit() else float(value)
    if name in ("tau_sus", "tau_fos"):
        parse_hours(value, name)
        return value
    try:
        return TypeAdapter(annotation, config={"arbitrary_types_allowed": True}).validate_python(value)
    except ValidationError as error:
        raise UptakeError(f"{name}: {error.errors()[0]['msg']}, not {value!r}.") from None


File = Annotated[str, AfterValidator(_validate_file)]
Paths: Any = define_unique_list(Annotated[str, AfterValidator(_validate_path)])
Time = Annotated[str, BeforeValidator(str, json_schema_input_type=float | str)]


class _LogOrigin(ConfigSection):
    path: Paths | None = None
    """The log: one or several files, directories or glob patterns."""
    simulate: Annotated[dict[str, Any], AfterValidator(_validate_simulate_options)] | None = None
    """Options of `uptake.simulate`, instead of a path."""


class DatasetConfig(ReadOptions, _LogOrigin):
    """A log, and the options of `read_log` for it. docs/formats.md explains them."""

    # A config holds only paths and text, where the library also accepts frames and time objects.
    follows: File | None = ReadOptions.model_fields["follows"]  # type: ignore[assignment]
    user_attributes: File | None = ReadOptions.model_fields["user_attributes"]  # type: ignore[assignment]
    topic_attributes: File | None = ReadOptions.model_fields["topic_attributes"]  # type: ignore[assignment]
    since: Time | None = ReadOptions.model_fields["since"]  # type: ignore[assignment]
    until: Time | None = ReadOptions.model_fields["until"]  # type: ignore[assignment]

    @property
    def log_files(self) -> list[str]:
        """The files of the log, with directories and patterns expanded. Empty for a simulated log."""
        tables = self.table_files.values()
        return list(dict.fromkeys(str(file) for path in self.path or () for file in expand_path(path, tables)))

    @property
    def table_files(self) -> dict[str, str]:
        """The follows and attribute files that are set, by option name."""
        return {name: path for name in TABLE_OPTIONS if (path := getattr(self, name))}

    @property
    def input_files(self) -> list[str]:
        """Every file that reading this dataset opens."""
        return [*self.log_files, *self.table_files.values()]

    @property
    def read_arguments(self) -> dict[str, Any]:
        """The keyword arguments of `read_log` that differ from their defaults, without `table_files`."""
        return self.model_dump(exclude={"path", "simulate", *TABLE_OPTIONS}, exclude_defaults=True)

    @model_validator(mode="before")
    @classmethod
    def _expand_shorthand(cls, entry: Any) -> Any:
        return {"path": entry} if isinstance(entry, str | list) else entry

    @model_validator(mode="after")
    def _require_one_origin(self) -> DatasetConfig:
        if (self.path is None) == (self.simulate is None):
            raise UptakeError("Give either 'path' or 'simulate'.")
        return self
