"""Values on their way into a kernel, and out of it."""

import contextlib
import fractions
import io
import sys

import numpy as np
import pytest

import lanewise as lw


def echo_of(dtype):
    @lw.kernel
    def echo(value: dtype) -> dtype:
        return value

    return echo


@pytest.mark.parametrize(
    "dtype", [lw.i8, lw.i16, lw.i32, lw.i64, lw.u8, lw.u16, lw.u32, lw.u64], ids=str
)
def test_integers_keep_to_their_range(dtype):
    echo, info = echo_of(dtype), np.iinfo(dtype.numpy)
    for value in (info.min, info.max, dtype.numpy.type(info.max), True, np.True_, np.array(3)):
        assert echo(value) == int(value)
    for value in (info.min - 1, info.max + 1, 10**5000):
        with pytest.raises(OverflowError, match=f"'value' of echo.*{dtype}"):
            echo(value)
    for value in (1.0, np.float32(1), np.array(1.0), np.arange(1), None, "1", [1]):
        with pytest.raises(lw.LanewiseRuntimeTypeError, match="'value'"):
            echo(value)


@pytest.mark.parametrize("dtype", [lw.f16, lw.f32, lw.f64], ids=str)
def test_floats_round_as_numpy_does(dtype):
    echo = echo_of(dtype)
    for value in (0.1, -3, np.float32(0.7), np.int8(4), -np.inf, fractions.Fraction(1, 4)):
        assert echo(value) == float(dtype.numpy.type(float(value)))
    for value in (1j, np.complex64(1), "1.0", np.str_("1"), np.ones(1)):
        with pytest.raises(lw.LanewiseRuntimeTypeError, match="'value'"):
            echo(value)


def test_vectors_and_matrices_come_in_many_forms():
    echo, rows = echo_of(lw.types.matrix(2, 3, lw.i16)), [[1, -2, 3], [4, 5, 6]]
    forms = [rows, tuple(map(tuple, rows)), lw.Matrix(rows), np.array(rows, np.int16, order="F")]
    for form in (*forms, np.array(rows), [lw.Vector(rows[0]), np.array(rows[1])]):
        result = echo(form)
        assert (type(result), result.to_list()) == (lw.Matrix, rows)
    for kind, form in [
        (ValueError, np.array(rows).T),
        (ValueError, [[1, 2, 3], [4, 5]]),
        (ValueError, [1, 2]),
        (OverflowError, np.array(rows) * 10**5),
        (TypeError, np.array(rows, float)),
        (TypeError, 1),
    ]:
        with pytest.raises(kind, match="'value'"):
            echo(form)


def test_keywords_defaults_and_tuples():
    @lw.kernel
    def kernel(a: int, b: float = 2.5, *, flag: bool = False) -> tuple[int, lw.math.vec2, bool]:
        return a, lw.Vector([b, -b]), flag

    a, b, flag = kernel(1)
    assert (a, b.to_list(), flag) == (1, [2.5, -2.5], 0)
    a, b, flag = kernel(**{"".join("flag"): True, "b": 1, "a": 4})
    assert (a, b.to_list(), flag) == (4, [1, -1], 1)
    with pytest.raises(lw.LanewiseSyntaxError, match="2 positional"):
        kernel(1, 2, True)


def test_three_hundred_arguments(run_script):
    names = [f"x{k}" for k in range(300)]
    body = "".join(f"    {name}[0] += {k}\n" for k, name in enumerate(names))
    source = f"""
@lw.kernel
def kernel({", ".join(f"{name}: lw.types.ndarray()" for name in names)}):
{body}
arrays = np.zeros((300, 1), np.int32)
kernel(*arrays)
assert arrays[:, 0].tolist() == list(range(300))
kernel(**dict.fromkeys({names}, arrays[0]))
print(arrays[0, 0])
"""
    assert int(run_script(source)) == sum(range(300))


def test_a_warm_call_runs_no_python_and_keeps_no_reference():
    @lw.kernel
    def kernel(x: lw.types.ndarray(), y: lw.types.ndarray(), v: lw.math.vec2, n: lw.template() = 2):
        x[0] = y[0] + v[1] * n

    arguments = (np.zeros(1, np.float32), lw.ndarray(lw.f32, 1), lw.Vector([1.0, 3.0]))
    kernel(*arguments)
    counts, events = list(map(sys.getrefcount, arguments)), []
    sys.setprofile(lambda frame, event, arg: events.append(event))
    kernel(*arguments)
    sys.setprofile(None)
    assert "call" not in events
    assert list(map(sys.getrefcount, arguments)) == counts
    assert arguments[0][0] == 6


def test_print_follows_sys_stdout(monkeypatch):
    @lw.kernel
    def kernel(n: int):
        print("n =", n, "€")

    with contextlib.redirect_stdout(io.StringIO()) as stream:
        kernel(3)
    monkeypatch.setattr(sys, "stdout", None)
    kernel(4)
    assert stream.getvalue() == "n = 3 €\n"


def test_a_warning_that_raises_does_so_at_every_call():
    @lw.kernel
    def kernel(x: lw.types.ndarray()) -> int:
        return x[9]

    for _ in range(2):
        with pytest.raises(lw.OutOfBoundsWarning, match=r"index 9 .* x, of shape \(2,\)"):
            kernel(np.zeros(2, np.int32))


def test_only_launches_that_draw_numbers_advance_the_stream():
    @lw.kernel
    def draw() -> lw.u64:
        return lw.random(lw.u64)

    lw.init(random_seed=5)
    first, second = draw(), draw()
    lw.init(random_seed=5)
    assert (draw(), echo_of(int)(0), draw()) == (first, 0, second)
    lw.init(random_seed=6)
    assert len({first, second, draw()}) == 3
