"""Terminal output. Users' text is never interpreted as markup or as control codes."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

type ProgressCallback = Callable[[int, int | None, tuple[str, ...]], None]


def escape_control_characters(text: str) -> str:
    return "".join(char if char.isprintable() or char == "\n" else repr(char)[1:-1] for char in text)


def print_stdout(text: str = "") -> None:
    print(escape_control_characters(text), flush=True)


def print_stderr(text: str) -> None:
    print(escape_control_characters(text), file=sys.stderr, flush=True)


@contextmanager
def show_progress(task: str) -> Iterator[ProgressCallback]:
    """Show that `task` is running. Yields a callback that takes the finished steps, their total and the stages."""
    if not sys.stderr.isatty():
        print_stderr(f"{task} …")
        yield _create_line_reporter()
        return

    columns = BarColumn(20), TaskProgressColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        task_id = progress.add_task(escape_control_characters(task), total=None)

        def update_bar(finished: int, total: int | None, stages: tuple[str, ...]) -> None:
            description = f"{task}: {', '.join(stages)}" if stages else None
            progress.update(task_id, completed=finished, total=total, description=description)

        yield update_bar


def _create_line_reporter() -> ProgressCallback:
    """Report each stage when it first starts, and each tenth of the steps."""
    reported_stages: set[str] = set()
    reported_tenths = {0}

    def print_progress(finished: int, total: int | None, stages: tuple[str, ...]) -> None:
        for stage in stages:
            if stage not in reported_stages:
                reported_stages.add(stage)
                print_stderr(f"  Started: {stage}")
        if total and 10 * finished // total not in reported_tenths:
            reported_tenths.add(10 * finished // total)
            print_stderr(f"  {finished} of {total} steps done")

    return print_progress
