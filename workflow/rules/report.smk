from uptake.report.registry import SECTIONS, TEMPLATE_FILES

ENABLED_SECTIONS = [
    name for name, spec in SECTIONS.items() if not spec.config_key or getattr(settings, spec.config_key)
]


rule report_log:
    """Write the report's section on the log: its size, largest topics and activity."""
    input:
        log=rules.index.output[0],
    output:
        declare_section("log"),
    log:
        get_log_path("figures/log"),
    benchmark:
        get_benchmark_path("figures/log")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scale_resource(1000, 100),
        runtime=scale_resource(5, 0.05),
    params:
        simulated=lambda wildcards: get_dataset(wildcards).simulate is not None,
    script:
        "../scripts/report_log.py"


rule render_report:
    """Assemble the sections into one self-contained page, and write its opening as plain text."""
    input:
        [get_result_path("figures", name) for name in ENABLED_SECTIONS],
    output:
        page=get_result_path("report.html"),
        findings=get_result_path("findings.txt"),
    log:
        get_log_path("report"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=lambda wildcards: settings.describe(wildcards.dataset),
        template=hash_source(*TEMPLATE_FILES),
    script:
        "../scripts/render_report.py"


TARGETS += rules.render_report.output
