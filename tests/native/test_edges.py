"""Corners of NumPy and Python that a compiler is tempted to cut. They give the expected results."""

import ml_dtypes
import numpy as np
import pytest
import scipy.sparse
from numpy.lib.stride_tricks import as_strided

import lanewise as lw

from .agreement import assert_agrees, assert_same, define, from_snippet, samples, snippets

UNREAD_FAULTS = """
u[index + 1]; None
u[index + 1][1:3]
y = u[index + 1]; y[:] = 0; y
y = u[index + 1]; index[:] = 0; y.shape
y = i32**i32; y[0]
y = index + 0
... for k in range(n):
    u[y]; index += 1
"""

STORES = """
i32[0] = nans[1]
i64[:] = nans[3]
i8[0] = v[0] * 1000
i8[0] = i32[5]
i64[0] = u64[2]
u8[index] = -x
np.int8(x * 100)
np.array([nans[1]], int)
v[0] = x * 1j
u8[0] = i32[1]; i8[index] = i32[5]; i8[1] = -128.5 + zero
u64[0] = x * 1e19; np.full(2, x * 200, "i1")
int(nans[3])
i8[:2] = [n * 100, 2]
v[0] = one
pair = (v, w); pair[0] += 1
np.add.at(i32, index, x); np.maximum.at(v, index, u); np.float64(w), u64 > 2**63, i64 < 2**63
"""

EXTREMES = """
max(n, x), min(n, x), max(zero, v[0]), min(zero, v[0]), max(f32[0], 9.1)
max(flag, zero), min(n, 2.5) // 1
max(u64[4], i64[1]), min(u64[4], i64[1]), max(u64[4], back), min(i8[0], 300, x), max(i64[5], 2e18)
max(u64[4], i64[1]) - u64[1], min(u64[4], back * i64[0]) + 1, max(nans[1], n), max(n, nans[1])
max(v, key=abs), min(empty, default=x), max(v[k] for k in range(n)), min((n, back), key=abs)
"""

FOLDS = """
np.subtract.reduce(v, initial=x), np.subtract.reduce(m, 1, where=m > 0, initial=9.0)
np.fmin.reduce(v, where=v > 0, initial=9.0), np.fmax.reduce(empty, initial=-9.0)
np.hypot.reduce(-abs(v[:1])), np.gcd.reduce(-index[1:2]), np.fmax.reduce(m, None)
np.subtract.reduce(m, None)
np.min(v, where=v > 9)
"""

ODD_ARGUMENTS = """
np.take(v, abs(v))
np.repeat(v, abs(v))
np.pad(v, (1, 2, 3))
math.gcd(x, n)
np.roll(m, (1, n), (1, 1)), np.isclose(v[:2], [1, 2]), np.round(v > 0), math.gcd(i32[1], n)
"""

POWERS = """
y = -nans[3:]; p = x - 1; y**p, 1 / (-y) ** p, y[0] ** p, y[0] ** 0.5
y = -nans[3:]; p = x - 1; np.power(y[0], p), y ** (p + 0 * v[0])
(x * 1e300) ** 2
(float(v[0]) * 1e300) ** n
(x * 1e300 + 0j) ** 2
(zero * 1j) ** (x * 1j)
float(nans[3]) ** 2, n**back, type((-x) ** x) is complex
y = np.array([1j, -1, 1 + 1j]); y**n, y**20, y**back, np.fmax(y, np.nan)
"""

LARGE_INTS = """
k = int(i64[5]); y = float(k); k == y, k < y, y >= k, k != y, k > float(nans[1]), k < float(nans[3])
k = 2**53 + n - 2; k == 2.0**53, k > 2.0**53, -k < -(2.0**53)
k = 2**53 + n - 2; 2**53 + 1 == x * 0 + 2**53, k == v[0] * 0 + 2**53
k = int(i64[5]) // 1000; [(k - j) / 977 for j in (1, 2, 3, 5, 7, 11)], n / k, zero / k, k / -k
round(x + 1.175, 2), round(x - 1.375, 2), round(x * 10, -1), round(x * 1e300, n), round(x, zero)
"""

VIEWS = """
np.einsum("ii->i", square)[:] = 0; np.einsum("ij->ji", m)[0] += 1; None
square.diagonal()[0] = 1
y = m.T * 2; y.reshape(-1)[0] = 9; z = m.T.copy(); z.reshape(-1)[0] = 9; y, z
y = m.T + 1; y.shape = (24,)
m.T.ravel("K"), m.T.reshape(-1, order="A"), t.T.flatten("F")
np.asarray(m.T, order="C"), np.asfortranarray(m.T)
np.array(m.T, order="C", copy=False)
np.ndarray((2, n), strides=(8, 16)).strides, c128.T.strides, m.reshape(3 * index[:2] - 1)
"""

LANGUAGE = """
def scaled(a, by=n):
    return a * by * y
... def twice(a):
    return scaled(scaled(a), by=2)
... y = 1
... for k in range(n):
    v[:] = twice(v); y += 1
... (lambda a, *rest: a + rest[0] + y)(1, x), list(map(lambda k: k * x, (1, 2)))
def adder(a):
    return lambda b: a + b
... add = adder(v); add(w), adder(1)(n)
sum(v[k] * w[k] for k in range(len(v))), any(v[k] > 0 for k in range(99))
np.array([m[k] * k for k in range(n)])
np.array(list(map(lambda k: max(k - n, 0), range(len(long))))), np.array([k for k in range(zero)])
with np.errstate(divide="ignore"):
    y = v / zero
... y, np.shares_memory(y, v)
len(range(n)), n in range(len(v)), tuple(range(n))
x.sum()
sum([row * n for row in m]), sum(m), sum(v[k] for k in range(zero)), max(1, 2, key=lambda k: -k)
x * 1j < 1
if len(v) != len(w):
    return None
... v + w
"""

EDGES = UNREAD_FAULTS + STORES + EXTREMES + POWERS + LARGE_INTS + VIEWS + LANGUAGE
EDGES += FOLDS + ODD_ARGUMENTS


@pytest.mark.parametrize("snippet", snippets(EDGES))
def test_edge_agrees(snippet, on_cpu):
    assert_agrees(*from_snippet(snippet), on_cpu)


@pytest.mark.parametrize("snippet", snippets(UNREAD_FAULTS + STORES)[1:8:3])
def test_fault_is_raised_on_cuda(snippet, on_cuda):
    assert_agrees(*from_snippet(snippet), on_cuda)


def test_gather_that_is_read_checks_each_index_once(capfd, monkeypatch):
    monkeypatch.setenv("LANEWISE_DUMP", "frontend")
    function, arguments = from_snippet("u @ v[index]")
    lw.native(function).compile(*arguments())
    assert "".join(capfd.readouterr()).count("is out of bounds") == 1


@pytest.mark.parametrize(
    "expression",
    [
        "a + 1, -a.T, a + a.copy(), a * a[:1], np.where(a > 0, a, 0), a.astype(np.float32)",
        "np.copy(a), np.zeros_like(a), np.empty_like(a, order='C') * 0, a.copy('A'), a.sum(1)",
        "np.concatenate((a, a)), np.roll(a, 1, 0), np.pad(a, 1), a.argmax(0), a.cumsum(1)",
        "np.exp(a.transpose(1, 0, 2)), a[::-1, ::2] * 2, np.full((2, 3), 1, order='F')",
    ],
)
def test_new_array_follows_the_order_of_its_operands(expression):
    function = define(f"def f(a): return {expression}")
    a = np.asfortranarray(samples()["t"])
    for ours, theirs in zip(lw.native(function)(a), function(a), strict=True):
        assert ours.strides == theirs.strides
        if "empty" not in expression:
            np.testing.assert_allclose(ours, theirs, rtol=1e-13)


@pytest.mark.parametrize("strides", [(8, 8), (8, 16), (0, 8), (-8, 8)])
def test_view_that_overlaps_itself_is_read_first_and_written_in_order(strides, target):
    def update(view, steps):
        view += steps
        view[1:] = view[:-1] * 2
        view[view > 9] = -1

    memories = np.arange(12.0), np.arange(12.0)
    for function, memory in zip((update, lw.native(update, target=target)), memories, strict=True):
        function(as_strided(memory[3:], (3, 3), strides), np.arange(9.0).reshape(3, 3))
    np.testing.assert_array_equal(*memories)


def test_products_of_bfloat16_have_numpys_types(on_cpu):
    function = define("def f(a): return a @ a, a.dot(a), a[0] @ a[1], a @ a.astype(np.float16)")
    assert_agrees(function, lambda: [np.arange(4).reshape(2, 2).astype(ml_dtypes.bfloat16)], on_cpu)


def test_print_shows_what_python_would(target, capsys):
    function, arguments = from_snippet("""
        print("100%", n, x / 7, f32[0], c64[1], flag, None, (n, [v[0], "a"]), m.shape, sep="|")
        for k in range(n):
            print(f"{k:>3} {v[k]:.2e} {i8[k]!r} {i8[k]}", end=";")
        print(table.T, mask, v.dtype)
    """)
    function(*arguments())
    expected = capsys.readouterr().out
    lw.native(function, target=target)(*arguments())
    assert capsys.readouterr().out == expected


def test_lambda_is_compiled_and_called():
    add, times = (lambda a: a + 1), (lambda a: add(a) * 3)
    assert lw.native(times)(np.arange(2)).tolist() == [3, 6]


@pytest.mark.parametrize(
    ("snippet", "complaint"),
    [
        ("y = 1; all = [lambda: y]; y = n; all[0]()", "whose variable 'y' changes"),
        ("y = [1]; y.sort(key=lambda k: k)", "cannot call a nested function"),
        ("g = lambda k: g(k - 1); g(n)", "recursion"),
        ("with np.errstate(all='raise'):\n    v /= 0", "`with` is not supported"),
        ("np.shares_memory(v, v[1:])", "only that unrelated arrays"),
    ],
)
def test_what_could_differ_is_refused(snippet, complaint):
    function, arguments = from_snippet(snippet)
    with pytest.raises(lw.LanewiseCompilationError, match=complaint):
        lw.native(function)(*arguments())


def test_changed_list_or_dict_outside_is_not_stale():
    weights, table, options = [1, 2], {"scale": 3}, {"shift": 0}

    def scale_of(entries):
        return entries["scale"]

    def total(x):
        return x * scale_of(table) + sum(weights) + options.get("shift")

    compiled = lw.native(total)
    for change in (lambda: None, lambda: weights.append(5), lambda: table.update(scale=4)):
        change()
        assert compiled(1) == total(1)
    options["shift"] = 9
    assert compiled(1) == total(1)
    with pytest.raises(lw.LanewiseCompilationError, match="did not make"):
        lw.native(lambda: (lambda: weights.append(1))())()


class Mesh:
    def __init__(self):
        rng = np.random.default_rng(0)
        self.height, self.force, self.slope = rng.random(9), np.zeros(9), np.zeros(4)
        self.corners, self.zones = rng.integers(0, 9, (4, 3)), np.array([[0, 2], [1, 3]])
        self.cells, self.limit, self.step = 4, 0.0, 1.0


def test_unstructured_mesh_in_an_object(on_cpu):
    rule = {"low": {"mask": 1}}

    def strain(mesh):
        if mesh.cells == 0:
            return
        a, b = np.split(mesh.height[mesh.corners][:, (2, 0)], 2, axis=1)
        both = np.ndarray([mesh.cells, 2], mesh.height.dtype)
        both[:, 0:1], both[:, 1:2] = a - b, a + b
        mesh.slope = both[:, 0]
        mesh.slope -= np.einsum("ej,ej->e", both, both)
        if np.any(mesh.slope > 9):
            raise ArithmeticError

    def advance(mesh):
        strain(mesh)
        mesh.step = 1e20
        for zone in range(len(mesh.zones)):
            cells = mesh.zones[zone, : zone + 1]
            chosen = np.select([cells & rule["low"]["mask"] == 0], [mesh.slope[cells]], default=0)
            mesh.force[mesh.corners[cells, 0]] += np.clip(chosen, -np.inf, mesh.limit or np.inf)
            mesh.step = min(mesh.step, np.min(abs(mesh.slope[cells]), initial=np.inf))

    ours, theirs = Mesh(), Mesh()
    advance(theirs)
    lw.native(advance, target=on_cpu)(ours)
    assert_same(list(vars(ours).values()), list(vars(theirs).values()), ulps=4)


def test_read_only_array_raises_only_if_it_is_written():
    @lw.native
    def doubled(a, in_place):
        if in_place:
            a *= 2
            return a
        return a * 2

    frozen = np.broadcast_to(1.0, 2)
    for a in (frozen, np.ones(2), frozen):
        assert doubled(a, False).tolist() == [2, 2]
    assert doubled(np.ones(2), True).tolist() == [2, 2]
    with pytest.raises(ValueError, match="read-only"):
        doubled(frozen, True)


@pytest.mark.parametrize("kind", [scipy.sparse.csr_matrix, scipy.sparse.csc_array])
def test_compressed_matrix_multiplies_arrays(kind, on_cpu):
    products = define("def f(a, u, x): return a @ x, a.T @ u, u @ a, a @ x[:, 0], a.shape")
    given = samples()
    arguments = kind(given["table"] % 3), given["u"], given["tall"]
    compiled = lw.native(products, target=on_cpu)
    assert_same(compiled(*arguments), products(*arguments), ulps=4)
    with pytest.raises(ValueError, match="not aligned"):
        compiled(*arguments[:2], given["m"])
    with pytest.raises(TypeError, match="tocsr"):
        compiled(arguments[0].tocoo(), *arguments[1:])
