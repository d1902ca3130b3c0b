"""Programs near a limit work, and those past it are refused with their line and the cause."""

import re
import runpy
import textwrap

import numpy as np
import pytest

import lanewise as lw

from .excesses import DESCENT, EXCESSES, kernel


@pytest.fixture
def define(tmp_path):
    def run_source(source):
        lw.init(unrolling_limit=0)
        path = tmp_path / "program.py"
        path.write_text(source)
        return runpy.run_path(str(path), {"lw": lw})["run"]

    return run_source


@pytest.mark.parametrize("name", [name for name in EXCESSES if EXCESSES[name].is_quick])
def test_an_excess_is_refused_before_anything_is_written(define, name):
    x = np.ones(40, np.float32)
    with pytest.raises(lw.LanewiseCompilationError, match=EXCESSES[name].cause) as caught:
        define(EXCESSES[name].source)(x)
    assert re.match(r".*program\.py:\d+:\d+: error: ", str(caught.value))
    assert (x == 1).all()


def test_funcs_nest_as_deep_as_the_limit(define):
    x = np.ones(40, np.float32)
    define(kernel("descend(x, 199)", DESCENT))(x)
    assert x[1] == 2


def test_twelve_axes_work_and_thirteen_are_refused():
    @lw.kernel
    def number(x: lw.types.ndarray()):
        for index in lw.grouped(x):
            for axis in lw.static(range(12)):
                x[index] += index[axis] << (11 - axis)

    x = np.zeros((2,) * 12, np.int32)
    number(x)
    assert (x.ravel() == np.arange(2**12)).all()
    with pytest.raises((ValueError, TypeError), match="12"):
        number(np.zeros((1,) * 13, np.int32))


def on_a_small_stack(source, kibibytes):
    return source + textwrap.dedent(f"""
        import threading

        def work():
            x = np.arange(40, dtype=np.float32)
            try:
                run(x)
                print(x.sum())
            except lw.LanewiseCompilationError as error:
                print(error)

        threading.stack_size({kibibytes} << 10)
        threading.Thread(target=work).start()
    """)


@pytest.mark.unsanitized
def test_compiling_needs_little_of_the_callers_stack(run_script):
    source = kernel("for i in x:\n    x[i] = lw.sin(x[i] * 0) + 2")
    assert run_script(on_a_small_stack(source, 64)) == "80.0\n"


@pytest.mark.unsanitized
def test_code_too_deep_for_a_small_stack_is_refused(run_script):
    output = run_script(on_a_small_stack(kernel("descend(x, 199)", DESCENT), 256))
    assert "too deeply for this thread's stack" in output


@pytest.mark.parametrize("place", ["serial code", "a parallel loop"])
@pytest.mark.unsanitized
def test_local_arrays_may_be_larger_than_the_stack(run_script, place):
    lines = [
        *(f"a{k} = lw.Vector.zero(lw.f64, 65536)\na{k}[int(x[i])] = {k}" for k in range(20)),
        "x[i] = lw.f32(" + " + ".join(f"a{k}[i] + a{k}[i + 1]" for k in range(20)) + ")",
    ]
    body = textwrap.indent("\n".join(lines), "    ")
    source = kernel(f"for i in x:\n{body}")
    if place == "serial code":
        source = kernel(f"i = 0\nwhile i < 40:\n{body}\n    i += 1")
    assert run_script(on_a_small_stack(source, 512)) == f"{40.0 * sum(range(20))}\n"


def test_each_call_of_a_recursion_has_its_own_large_array():
    @lw.real_func
    def descend(depth: int, at: int) -> int:
        own = lw.Vector.zero(int, 20_000)
        own[at] = depth
        below = descend(depth - 1, at) if depth > 0 else 0
        return below + own[at] + own[at + 1]

    @lw.kernel
    def run(x: lw.types.ndarray()):
        for i in x:
            x[i] = descend(i % 9, i)

    x = np.zeros(300, np.int32)
    run(x)
    assert x.tolist() == [sum(range(i % 9 + 1)) for i in range(300)]
