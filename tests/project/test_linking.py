"""The extension's LLVM and the LLVMs of other packages in the process never meet."""

import subprocess

from lanewise import _core


def dynamic_symbols(which):
    command = ["nm", "--dynamic", "--demangle", "--format=just-symbols", which, _core.__file__]
    return subprocess.check_output(command, text=True).splitlines()


def test_only_the_entry_point_is_exported():
    assert dynamic_symbols("--defined-only") == ["PyInit__core"]


def test_no_llvm_symbol_is_imported():
    imported = dynamic_symbols("--undefined-only")
    assert any(name.startswith("Py") for name in imported)
    assert [name for name in imported if "llvm" in name.lower()] == []
