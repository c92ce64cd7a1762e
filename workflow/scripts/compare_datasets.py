from uptake.pipeline.jobs import run_job
from uptake.report.comparison.inputs import load_inputs
from uptake.report.comparison.page import write_comparison

with run_job(snakemake):
    params, output = snakemake.params, snakemake.output
    inputs = load_inputs(params.datasets, params.simulated, dict(snakemake.input.items()), params.references)
    write_comparison(inputs, params.settings, output.page, output.table, output.figures)
