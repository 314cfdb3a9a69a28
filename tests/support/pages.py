import re

import pytest

from tests.support.cases import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def every_block(language):
    found = [pytest.param(b, id=page.name) for page in PAGES for b in blocks(page, language)]
    return pytest.mark.parametrize("block", found)
