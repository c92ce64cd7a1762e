from uptake.data.log import Log
from uptake.durations import Cell
from uptake.pipeline.jobs import run_job
from uptake.report.spans.results import load_results
from uptake.report.spans.section import write_span_section

with run_job(snakemake):
    files, params = snakemake.input, snakemake.params
    results = load_results(
        files.scores, files.summaries, files.correlations, files.reference_tables, Cell(*params.reference), params.seeds
    )
    write_span_section(Log.open(files.log), results, params.matched, snakemake.output[0])
