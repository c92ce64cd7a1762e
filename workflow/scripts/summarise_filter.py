from uptake.classifiers.registry import resolve_classifiers
from uptake.durations import Cell
from uptake.io.results import read_csv, read_csvs, write_csv
from uptake.pipeline.jobs import run_job
from uptake.spans.cells import CellTable, tabulate_counts
from uptake.spans.correlation import compute_correlation_gains
from uptake.spans.selection import mark_best
from uptake.spans.summary import summarise_scores

with run_job(snakemake):
    files, params, output = snakemake.input, snakemake.params, snakemake.output
    cells, reference = [Cell(*cell) for cell in params.cells], Cell(*params.reference)
    table_paths = dict(zip(cells, files.tables, strict=True))

    scores = mark_best(read_csvs(files.scores))
    write_csv(scores, output.scores)
    classifiers = resolve_classifiers(list(params.classifiers), params.classifiers)
    summary = summarise_scores(
        scores, lambda cell: CellTable.load(table_paths[cell]), reference, classifiers, params.seed
    )
    write_csv(summary, output.summary)

    correlations = dict(zip(cells, map(read_csv, files.correlations), strict=True))
    write_csv(compute_correlation_gains(correlations, reference), output.correlations)
    counts = {cell: CellTable.load(path, columns=[]).counts for cell, path in table_paths.items()}
    write_csv(tabulate_counts(counts), output.dropped)
