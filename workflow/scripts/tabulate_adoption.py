from uptake.cascades.adoption import tabulate_adoption
from uptake.cascades.exposure_table import ExposureTable
from uptake.io.results import write_csv
from uptake.pipeline.jobs import run_job

with run_job(snakemake):
    table = ExposureTable.load(snakemake.input.exposures)
    write_csv(tabulate_adoption(table, snakemake.params.seed), snakemake.output[0])
