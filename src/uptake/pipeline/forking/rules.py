"""Run Snakemake's `script:` rules in forked processes."""

import inspect
import os
import signal
import sys
import time
from collections.abc import Mapping
from functools import wraps
from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError

from uptake.pipeline.forking.client import ForkClient, ForkedJob
from uptake.pipeline.forking.messages import Job, ScriptContext, get_thread_variables

# With any of these, a job has an interpreter or a working directory of its own.
_ISOLATING_ARGUMENTS = ("conda_env", "container_img", "env_modules", "shadow_dir")
_SCRIPT_ARGUMENTS = ("input", "output", "params", "wildcards", "threads", "resources", "log")
_BLOCKS_PER_MB = 2048


def fork_rules(workflow: Any, scripts: Mapping[Any, Path]) -> None:
    """Make the jobs of each rule in `scripts`, which maps it to its script, start warm where that is safe."""
    # The system libraries of macOS do not survive a fork.
    if sys.platform != "linux" or os.environ.get("UPTAKE_FORK") == "0":
        return

    def list_scripts() -> list[Path]:
        required_rules = {job.rule for job in workflow.dag.needrun_jobs()}
        return [script for rule, script in scripts.items() if rule in required_rules]

    client = ForkClient(list_scripts)
    for rule, script in scripts.items():
        _replace_run_function(rule, script, client)


def _replace_run_function(rule: Any, script: Path, client: ForkClient) -> None:
    run_cold = rule.run_func
    signature = inspect.signature(run_cold)

    @wraps(run_cold)
    def run_warm(*values: Any) -> None:
        arguments = signature.bind(*values).arguments
        is_isolated = any(arguments[name] for name in _ISOLATING_ARGUMENTS)
        try:
            forked_job = None if is_isolated else client.start_job(_build_job(rule, script, arguments))
            exit_code = forked_job and _wait_for_job(forked_job, arguments["bench_record"])
        except EOFError, ConnectionError:
            raise WorkflowError(f"The fork server was killed during a job of rule {rule.name}.") from None
        if forked_job is None:
            run_cold(*values)
        elif exit_code:
            raise WorkflowError(f"A job of rule {rule.name} {_describe_exit(exit_code)}.")

    rule.run_func = run_warm


def _build_job(rule: Any, script: Path, arguments: Mapping[str, Any]) -> Job:
    snakemake = ScriptContext(
        *(arguments[name] for name in _SCRIPT_ARGUMENTS),
        rule.module_globals["config"],
        rule.name,
        arguments["bench_iteration"],
        str(script.parent),
    )
    environment = get_thread_variables(snakemake.threads)
    if temporary_directory := snakemake.resources.get("tmpdir"):
        environment |= dict.fromkeys(("TMPDIR", "TMP", "TEMPDIR", "TEMP"), temporary_directory)
    return Job(script, snakemake, environment)


def _wait_for_job(job: ForkedJob, record: Any) -> int:
    """Return the job's exit code, and fill its benchmark `record`, if it has one."""
    start = time.perf_counter()
    exit_code = job.wait()
    if record:
        record.running_time = time.perf_counter() - start
    if record and job.completion:
        # Snakemake would sample the process twice a second, which is slow and misses short peaks.
        usage = job.completion.usage
        record.data_collected = True
        record.cpu_time = usage.ru_utime + usage.ru_stime
        record.cpu_usage = 100 * record.cpu_time
        record.max_rss = usage.ru_maxrss / 1024
        record.io_in, record.io_out = usage.ru_inblock / _BLOCKS_PER_MB, usage.ru_oublock / _BLOCKS_PER_MB
        record.max_vms = record.max_uss = record.max_pss = "NA"
    return exit_code


def _describe_exit(exit_code: int) -> str:
    if exit_code > 0:
        return f"ended with exit code {exit_code}"
    hint = ", which can mean that the machine ran out of memory" if exit_code == -signal.SIGKILL else ""
    return f"was ended by signal {-exit_code} ({signal.strsignal(-exit_code)}){hint}"
