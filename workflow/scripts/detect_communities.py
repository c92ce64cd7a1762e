from uptake.cascades.community_table import build_community_table
from uptake.cascades.cutoff import get_cutoff
from uptake.data.log import Log
from uptake.pipeline.jobs import run_job

with run_job(snakemake):
    log, params = Log.open(snakemake.input.log), snakemake.params
    build_community_table(log, get_cutoff(log, params.split_at), params.louvain, params.seed).save(snakemake.output[0])
