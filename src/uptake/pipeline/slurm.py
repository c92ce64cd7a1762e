"""Snakemake's SLURM executor, changed so that no run waits for ever and the members of a group start warm.

Version 2.8 of the executor keeps waiting for a job if `sacct` reports it as "CANCELLED by <uid>", if the cluster has no
accounting, or if all attempts of one status poll fail.
"""

import shlex
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import snakemake_executor_plugin_slurm as slurm_plugin
from snakemake.exceptions import WorkflowError
from snakemake_executor_plugin_slurm.job_status_query import (
    query_job_status,
    query_job_status_sacct,
    query_job_status_squeue,
)

_FAILED_STATES = {"BOOT_FAIL", "CANCELLED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "TIMEOUT"}
_FINAL_STATES = _FAILED_STATES | {"COMPLETED"}
_STATUS_TIMEOUT = 1800  # seconds without a successful query; longer than a restart of the controller


class SlurmExecutor(slurm_plugin.Executor):
    """Takes a job's state from `squeue`, else from `sacct`, else from a file that the job creates on success."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._polled_jobs: list[Any] = []
        self._first_unlisted_times: dict[str, float] = {}
        self._first_failure_time: float | None = None
        slurm_plugin.query_job_status = self._query_states  # the only query that `check_active_jobs` makes

    def format_job_exec(self, job: Any) -> str:
        command = super().format_job_exec(job)
        if job.is_group():
            # By default each member starts a Snakemake process of its own through `srun`.
            command = command.replace(self.additional_general_args(), f"--executor local --cores {job.threads}")
        return command

    def get_job_exec_suffix(self, job: Any) -> str:
        if self.array_jobs:
            return ""  # the executor appends arguments to an array job's command
        return f"touch {shlex.quote(str(self._get_success_path(job)))}"

    def get_status_command(self) -> str:
        return "squeue"  # with "sacct", each failed job would make ten more queries, which fail without accounting

    async def check_active_jobs(self, active_jobs: list[Any]) -> AsyncIterator[Any]:
        self._polled_jobs = active_jobs
        async for job_info in super().check_active_jobs(active_jobs):
            yield job_info

    async def _query_states(self, _command: str, logger: Any) -> tuple[dict[str, str], float]:
        """Return the known states by SLURM job id, and the duration of the queries."""
        start = time.monotonic()
        queued, _ = await query_job_status(f"{query_job_status_squeue(self.run_uuid)} --array", logger)
        states = dict(queued or {})
        accounted = None
        if unlisted := [job_info for job_info in self._polled_jobs if job_info.external_jobid not in states]:
            accounted, _ = await query_job_status(query_job_status_sacct(self.run_uuid), logger)
        self._check_timeout(has_failed=queued is None and accounted is None)

        for job_info in unlisted:
            job_id = job_info.external_jobid
            if (state := (accounted or {}).get(job_id, "").partition(" ")[0]) in _FINAL_STATES:
                states[job_id] = state
            elif self._get_success_path(job_info.job).exists():
                states[job_id] = "COMPLETED"
            elif queued is not None and not self._submitted_job_clusters:  # `squeue` lists one cluster only
                unlisted_seconds = start - self._first_unlisted_times.setdefault(job_id, start)
                if unlisted_seconds > self.workflow.execution_settings.latency_wait:
                    states[job_id] = "FAILED"
        for job_info in self._polled_jobs:
            # For a group, Snakemake omits the executor's message.
            if (state := states.get(job_info.external_jobid)) in _FAILED_STATES and job_info.job.is_group():
                logger.warning(f"SLURM job {job_info.external_jobid} ended in the state {state}.")
        return states, time.monotonic() - start

    def _check_timeout(self, has_failed: bool) -> None:
        now = time.monotonic()
        self._first_failure_time = (self._first_failure_time or now) if has_failed else None
        if self._first_failure_time is None:
            return
        if now - self._first_failure_time >= _STATUS_TIMEOUT:
            raise WorkflowError(
                f"Neither squeue nor sacct has answered for {_STATUS_TIMEOUT // 60} minutes. When SLURM is back, "
                f"cancel this run's jobs with 'scancel --name {self.run_uuid}', and run the same command again."
            )
        self.logger.warning("Neither squeue nor sacct answered. Trying again at the next status check.")

    def _get_success_path(self, job: Any) -> Path:
        return Path(self.tmpdir, f"{job.jobid}.{job.attempt}.succeeded")
