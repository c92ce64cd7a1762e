from pathlib import Path

from uptake.pipeline.jobs import run_job
from uptake.report.page import render_findings, render_page

with run_job(snakemake):
    title = f"Influence and adoption in {snakemake.wildcards.dataset}"
    html = render_page(title, snakemake.input, snakemake.params.settings)
    Path(snakemake.output.page).write_text(html, encoding="utf-8")
    Path(snakemake.output.findings).write_text(render_findings(snakemake.input), encoding="utf-8")
