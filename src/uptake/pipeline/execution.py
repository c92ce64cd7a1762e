"""Changes to how Snakemake executes the workflow, which no setting of a profile can make."""

from dataclasses import replace
from typing import Any

lazy from uptake.pipeline.slurm import SlurmExecutor

_DEFAULT_RATE_LIMIT = (100, 1)  # jobs, seconds


def adapt_execution(workflow: Any) -> None:
    """Apply the changes when `workflow` is executed, which is when its executor becomes known."""
    execute = workflow.execute

    def execute_adapted(executor_plugin: Any, **options: Any) -> Any:
        if executor_plugin.name == "slurm":
            executor_plugin = replace(executor_plugin, executor=SlurmExecutor)
        elif executor_plugin.name == "local":
            _remove_default_rate_limit(workflow.scheduling_settings)
        return execute(executor_plugin=executor_plugin, **options)

    workflow.execute = execute_adapted


def _remove_default_rate_limit(settings: Any) -> None:
    # Under any limit, each finished job adds a timer that wakes the scheduler every second, so the scheduler's work
    # grows with the square of the job count. The last timer also delays the exit.
    if (limit := settings.max_jobs_per_timespan) and (limit.max_jobs, limit.timespan) == _DEFAULT_RATE_LIMIT:
        settings.max_jobs_per_timespan = None
