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
from manual import PAGES, ROOT, blocks_of, pages_with, script_of

import lanewise as lw


def doctests():
    names = ["lanewise", *(info.name for info in pkgutil.walk_packages(lw.__path__, "lanewise."))]
    finder = doctest.DocTestFinder()
    return [
        test
        for name in names
        for test in finder.find(importlib.import_module(name), globs={"lw": lw, "np": np})
        if test.examples
    ]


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
    lines = script_of(textwrap.dedent(page), "python").splitlines()
    code = {number: line for number, line in enumerate(lines, 1) if line}
    assert code == {6: "if a:", 7: "    b", 10: "c"}


def test_there_are_examples():
    assert "README.md" in pages_with("python")
    assert DOCTESTS


@pytest.mark.parametrize("page", pages_with("python"))
def test_page_runs(page, tmp_path):
    # Kernels are compiled from their source, so it has to be in a file.
    script = tmp_path / f"{Path(page).stem}_md.py"
    script.write_text(script_of(PAGES[page], "python"))
    result = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def unindented(text):
    return "\n".join(line.strip() for line in text.splitlines())


@pytest.mark.parametrize("page", PAGES)
def test_other_blocks_are_excerpts_or_valid_ir(page):
    for block in blocks_of(PAGES[page]):
        where = f"{page}:{block.line}"
        if block.source:
            excerpt = unindented(block.code.partition("\n")[2])
            assert excerpt in unindented((ROOT / block.source).read_text()), where
        elif block.language == "lw":
            command = [ROOT / "build/dev/lanewise-opt", "-"]
            done = subprocess.run(command, input=block.code, capture_output=True, text=True)
            assert done.returncode == 0, f"{where}: {done.stderr}"
        else:
            assert block.language in ("python", "sh", "text"), f"nothing checks {where}"


@pytest.mark.parametrize("test", DOCTESTS, ids=lambda test: test.name)
def test_docstring_runs(test):
    lw.init(arch=lw.cpu)
    report = []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
    assert runner.run(test, out=report.append).failed == 0, "".join(report)
