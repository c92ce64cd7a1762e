import json
from pathlib import Path

import pandas as pd

from uptake.data.log import Log
from uptake.durations import Cell
from uptake.io.results import write_csv
from uptake.measures.constants import Constants
from uptake.pipeline.jobs import run_job
from uptake.sampling.pairs import Sample, draw_sample
from uptake.sampling.protocols import get_protocol
from uptake.spans.cells import build_cell_table
from uptake.spans.correlation import compute_correlations

with run_job(snakemake):
    files, wildcards, params, cores = snakemake.input, snakemake.wildcards, snakemake.params, snakemake.threads
    log, cell = Log.open(files.log), Cell.parse(wildcards.tau_sus, wildcards.tau_fos)
    if files.sample:
        sample = Sample.from_frame(pd.read_parquet(files.sample))
    else:
        options = {"seed": params.seed, "max_pairs": params.max_pairs, "cell": cell, "cores": cores}
        sample = draw_sample(log, get_protocol(wildcards.protocol), wildcards.filter, **options)
    constants = Constants(**json.loads(Path(files.constants).read_text()))
    table = build_cell_table(log, sample, cell, constants, params.measures, cores)
    table.save(snakemake.output.table)
    write_csv(compute_correlations(table), snakemake.output.correlations)
