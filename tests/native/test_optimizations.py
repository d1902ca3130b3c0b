"""What the front end fuses, elides and assumes, and that the answers stay NumPy's."""

import re
import subprocess
import sys

import numpy as np
import pytest

import lanewise as lw
from lanewise import _core

from .agreement import assert_agrees, define, from_snippet


@pytest.fixture
def lowered(monkeypatch, capfd):
    """Check a snippet against NumPy, and give its IR once loops are fused."""

    def lower(snippet):
        monkeypatch.setenv("LANEWISE_DUMP", "remove_dead_arrays")
        lw.init(offline_cache=False)
        assert_agrees(*from_snippet(snippet), "openmp", ulps=8)
        return capfd.readouterr().err

    return lower


@pytest.mark.parametrize(
    ("snippet", "loops", "arrays"),
    [
        ("y = np.exp(v) * w; np.where(y > 0, y, -y) + 1", 1, 1),
        ("((m - v) ** 2).sum()", 1, 0),
        ("y = m[1:] - m[:-1]; y[:, 1:] + y[:, :-1]", 1, 1),
        ("y = np.zeros_like(v); y += w; y[y < 0] = 0; y * 2", 1, 1),
        ("m[1:-1] = m2[2:] + m2[:-2]; None", 1, 0),
        ("m[0] = m[1] * m[0].copy(); None", 1, 0),
        ("v[1:] += v[:-1]; None", 2, 1),
        ("v[mask] = w[mask] ** 2; w[mask] += 1; None", 1, 0),
        ("v[mask].mean()", 1, 0),
        ("v.min(), v.max()", 1, 0),
        ("v[index] @ u", 1, 0),
        ("x * m @ tall", 1, 2),
    ],
)
def test_loops_and_arrays_are_few(lowered, snippet, loops, arrays):
    text = lowered(snippet)
    assert (text.count("parallel"), text.count("= alloc")) == (loops, arrays)


def test_affine_subscripts_need_no_checks(lowered):
    text = lowered("""
        for i in range(1, len(square)):
            for j in range(i):
                square[i, j] -= square[i - 1, :j] @ square[:j, -1] + u[i - j]
        """)
    assert not re.search("check |select", text)


@pytest.mark.parametrize(
    "snippet", ["(m @ v) @ m", "m @ v, u @ m", "v += m.T @ u; u += m @ w; None"]
)
def test_two_products_share_a_sweep(lowered, snippet):
    assert "matmul %" not in lowered(snippet)


@pytest.mark.parametrize(
    "snippet",
    ["(u @ m) @ m.T", "u += m @ v; u @ m", "y = m @ v; m[0] = 0; y, u @ m", "(m @ v)[::-1] @ m"],
)
def test_products_that_depend_on_each_other_do_not(lowered, snippet):
    assert lowered(snippet).count("matmul %") == 2


def test_shared_sweep_serves_every_height():
    f, rng = lw.native(normal_product), np.random.default_rng(0)
    for rows in (0, 1, 3, 64, 131, 1500):
        a, x = rng.random((rows, 37)), rng.random(37)
        np.testing.assert_allclose(f(a, x), a.T @ (a @ x))


def normal_product(a, x):
    return a.T @ (a @ x)


def smooth(a, b, steps):
    for _ in range(steps):
        b[1:-1] = a[:-2] + a[2:]
    return a + b


def test_one_build_serves_every_size():
    f = lw.native(smooth)
    for shape in [(900, 700), (0, 5), (1, 1), (2, 3)]:
        assert_agrees(smooth, lambda: (np.ones(shape), np.ones(shape), 2), None, compiled=f)
    assert f._specialization_count() == 1


def window_sums(a, b, count, width, shift):
    for k in range(count):
        b[k + shift] += a[k : k + width].sum() + (a[:width] * b[k : k + width]).sum()


def test_calls_that_fail_the_guards_get_a_bounded_number_of_variants():
    f, rng = lw.native(window_sums), np.random.default_rng(0)
    lw.init(_interpret=True)
    cases = [(9, 9, 4, 3, 0), (9, 9, 4, 3, 2**62), (9, 9, 4, 2**63 - 9, -4)]
    cases += [
        (*rng.integers(0, 7, 3).tolist(), *rng.integers(-3, 4, 2).tolist()) for _ in range(99)
    ]
    for n, m, *rest in cases:
        assert_agrees(window_sums, lambda: (np.arange(n), np.arange(m), *rest), None, compiled=f)
    assert f._specialization_count() <= 5


def test_report_says_what_was_fused_and_what_was_not():
    def softmax(x):
        powers = np.exp(x - x.max())
        return powers / powers.sum()

    f = lw.native(softmax)
    assert "nothing is compiled" in f.report()
    f(np.ones(4))
    line = softmax.__code__.co_firstlineno + 1
    assert re.search(rf":{line}:\d+: kept in memory, because it is used again", f.report())
    assert re.search(rf":{line}:\d+: 2 array operations fused", f.report())


def test_results_free_their_memory():
    f, before = lw.native(smooth), _core.live_buffers()
    result = f(np.ones(9), np.ones(9), 1)
    assert _core.live_buffers() == before + 1
    del result
    assert _core.live_buffers() == before


PEAK_MEMORY = """
import re
import numpy as np
import lanewise as lw

@lw.native
def f(a, b):
    return np.sqrt(a * a + b * b) / (1 + np.abs(a - b))

# `getrusage` would give the peak of the test's own process, which started this one.
def peak():
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])

a, b = np.ones(2**23), np.ones(2**23)
f(a[:9], b[:9])
before = peak()
result = f(a, b)
print((peak() - before) / result.nbytes)
"""


@pytest.mark.unsanitized
def test_fused_expression_allocates_only_its_result(tmp_path):
    (tmp_path / "peak.py").write_text(PEAK_MEMORY)
    assert 0.5 < float(subprocess.check_output([sys.executable, tmp_path / "peak.py"])) < 1.2


@pytest.mark.parametrize(
    "snippet",
    [
        "if n > 5:\n    v[0] = np.zeros(2) @ np.zeros(3)\nv",
        "v[0] = np.zeros(2) @ np.zeros(3) if n > 2 else 1; v",
        "while n > 5 and np.zeros(2) @ np.zeros(3):\n    pass\nv",
        "for k in range(zero):\n    i32 = i32**-1\ni32",
    ],
)
def test_code_that_is_sure_to_raise_does_so_only_if_it_runs(frontend, snippet):
    assert_agrees(*from_snippet(snippet), "openmp")


@pytest.mark.parametrize(
    "snippet",
    [
        "y = v * 2; z = y + 1; y += w; y[:] = y[::-1]; y, z",
        "y = np.arange(6); part = y[2:]; y *= y[::-1]; y[y > 4] = n; y, part",
        "k = np.arange(6); m[k[mask] % 4, k[mask]] = v[mask]; None",
        "k = index % 4; k[k[k > 0] - 1] = k[k > 0]; k",
        "m[:, :1].T - m[:, :1], m[:, n] + tall[:, :1]",
        "v[::i64[4]], v[::i64[5]], v[i64[4] : i64[5]], v[: u64[4]]",
    ],
)
def test_what_is_deferred_still_sees_the_old_elements(frontend, snippet):
    assert_agrees(*from_snippet(snippet), "openmp")


@pytest.mark.parametrize("statement", ["items.append(1)", "items[0] = 1", "del items[0]"])
def test_a_list_argument_cannot_be_changed(statement):
    with pytest.raises(lw.LanewiseCompilationError, match="not supported"):
        lw.native(define(f"def f(items): {statement}"))([0])


def test_raised_exception_keeps_its_message():
    with pytest.raises(KeyError) as caught:
        lw.native(define("def f(n):\n    if n > 1: raise KeyError(f'got {n}')"))(3)
    assert caught.value.args == ("got 3",)
    assert ">:2:" in caught.value.__notes__[0]


@pytest.mark.parametrize(
    ("before", "body"),
    [
        ("y = u.copy()", "v += y @ m; y *= 2"),
        ("y = u.copy()", "v += y @ m; u *= 2"),
        ("y = u.copy()", "y[:] = square @ y"),
        ("y = 2 * m", "u += y @ v; y *= 2"),
        ("y = 2 * m", "u += y @ v; m *= 2"),
        ("y = square.copy()", "u[:] = np.linalg.solve(y, u); y += 1"),
        ("y = v[mask]", "w[mask] += y; y *= 2"),
        ("y = v[v > 0]", "y -= y.mean() * 0.5"),
        ("y = v[mask]", "w[mask] = y; mask[:] = mask[::-1]"),
    ],
)
def test_a_loop_sees_its_own_writes_to_what_was_deferred(frontend, before, body):
    snippet = f"{before}\nfor k in range(n):\n    {body}\ny"
    assert_agrees(*from_snippet(snippet), "openmp", ulps=64)
