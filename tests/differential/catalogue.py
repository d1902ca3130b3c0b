"""Finds and runs the programs: every public function in a module of `programs`."""

import ast
import importlib
import warnings
from pathlib import Path

from .results import encode


def names():
    """Return each program's "module.function", without importing `quadrants`."""
    return [
        f"{path.stem}.{node.name}"
        for path in sorted(Path(__file__).with_name("programs").glob("[a-z]*.py"))
        for node in ast.parse(path.read_text()).body
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_")
    ]


def run(name, init):
    """Call `init` with a program's options, run the program, and return its encoded result."""
    module, function = name.split(".")
    program = getattr(importlib.import_module(f"{__package__}.programs.{module}"), function)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        init(**getattr(program, "options", {}))
        return encode(program())
