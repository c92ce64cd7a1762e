"""The flags of every command that reads a log, generated from `ReadOptions`."""

import functools
import inspect
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic.fields import FieldInfo

from uptake.cli.terminal import show_progress
from uptake.errors import UptakeError
from uptake.io.options import FORMATS, TABLE_OPTIONS, Flag, ReadOptions
from uptake.io.paths import expand_path
lazy from uptake.data.log import Log
lazy from uptake.io.log import read_log


def add_read_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Replace the parameter `read_options` of `command` with one flag per field of `ReadOptions`."""
    parameters = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for parameter in inspect.signature(command).parameters.values()
        if parameter.name != "read_options"
    ]
    parameters += [_define_parameter(name, field) for name, field in ReadOptions.model_fields.items()]

    @functools.wraps(command)
    def run_command(**arguments: Any) -> None:
        read_options = _parse_flags({name: arguments.pop(name) for name in ReadOptions.model_fields})
        command(read_options=read_options, **arguments)

    run_command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run_command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run_command


def read_log_files(paths: list[Path], read_options: ReadOptions) -> Log:
    """Read a log with a progress display. Warnings are suppressed, since commands print them among the notes."""
    name = paths[0].name if len(paths) == 1 else f"{len(paths)} files"
    with show_progress(f"Reading {name}"), warnings.catch_warnings(action="ignore", category=UserWarning):
        return read_log(paths, **read_options.get_explicit())


def list_input_files(paths: list[Path], read_options: ReadOptions) -> list[Path]:
    """Return every file that `read_log_files` opens, which a command must not overwrite."""
    tables = [Path(table) for name in TABLE_OPTIONS if (table := getattr(read_options, name))]
    return [file for path in paths for file in expand_path(path)] + tables


def _define_parameter(name: str, field: FieldInfo) -> inspect.Parameter:
    """Define a flag whose default is None, which distinguishes an absent flag from one that equals the default."""
    flag = next(item for item in field.metadata if isinstance(item, Flag))
    option = typer.Option(
        flag.name or f"--{name.replace('_', '-')}",
        help=f"{field.description} One of {', '.join(FORMATS)}." if name == "format" else field.description,
        metavar=flag.metavar,
        rich_help_panel="Which rows to keep" if flag.selects_rows else "How to read the log",
        show_default=False,
    )
    value_type: Any = bool if field.annotation is bool else list[str] if flag.name else str
    annotation = Annotated[value_type | None, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _parse_flags(flags: dict[str, Any]) -> ReadOptions:
    options = {name: value for name, value in flags.items() if value not in (None, [])}
    if "columns" in options:
        options["columns"] = dict(map(_parse_column_flag, options["columns"]))
    for name in options.keys() & TABLE_OPTIONS:
        options[name] = str(Path(options[name]).expanduser().absolute())  # `run` writes it to a config elsewhere
    return ReadOptions.parse(options)


def _parse_column_flag(flag: str) -> tuple[str, str]:
    role, separator, column = flag.partition("=")
    if not separator:
        raise UptakeError(f"Write --column as ROLE=NAME, such as user=Account, not {flag!r}.")
    return role, column
