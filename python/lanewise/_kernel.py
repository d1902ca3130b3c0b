"""The `kernel` decorator. Calls go straight to C++."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, overload

from lanewise import _core, _runtime, _shipping
from lanewise._lang.definition import Definition
from lanewise._lang.roles import F

P = ParamSpec("P")
Q = ParamSpec("Q")
R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)


class Kernel(Protocol[P, R_co]):
    """What `lw.kernel` returns, as type checkers see it."""

    __name__: str

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...

    @overload
    def __get__(self, instance: None, owner: type, /) -> Kernel[P, R_co]: ...
    @overload
    def __get__(
        self: Kernel[Concatenate[Any, Q], R], instance: object, owner: type, /
    ) -> Kernel[Q, R]: ...

    def grad(self, *args: P.args, **kwargs: P.kwargs) -> None:
        """Add to the `.grad` of each array that the kernel reads, from those that it writes."""

    def report(self) -> str:
        """Describe each compiled specialisation: the lanes chosen for its loops, and why."""


@overload
def kernel(function: Callable[P, R], /) -> Kernel[P, R]: ...
@overload
def kernel(
    *, fastcache: bool = False, pure: bool = False, graph: bool = False, gpu_graph: bool = False
) -> Callable[[Callable[P, R]], Kernel[P, R]]: ...
def kernel(
    function: Callable[..., Any] | None = None,
    /,
    *,
    fastcache: bool = False,
    pure: bool = False,
    graph: bool = False,
    gpu_graph: bool = False,
) -> Any:
    """Make a function into a kernel, whose outermost loops run in parallel.

    It compiles when it is first called with each combination of array types and template
    arguments. Globals and closure values are read then, and frozen.

    Args:
        function: Every parameter needs an annotation, and so does the result if there is one.
        fastcache: Accepted for Quadrants programs. It restricts nothing.
        pure: The same.
        graph: Accepted too. Any kernel is one launch, and may use `lw.graph.do_while`.
        gpu_graph: The same.

    Example:
        >>> @lw.kernel
        ... def total(x: lw.types.ndarray()) -> int:
        ...     result = 0
        ...     for i in x:
        ...         result += x[i]
        ...     return result
        >>> total(np.arange(5, dtype=np.int32))
        10
    """
    if function is None:
        return kernel
    if isinstance(function, (staticmethod, classmethod)):
        raise TypeError(f"put @{type(function).__name__} above @lw.kernel, not below it")
    definition = Definition(function)
    if definition.class_name and definition.first_parameter not in function.__annotations__:
        definition.is_method = True
    compiled: Any = _core.make_kernel(definition)
    functools.update_wrapper(compiled, function)
    compiled.fn = definition.function
    compiled.grad = functools.partial(_reverse, compiled)
    return compiled


_shipping.register(_core.Kernel, lambda _: kernel)


def pure(function: F) -> F:
    """Return a kernel, or the function of one, as it is: caching needs no promise."""
    return function


def _reverse(compiled: Any, /, *args: Any, **kwargs: Any) -> None:
    receiving(_core.Call.reverse, compiled, *args, **kwargs)


def receiving(
    receiver: Callable[[_core.Call], R], compiled: Any, /, *args: Any, **kwargs: Any
) -> R:
    """Return what `receiver` makes of a call to a kernel, which is not launched."""
    _runtime.require_compiler("gradients")
    outer = _core.intercept(receiver)
    try:
        result: R = compiled(*args, **kwargs)
    finally:
        _core.intercept(outer)
    return result


class BoundKernel(functools.partial[Any]):
    """A kernel that was read from an instance. It is like a method, and has `grad` too."""

    __slots__ = ()

    @property
    def __self__(self) -> Any:
        return self.args[0]

    @property
    def __func__(self) -> Any:
        return self.func

    def grad(self, *args: Any, **kwargs: Any) -> None:
        _reverse(self, *args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        if name == "__wrapped__":  # Following it would put `self` back in the signature.
            raise AttributeError(name)
        return getattr(self.func, name)

    def __eq__(self, other: object) -> bool:
        is_bound = isinstance(other, BoundKernel)
        return is_bound and self.func is other.func and self.args[0] is other.args[0]  # type: ignore[attr-defined]

    def __hash__(self) -> int:
        return hash((self.func, id(self.args[0])))

    def __reduce__(self) -> Any:
        return getattr, (self.args[0], self.__name__)
