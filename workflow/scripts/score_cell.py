from uptake.classifiers.registry import get_classifier
from uptake.durations import Cell
from uptake.io.results import write_csv
from uptake.pipeline.jobs import run_job
from uptake.sampling.protocols import get_protocol
from uptake.spans.cells import CellTable
from uptake.spans.feature_sets import resolve_feature_sets
from uptake.spans.scoring import CellScorer

with run_job(snakemake):
    wildcards, params = snakemake.wildcards, snakemake.params
    scorer = CellScorer(CellTable.load(snakemake.input.table), get_protocol(wildcards.protocol), params.seed)
    cell = Cell.parse(wildcards.tau_sus, wildcards.tau_fos)
    classifier = get_classifier(wildcards.classifier, {wildcards.classifier: params.settings})
    scores = scorer.score_models(wildcards.filter, cell, resolve_feature_sets(params.features), classifier)
    write_csv(scores, snakemake.output[0])
