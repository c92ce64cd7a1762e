import json
from pathlib import Path

from uptake.data.log import Log
from uptake.measures.constants import resolve_constants
from uptake.pipeline.jobs import run_job

with run_job(snakemake):
    constants = resolve_constants(Log.open(snakemake.input.log), snakemake.params.sigma, snakemake.params.gamma)
    Path(snakemake.output[0]).write_text(json.dumps(constants._asdict()))
