from uptake.cascades.exposure_table import ExposureTable
from uptake.cascades.scoring import score_groups
from uptake.classifiers.registry import get_classifier
from uptake.io.results import write_csv
from uptake.pipeline.jobs import run_job

with run_job(snakemake):
    name, params = snakemake.wildcards.classifier, snakemake.params
    table, classifier = ExposureTable.load(snakemake.input.exposures), get_classifier(name, {name: params.settings})
    write_csv(score_groups(table, classifier, params.seed), snakemake.output[0])
