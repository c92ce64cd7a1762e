import pandas as pd

from uptake.io.results import read_csv
from uptake.pipeline.jobs import run_job
from uptake.report.prediction import write_prediction_section

with run_job(snakemake):
    tables = {name: read_csv(snakemake.input[name]) for name in ("summary", "reliability", "forecasts")}
    write_prediction_section(**tables, rows=pd.read_parquet(snakemake.input.rows), directory=snakemake.output[0])
