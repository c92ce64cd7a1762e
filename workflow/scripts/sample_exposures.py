from uptake.cascades.community_table import read_membership
from uptake.cascades.exposure_table import build_exposure_table
from uptake.cascades.sampler import SamplingOptions
from uptake.data.log import Log
from uptake.pipeline.jobs import run_job

with run_job(snakemake):
    wildcards, params = snakemake.wildcards, snakemake.params
    log, membership = Log.open(snakemake.input.log), read_membership(snakemake.input.communities)
    options = SamplingOptions.parse(log, protocol=wildcards.protocol, filter=wildcards.filter, **params.options)
    table = build_exposure_table(
        log, options, membership, params.ratio, params.max_pairs, params.seed, snakemake.threads
    )
    table.save(snakemake.output[0])
