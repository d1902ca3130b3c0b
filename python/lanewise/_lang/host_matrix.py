"""How vectors and matrices behave in Python: as small NumPy arrays with swizzles."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from lanewise._lang.roles import intrinsic

if TYPE_CHECKING:
    from lanewise._lang.typed import MatrixBase
else:
    MatrixBase = object

Array = np.ndarray[Any, np.dtype[Any]]


def swizzle(name: str, length: int) -> list[int] | None:
    """Return the components that `name` selects from a vector, or None if it is no swizzle."""
    for letters in ("xyzw", "rgba", "stpq"):
        if 1 <= len(name) <= 4 and all(letter in letters for letter in name):
            picks = [letters.index(letter) for letter in name]
            if max(picks) >= length:
                raise AttributeError(
                    f"a vector of {length} has no component '{letters[max(picks)]}'"
                )
            return picks
    return None


def unwrap(x: Any) -> Any:
    """Return the NumPy array behind a vector or matrix, and anything else as it is."""
    return x._data if isinstance(x, HostMatrix) else x


def wrap(x: Any) -> Any:
    """Return a NumPy result as a Python number, a vector or a matrix."""
    if isinstance(x, np.ndarray) and x.ndim > 0:
        return HostMatrix._view(x)
    return x.item() if isinstance(x, (np.generic, np.ndarray)) else x


def elementwise(function: Callable[..., Any], *operands: Any) -> Any:
    """Apply a NumPy function as a kernel would: only scalars broadcast, and nothing warns."""
    arrays = [np.asarray(x) if isinstance(x, (list, tuple)) else unwrap(x) for x in operands]
    shapes = {x.shape for x in arrays if isinstance(x, np.ndarray)} - {()}
    if len(shapes) > 1:
        raise TypeError(f"shapes {' and '.join(map(str, sorted(shapes)))} do not match")
    with np.errstate(all="ignore"):
        result = function(*arrays)
    is_plain_array = shapes and not any(isinstance(x, (HostMatrix, list, tuple)) for x in operands)
    return result if is_plain_array else wrap(result)


def _is_operand(x: Any) -> bool:
    return isinstance(x, (int, float, HostMatrix, list, tuple, np.ndarray, np.generic))


def _unary(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda x: elementwise(function, x)


def _binary(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda a, b: elementwise(function, a, b) if _is_operand(b) else NotImplemented


def _both_ways(function: Callable[[Any, Any], Any]) -> tuple[Any, Any]:
    return _binary(function), _binary(lambda a, b: function(b, a))


class HostMatrix(MatrixBase):
    """The storage and operators of `Matrix`."""

    __slots__ = ("__weakref__", "_data")
    __array_priority__ = 100  # A NumPy scalar on the left defers to our reflected operators.

    _data: Array
    _classes: ClassVar[dict[int, type[Any]]] = {}  # By rank.

    @staticmethod
    def _view(data: Array) -> Any:
        """Wrap a 1-D or 2-D array with no copy, so that assignments write through."""
        matrix = object.__new__(HostMatrix._classes[data.ndim])
        object.__setattr__(matrix, "_data", data)
        return matrix

    @property
    def n(self) -> int:
        """The number of rows, or a vector's length."""
        return int(self._data.shape[0])

    @property
    def m(self) -> int:
        """The number of columns; 1 for a vector."""
        return int(self._data.shape[1]) if self._data.ndim == 2 else 1

    @property
    def ndim(self) -> int:
        """1 for a vector, 2 for a matrix."""
        return self._data.ndim

    @intrinsic
    def get_shape(self) -> tuple[int, ...]:
        """Return `(n,)` for a vector and `(n, m)` for a matrix."""
        return self._data.shape

    @intrinsic
    def fill(self, value: Any) -> None:
        """Set every component to `value`."""
        self._data[...] = unwrap(value)

    def to_list(self) -> list[Any]:
        """Return the components as a list, or a list of rows."""
        return list(self._data.tolist())

    def to_numpy(self) -> Array:
        """Return a copy of the components."""
        return self._data.copy()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self._data, dtype) if copy is False else np.array(self._data, dtype)

    def __len__(self) -> int:
        return len(self._data)

    def __iter__(self) -> Iterator[Any]:
        return map(wrap, self._data)

    def __getitem__(self, index: Any) -> Any:
        return wrap(self._data[self._subscript(index)])

    def __setitem__(self, index: Any, value: Any) -> None:
        self._data[self._subscript(index)] = unwrap(value)

    @staticmethod
    def _subscript(index: Any) -> Any:
        return tuple(index) if isinstance(index, (list, HostMatrix)) else index

    def _swizzle(self, name: str) -> int | list[int]:
        picks = swizzle(name, self.n) if name != "_data" and self.ndim == 1 else None
        if picks is None:
            raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")
        return picks[0] if len(picks) == 1 else picks

    def __getattr__(self, name: str) -> Any:
        picks = self._swizzle(name)
        return wrap(self._data[picks])

    def __setattr__(self, name: str, value: Any) -> None:
        self._data[self._swizzle(name)] = unwrap(value)

    def __reduce__(self) -> tuple[Any, ...]:
        return HostMatrix._view, (self._data.copy(),)

    def __repr__(self) -> str:
        return str(self._data)

    def __bool__(self) -> bool:
        return bool(self._data.all())

    def __matmul__(self, other: Any) -> Any:
        return wrap(self._data @ unwrap(other))

    def __rmatmul__(self, other: Any) -> Any:
        return wrap(other @ self._data)

    __neg__ = _unary(operator.neg)
    __pos__ = _unary(operator.pos)
    __abs__ = _unary(operator.abs)
    __invert__ = _unary(operator.invert)
    __add__, __radd__ = _both_ways(operator.add)
    __sub__, __rsub__ = _both_ways(operator.sub)
    __mul__, __rmul__ = _both_ways(operator.mul)
    __truediv__, __rtruediv__ = _both_ways(operator.truediv)
    __floordiv__, __rfloordiv__ = _both_ways(operator.floordiv)
    __mod__, __rmod__ = _both_ways(operator.mod)
    __pow__, __rpow__ = _both_ways(operator.pow)
    __lshift__, __rlshift__ = _both_ways(operator.lshift)
    __rshift__, __rrshift__ = _both_ways(operator.rshift)
    __and__, __rand__ = _both_ways(operator.and_)
    __or__, __ror__ = _both_ways(operator.or_)
    __xor__, __rxor__ = _both_ways(operator.xor)
    __lt__ = _binary(operator.lt)
    __le__ = _binary(operator.le)
    __gt__ = _binary(operator.gt)
    __ge__ = _binary(operator.ge)
    __eq__ = _binary(operator.eq)
    __ne__ = _binary(operator.ne)
    __hash__ = object.__hash__
