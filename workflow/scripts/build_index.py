from uptake.io.log import read_log
from uptake.pipeline.jobs import run_job

with run_job(snakemake):
    log = read_log(list(snakemake.input.log), **snakemake.params.options)
    log.require_ties()
    log.save(snakemake.output[0])
