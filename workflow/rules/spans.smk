from functools import partial

from uptake.durations import format_hours
from uptake.pipeline.config.spans import SpansConfig

# With the study disabled, a path that is requested explicitly is built with the defaults.
spans = settings.spans or SpansConfig()

SAMPLE_DIRECTORY = "{seed_directory}spans/strict/{filter}"
FILTER_DIRECTORY = "{seed_directory}spans/{protocol}/{filter}"
CELL_DIRECTORY = "{seed_directory}spans/{protocol}/{filter}/sus{tau_sus}_fos{tau_fos}"

expand_filters = partial(expand, protocol=spans.protocols, filter=spans.filters, allow_missing=True)
expand_cells = partial(
    expand,
    cell=lambda wildcards: [cell.directory_name for cell in spans.list_cells(get_dataset(wildcards))],
    allow_missing=True,
)


wildcard_constraints:
    tau_sus=r"inf|\d+(?:\.\d+)?",
    tau_fos=r"inf|\d+(?:\.\d+)?",


rule resolve_constants:
    """Compute the constants σ and γ, unless the config sets them."""
    input:
        log=rules.index.output[0],
    output:
        get_result_path("spans/constants.json"),
    log:
        get_log_path("spans/constants"),
    benchmark:
        get_benchmark_path("spans/constants")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scale_resource(1000, 60),
        runtime=scale_resource(3, 0.05),
    params:
        sigma=spans.sigma,
        gamma=spans.gamma,
    script:
        "../scripts/resolve_constants.py"


rule sample_pairs:
    """Draw the pairs that all strict cells of a filter share."""
    input:
        log=rules.index.output[0],
    output:
        get_result_path(SAMPLE_DIRECTORY, "sample.parquet"),
    log:
        get_log_path(SAMPLE_DIRECTORY, "sample"),
    benchmark:
        get_benchmark_path(SAMPLE_DIRECTORY, "sample")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scale_resource(1000, 200),
        runtime=scale_resource(5, 0.3),
    params:
        matched=spans.matched,
        max_pairs=spans.max_pairs,
    script:
        "../scripts/sample_pairs.py"


rule measure:
    """Compute the measures of one cell. Under the published protocol, draw its pairs first."""
    input:
        log=rules.index.output[0],
        constants=rules.resolve_constants.output[0],
        sample=lambda wildcards: [] if PROTOCOLS[wildcards.protocol].samples_per_cell else rules.sample_pairs.output[0],
    output:
        table=get_result_path(CELL_DIRECTORY, "measures.parquet"),
        correlations=get_result_path(CELL_DIRECTORY, "correlations.csv"),
    log:
        get_log_path(CELL_DIRECTORY, "measures"),
    benchmark:
        get_benchmark_path(CELL_DIRECTORY, "measures")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scale_resource(1000, 120),
        runtime=scale_resource(2, 0.05),
    params:
        max_pairs=spans.max_pairs,
        measures=spans.measures,
        plugins=select_plugins(spans.measures),
    script:
        "../scripts/measure_cell.py"


rule score:
    """Fit and score every feature set of one cell with one classifier."""
    input:
        table=rules.measure.output.table,
    output:
        get_result_path(CELL_DIRECTORY, "{classifier}.csv"),
    log:
        get_log_path(CELL_DIRECTORY, "{classifier}"),
    benchmark:
        get_benchmark_path(CELL_DIRECTORY, "{classifier}")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scale_resource(1000, 0 if spans.max_pairs else 500),
        runtime=scale_resource(2, 0 if spans.max_pairs else 3),
    params:
        features=spans.feature_sets,
        settings=get_classifier_settings,
        plugins=lambda wildcards: select_plugins([*spans.feature_sets, wildcards.classifier]),
    script:
        "../scripts/score_cell.py"


rule summarise_filter:
    """Select each model's best cell under one filter, and refit it for bootstrap intervals."""
    input:
        tables=expand_cells(get_result_path(FILTER_DIRECTORY, "{cell}/measures.parquet")),
        correlations=expand_cells(get_result_path(FILTER_DIRECTORY, "{cell}/correlations.csv")),
        scores=expand_cells(get_result_path(FILTER_DIRECTORY, "{cell}/{classifier}.csv"), classifier=spans.classifiers),
    output:
        summary=get_result_path(FILTER_DIRECTORY, "summary.csv"),
        scores=get_result_path(FILTER_DIRECTORY, "scores.csv"),
        correlations=get_result_path(FILTER_DIRECTORY, "correlations.csv"),
        dropped=get_result_path(FILTER_DIRECTORY, "dropped.csv"),
    log:
        get_log_path(FILTER_DIRECTORY, "summary"),
    benchmark:
        get_benchmark_path(FILTER_DIRECTORY, "summary")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scale_resource(1500, 0 if spans.max_pairs else 800),
        runtime=scale_resource(10, 0 if spans.max_pairs else 10),
    params:
        cells=lambda wildcards: [list(cell) for cell in spans.list_cells(get_dataset(wildcards))],
        reference=lambda wildcards: list(spans.get_reference_cell(get_dataset(wildcards))),
        classifiers={name: settings.classifiers[name] for name in spans.classifiers},
        plugins=select_plugins([*spans.feature_sets, *spans.classifiers]),
    script:
        "../scripts/summarise_filter.py"


rule concatenate_scores:
    """Concatenate the scores of all protocols and filters."""
    input:
        expand_filters(rules.summarise_filter.output.scores),
    output:
        get_result_path("{seed_directory}spans/scores.csv"),
    log:
        get_log_path("{seed_directory}spans/scores"),
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/concatenate_scores.py"


SPAN_TARGETS = rules.concatenate_scores.output
if settings.spans:
    TARGETS += SPAN_TARGETS


rule report_spans:
    """Write the span study's section of the report."""
    input:
        log=rules.index.output[0],
        scores=expand_first_seed(expand_filters(rules.summarise_filter.output.scores)),
        summaries=expand_seeds(expand_filters(rules.summarise_filter.output.summary)),
        correlations=expand_first_seed(expand_filters(rules.summarise_filter.output.correlations)),
        reference_tables=lambda wildcards: expand(
            expand_first_seed(expand_filters(rules.measure.output.table)),
            dataset=wildcards.dataset,
            **{
                key: format_hours(span)
                for key, span in spans.get_reference_cell(get_dataset(wildcards))._asdict().items()
            },
        ),
    output:
        declare_section("spans"),
    log:
        get_log_path("figures/spans"),
    benchmark:
        get_benchmark_path("figures/spans")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scale_resource(1500, 60),
        runtime=scale_resource(10),
    params:
        reference=lambda wildcards: list(spans.get_reference_cell(get_dataset(wildcards))),
        matched=spans.matched,
        order=[spans.protocols, spans.filters],
        seeds=settings.seeds,
        plugins=select_plugins(spans.feature_sets),
    script:
        "../scripts/report_spans.py"
