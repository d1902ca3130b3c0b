"""Includes point down the list of layers, and each outside library stays in its own layers."""

import re
from pathlib import Path

import pytest

SRC = Path(__file__).parents[2] / "src"

# What each layer may include besides itself: a whole layer, or one header.
BASE = ("support/", "ir/")
BACK_END = ("passes/", "codegen/", "runtime/")
ALLOWED = {
    "support": (),
    "ir": ("support/",),
    "runtime": BASE,
    "passes": BASE,
    "codegen": (*BASE, "runtime/launch_abi.h", "runtime/device_abi.h"),
    "compiler": (*BASE, *BACK_END),
    "frontend": BASE,
    "python": (*BASE, *BACK_END, "compiler/", "frontend/"),
    "tools": (*BASE, "passes/", "compiler/"),
}

LLVM = re.compile(r"llvm(-c)?/")
PYTHON = re.compile(r"nanobind/|numpy/|cpython/|(Python|structmember|frameobject)\.h")
INCLUDE = re.compile(r'^\s*#\s*include\s*(["<])([^">]+)[">]', re.MULTILINE)


def objection(layer, header, quoted):
    """Why `layer` may not include `header`, or None if it may."""
    if header.split("/")[0] in ALLOWED:
        allowed = header.startswith((f"{layer}/", *ALLOWED[layer])) and ".." not in header
        return None if allowed else "is not in a layer below"
    if LLVM.match(header):
        return None if layer == "codegen" else "is LLVM's, which only codegen may use"
    if PYTHON.match(header):
        allowed = layer in ("frontend", "python")
        return None if allowed else "is Python's, which only frontend and python may use"
    return "is not written from src/" if quoted else None


def test_every_folder_is_a_layer():
    assert {path.name for path in SRC.iterdir()} == set(ALLOWED)


@pytest.mark.parametrize("layer", ALLOWED)
def test_includes_follow_the_layers(layer):
    files = [path for path in (SRC / layer).rglob("*") if path.suffix in (".h", ".cpp", ".def")]
    assert files
    problems = [
        f"{path.relative_to(SRC)}: {header} {reason}"
        for path in files
        for bracket, header in INCLUDE.findall(path.read_text())
        if (reason := objection(layer, header, quoted=bracket == '"'))
    ]
    assert not problems, "\n".join(problems)


@pytest.mark.parametrize(
    ("layer", "header", "quoted"),
    [
        ("support", "ir/type.h", True),
        ("passes", "runtime/launch_abi.h", True),
        ("passes", "runtime/launch_abi.h", False),
        ("codegen", "runtime/buffer.h", True),
        ("frontend", "compiler/options.h", True),
        ("ir", "ir/../passes/simplify.h", True),
        ("ir", "../passes/simplify.h", True),
        ("compiler", "llvm/IR/Module.h", False),
        ("python", "llvm-c/Core.h", False),
        ("runtime", "Python.h", False),
        ("compiler", "nanobind/nanobind.h", False),
    ],
)
def test_a_forbidden_include_is_noticed(layer, header, quoted):
    assert objection(layer, header, quoted)
