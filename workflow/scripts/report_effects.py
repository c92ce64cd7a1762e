from pathlib import Path

from uptake.effects.result import Effects
from uptake.pipeline.jobs import run_job
from uptake.report.effects.section import write_effects_section

with run_job(snakemake):
    write_effects_section(Effects.load(Path(snakemake.input[0]).parent), snakemake.output[0])
