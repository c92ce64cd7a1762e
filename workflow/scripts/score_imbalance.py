from uptake.cascades.design import MODELS
from uptake.cascades.exposure_table import ExposureTable
from uptake.cascades.imbalance import predict_test_rows, score_test_ratios, write_predictions
from uptake.io.results import write_csv
from uptake.pipeline.jobs import run_job

with run_job(snakemake):
    model, ratio, params = snakemake.wildcards.model, int(snakemake.wildcards.ratio), snakemake.params
    table = ExposureTable.load(snakemake.input.exposures)
    probability = predict_test_rows(table, model, ratio, {MODELS[model].classifier: params.settings}, params.seed)
    write_predictions(probability, snakemake.output.predictions)
    write_csv(score_test_ratios(table, probability, model, ratio), snakemake.output.scores)
