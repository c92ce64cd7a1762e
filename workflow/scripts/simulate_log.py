from uptake.pipeline.jobs import run_job
from uptake.simulation.generate import simulate

with run_job(snakemake):
    simulate(**snakemake.params.options).to_parquet(snakemake.output[0])
