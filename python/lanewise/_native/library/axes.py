"""What the library's functions share for working along an axis."""

from typing import Any, TypeAlias

import numpy as np

from lanewise._native.core.shapes import axis_of

# Inside a native function these are the compiler's values, whose types only it knows.
Array: TypeAlias = Any
Scalar: TypeAlias = Any
Axes: TypeAlias = Any
Flag: TypeAlias = Any


def along(axis: int, index: Any) -> tuple[Any, ...]:
    """Return the subscript that applies `index` to `axis`."""
    return (*[slice(None) for _ in range(axis)], index)


def pointing(line: Array, axis: int, ndim: int) -> Array:
    """Return a view of `line` that lies along one of `ndim` axes."""
    return line[tuple([slice(None) if k == axis else None for k in range(ndim)])]


def replaced(shape: tuple[int, ...], axis: int, extent: int) -> tuple[int, ...]:
    return (*shape[:axis], extent, *shape[axis + 1 :])


def with_axis(a: Array, axis: int | None) -> tuple[Array, int]:
    """Return an array and one of its axes, where None asks for the array flattened."""
    if axis is None:
        return np.reshape(a, -1), 0
    a = np.asarray(a)
    return a, axis_of(axis, a.ndim)
