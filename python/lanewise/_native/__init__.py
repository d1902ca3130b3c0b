"""The `native` decorator. Calls go straight to C++; the rest is imported at the first of them."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, overload

from lanewise import _core, _shipping
from lanewise._native.definition import Definition

P = ParamSpec("P")
Q = ParamSpec("Q")
R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)

TARGETS = (None, "none", "sequential", "openmp", "cuda")


class NativeFunction(Protocol[P, R_co]):
    """What `lw.native` returns, as type checkers see it."""

    __name__: str

    @property
    def py_func(self) -> Callable[P, R_co]:
        """The function as it was written."""

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...

    @overload
    def __get__(self, instance: None, owner: type, /) -> NativeFunction[P, R_co]: ...
    @overload
    def __get__(
        self: NativeFunction[Concatenate[Any, Q], R], instance: object, owner: type, /
    ) -> NativeFunction[Q, R]: ...

    def compile(self, *args: P.args, **kwargs: P.kwargs) -> NativeFunction[P, R_co]:
        """Compile for these arguments without running, and return the function."""

    def get_return_shape(self, *args: P.args, **kwargs: P.kwargs) -> Any:
        """Return the shapes of the results for these arguments, without running."""

    def report(self) -> str:
        """Describe what was fused, vectorised, threaded or sent to BLAS, and why not."""


@overload
def native(
    function: Callable[P, R],
    /,
    *,
    target: str | None = None,
    symbolic_shapes: bool = True,
    fp_contract: bool = False,
    approximate_math: bool = False,
    category: object = None,
) -> NativeFunction[P, R]: ...
@overload
def native(
    *,
    target: str | None = None,
    symbolic_shapes: bool = True,
    fp_contract: bool = False,
    approximate_math: bool = False,
    category: object = None,
) -> Callable[[Callable[P, R]], NativeFunction[P, R]]: ...
def native(
    function: Callable[..., Any] | None = None,
    /,
    *,
    target: str | None = None,
    symbolic_shapes: bool = True,
    fp_contract: bool = False,
    approximate_math: bool = False,
    category: object = None,
) -> Any:
    """Compile a plain NumPy function, keeping its values, dtypes, side effects and exceptions.

    It compiles when it is first called with each combination of dtypes and ranks. What cannot be
    compiled is an error that names the line. See docs/native.md.

    Args:
        function: Needs no annotations.
        target: ``"openmp"`` for threads and SIMD lanes, ``"sequential"`` for lanes on one thread,
            ``"none"`` for no optimisation, or ``"cuda"``. By default, it runs where its arrays are.
        symbolic_shapes: If false, extents are compiled in, and each shape compiles anew.
        fp_contract: Whether a multiply and an add may be fused.
        approximate_math: Whether floats may be reordered and approximated.
        category: Accepted for docc programs. It has no effect.

    Raises:
        ValueError: If the target is unknown.

    Example:
        >>> import numpy as np
        >>> @lw.native
        ... def rms(x):
        ...     return np.sqrt(np.mean(x**2))
        >>> float(rms(np.array([1.0, -1.0])))
        1.0
    """
    if target not in TARGETS:
        raise ValueError(f"target must be one of {TARGETS[1:]}, not {target!r}")

    def decorate(function: Callable[..., Any]) -> Any:
        if isinstance(function, _core.NativeFunction):
            function = function.py_func  # type: ignore[attr-defined]
        definition = Definition(function)
        code = definition.function.__code__
        is_plain = not code.co_kwonlyargcount and not code.co_flags & (
            inspect.CO_VARARGS | inspect.CO_VARKEYWORDS
        )
        compiled: Any = _core.make_native(
            definition,
            definition.bind,
            code.co_argcount if is_plain else -1,
            TARGETS.index(target),
            bool(symbolic_shapes),
            bool(fp_contract),
            bool(approximate_math),
        )
        functools.update_wrapper(compiled, function)
        compiled.py_func = function
        compiled._decorator = functools.partial(
            native,
            target=target,
            symbolic_shapes=symbolic_shapes,
            fp_contract=fp_contract,
            approximate_math=approximate_math,
        )
        return compiled

    return decorate if function is None else decorate(function)


_shipping.register(_core.NativeFunction, lambda compiled: compiled._decorator)
