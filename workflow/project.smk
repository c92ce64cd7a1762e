# Runs the workflow of the installed uptake package, with the settings in config.yaml.
from uptake.pipeline.bundle import SNAKEFILE


include: SNAKEFILE


rule default:
    """Build the reports. Add the outputs of your own rules here."""
    default_target: True
    input:
        rules.all.input,
        # expand("results/{dataset}/score_count.txt", dataset=settings.datasets),


# Your own rules go here. For example:
#
# rule count_scores:
#     input:
#         "results/{dataset}/spans/scores.csv",
#     output:
#         "results/{dataset}/score_count.txt",
#     shell:
#         "wc -l < {input} > {output}"
