"""The commands that inspect, convert and simulate logs."""

from typing import Annotated

import typer

from uptake.cli.parameters import Force, Logs, Seed, Table, format_examples
from uptake.cli.read_options import add_read_flags, list_input_files, read_log_files
from uptake.cli.terminal import print_stderr, print_stdout, show_progress
from uptake.io.options import ReadOptions
from uptake.io.writing import require_writable_log, write_log
lazy from uptake.pipeline.inspection import describe_log, describe_studies
lazy from uptake.pipeline.scaling import scale_spans
lazy from uptake.simulation.generate import simulate

app = typer.Typer()


@app.command(
    "inspect",
    epilog=format_examples("inspect tweets.jsonl.gz --topic hashtag", "inspect sheet.xlsx --column user=Account"),
)
@add_read_flags
def inspect_log(logs: Logs, read_options: ReadOptions) -> None:
    """Show how a log is read, and whether it has enough data."""
    log = read_log_files(logs, read_options)
    print_stdout("\n".join(describe_log(log)))
    with show_progress("Counting what each study can use"):
        lines = list(describe_studies(log, scale_spans(log).horizon))
    print_stdout("\n".join(lines))


@app.command("convert", epilog=format_examples("convert tweets.jsonl.gz --topic hashtag --out reposts.csv"))
@add_read_flags
def convert_log(logs: Logs, read_options: ReadOptions, out: Table = None, force: Force = False) -> None:
    """Write a log as a plain table: user, source, topic, time."""
    require_writable_log(out, force, list_input_files(logs, read_options))
    log = read_log_files(logs, read_options)
    print_stderr("\n".join(log.notes))
    write_log(log.to_frame(), out)
    print_stderr(f"Wrote {len(log):,} rows, without {log.duplicates:,} duplicates, to {out or 'the standard output'}.")
    if log.has_follows:
        print_stderr("The follows are not in it: keep passing them with --follows.")


@app.command(
    "simulate",
    epilog=format_examples("simulate --out demo.csv", "simulate --contagion 0 --days 2 --out no-influence.csv"),
)
def simulate_log(
    out: Table = None,
    rows: Annotated[int, typer.Option(metavar="N", help="The number of rows.")] = 80_000,
    users: Annotated[int | None, typer.Option(metavar="N", help="By default one per 160 rows.")] = None,
    topics: Annotated[int | None, typer.Option(metavar="N", help="By default one per 60 rows.")] = None,
    days: Annotated[float, typer.Option(metavar="N", help="The log's length.")] = 60,
    contagion: Annotated[
        float | None,
        typer.Option(metavar="P", help="The probability that an adoption spreads along a tie. 0 is no influence."),
    ] = None,
    tau_sus: Annotated[str, typer.Option(metavar="SPAN", help="How long a tie lasts after a repost.")] = "7d",
    tau_fos: Annotated[str, typer.Option(metavar="SPAN", help="How long an adoption influences others.")] = "24h",
    tastes: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of rows on the topics of the user's own group.")
    ] = 0,
    seed: Seed = 0,
    force: Force = False,
) -> None:
    """Write a simulated log, with known spans or no influence."""
    require_writable_log(out, force)
    with show_progress("Simulating"):
        frame = simulate(
            rows,
            seed,
            users=users,
            topics=topics,
            days=days,
            contagion=contagion,
            tau_sus=tau_sus,
            tau_fos=tau_fos,
            tastes=tastes,
        )
    write_log(frame, out)
    print_stderr(f"Wrote {len(frame):,} simulated rows to {out or 'the standard output'}.")
