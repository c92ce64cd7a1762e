import re
import runpy
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]
PAGES = [*sorted(CHECKOUT.glob("*.md")), CHECKOUT / "results/README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))
def test_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in list_anchors(target)


def test_api_reference_is_current():
    reference = runpy.run_path(str(CHECKOUT / "docs/generate_api.py"))["render_reference"]()
    assert (CHECKOUT / "docs/api.md").read_text("utf-8") == reference + "\n", "Run `make docs`."
