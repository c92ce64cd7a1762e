rule simulate_log:
    """Simulate a log."""
    output:
        get_result_path("simulated.parquet"),
    log:
        get_log_path("simulate"),
    benchmark:
        get_benchmark_path("simulate")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scale_resource(1000, 400),
        runtime=scale_resource(5, 0.2),
    params:
        options=lambda wildcards: get_dataset(wildcards).simulate,
    script:
        "../scripts/simulate_log.py"


rule index:
    """Read the log into arrays that every later job memory-maps."""
    input:
        log=lambda wildcards: declare_inputs(get_dataset(wildcards).log_files, wildcards) or rules.simulate_log.output,
        tables=lambda wildcards: declare_inputs(get_dataset(wildcards).table_files.values(), wildcards),
    output:
        directory(get_result_path("index")),
    log:
        get_log_path("index"),
    benchmark:
        get_benchmark_path("index")
    conda:
        ENVIRONMENT
    threads: 2
    resources:
        mem_mb=scale_resource(1000, 400),
        runtime=scale_resource(5, 0.2),
    params:
        options=lambda wildcards: get_dataset(wildcards).read_arguments | get_dataset(wildcards).table_files,
        content=lambda wildcards: hash_inputs(wildcards.dataset),
    script:
        "../scripts/build_index.py"
