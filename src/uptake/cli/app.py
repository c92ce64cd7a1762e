"""The entry point of the `uptake` command. Commands import their work lazily, so that `--help` is fast."""

import sys
from typing import Annotated
lazy from importlib import metadata

import typer

from uptake.cli import effects, logs, prediction, run
from uptake.cli.parameters import format_examples
from uptake.cli.terminal import print_stderr, print_stdout
from uptake.errors import UptakeError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for module in (run, logs, effects, prediction):
    app.add_typer(module.app)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print_stdout(f"uptake {metadata.version('uptake')}")
        raise typer.Exit


@app.callback(epilog=format_examples("inspect tweets.jsonl.gz", "run tweets.jsonl.gz --out study --cores 4"))
def parse_global_options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """From a repost log: whether users influence each other, how much, for how long, and who adopts next."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="uptake")
    except (UptakeError, OSError) as error:
        print_stderr(f"Error: {error}")
        sys.exit(1)
