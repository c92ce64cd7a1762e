import os
import subprocess
import sys
import venv

import pytest

from tests.io import exports
from tests.pipeline.project import CHECKOUT


@pytest.mark.wheel
def test_installed_wheel_builds_a_report(tmp_path):
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}

    def run_process(*arguments):
        completed = subprocess.run(arguments, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert completed.returncode == 0, completed.stdout[-3000:] + completed.stderr[-3000:]
        return completed.stdout

    run_process(sys.executable, "-m", "pip", "wheel", "--no-deps", CHECKOUT)
    venv.create(tmp_path / "fresh environment", with_pip=True)
    bin_directory = tmp_path / "fresh environment" / "bin"
    run_process(bin_directory / "python", "-m", "pip", "install", *tmp_path.glob("uptake-*.whl"))
    (tmp_path / "tweets.jsonl").write_text(
        exports.format_json_lines(exports.build_v2_pages(exports.generate_posts(10_000, 200)))
    )

    result = run_process(bin_directory / "uptake", "run", "tweets.jsonl", "--out", "my study", "--cores", "2")
    report = tmp_path / "my study/results/tweets/report.html"
    assert result.endswith(f"Report: {report}\n")
    assert "10,000" in report.read_text("utf-8")
    assert str(CHECKOUT) not in (tmp_path / "my study/run.log").read_text("utf-8")

    run_process(bin_directory / "uptake", "init", "own copy")
    assert "results/demo/report.html" in run_process(
        bin_directory / "snakemake", "--directory", "own copy", "-s", "own copy/Snakefile", "-n"
    )
