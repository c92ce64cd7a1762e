from uptake.data.log import Log
from uptake.pipeline.jobs import run_job
from uptake.sampling.pairs import sample

with run_job(snakemake):
    log, params = Log.open(snakemake.input.log), snakemake.params
    options = {"matched": params.matched, "max_pairs": params.max_pairs, "seed": params.seed}
    rows = sample(log, filter=snakemake.wildcards.filter, **options, cores=snakemake.threads)
    rows.to_parquet(snakemake.output[0])
