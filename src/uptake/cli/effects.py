"""`uptake effects`: the effects model on one log, without the workflow."""

from pathlib import Path
from typing import Annotated

import typer

from uptake.cli.parameters import Cores, Logs, Seed, format_examples
from uptake.cli.read_options import add_read_flags, list_input_files, read_log_files
from uptake.cli.terminal import print_stderr, print_stdout, show_progress
from uptake.durations import parse_hours
from uptake.effects.design import FILE_NAMES, KIND
from uptake.io.options import ReadOptions
from uptake.io.writing import require_writable
lazy from uptake.effects.estimate import estimate_effects
lazy from uptake.effects.wording import format_details
lazy from uptake.pipeline.scaling import scale_influence_spans

app = typer.Typer()

_SCALED = "By default it is scaled to the log’s length."


@app.command(
    "effects",
    epilog=format_examples(
        "effects reposts.csv",
        "effects tweets.jsonl.gz --topic hashtag --user-attributes users.csv --by party --by same:party",
    ),
)
@add_read_flags
def print_effects(
    logs: Logs,
    read_options: ReadOptions,
    tau_sus: Annotated[
        str | None, typer.Option(metavar="SPAN", help=f"How long a repost makes its source a neighbour. {_SCALED}")
    ] = None,
    tau_fos: Annotated[
        str | None, typer.Option(metavar="SPAN", help=f"How far before and after an adoption to look. {_SCALED}")
    ] = None,
    by: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Split by an attribute, by same:ATTRIBUTE or by period.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIRECTORY", help="Also write every table as CSV.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the tables if they exist.")] = False,
    cores: Cores = None,
    seed: Seed = 0,
) -> None:
    """Estimate whether users influence each other, how much, for how long, and who exerts it."""
    given = {"tau_sus": tau_sus, "tau_fos": tau_fos}
    spans = {name: parse_hours(span, f"--{name.replace('_', '-')}") for name, span in given.items() if span is not None}
    if out:
        for name in FILE_NAMES:
            require_writable(out / name, force, list_input_files(logs, read_options))
    log = read_log_files(logs, read_options)
    print_stderr("\n".join(log.notes))
    chosen = scale_influence_spans(log) | spans
    with show_progress("Estimating effects"):
        effects = estimate_effects(
            log, chosen["tau_sus"], chosen["tau_fos"], [*(by or []), KIND], seed=seed, cores=cores
        )
    print_stdout(f"{effects}\n\n{format_details(effects)}")
    if out:
        effects.save(out)
        print_stderr(f"The tables are in {out}.")
