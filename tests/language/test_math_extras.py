"""Complex numbers, transforms, bit searches and `frexp`."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lanewise as lw
from lanewise import math as lm

from .support import FLOATS, Array, any_bits, assert_results, reals

Pairs = lw.types.ndarray(element_dim=1)


def test_complex_functions(frontend):
    @lw.kernel
    def kernel(z: Pairs, w: Pairs, out: Pairs):
        for i in z:
            a, b = z[i], w[i]
            results = [lm.cmul(a, b), lm.cdiv(b, a), lm.cconj(a), lm.cinv(a), lm.csqrt(a)]
            for k, result in lw.static(
                enumerate([*results, lm.clog(a), lm.cpow(a, 0.7), lm.cexp(b)])
            ):
                out[i, k] = result

    z = np.concatenate([reals((20, 2), -3, 3), [[-4, 0], [0, -2], [3e30, 1e30], [-1e-30, 1e-33]]])
    z, w = z.astype(np.float32), reals((len(z), 2), -3, 3, seed=1)
    out = np.zeros((len(z), 8, 2), np.float32)
    kernel(z, w, out)
    a, b = z @ [1, 1j], w @ [1, 1j]
    expected = [a * b, b / a, a.conj(), 1 / a, np.sqrt(a), np.log(a), a**0.7, np.exp(b)]
    assert_allclose(out @ [1, 1j], np.transpose(expected), 1e-5)
    assert lm.csqrt(lm.vec2(0)).to_list() == [0, 0]


def turn(axis, angle):
    """The right-handed rotation, as the exponential of a cross product."""
    generator = np.zeros((4, 4))
    generator[:3, :3] = np.cross(np.eye(3), np.divide(axis, np.linalg.norm(axis))) * angle
    return np.linalg.matrix_power(np.eye(4) + generator / 2**26, 2**26)


def test_transforms(frontend):
    @lw.func
    def cases(n):
        return [
            lm.translate(n, 2, 3),
            lm.scale(n, 2, 3),
            lm.rot_by_axis(lm.vec3(n, 2, 3), 0.7),
            lm.rot_yaw_pitch_roll(n * 0.1, 0.2, 0.3),
            lm.rotation3d(0.2, 0.3, n * 0.1),
        ]

    moved = np.eye(4)
    moved[:3, 3] = 5, 2, 3
    euler = (turn([0, 1, 0], 0.5) @ turn([1, 0, 0], 0.2) @ turn([0, 0, 1], 0.3)).T
    assert_results(cases, 5, [moved, np.diag([5, 2, 3, 1]), turn([5, 2, 3], 0.7).T, euler, euler])


def test_bit_searches(backend):
    @lw.kernel
    def kernel(mask: Array, base: Array, offset: Array, out: Array):
        for i in mask:
            out[i, 0] = lm.fns(mask[i], base[i], offset[i])
            out[i, 1] = lm.ffs(mask[i])
            out[i, 2] = lm.ffs(lw.i64(mask[i]) << 32)

    def search(mask, base, offset):
        places = range(base, 32) if offset > 0 else range(base, -1, -1) if offset else [base]
        found = [k for k in places if mask >> k & 1][max(abs(offset), 1) - 1 :]
        first = (mask & -mask).bit_length()
        return found[0] if found else 2**32 - 1, first, first and first + 32

    mask = any_bits(200, "uint32") & any_bits(200, "uint32", seed=1)
    mask[:3] = 0, 2**31, 2**32 - 1
    base, offset = np.arange(200) % 32, np.arange(200) % 11 - 5
    out = np.zeros((200, 3), np.int64)
    kernel(mask, base, offset, out)
    assert_array_equal(out, list(map(search, mask.tolist(), base.tolist(), offset.tolist())))


@pytest.mark.parametrize("dtype", FLOATS)
def test_frexp(backend, dtype):
    @lw.kernel
    def kernel(x: Array, mantissa: Array, exponent: Array):
        for i in x:
            mantissa[i], exponent[i] = lw.frexp(x[i])

    limits = np.finfo(dtype)
    edges = [0, -0.0, 1, -8, np.inf, np.nan, limits.max, limits.tiny, limits.smallest_subnormal * 5]
    x = np.concatenate([reals(30, -100, 100), edges]).astype(dtype)
    mantissa, exponent = np.zeros_like(x), np.zeros(len(x), np.int32)
    kernel(x, mantissa, exponent)
    assert_array_equal([mantissa, exponent], np.frexp(x))
