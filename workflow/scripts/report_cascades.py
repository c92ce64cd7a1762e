from uptake.cascades.community_table import GraphSummary
from uptake.cascades.storage import read_summary
from uptake.pipeline.jobs import run_job
from uptake.report.cascades.results import TABLE_NAMES, load_study
from uptake.report.cascades.section import write_cascade_section

with run_job(snakemake):
    table_paths = {name: snakemake.input[name] for name in TABLE_NAMES}
    studies = [load_study(path, table_paths) for path in snakemake.input.exposures]
    write_cascade_section(read_summary(snakemake.input.communities, GraphSummary), studies, snakemake.output[0])
