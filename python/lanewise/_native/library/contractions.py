"""Sums of products over named axes. Those that are products of matrices go to `matmul`."""

from collections import Counter
from typing import Any

import numpy as np

from lanewise._native.core.shapes import axes_of, diagonal_view, product
from lanewise._native.library.axes import Array
from lanewise._native.library.filters import conjugated
from lanewise._native.library.joining import at_least
from lanewise._native.primitives import constant
from lanewise._native.registry import implements, static


@implements(np.outer)
def outer(a: Array, b: Array, out: Array = None) -> Array:
    return np.multiply(np.reshape(a, -1)[:, None], np.reshape(b, -1), out)


@implements(np.vdot)
def vdot(a: Array, b: Array) -> Array:
    return np.dot(conjugated(np.ravel(a)), np.ravel(b))


@implements(np.inner)
def inner(a: Array, b: Array) -> Array:
    if np.ndim(a) == 0 or np.ndim(b) == 0:
        return np.asarray(a) * np.asarray(b)
    return tensordot(a, b, (-1, -1))[()]


@implements("numpy.matvec")
def matvec(x1: Array, x2: Array) -> Array:
    if x1.ndim < 2 or x2.ndim < 1:
        raise ValueError("matvec takes matrices and vectors")
    return x1 @ x2 if x2.ndim == 1 else (x1 @ x2[..., None])[..., 0]


@implements("numpy.vecmat")
def vecmat(x1: Array, x2: Array) -> Array:
    return matvec(np.swapaxes(x2, -1, -2), conjugated(x1))


@implements(np.tensordot)
def tensordot(a: Array, b: Array, axes: Any = 2) -> Array:
    a, b = np.asarray(a), np.asarray(b)
    if not isinstance(axes, (tuple, list)):
        count = constant(axes)
        axes = tuple(range(-count, 0)), tuple(range(count))
    a_summed, b_summed = axes_of(axes[0], a.ndim), axes_of(axes[1], b.ndim)
    extents = tuple([a.shape[k] for k in a_summed])
    if extents != tuple([b.shape[k] for k in b_summed]):
        raise ValueError(f"shapes {a.shape} and {b.shape} differ in the axes to sum")
    a_kept = [k for k in range(a.ndim) if k not in a_summed]
    b_kept = [k for k in range(b.ndim) if k not in b_summed]
    rows, columns = [a.shape[k] for k in a_kept], [b.shape[k] for k in b_kept]
    left = a.transpose((*a_kept, *a_summed)).reshape(product(rows), product(extents))
    right = b.transpose((*b_summed, *b_kept)).reshape(product(extents), product(columns))
    return np.dot(left, right).reshape((*rows, *columns))


@implements(np.kron)
def kron(a: Array, b: Array) -> Array:
    a, b = at_least(np.ndim(b), a), at_least(np.ndim(a), b)
    coarse = a[tuple([None if k % 2 else slice(None) for k in range(2 * a.ndim)])]
    fine = b[tuple([slice(None) if k % 2 else None for k in range(2 * a.ndim)])]
    return (coarse * fine).reshape(tuple([m * n for m, n in zip(a.shape, b.shape)]))


@implements(np.cross)
def cross(a: Array, b: Array) -> Array:
    a, b = np.asarray(a), np.asarray(b)
    if a.shape[-1] != 3 or b.shape[-1] != 3:
        raise ValueError(f"cannot cross shapes {a.shape} and {b.shape}: the last axis must be 3")
    x = a[..., 1] * b[..., 2] - a[..., 2] * b[..., 1]
    y = a[..., 2] * b[..., 0] - a[..., 0] * b[..., 2]
    z = a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
    return np.stack((x, y, z), axis=-1)


@static
def parse(subscripts: str, ranks: list[int]) -> tuple[tuple[str, ...], str]:
    """Return the labels of each operand and of the result. Digits stand for the axes of `...`."""
    if not isinstance(subscripts, str):
        raise TypeError("lw.native supports np.einsum with a string of subscripts")
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    terms = inputs.split(",")
    if len(terms) != len(ranks):
        raise ValueError(f"the subscripts name {len(terms)} operands, and there are {len(ranks)}")
    for term in (*terms, output):
        if not all(c.isascii() and c.isalpha() for c in term.replace("...", "", 1)):
            raise ValueError(f"invalid subscripts {term!r} in np.einsum")
    unnamed = [rank - len(term.replace("...", "")) for term, rank in zip(terms, ranks)]
    for term, rank, count in zip(terms, ranks, unnamed):
        if count < 0 or (count > 0 and "..." not in term):
            raise ValueError(f"the subscripts {term!r} do not suit {rank} dimensions")
    digits = "9876543210"[10 - max(unnamed) :]
    uses = Counter(filter(str.isalpha, inputs))
    if not arrow:
        output = "..." + "".join(sorted(c for c in uses if uses[c] == 1))
    if digits and "..." not in output:
        raise ValueError("the output of np.einsum lacks the '...' of its operands")
    output = output.replace("...", digits)
    if len(set(output)) < len(output) or not set(output) <= {*uses, *digits}:
        raise ValueError("the output of np.einsum repeats a subscript, or has a new one")
    labels = [term.replace("...", digits[len(digits) - n :]) for term, n in zip(terms, unnamed)]
    return tuple(labels), output


@static
def among(labels: str, others: str) -> str:
    return "".join(c for c in labels if c in others)


@static
def without(labels: str, others: str) -> str:
    return "".join(c for c in labels if c not in others)


@static
def positions(wanted: str, labels: str) -> tuple[int, ...]:
    return tuple(labels.index(c) for c in wanted if c in labels)


@static
def first_repeat(labels: str) -> tuple[int, ...]:
    pairs = ((labels.index(c), k) for k, c in enumerate(labels) if labels.index(c) < k)
    return next(pairs, ())


def with_distinct_labels(a: Array, labels: str) -> tuple[Array, str]:
    for _ in range(len(labels)):
        pair = first_repeat(labels)
        if len(pair) > 0:
            i, j = pair
            if a.shape[i] != a.shape[j]:
                raise ValueError(f"the axes of a repeated subscript differ in shape {a.shape}")
            a = diagonal_view(a, 0, i, j, False)
            labels = labels[:i] + labels[i + 1 : j] + labels[j + 1 :] + labels[i]
    return a, labels


def summed_to(a: Array, labels: str, wanted: str) -> tuple[Array, str]:
    axes = positions(without(labels, wanted), labels)
    if len(axes) > 0:
        a = np.asarray(np.any(a, axes) if a.dtype.kind == "b" else np.sum(a, axes, a.dtype))
    return a, among(labels, wanted)


def aligned(a: Array, labels: str, order: str) -> Array:
    """Return a view with an axis for each label in `order`, of extent 1 where `a` has none."""
    index = [slice(None) if order[k] in labels else None for k in range(len(order))]
    return a.transpose(positions(order, labels))[(*index, ...)]


def contracted(a: Array, a_labels: str, b: Array, b_labels: str, wanted: str) -> tuple[Array, str]:
    a, a_labels = summed_to(a, a_labels, wanted + b_labels)
    b, b_labels = summed_to(b, b_labels, wanted + a_labels)
    shared = among(a_labels, b_labels)
    batch, summed = among(shared, wanted), without(shared, wanted)
    rows, columns = without(a_labels, shared), without(b_labels, shared)
    if summed == "" or rows == "" or columns == "":
        order = batch + rows + columns + summed
        terms = np.asarray(aligned(a, a_labels, order) * aligned(b, b_labels, order))
        return summed_to(terms, order, wanted)
    a = aligned(a, a_labels, batch + rows + summed)
    b = aligned(b, b_labels, batch + summed + columns)
    split, a_split, b_split = len(batch), len(batch + rows), len(batch + summed)
    # A summed axis of extent 1 stretches, as any other does.
    depths = [n if m == 1 else m for m, n in zip(a.shape[a_split:], b.shape[split:b_split])]
    heights, widths = a.shape[split:a_split], b.shape[b_split:]
    a = np.broadcast_to(a, (*a.shape[:a_split], *depths))
    b = np.broadcast_to(b, (*b.shape[:split], *depths, *widths))
    left = a.reshape((*a.shape[:split], product(heights), product(depths)))
    right = b.reshape((*b.shape[:split], product(depths), product(widths)))
    result = left @ right
    return result.reshape((*result.shape[:split], *heights, *widths)), batch + rows + columns


@static
def needed_after(step: int, inputs: tuple[str, ...], output: str) -> str:
    return "".join(inputs[step + 1 :]) + output


@implements(np.einsum)
def einsum(
    subscripts: str, *operands: Array, out: Array = None, dtype: Any = None, optimize: Any = False
) -> Array:
    """The operands are contracted from left to right, whatever `optimize` says."""
    arrays = [np.asarray(operand) for operand in operands]
    inputs, output = parse(subscripts, [a.ndim for a in arrays])
    dtype = np.result_type(*arrays) if dtype is None else np.dtype(dtype)
    if not all(np.can_cast(a.dtype, dtype) for a in arrays):
        raise TypeError(f"an operand of np.einsum cannot be cast safely to {dtype}")
    arrays = [a if a.dtype == dtype else a.astype(dtype) for a in arrays]
    result, labels = with_distinct_labels(arrays[0], inputs[0])
    for k in range(1, len(arrays)):
        b, b_labels = with_distinct_labels(arrays[k], inputs[k])
        result, labels = contracted(result, labels, b, b_labels, needed_after(k, inputs, output))
    result, labels = summed_to(result, labels, output)
    result = aligned(result, labels, output)
    if out is None:
        return result[()] if output == "" else result
    out[...] = result
    return out
