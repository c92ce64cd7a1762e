from uptake.data.log import Log
from uptake.durations import Cell
from uptake.io.results import write_csv, write_spreadsheet_csv
from uptake.pipeline.jobs import run_job
from uptake.prediction.comparison import compare_models

with run_job(snakemake):
    log, params, output = Log.open(snakemake.input.log), snakemake.params, snakemake.output
    cells = [Cell(*cell) for cell in params.cells]
    comparison = compare_models(
        log, cells, **params.options, seed=params.seed, settings=params.settings, cores=snakemake.threads
    )
    write_csv(comparison.summary, output.summary)
    write_csv(comparison.reliability, output.reliability)
    write_spreadsheet_csv(comparison.forecasts, output.forecasts)
    comparison.rows.to_parquet(output.rows)
