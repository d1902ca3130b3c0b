"""A decorated function, as the front end sees it."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any, cast, overload

from lanewise import _core, _shipping
from lanewise._errors import LanewiseSyntaxError
from lanewise._lang import signature, source
from lanewise._lang.roles import IN_PLAIN_KERNEL, F, trace
from lanewise._once import once


class Definition(_shipping.Shippable):
    """A function with its source and annotations. Nothing is parsed until it is compiled."""

    def __init__(self, function: Callable[..., Any]) -> None:
        function = inspect.unwrap(function)
        if not isinstance(function, FunctionType):
            raise TypeError(f"a kernel or func is made from a function, not from {function!r}")
        self.function = function
        self.is_real = False
        self.requires_top_level = False
        code = function.__code__
        self.first_parameter = code.co_varnames[0] if code.co_argcount else None
        owner = function.__qualname__.rpartition(".")[0].rpartition(".")[2]
        self.class_name = "" if owner == "<locals>" else owner
        self.is_method = self.first_parameter in ("self", "cls")
        self.location = f"{function.__code__.co_filename}:{function.__code__.co_firstlineno}"
        self.enclosing_names = signature.names_for_annotations(function)
        # The file may be edited or removed before the first call.
        self._lines = source.file_lines(function)

    @once
    def source(self) -> source.Source:
        parsed = source.parse(self.function, self._lines)
        if self.class_name and any("__" in line for line in parsed.lines):
            source.mangle_private_names(parsed.tree, self.class_name)
        return parsed

    @once
    def written_annotations(self) -> dict[str, Any]:
        """The annotations as objects, even if they are postponed."""
        written = self.function.__annotations__
        return {name: signature.evaluate(self, name, given) for name, given in written.items()}

    def annotations(self) -> dict[str, Any]:
        """Return the annotations that mean something to a kernel, under the current defaults.

        That of "return" may be a tuple of types, or None.
        """
        return signature.resolve_annotations(self)

    def kernel_parameters(self) -> tuple[signature.Parameter, ...]:
        """Check the signature as a kernel's, and resolve it under the current defaults."""
        return signature.typed_parameters(self, "kernel")

    def check_as_real(self) -> None:
        """Check that the annotations fix every type, as a real_func's must."""
        signature.typed_parameters(self, "real_func")


@functools.cache
def library_definition(function: FunctionType) -> Definition:
    """Return the definition of a function of the standard library."""
    return Definition(function)


class Func:
    """What `lw.func` makes of a function."""

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self._func_definition = Definition(function)
        self.fn = self._func_definition.function
        self._func_definition.owner_attribute = "_func_definition"

    def __set_name__(self, owner: type, name: str) -> None:
        self._func_definition.is_method = True

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if _core.is_tracing():
            return trace(self, *args, **kwargs)
        if IN_PLAIN_KERNEL.get():
            from lanewise._plain.calls import call_func

            return call_func(self._func_definition, args, kwargs)
        name = self._func_definition.function.__name__
        raise LanewiseSyntaxError(f"'{name}' is a func, so only a kernel or a func can call it")


@overload
def func(function: F, /) -> F: ...
@overload
def func(*, requires_top_level: bool = False) -> Callable[[F], F]: ...
def func(function: Any = None, /, *, requires_top_level: bool = False) -> Any:
    """Make a function that kernels can call. It is typed for each call, and inlined.

    Arguments are copies, cast if the parameter has a scalar type. A `lw.template()` parameter binds
    by reference, and keeps a constant static.

    Args:
        function: The body.
        requires_top_level: Whether to refuse a call under a runtime `if` or loop, where the func's
            own loops would not be parallel.
    """
    if function is None:
        return functools.partial(func, requires_top_level=requires_top_level)
    made = Func(function)
    made._func_definition.requires_top_level = requires_top_level
    return made


def real_func(function: F) -> F:
    """Make a func that may call itself, with a depth that is known only at run time.

    Every parameter and the result need an annotation, to which values are cast; `lw.ref(T)` passes
    a variable or element by reference. Its loops are serial. Recursion that is too deep for the
    stack makes the kernel raise `RecursionError`.

    Example:
        >>> @lw.real_func
        ... def gcd(a: lw.i32, b: lw.i32) -> lw.i32:
        ...     return a if b == 0 else gcd(b, a % b)
    """
    made = Func(function)
    made._func_definition.is_real = True
    return cast(F, made)


class PyFunc(Func):
    """What `lw.pyfunc` makes of a function."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if _core.is_tracing() or IN_PLAIN_KERNEL.get():
            return super().__call__(*args, **kwargs)
        return self._func_definition.function(*args, **kwargs)


def pyfunc(function: F) -> F:
    """Make a func that Python can call too. There it runs as it is, with Python's arithmetic.

    Example:
        >>> @lw.pyfunc
        ... def hypot(a, b):
        ...     return lw.sqrt(a * a + b * b)
        >>> hypot(3, 4)
        5.0
    """
    return cast(F, PyFunc(function))


_shipping.register(Func, type)
_shipping.register(PyFunc, type)
