from uptake.pipeline.config.prediction import PredictorConfig

# With the section switched off, its paths can still be requested as targets.
predictor = settings.predictor or PredictorConfig()


rule compare_predictors:
    """Fit the predictor and the models that it is compared with on earlier rows, and evaluate them on later ones."""
    input:
        log=rules.index.output[0],
    output:
        summary=get_result_path("{seed_directory}predictor/comparison.csv"),
        rows=get_result_path("{seed_directory}predictor/scores.parquet"),
        reliability=get_result_path("{seed_directory}predictor/reliability.csv"),
        forecasts=get_result_path("{seed_directory}predictor/forecasts.csv"),
    log:
        get_log_path("{seed_directory}predictor/comparison"),
    benchmark:
        get_benchmark_path("{seed_directory}predictor/comparison")
    conda:
        ENVIRONMENT
    threads: LONG_JOB_THREADS
    resources:
        mem_mb=scale_resource(2000 + predictor.max_adoptions // 20, 200 if predictor.max_pairs else 1500),
        runtime=scale_resource(30, 0.5 if predictor.max_pairs else 20),
    params:
        cells=[list(cell) for cell in predictor.cells],
        options=predictor.model_dump(exclude={"cells"}),
        settings={name: settings.classifiers[name] for name in ("rf", "lr")},
    script:
        "../scripts/compare_predictors.py"


if settings.predictor:
    TARGETS += rules.compare_predictors.output


rule report_prediction:
    """Write the predictor's section of the report."""
    input:
        summary=expand_first_seed(rules.compare_predictors.output.summary)[0],
        rows=expand_first_seed(rules.compare_predictors.output.rows)[0],
        reliability=expand_first_seed(rules.compare_predictors.output.reliability)[0],
        forecasts=expand_first_seed(rules.compare_predictors.output.forecasts)[0],
    output:
        declare_section("predictor"),
    log:
        get_log_path("figures/predictor"),
    benchmark:
        get_benchmark_path("figures/predictor")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scale_resource(1000),
        runtime=scale_resource(5),
    script:
        "../scripts/report_prediction.py"
