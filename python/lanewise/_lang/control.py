"""Compile-time evaluation, and what `for` loops run over."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from lanewise._lang.host_matrix import HostMatrix
from lanewise._lang.roles import intrinsic, iterating, kernel_only, transparent


@intrinsic
def static(x: Any, *more: Any) -> Any:
    """Evaluate at compile time, by Python's rules.

    `if lw.static(c):` compiles one branch, `for k in lw.static(items):` unrolls, and
    `p = lw.static(field)` names an object without copying it. Several arguments give a tuple.
    """
    return (x, *more) if more else x


@transparent
def static_print(*values: Any, **options: Any) -> None:
    """Print when the kernel is compiled. A runtime value shows its type."""
    print(*values, **options)


@transparent
def static_assert(cond: Any, msg: Any = None) -> None:
    """Stop compilation with `msg` unless a static condition holds."""
    if not cond:
        raise AssertionError("static assertion failed" if msg is None else str(msg))


@intrinsic
def loop_config(
    *,
    block_dim: int | None = None,
    serialize: bool = False,
    parallelize: int | None = None,
    block_dim_adaptive: bool = True,
    bit_vectorize: bool = False,
    name: str | None = None,
) -> None:
    """Configure the next runtime `for` loop.

    Args:
        block_dim: The threads in a GPU block, up to 1,024. It has no effect on a CPU.
        serialize: Run the iterations in order, which allows `break`.
        parallelize: The most CPU threads to use. 1 is the same as `serialize`.
        block_dim_adaptive: Accepted as a hint.
        bit_vectorize: Accepted as a hint.
        name: Accepted as a hint.
    """
    kernel_only("loop_config")


@iterating
class ndrange:
    """A box of indices for one loop, with the last axis changing fastest.

    Args:
        *dims: For each axis, a length or a `(begin, end)` pair.
        axes: The nesting order, outermost first. It does not change which index is which.

    Example:
        >>> list(lw.ndrange(2, (3, 5)))
        [(0, 3), (0, 4), (1, 3), (1, 4)]
    """

    def __init__(self, *dims: Any, axes: Sequence[int] | None = None) -> None:
        self._bounds = tuple(map(self._pair, dims))
        order = range(len(dims))
        self._axes = tuple(order if axes is None else map(operator.index, axes))
        if sorted(self._axes) != list(order):
            raise SyntaxError(f"axes={axes!r} is not a permutation of {len(dims)} axes")

    @staticmethod
    def _pair(dim: Any) -> tuple[Any, ...]:
        pair = tuple(dim) if isinstance(dim, (tuple, list, HostMatrix)) else (0, dim)
        if len(pair) != 2:
            raise SyntaxError("each argument of ndrange is a length or a (begin, end) pair")
        if any(isinstance(bound, (float, np.floating)) for bound in pair):
            raise TypeError("the bounds of an ndrange must be integers")
        return pair

    def __iter__(self) -> Iterator[tuple[int, ...]]:
        depths = [self._axes.index(axis) for axis in range(len(self._axes))]
        for nested in itertools.product(*(range(*self._bounds[axis]) for axis in self._axes)):
            yield tuple(nested[depth] for depth in depths)

    def grouped(self) -> grouped:
        """Return `lw.grouped(self)`."""
        return grouped(self)


@transparent
class grouped:
    """The indices of an array or an `ndrange`, each as one vector.

    Example:
        >>> [I.to_list() for I in lw.grouped(lw.ndrange(1, 2))]
        [[0, 0], [0, 1]]
    """

    def __init__(self, x: Any) -> None:
        self._over = x

    def __iter__(self) -> Iterator[Any]:
        if not isinstance(self._over, ndrange):
            raise TypeError("only a kernel's runtime `for` loop can run over an array's indices")
        return (HostMatrix._view(np.array(index, np.int64)) for index in self._over)


class RuntimeRange:
    """A `range` whose bounds are not all Python integers."""

    def __init__(self, start: Any, stop: Any, step: Any, is_reversed: bool = False) -> None:
        self.start, self.stop, self.step, self.is_reversed = start, stop, step, is_reversed

    def __reversed__(self) -> RuntimeRange:
        return RuntimeRange(self.start, self.stop, self.step, not self.is_reversed)

    def __iter__(self) -> Iterator[int]:
        raise TypeError("a range can be unrolled only if its bounds are static integers")
