from uptake.effects import design as effects_design
from uptake.pipeline.config.effects import InfluenceConfig

influence = settings.influence or InfluenceConfig()


rule estimate_effects:
    """Estimate whether users influence each other, how much, for how long, and who exerts it."""
    input:
        log=rules.index.output[0],
    output:
        test=get_result_path("{seed_directory}influence.json"),
        effects=[get_result_path("{seed_directory}effects", name) for name in effects_design.FILE_NAMES],
    log:
        get_log_path("{seed_directory}influence"),
    benchmark:
        get_benchmark_path("{seed_directory}influence")
    conda:
        ENVIRONMENT
    threads: LONG_JOB_THREADS
    resources:
        mem_mb=scale_resource(2000, 200),
        runtime=scale_resource(5, 0.5),
    params:
        tau_sus=influence.tau_sus,
        tau_fos=influence.tau_fos,
        by=lambda wildcards: influence.select_variables(get_dataset(wildcards), settings.datasets.values()),
    script:
        "../scripts/estimate_effects.py"


if settings.influence:
    TARGETS += rules.estimate_effects.output


rule report_effects:
    """Write the report's section on the effects model."""
    input:
        expand_first_seed(rules.estimate_effects.output.effects),
    output:
        declare_section("influence"),
    log:
        get_log_path("figures/influence"),
    benchmark:
        get_benchmark_path("figures/influence")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scale_resource(1000),
        runtime=scale_resource(5),
    script:
        "../scripts/report_effects.py"
