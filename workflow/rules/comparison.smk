from functools import partial

from uptake.durations import format_hours
from uptake.report.registry import TEMPLATE_FILES

# One path per dataset, for the first seed, protocol and filter.
expand_datasets = partial(expand, dataset=settings.datasets, seed_directory=SEED_DIRECTORIES[0])
expand_span_results = partial(expand_datasets, protocol=spans.protocols[0], filter=spans.filters[0])
expand_cascade_results = partial(expand_datasets, protocol=cascades.protocols[0], filter=cascades.filters[0])

REFERENCE_CELLS = {name: spans.get_reference_cell(dataset) for name, dataset in settings.datasets.items()}

COMPARISON_INPUTS = {"log": expand_datasets(rules.index.output[0])}
if settings.influence:
    # One job writes the whole directory, so one of its files represents it.
    COMPARISON_INPUTS["effects"] = expand_datasets(rules.estimate_effects.output.effects[0])
if settings.spans:
    for name in ("scores", "summary", "correlations"):
        COMPARISON_INPUTS[f"span_{name}"] = expand_span_results(rules.summarise_filter.output[name])
    COMPARISON_INPUTS["span_reference_table"] = [
        expand_span_results(
            rules.measure.output.table,
            dataset=dataset,
            tau_sus=format_hours(cell.tau_sus),
            tau_fos=format_hours(cell.tau_fos),
        )[0]
        for dataset, cell in REFERENCE_CELLS.items()
    ]
if settings.cascades:
    COMPARISON_INPUTS["exposures"] = expand_cascade_results(rules.sample_exposures.output[0])
    COMPARISON_INPUTS["group_scores"] = expand_cascade_results(
        rules.score_groups.output[0], classifier=cascades.classifiers[0]
    )


rule compare_datasets:
    """Compare the datasets' effects, rankings and best time spans on one page and in one table."""
    input:
        **COMPARISON_INPUTS,
    output:
        page="results/comparison.html",
        table="results/comparison.csv",
        figures=directory("results/comparison.figures"),
    log:
        "results/comparison.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=lambda wildcards, attempt: 2000 * attempt,
        runtime=10,
    params:
        datasets=list(settings.datasets),
        references=[list(cell) for cell in REFERENCE_CELLS.values()],
        simulated=[name for name, dataset in settings.datasets.items() if dataset.simulate is not None],
        settings=settings.describe(next(iter(settings.datasets)))
        | {"datasets": {name: settings.describe(name)["datasets"][name] for name in settings.datasets}},
        plugins=select_plugins(spans.feature_sets),
        template=hash_source(*TEMPLATE_FILES),
    script:
        "../scripts/compare_datasets.py"


if len(settings.datasets) > 1:
    TARGETS += rules.compare_datasets.output
