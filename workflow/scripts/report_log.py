from uptake.data.log import Log
from uptake.pipeline.jobs import run_job
from uptake.report.log_summary import write_log_section

with run_job(snakemake):
    write_log_section(Log.open(snakemake.input.log), snakemake.params.simulated, snakemake.output[0])
