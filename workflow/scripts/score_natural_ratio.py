from uptake.cascades.design import MODELS
from uptake.cascades.exposure_table import ExposureTable
from uptake.cascades.imbalance import read_predictions, score_natural_ratio
from uptake.io.results import write_csv
from uptake.pipeline.jobs import run_job

with run_job(snakemake):
    table, params = ExposureTable.load(snakemake.input.exposures), snakemake.params
    probabilities = {
        model: dict(zip(params.ratios, map(read_predictions, snakemake.input[model]), strict=True)) for model in MODELS
    }
    scores = score_natural_ratio(table, probabilities, params.settings, params.seed)
    write_csv(scores.all_topics, snakemake.output.all_topics)
    write_csv(scores.without_dominant, snakemake.output.without_dominant)
