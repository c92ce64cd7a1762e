"""Run Snakemake in a study's directory, and follow its progress."""

import re
import signal
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from uptake.errors import UptakeError
from uptake.pipeline.bundle import ROOT

# By the first component of a job's output path under `results/{dataset}/`.
_STAGES = {
    "simulated.parquet": "simulating",
    "index": "indexing the log",
    "effects": "effects model",
    "influence.json": "effects model",
    "spans": "span study",
    "cascades": "cascade study",
    "predictor": "predictor",
    "figures": "figures",
    "report.html": "report",
}
_JOB_OUTPUT = re.compile(r"\s+output: results/[^/]+/(?:seeds/\d+/)?([\w.]+)")
_JOB_ID = re.compile(r"\s+jobid: (\d+)")
_JOB_FINISHED = re.compile(r"Finished jobid: (\d+)")
_STEP_COUNT = re.compile(r"(\d+) of (\d+) steps")
_ERROR_TAIL_LINE_COUNT = 30
_RESUME_HINT = "Finished steps are kept, so the same command resumes the run."


class Progress(NamedTuple):
    finished_steps: int
    total_steps: int | None  # None until the first step ends
    stages: tuple[str, ...]  # of the running jobs


def build_command(directory: Path, cores: int | None, profile: str | None) -> list[str]:
    """Return the Snakemake command line for the study in `directory`."""
    command = [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile")]
    command += ["--directory", str(directory.absolute())]
    command += ["--profile", find_profile(profile, directory)] if profile else []
    command += ["--cores", str(cores or "all")] if cores or not profile else []
    return command


def find_profile(name: str, directory: Path) -> str:
    """Search the working directory, `directory` and the package for a profile. Snakemake resolves any other name."""
    paths = (root / parent / name for root in (Path.cwd(), directory, ROOT) for parent in ("", "profiles"))
    return next((str(path.absolute()) for path in paths if (path / "config.yaml").is_file()), name)


def run_attached(command: list[str]) -> None:
    """Run Snakemake with its output on this process's streams."""
    with _start_process(command) as process:
        if process.wait():
            raise UptakeError("The workflow stopped: Snakemake's message is above.")


def run_logged(command: list[str], log_path: Path, on_progress: Callable[[Progress], None]) -> None:
    """Run Snakemake with its output in `log_path`, and call `on_progress` whenever a job starts or ends."""
    with (
        log_path.open("w", 1, "utf-8") as log_file,
        _start_process(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace") as process,
    ):
        for progress in parse_progress(line for line in process.stdout or () if log_file.write(line)):
            on_progress(progress)
    if process.returncode:
        cause = _extract_errors(log_path.read_text("utf-8"))
        raise UptakeError(f"{cause}\nThe workflow stopped. {_RESUME_HINT} Details: {log_path}")


def parse_progress(lines: Iterable[str]) -> Iterator[Progress]:
    """Yield the progress after each line of Snakemake's output that starts a job or counts the finished steps."""
    progress, stage = Progress(0, None, ()), None
    running: dict[str, str] = {}  # stages by job id
    for line in lines:
        if match := _JOB_OUTPUT.match(line):
            stage = _STAGES.get(match[1])
        elif match := _JOB_FINISHED.match(line):
            running.pop(match[1], None)
        elif match := _STEP_COUNT.match(line):
            yield (progress := Progress(int(match[1]), int(match[2]), tuple(dict.fromkeys(running.values()))))
        elif stage and (match := _JOB_ID.match(line)):
            running[match[1]], stage = stage, None
            yield progress._replace(stages=tuple(dict.fromkeys(running.values())))


@contextmanager
def _start_process(command: list[str], **options: Any) -> Iterator[subprocess.Popen[str]]:
    """On SIGINT or SIGTERM, wait for Snakemake to exit: it must cancel its jobs and unlock the directory."""
    received_signals = []

    def forward_signal(signal_number: int, _: object) -> None:
        received_signals.append(signal_number)
        if signal_number != signal.SIGINT:  # The terminal sends Ctrl-C to the whole process group.
            process.terminate()

    with subprocess.Popen(command, text=True, **options) as process:
        previous = {number: signal.signal(number, forward_signal) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield process
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)
    if received_signals:
        raise UptakeError(f"Interrupted. {_RESUME_HINT}")


def _extract_errors(output: str) -> str:
    if "LockException" in output:
        return "Another run is using this directory, or one was killed. If none is running, run once with --unlock."
    messages = dict.fromkeys(re.findall(r"^Error: (.+(?:\n.+)*)", output, re.MULTILINE))
    return "\n".join(messages or output.splitlines()[-_ERROR_TAIL_LINE_COUNT:])
