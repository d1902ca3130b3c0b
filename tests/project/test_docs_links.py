"""What the manual points at exists, and it points at every page and example."""

import re

import pytest
from manual import FENCED, PAGES, ROOT


def anchors_of(text):
    titles = re.findall(r"^#+ (.*)", FENCED.sub("", text), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES)
def test_links_and_paths_lead_somewhere(page):
    prose = FENCED.sub("", PAGES[page])
    for path, anchor in re.findall(r"\]\((?!https?:)([^()#\s]*)#?([^()\s]*)\)", prose):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target.read_text()), f"{path}#{anchor}"
    folders = "benchmarks|cmake|docs|examples|python|src|tests|tools"
    for path in re.findall(rf"`((?:{folders})/[\w./]*)`", prose):
        assert (ROOT / path).exists(), path


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[[^]]+\]\((\S+\.md)\) \|", PAGES["README.md"], re.MULTILINE)
    assert {"README.md", *listed} == set(PAGES)


def test_the_gallery_has_every_example():
    for path in ROOT.glob("examples/**/*.py"):
        if "__main__" in path.read_text():
            assert f"(../{path.relative_to(ROOT)})" in PAGES["docs/gallery.md"]
