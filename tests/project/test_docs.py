"""The examples in the manual and in the docstrings run."""

import doctest
import importlib
import pkgutil
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import lanewise as lw

ROOT = Path(__file__).parents[2]


def python_of(page):
    """A page's Python blocks as one script, in which every line keeps its number."""
    script, indent = [], None
    for line in page.splitlines():
        if indent is None:
            if line.split()[:1] == ["```python"]:
                indent = line.index("`")
            script.append("")
        elif line.strip() == "```":
            indent = None
            script.append("")
        else:
            script.append(line[indent:])
    return "\n".join(script) + "\n"


def doctests():
    names = ["lanewise", *(info.name for info in pkgutil.walk_packages(lw.__path__, "lanewise."))]
    finder = doctest.DocTestFinder()
    return [
        test
        for name in names
        for test in finder.find(importlib.import_module(name), globs={"lw": lw, "np": np})
        if test.examples
    ]


PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/**/*.md"))]
SCRIPTS = {str(page.relative_to(ROOT)): python_of(page.read_text()) for page in PAGES}
DOCTESTS = doctests()


def test_blocks_are_extracted_in_place():
    page = """\
        ```sh
        make
        ```
        - In a list:
          ```python
          if a:
              b
          ```
        ```python
        c
        ```"""
    lines = python_of(textwrap.dedent(page)).splitlines()
    code = {number: line for number, line in enumerate(lines, 1) if line}
    assert code == {6: "if a:", 7: "    b", 10: "c"}


def test_there_are_examples():
    assert SCRIPTS["README.md"].strip()
    assert DOCTESTS


@pytest.mark.parametrize("page", [page for page, script in SCRIPTS.items() if script.strip()])
def test_page_runs(page, tmp_path):
    # Kernels are compiled from their source, so it has to be in a file.
    script = tmp_path / f"{Path(page).stem}_md.py"
    script.write_text(SCRIPTS[page])
    result = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("test", DOCTESTS, ids=lambda test: test.name)
def test_docstring_runs(test):
    lw.init(arch=lw.cpu)
    report = []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    assert runner.run(test, out=report.append).failed == 0, "".join(report)
