"""The commands that set up and run the workflow."""

import shlex
from itertools import takewhile
from pathlib import Path
from typing import Annotated

import typer

from uptake.cli.parameters import Cores, format_examples
from uptake.cli.read_options import add_read_flags, read_log_files
from uptake.cli.terminal import print_stdout, show_progress
from uptake.errors import UptakeError
from uptake.io.options import ReadOptions
from uptake.pipeline.bundle import PRESETS, create_project
from uptake.validation import validate_choice
lazy from uptake.pipeline.inspection import assess_studies, describe_log
lazy from uptake.pipeline.launcher import build_command, run_attached, run_logged
lazy from uptake.pipeline.run_config import (
    RunRequest,
    build_config,
    is_edited,
    load_config,
    validate_request,
    write_config,
)
lazy from uptake.pipeline.scaling import scale_spans

app = typer.Typer()


@app.command(
    "run",
    context_settings={"ignore_unknown_options": True},
    epilog=format_examples(
        "run tweets.jsonl.gz --out study --cores 4",
        "run tweets.jsonl.gz --topic hashtag --exclude-topic climate --since 2024-03-01",
        "run reposts.csv --full --profile slurm",
        "run --out study --dry-run",
    ),
)
@add_read_flags
def run_study(
    read_options: ReadOptions,
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="LOG", help="One file or several, then any flags for Snakemake.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIRECTORY", help="For the config and the results.")] = Path("study"),
    cores: Cores = None,
    full: Annotated[bool, typer.Option("--full", help="Run the papers' whole design.")] = False,
    preset: Annotated[str | None, typer.Option(metavar="NAME", help=f"One of {', '.join(PRESETS)}.")] = None,
    profile: Annotated[str | None, typer.Option(metavar="NAME", help="slurm, or any Snakemake profile.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, metavar="N", help="The seed of every draw. By default 0.")] = None,
) -> None:
    """Study a log, and write a report.

    The settings go to config.yaml in the output directory, with spans scaled to the log. Once you edit that file it
    is kept, and the log need not be named again. Further flags, after the log, go to Snakemake.
    """
    if full and preset:
        raise UptakeError("--full is a preset itself. Give either --full or --preset.")
    paths = [Path(path).expanduser() for path in takewhile(lambda text: not text.startswith("-"), arguments or ())]
    preset = "full" if full else preset and validate_choice(preset, PRESETS, "preset")
    request, directory = RunRequest(paths, read_options, preset, seed), out.expanduser()

    config_path = directory / "config.yaml"
    if paths and not is_edited(config_path):
        _generate_config(request, config_path)
    else:
        validate_request(request, config_path)
        print_stdout(f"Using {config_path} as it is.")
    _run_workflow(directory, cores, profile, (arguments or [])[len(paths) :])


@app.command("init", epilog=format_examples("init my-study"))
def init_study(
    directory: Annotated[Path, typer.Argument(help="Created if missing. Nothing in it is replaced.")],
    full_copy: Annotated[
        bool, typer.Option("--full-copy", help="Also copy the rules and scripts, which an upgrade can break.")
    ] = False,
) -> None:
    """Set up a directory in which you run Snakemake yourself, with room for your own rules."""
    if kept := create_project(directory, full_copy):
        print_stdout(f"Kept what was there: {', '.join(kept)}.")
    print_stdout(f"The workflow is in {directory}. Name your log in its config.yaml, then run:")
    print_stdout(f"  cd {shlex.quote(str(directory))} && snakemake --cores all")


def _generate_config(request: RunRequest, config_path: Path) -> None:
    log = read_log_files(request.paths, request.read_options)
    print_stdout("\n".join(describe_log(log)))
    log.require_ties()
    spans = scale_spans(log)
    config = build_config(request, spans)
    write_config(config_path, config)
    for assessment in assess_studies(log, spans.horizon):
        if config[assessment.study] and not assessment.is_sufficient:
            print_stdout(f"\n{assessment.message}")
    print_stdout(f"\nThe settings are in {config_path}.")


def _run_workflow(directory: Path, cores: int | None, profile: str | None, flags: list[str]) -> None:
    results = directory.absolute() / "results"
    reports = [results / dataset / "report.html" for dataset in load_config(directory / "config.yaml").datasets]
    earlier_mtimes = list(map(_get_mtime, reports))
    command = build_command(directory, cores, profile)
    if flags:
        run_attached([*command, *flags])
    else:
        with show_progress("Running the study") as update_progress:
            run_logged(command, directory / "run.log", lambda progress: update_progress(*progress))

    for report, earlier_mtime in zip(reports, earlier_mtimes, strict=True):
        # With flags such as --dry-run, an existing report can stem from other settings.
        if report.exists() and (not flags or _get_mtime(report) != earlier_mtime):
            print_stdout(f"\n{report.with_name('findings.txt').read_text('utf-8')}\nReport: {report}")
        elif report.exists():
            print_stdout(f"\nThe report of an earlier run: {report}")
    if len(reports) > 1 and (comparison := results / "comparison.html").exists():
        print_stdout(f"\nComparison: {comparison}")


def _get_mtime(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None
