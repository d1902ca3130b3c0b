"""Decompositions of small matrices.

Every SIMD lane does the same work: choices are selects, and up to 3x3 Jacobi's iteration runs a
fixed number of sweeps. A matrix is first scaled so that its largest entry is about 1, after which
no square overflows, and one that underflows is of no account.

A matrix is held as a list of vectors that are replaced whole, never changed in place, which means
the same in a kernel and in Python.

The iterations are not differentiated. Each result names its derivative instead, by a formula that
is linear in the matrix and holds the results constant.
"""

from __future__ import annotations

import itertools
from typing import Any, NamedTuple

from lanewise._lang import dtypes, ops
from lanewise._lang.control import static
from lanewise._lang.derivatives import constant, is_compiled, with_derivative
from lanewise._lang.dtypes import DType, f32, f64
from lanewise._lang.matrix import Matrix, Vector, _in_order
from lanewise._lang.ops import cast, dtype_of, require, select, shape_of
from lanewise._lang.roles import library

_MAX_ROWS = 12
# Beyond 3x3, clusters of eigenvalues slow the iteration, so it runs until it converges. Only a
# matrix that holds a NaN or an infinity gets this far.
_MAX_SWEEPS = 64


class _Precision(NamedTuple):
    roundoff: float
    tiny: float  # Negligible beside 1, and its square is still a normal number.
    huge: float  # Both it and its reciprocal are normal numbers.
    tie: float  # Values closer than this, beside the largest, are equal to a derivative.
    sweeps: tuple[int, ...]  # What the worst matrices of 0 to 3 rows need.


_PRECISIONS = {
    f32: _Precision(2.0**-24, 2.0**-60, 2.0**124, 2.0**-19, (0, 0, 1, 4)),
    f64: _Precision(2.0**-53, 2.0**-500, 2.0**1020, 2.0**-40, (0, 0, 1, 5)),
}


@library
def svd(A: Any, dt: Any = None) -> Any:
    """Return `U, S, V` with `A = U @ S @ V.transpose()`, for a 2x2 or 3x3 matrix.

    `S` is a diagonal matrix whose values descend in size. In 3x3, `U` and `V` are rotations, and
    the last value has the sign of the determinant. In 2x2, no value is negative, and `U` reflects
    if the determinant is.

    Args:
        A: The matrix.
        dt: The results' float type. By default `default_fp`, or the type of `A` if that is wider.

    Example:
        >>> U, S, V = lw.svd(lw.Matrix([[0.0, 2.0], [4.0, 0.0]]))
        >>> S.to_list()
        [[4.0, 0.0], [0.0, 2.0]]
    """
    require(shape_of(A) in ((2, 2), (3, 3)), "svd() takes a 2x2 or 3x3 matrix")
    n, result = static(A.n, _result_type(A, dt))
    unit, scale = _scaled(A, result)
    work = static(dtype_of(unit))

    # Rotating the columns until they are orthogonal gives A @ V. Unlike the eigenvectors of
    # A.transpose() @ A, this keeps the digits of the small values.
    b, v = _columns(unit), _columns(Matrix.identity(work, n))
    _in_order()
    for _ in range(_PRECISIONS[work].sweeps[n]):
        for p, q in static(_pairs(n)):
            c, s = _jacobi_angle(b[p].norm_sqr(), b[q].norm_sqr(), b[p].dot(b[q]))
            b[p], b[q] = _rotated(b[p], b[q], c, s)
            v[p], v[q] = _rotated(v[p], v[q], c, s)
    sizes = [column.norm_sqr() for column in b]
    for p, q in static(_pairs(n)):
        swaps = sizes[p] < sizes[q]
        sizes[p], sizes[q] = _exchanged(swaps, sizes[p], sizes[q])
        b[p], b[q] = _quarter_turned(swaps, b[p], b[q])
        v[p], v[q] = _quarter_turned(swaps, v[p], v[q])

    # Rotating the rows then leaves a diagonal, and U is a rotation even if some columns are zero.
    rows, u = _columns(Matrix.rows(b)), _columns(Matrix.identity(work, n))
    for p, q in static(_pairs(n)):
        c, s = _direction(rows[p][p], rows[q][p])
        rows[p], rows[q] = _rotated(rows[p], rows[q], c, s)
        u[p], u[q] = _rotated(u[p], u[q], c, s)
    values = [abs(rows[k][k]) for k in range(n)]
    for k in static(range(1, n)):  # Rounding may have put equal values out of order.
        values[k] = select(values[k] > values[k - 1], values[k - 1], values[k])
    if static(n == 2):
        u[1] = u[1] * _sign(rows[1][1])
    else:
        values[2] = values[2] * _sign(rows[2][2])
    U, S, V = Matrix.cols(u), _diagonal(Vector(values) * scale), Matrix.cols(v)
    if is_compiled():
        U, S, V = _svd_with_derivative(cast(A, work), constant(U), constant(S), constant(V))
    return cast(U, result), cast(S, result), cast(V, result)


@library
def polar_decompose(A: Any, dt: Any = None) -> Any:
    """Return an orthogonal `R` and a symmetric `S` with `A = R @ S`, for a 2x2 or 3x3 matrix.

    In terms of `svd`, `R` is `U @ V.transpose()`: always a rotation in 3x3, and in 2x2 a reflection
    if the determinant is negative. `dt` is as for `svd`.
    """
    require(shape_of(A) in ((2, 2), (3, 3)), "polar_decompose() takes a 2x2 or 3x3 matrix")
    result = static(_result_type(A, dt))
    a = cast(A, _working_type(result))
    R, S, dR = _polar_3x3(a) if static(A.n == 3) else _polar_2x2(a)
    if is_compiled():
        R = with_derivative(R, dR)
        S = with_derivative(S, _symmetric(R.transpose() @ a))
    return cast(R, result), cast(S, result)


@library
def sym_eig(A: Any, dt: Any = None) -> Any:
    """Return the eigenvalues of a symmetric matrix of up to 12 rows, and its eigenvectors.

    The values form an ascending vector. The vectors are the columns of an orthogonal matrix. Of a
    matrix that is not symmetric, the symmetric part is taken. `dt` is as for `svd`.
    """
    _require_square(shape_of(A), "sym_eig")
    n, result = static(A.n, _result_type(A, dt))
    unit, scale = _scaled(A, result)
    work = static(dtype_of(unit))
    a, v = _symmetric(unit), _columns(Matrix.identity(work, n))
    _in_order()
    for _ in range(_PRECISIONS[work].sweeps[n] if n <= 3 else _MAX_SWEEPS):
        for p, q in static(_pairs(n)):
            c, s = _jacobi_angle(a[p, p], a[q, q], a[p, q])
            shift = a[p, q] * s / c
            a[p, p], a[q, q], a[p, q] = a[p, p] + shift, a[q, q] - shift, 0
            # Only the upper triangle is kept up to date.
            for kp, kq in static(_beside(p, q, n)):
                a[kp], a[kq] = _rotated(a[kp], a[kq], c, s)
            v[p], v[q] = _rotated(v[p], v[q], c, s)
        if static(n > 3):
            if Vector([a[pq] for pq in _pairs(n)]).norm() <= work(_PRECISIONS[work].roundoff):
                break
    values = [a[k, k] for k in range(n)]
    for p, q in static(_pairs(n)):
        swaps = values[p] > values[q]
        values[p], values[q] = _exchanged(swaps, values[p], values[q])
        v[p], v[q] = _exchanged(swaps, v[p], v[q])
    w, V = Vector(values) * scale, Matrix.cols(v)
    if is_compiled():
        w, V = _eig_with_derivative(cast(A, work), constant(w), constant(V))
    return cast(w, result), cast(V, result)


@library
def make_spd(A: Any, dt: Any = None) -> Any:
    """Return a symmetric matrix with its negative eigenvalues set to zero. See `sym_eig`."""
    _require_square(shape_of(A), "make_spd")
    result = static(_result_type(A, dt))
    values, vectors = sym_eig(A, _working_type(result))
    clamped = _congruent(vectors, _diagonal(select(values < 0, 0, values)))
    if is_compiled():
        a = cast(A, dtype_of(values))
        clamped = with_derivative(clamped, _clamping(a, constant(values), constant(vectors)))
    return cast(clamped, result)


@library
def eig(A: Any, dt: Any = None) -> Any:
    """Return the complex eigenvalues of a 2x2 matrix, and its unit eigenvectors.

    Each value is a row `(re, im)`, that with the positive root first. Each vector is a column
    `(re0, im0, re1, im1)`. `dt` is as for `svd`.
    """
    require(shape_of(A) == (2, 2), "eig() takes a 2x2 matrix")
    result = static(_result_type(A, dt))
    unit, scale = _scaled(A, result)
    mean, half = (unit[0, 0] + unit[1, 1]) / 2, (unit[0, 0] - unit[1, 1]) / 2
    discriminant = half * half + unit[0, 1] * unit[1, 0]
    root = ops.sqrt(abs(discriminant))
    re, im = _exchanged(discriminant < 0, root, ops.zero(root))
    values = Matrix([[mean + re, im], [mean - re, -im]])
    first = _eigenvector(unit, half, re, im, Vector([1, 0, 0, 0]))
    second = _eigenvector(unit, half, -re, -im, Vector([0, 0, 1, 0]))
    return cast(values * scale, result), cast(Matrix.cols([first, second]), result)


@library
def solve(A: Any, b: Any, dt: Any = None) -> Any:
    """Return the `x` with `A @ x = b`, for up to 12 rows, by elimination with partial pivoting.

    In a kernel, a singular matrix gives inf or NaN. `dt` is as for `svd`.

    Example:
        >>> lw.solve(lw.Matrix([[0.0, 2.0], [4.0, 0.0]]), lw.Vector([2.0, 8.0])).to_list()
        [2.0, 1.0]
    """
    _require_square(shape_of(A), "solve")
    require(shape_of(b) == (A.n,), "solve() takes a vector with a component for each row")
    n, result = static(A.n, _result_type(A[0, 0] * b, dt))
    rows = [Vector([*A[i, :], b[i]], _working_type(result)) for i in range(n)]
    for p in static(range(n)):
        for q in static(range(p + 1, n)):
            rows[p], rows[q] = _exchanged(abs(rows[p][p]) < abs(rows[q][p]), rows[p], rows[q])
        for q in static(range(p + 1, n)):
            rows[q] = rows[q] - rows[p] * (rows[q][p] / rows[p][p])
    x = [row[n] for row in rows]
    for p in static(reversed(range(n))):
        for q in static(range(p + 1, n)):
            x[p] = x[p] - rows[p][q] * x[q]
        x[p] = x[p] / rows[p][p]
    return Vector(x, result)


# ---- Known at compile time


def _require_square(shape: tuple[int, ...], name: str) -> None:
    is_valid = len(shape) == 2 and shape[0] == shape[1] <= _MAX_ROWS
    require(is_valid, f"{name}() takes a square matrix of up to {_MAX_ROWS} rows")


@library
def _result_type(A: Any, dt: Any) -> Any:
    result = static(dtype_of(A * 1.0) if dt is None else dtypes.resolve_scalar(dt))
    require(result in dtypes.FLOATS, "dt must be a float type")
    return result


def _working_type(result: DType) -> DType:
    return f64 if result is f64 else f32


def _pairs(n: int) -> list[tuple[int, int]]:
    return list(itertools.combinations(range(n), 2))


def _beside(p: int, q: int, n: int) -> list[tuple[tuple[int, ...], ...]]:
    """Return where the other entries of columns `p` and `q` lie in the upper triangle."""
    others = (k for k in range(n) if k not in (p, q))
    return [((min(k, p), max(k, p)), (min(k, q), max(k, q))) for k in others]


# ---- Derivatives


@library
def _reciprocals(gaps: Any, values: Any) -> Any:
    """Return `1 / gaps`, with zero for a gap that is only rounding beside the values."""
    work = static(dtype_of(values))
    least = abs(values).max() * work(_PRECISIONS[work].tie) + work(1 / _PRECISIONS[work].huge)
    is_tie = abs(gaps) <= least
    return select(is_tie, 0, 1 / select(is_tie, 1, gaps))


@library
def _pairwise(values: Any, sign: Any) -> Any:
    """Return `values[j] + sign * values[i]` in row i and column j."""
    n = static(values.n)
    return Matrix([[values[j] + sign * values[i] for j in range(n)] for i in range(n)])


@library
def _on_diagonal(a: Any) -> Any:
    return Vector([a[k, k] for k in range(a.n)])


@library
def _svd_with_derivative(a: Any, U: Any, S: Any, V: Any) -> Any:
    """Where two values tie, no turn of `U` and `V` follows `a`, so `S` leaves the diagonal instead.

    That way `U @ S @ V.transpose()` keeps the derivative of `a`, even at the identity.
    """
    values = _on_diagonal(S)
    p = U.transpose() @ a @ V
    even, odd = _symmetric(p), (p - p.transpose()) / 2
    by_gap = _reciprocals(_pairwise(values, -1), values)
    by_sum = _reciprocals(_pairwise(values, 1), values)
    dS = select(by_gap == 0, even, 0) + select(by_sum == 0, odd, 0)
    dU, dV = U @ (even * by_gap + odd * by_sum), V @ (even * by_gap - odd * by_sum)
    return with_derivative(U, dU), with_derivative(S, dS), with_derivative(V, dV)


@library
def _polar_3x3(a: Any) -> Any:
    """Return `R`, `S`, and something with the derivative of `R`."""
    u, s, v = svd(a, dtype_of(a))
    U, V, values = constant(u), constant(v), _on_diagonal(constant(s))
    p = U.transpose() @ a @ V
    turn = (p - p.transpose()) * _reciprocals(_pairwise(values, 1), values)
    return U @ V.transpose(), _congruent(V, s), U @ turn @ V.transpose()


@library
def _polar_2x2(a: Any) -> Any:
    """The same."""
    unit, scale = _scaled(constant(a), dtype_of(a))
    flip = _sign(unit.determinant())
    c, s = _direction(unit[0, 0] + flip * unit[1, 1], unit[1, 0] - flip * unit[0, 1])
    R = Matrix([[c, -flip * s], [s, flip * c]])
    S = _symmetric(R.transpose() @ unit) * scale
    p = R.transpose() @ a
    return R, S, R @ ((p - p.transpose()) * _reciprocals(S.trace(), _on_diagonal(S)))


@library
def _eig_with_derivative(a: Any, values: Any, V: Any) -> Any:
    p = V.transpose() @ _symmetric(a) @ V
    turn = p * _reciprocals(_pairwise(values, -1), values)
    return with_derivative(values, _on_diagonal(p)), with_derivative(V, V @ turn)


@library
def _clamping(a: Any, values: Any, V: Any) -> Any:
    """Return something with the derivative of `make_spd`, which is smooth where values tie."""
    n = static(values.n)
    by_gap = _reciprocals(_pairwise(values, -1), values)
    at_ties = Matrix([[values[j] > 0 for j in range(n)] for _ in range(n)], dtype_of(a))
    slopes = select(by_gap == 0, at_ties, _pairwise(max(values, 0), -1) * by_gap)
    return V @ (V.transpose() @ _symmetric(a) @ V * slopes) @ V.transpose()


# ---- Pieces


@library
def _scaled(A: Any, result: DType) -> Any:
    """Return the matrix over its largest entry, in the working type, and that entry."""
    work = static(_working_type(result))
    huge = static(_PRECISIONS[work].huge)
    a = cast(A, work)
    scale = min(max(abs(a).max(), work(1 / huge)), work(huge))
    return a * (1 / scale), scale


@library
def _columns(a: Any) -> Any:
    return [a[:, j] for j in range(a.m)]


@library
def _diagonal(values: Any) -> Any:
    n = static(values.n)
    return Matrix([[values[i] if i == j else 0 for j in range(n)] for i in range(n)])


@library
def _symmetric(a: Any) -> Any:
    return (a + a.transpose()) / 2


@library
def _congruent(v: Any, diagonal: Any) -> Any:
    """Return `v @ diagonal @ v.transpose()`, exactly symmetric."""
    n = static(v.n)
    full = Matrix.cols([v[:, k] * diagonal[k, k] for k in range(n)]) @ v.transpose()
    return Matrix([[full[min(i, j), max(i, j)] for j in range(n)] for i in range(n)])


@library
def _sign(x: Any) -> Any:
    """Return 1 or -1, never 0."""
    return select(x < 0, -ops.one(x), ops.one(x))


@library
def _exchanged(condition: Any, a: Any, b: Any) -> Any:
    return select(condition, b, a), select(condition, a, b)


@library
def _quarter_turned(condition: Any, a: Any, b: Any) -> Any:
    """Exchange two columns in a way that keeps the determinant."""
    return select(condition, b, a), select(condition, -a, b)


@library
def _rotated(a: Any, b: Any, c: Any, s: Any) -> Any:
    return c * a + s * b, c * b - s * a


@library
def _direction(x: Any, y: Any) -> Any:
    """Return the cosine and sine of the angle of (x, y), which are (1, 0) at the origin."""
    work = static(dtype_of(x))
    sign = _sign(x)
    along = x + sign * work(_PRECISIONS[work].tiny)
    shrink = ops.rsqrt(along * along + y * y)
    s = y * shrink
    # An approximate root would otherwise scale whatever is rotated by nothing.
    return select(s * s < work(_PRECISIONS[work].roundoff), sign, along * shrink), s


@library
def _jacobi_angle(pp: Any, qq: Any, pq: Any) -> Any:
    """Return the smaller of the rotations that make `[[pp, pq], [pq, qq]]` diagonal."""
    gap, twice = pp - qq, 2 * pq
    return _direction(abs(gap) + ops.sqrt(gap * gap + twice * twice), _sign(gap) * twice)


@library
def _eigenvector(a: Any, half: Any, re: Any, im: Any, any_will_do: Any) -> Any:
    """Return the vector for the value that is `(re, im)` away from the mean of the diagonal."""
    # Each row of `a - value` gives it, and the larger does so without cancellation.
    by_lower = Vector([re + half, im, a[1, 0], 0])
    by_upper = Vector([a[0, 1], 0, re - half, im]) * (_sign(a[1, 0]) * _sign(re - half))
    prefers_upper = (im == 0) & (abs(by_upper).max() > abs(by_lower).max())
    vector = select(prefers_upper, by_upper, by_lower)
    vector = select(abs(vector).max() == 0, any_will_do, vector)
    return _scaled(vector, dtype_of(a))[0].normalized()
