from uptake.io.results import read_csvs, write_csv
from uptake.pipeline.jobs import run_job

with run_job(snakemake):
    write_csv(read_csvs(snakemake.input), snakemake.output[0])
