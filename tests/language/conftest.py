"""Fixtures for programs that are easier to give as text."""

import importlib.util
import textwrap

import pytest


@pytest.fixture
def load(tmp_path_factory):
    """Return a function that imports source text as `program.py`, with `lw` on its first line."""

    def load(source):
        path = tmp_path_factory.mktemp("source") / "program.py"
        path.write_text(f"import lanewise as lw\n{textwrap.dedent(source)}\n", encoding="utf-8")
        spec = importlib.util.spec_from_file_location("program", path)
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    return load
