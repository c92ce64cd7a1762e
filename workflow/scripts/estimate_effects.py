from pathlib import Path

from uptake.data.log import Log
from uptake.effects.estimate import estimate_effects
from uptake.pipeline.jobs import run_job

with run_job(snakemake):
    log, params = Log.open(snakemake.input.log), snakemake.params
    effects = estimate_effects(
        log, params.tau_sus, params.tau_fos, params.by, seed=params.seed, cores=snakemake.threads
    )
    effects.test.save(snakemake.output.test)
    effects.save(Path(snakemake.output.effects[0]).parent)
