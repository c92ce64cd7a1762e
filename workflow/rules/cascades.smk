from functools import partial

from uptake.cascades.design import MAX_RATIO, MODELS
from uptake.pipeline.config.cascades import CascadesConfig

# With the study disabled, its paths can still be requested as targets.
cascades = settings.cascades or CascadesConfig()

EXPOSURE_DIRECTORY = "{seed_directory}cascades/{protocol}/{filter}"
IMBALANCE_DIRECTORY = "{seed_directory}cascades/{protocol}/{filter}/imbalance"

SAMPLING_OPTIONS = {"split_at": cascades.split_at, "horizon": cascades.horizon}
MODEL_SETTINGS = {model.classifier: settings.classifiers[model.classifier] for model in MODELS.values()}


wildcard_constraints:
    model="|".join(MODELS),
    ratio=f"[1-{MAX_RATIO}]",


rule detect_communities:
    """Find the Louvain communities of the graph before the cutoff."""
    input:
        log=rules.index.output[0],
    output:
        get_result_path("{seed_directory}cascades/communities.parquet"),
    log:
        get_log_path("{seed_directory}cascades/communities"),
    benchmark:
        get_benchmark_path("{seed_directory}cascades/communities")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scale_resource(1000, 200),
        runtime=scale_resource(5, 0.3),
    params:
        split_at=cascades.split_at,
        louvain=cascades.louvain,
    script:
        "../scripts/detect_communities.py"


rule sample_exposures:
    """Sample and measure equal numbers of positive and negative exposures."""
    input:
        log=rules.index.output[0],
        communities=rules.detect_communities.output[0],
    output:
        get_result_path(EXPOSURE_DIRECTORY, "exposures.parquet"),
    log:
        get_log_path(EXPOSURE_DIRECTORY, "exposures"),
    benchmark:
        get_benchmark_path(EXPOSURE_DIRECTORY, "exposures")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scale_resource(1000, 200),
        runtime=scale_resource(5, 0.3),
    params:
        options=SAMPLING_OPTIONS,
        max_pairs=cascades.max_pairs,
        ratio=1,
    script:
        "../scripts/sample_exposures.py"


rule sample_imbalanced_exposures:
    """Sample and measure nine negatives per positive. Every lower ratio uses a subset of these rows."""
    input:
        log=rules.index.output[0],
        communities=rules.detect_communities.output[0],
    output:
        get_result_path(IMBALANCE_DIRECTORY, "exposures.parquet"),
    log:
        get_log_path(IMBALANCE_DIRECTORY, "exposures"),
    benchmark:
        get_benchmark_path(IMBALANCE_DIRECTORY, "exposures")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scale_resource(2000, 200),
        runtime=scale_resource(10, 0.5),
    params:
        options=SAMPLING_OPTIONS,
        max_pairs=cascades.max_pairs,
        ratio=MAX_RATIO,
    script:
        "../scripts/sample_exposures.py"


rule tabulate_adoption:
    """Tabulate the probability of adoption against each measure."""
    input:
        exposures=rules.sample_exposures.output[0],
    output:
        get_result_path(EXPOSURE_DIRECTORY, "adoption.csv"),
    log:
        get_log_path(EXPOSURE_DIRECTORY, "adoption"),
    benchmark:
        get_benchmark_path(EXPOSURE_DIRECTORY, "adoption")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scale_resource(1000, 0 if cascades.max_pairs else 300),
        runtime=scale_resource(5, 0 if cascades.max_pairs else 1),
    script:
        "../scripts/tabulate_adoption.py"


rule score_groups:
    """Fit and score every group of measures with one classifier."""
    input:
        exposures=rules.sample_exposures.output[0],
    output:
        get_result_path(EXPOSURE_DIRECTORY, "{classifier}.csv"),
    log:
        get_log_path(EXPOSURE_DIRECTORY, "{classifier}"),
    benchmark:
        get_benchmark_path(EXPOSURE_DIRECTORY, "{classifier}")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scale_resource(1500, 0 if cascades.max_pairs else 500),
        runtime=scale_resource(40, 0 if cascades.max_pairs else 30),
    params:
        settings=get_classifier_settings,
        plugins=lambda wildcards: select_plugins([wildcards.classifier]),
    script:
        "../scripts/score_groups.py"


rule imbalance:
    """Train one model at one ratio, and score it at every test ratio."""
    input:
        exposures=rules.sample_imbalanced_exposures.output[0],
    output:
        scores=get_result_path(IMBALANCE_DIRECTORY, "{model}_train{ratio}.csv"),
        predictions=get_result_path(IMBALANCE_DIRECTORY, "{model}_train{ratio}.parquet"),
    log:
        get_log_path(IMBALANCE_DIRECTORY, "{model}_train{ratio}"),
    benchmark:
        get_benchmark_path(IMBALANCE_DIRECTORY, "{model}_train{ratio}")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scale_resource(2000, 0 if cascades.max_pairs else 1500),
        runtime=scale_resource(20, 0 if cascades.max_pairs else 20),
    params:
        settings=lambda wildcards: MODEL_SETTINGS[MODELS[wildcards.model].classifier],
    script:
        "../scripts/score_imbalance.py"


rule score_natural_ratio:
    """Score each training ratio, and a tuned threshold, at the natural class ratio."""
    input:
        **{
            model: expand(
                rules.imbalance.output.predictions, model=model, ratio=cascades.train_ratios, allow_missing=True
            )
            for model in MODELS
        },
        exposures=rules.sample_imbalanced_exposures.output[0],
    output:
        all_topics=get_result_path(IMBALANCE_DIRECTORY, "natural.csv"),
        without_dominant=get_result_path(IMBALANCE_DIRECTORY, "natural_without_dominant.csv"),
    log:
        get_log_path(IMBALANCE_DIRECTORY, "natural"),
    benchmark:
        get_benchmark_path(IMBALANCE_DIRECTORY, "natural")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scale_resource(2000, 0 if cascades.max_pairs else 1500),
        runtime=scale_resource(30, 0 if cascades.max_pairs else 20),
    params:
        ratios=cascades.train_ratios,
        settings=MODEL_SETTINGS,
    script:
        "../scripts/score_natural_ratio.py"


expand_cascade_studies = partial(expand, protocol=cascades.protocols, filter=cascades.filters, allow_missing=True)

CASCADE_SCORES = expand_cascade_studies(rules.score_groups.output[0], classifier=cascades.scored_classifiers)
CASCADE_IMBALANCE = CASCADE_NATURAL = CASCADE_NATURAL_WITHOUT_DOMINANT = []
if cascades.ratios:
    CASCADE_IMBALANCE = expand_cascade_studies(rules.imbalance.output.scores, model=MODELS, ratio=cascades.train_ratios)
    CASCADE_NATURAL = expand_cascade_studies(rules.score_natural_ratio.output.all_topics)
    CASCADE_NATURAL_WITHOUT_DOMINANT = expand_cascade_studies(rules.score_natural_ratio.output.without_dominant)

CASCADE_TARGETS = CASCADE_SCORES + CASCADE_IMBALANCE + CASCADE_NATURAL
if settings.cascades:
    TARGETS += CASCADE_TARGETS


rule report_cascades:
    """Write the cascade study's section of the report."""
    input:
        communities=expand_first_seed(rules.detect_communities.output)[0],
        exposures=expand_first_seed(expand_cascade_studies(rules.sample_exposures.output[0])),
        adoption=expand_first_seed(expand_cascade_studies(rules.tabulate_adoption.output[0])),
        scores=expand_first_seed(CASCADE_SCORES),
        imbalance=expand_first_seed(CASCADE_IMBALANCE),
        natural=expand_first_seed(CASCADE_NATURAL),
        natural_without_dominant=expand_first_seed(CASCADE_NATURAL_WITHOUT_DOMINANT),
    output:
        declare_section("cascades"),
    log:
        get_log_path("figures/cascades"),
    benchmark:
        get_benchmark_path("figures/cascades")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scale_resource(1500),
        runtime=scale_resource(10),
    params:
        order=[cascades.protocols, cascades.filters, cascades.scored_classifiers],
    script:
        "../scripts/report_cascades.py"
