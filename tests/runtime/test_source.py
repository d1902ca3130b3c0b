"""Kernels compile wherever their source can be recovered, and say why where it cannot."""

import code
import functools
import importlib
import os
import pty
import subprocess
import sys

import pytest

import lanewise as lw

KERNEL = """\
@lw.kernel
def scaled(n: int) -> int:
    total = (
        n * {}
)
    return total

"""
PROGRAM = "import lanewise as lw\n" + "".join(
    f"{KERNEL.format(factor)}print('got', scaled(7))\n" for factor in (2, 3)
)


def python(*arguments, **options):
    done = subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, timeout=120, **options
    )
    return done.stdout + done.stderr


def assert_ran(output):
    assert "got 14" in output and "got 21" in output, output


def test_command_line():
    assert_ran(python("-c", f"from __future__ import annotations\n{PROGRAM}"))


@pytest.mark.parametrize("arguments", [[], ["-i"]])
def test_redirected_input(tmp_path, arguments):
    (tmp_path / "script").write_text(PROGRAM)
    with open(tmp_path / "script") as script:
        assert_ran(python(*arguments, stdin=script))


def test_a_pipe_says_what_to_do():
    assert "python < script.py" in python(input=PROGRAM)


def test_prompt_on_a_terminal(tmp_path):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "HOME": str(tmp_path), "TERM": "dumb", "PYTHON_BASIC_REPL": "1"}
    with subprocess.Popen(
        [sys.executable], stdin=theirs, stdout=theirs, stderr=theirs, env=environment
    ) as process:
        os.close(theirs)
        output = ""
        for line in ["", *PROGRAM.splitlines()]:
            os.write(ours, f"{line}\n".encode() if output else b"")
            reply = ""
            while not reply.endswith((">>> ", "... ")):
                reply += os.read(ours, 4096).decode()
            output += reply
        process.kill()
    os.close(ours)
    assert_ran(output)


def test_ipython_cells(tmp_path):
    cells = ["import lanewise as lw", "from __future__ import annotations"]
    for factor, magic in ((2, "%pwd\n"), (3, "%%time\n")):
        cells += [magic + KERNEL.format(factor), "print('got', scaled(7))"]
    driver = (
        "from IPython import InteractiveShell\n"
        f"for cell in {cells!r}: InteractiveShell.instance().run_cell(cell, store_history=True)"
    )
    assert_ran(python(input=driver, env={**os.environ, "IPYTHONDIR": str(tmp_path)}))


def test_exec_that_imports_lanewise_itself():
    assert_ran(python(input=f"exec({PROGRAM!r})"))


def test_exec_of_generated_text(frontend):
    kernels = []
    for factor, path in ((2, "<string>"), (3, "<string>"), (4, "generated.py")):
        names = {"lw": lw}
        exec(compile(KERNEL.format(factor), path, "exec"), names)
        kernels.append(names["scaled"])
    assert [kernel(7) for kernel in kernels] == [14, 21, 28]


def test_interactive_console(frontend):
    console = code.InteractiveConsole({"lw": lw})
    for line in KERNEL.format(5).splitlines():
        console.push(line)
    assert console.locals["scaled"](7) == 35


def test_closures_postponed_annotations_and_decorators(frontend):
    calls = []

    def counted(function):
        @functools.wraps(function)
        def wrapper(*args):
            calls.append(args)
            return function(*args)

        return wrapper

    text = """from __future__ import annotations
def make(factor, real):
    pair = lw.types.vector(2, real)
    @lw.func
    def first(v: pair) -> real:
        return v.x
    @counted
    @lw.kernel
    def scaled(v: pair) -> real:
        return first(v) * factor
    return scaled
"""
    names = {"lw": lw, "counted": counted}
    exec(text, names)
    assert [names["make"](2, lw.i32)([7, 0]), names["make"](0.5, lw.f64)([7, 0])] == [14, 3.5]
    assert len(calls) == 2


@pytest.mark.parametrize("has_earlier_kernel", [True, False])
def test_an_edited_file_never_changes_a_kernel(frontend, tmp_path, monkeypatch, has_earlier_kernel):
    def write(factor):
        inner = "".join(f"    {line}\n" for line in KERNEL.format(factor).splitlines())
        earlier = KERNEL.format(factor) if has_earlier_kernel else ""
        text = f"import lanewise as lw\n{earlier}def make():\n{inner}    return scaled\n"
        (tmp_path / "edited.py").write_text(text)

    write(2)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    module = importlib.import_module("edited")
    try:
        write(30)
        if has_earlier_kernel:
            assert module.scaled(7) == module.make()(7) == 14
        else:
            with pytest.raises(lw.LanewiseCompilationError, match=r"edited since.*\n.*reload"):
                module.make()(7)
        assert importlib.reload(module).make()(7) == 210
    finally:
        del sys.modules["edited"]


def test_a_lambda_says_what_to_do(frontend):
    with pytest.raises(lw.LanewiseCompilationError, match="it is a lambda"):
        lw.kernel(lambda: None)()
