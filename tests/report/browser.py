"""Load a page in headless Chromium."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
requires_chromium = pytest.mark.skipif(not CHROMIUM, reason="requires Chromium")

_FLAGS = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update "
    "disable-sync allow-file-access-from-files enable-logging=stderr dump-dom"
)
# A headless window cannot be as narrow as a phone, but a frame can.
_HARNESS = """<meta charset="utf-8">
<iframe src="page.html" width="1280" height="800"></iframe><iframe src="page.html" width="375" height="700"></iframe>
<script>onload = () => {
    document.body.textContent = JSON.stringify([frames[0], frames[1]].map(frame => {
        const page = frame.document;
        page.querySelectorAll("details").forEach(details => details.open = true);
        const findings = page.querySelector("#findings").getBoundingClientRect();
        return {
            overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
            broken_image_count: [...page.images].filter(image => !image.naturalWidth).length,
            request_count: frame.performance.getEntriesByType("resource").length,
            script_count: page.scripts.length,
            has_figures_beside_opening: page.querySelector("aside")?.getBoundingClientRect().left >= findings.right,
            text: page.body.innerText,
        };
    }));
}</script>"""


def inspect_page(page, directory):
    """Assert that the HTML `page` displays on its own without errors; return its state at desktop and phone width."""
    (directory / "page.html").write_text(page, encoding="utf-8")
    (directory / "harness.html").write_text(_HARNESS)
    flags = [*_FLAGS.split(), f"user-data-dir={directory / 'profile'}", *["no-sandbox"] * (os.geteuid() == 0)]
    command = [CHROMIUM, *(f"--{flag}" for flag in flags), (directory / "harness.html").as_uri()]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True)
    assert "CONSOLE" not in result.stderr
    states = json.loads(html.unescape(re.search(r"<body>(.*)</body>", result.stdout, re.DOTALL)[1]))
    for state in states:
        assert [state[key] for key in ("overflow", "broken_image_count", "request_count", "script_count")] == [0] * 4
    return states
