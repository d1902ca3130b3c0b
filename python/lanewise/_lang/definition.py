"""A decorated function, as the front end sees it."""

from __future__ import annotations
import __future__

import ast
import dataclasses
import functools
import inspect
import re
import sys
import typing
from collections.abc import Callable
from types import FrameType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple, cast, overload

from lanewise import _core, _shipping
from lanewise._errors import LanewiseNameError, LanewiseSyntaxError
from lanewise._lang import dtypes, source
from lanewise._lang.annotations import NdarrayType, Ref, RuntimeTyped, Template, TensorType
from lanewise._lang.dtypes import DType
from lanewise._lang.matrix import MatrixType
from lanewise._lang.roles import IN_PLAIN_KERNEL, F, trace
from lanewise._lang.struct import StructType
from lanewise._once import once

_VALUE_TYPES = (DType, MatrixType, StructType)


class Parameter(NamedTuple):
    name: str
    keyword_only: bool
    default: Any
    annotation: DType | MatrixType | StructType | Template | NdarrayType | type


def resolve_annotation(annotation: Any) -> Any:
    """Return what an annotation means to a kernel under the current defaults, or None."""
    from lanewise._storage import Tensor

    if isinstance(annotation, type):
        annotation = vars(annotation).get("_annotation", annotation)
    if annotation is Template or annotation is NdarrayType:
        return annotation()
    if isinstance(annotation, (Template, NdarrayType, StructType)):
        return annotation
    if isinstance(annotation, _VALUE_TYPES) or any(annotation is t for t in (int, float, bool)):
        return dtypes.resolve(annotation)
    if isinstance(annotation, type) and issubclass(annotation, Tensor):
        return TensorType()
    is_dataclass = isinstance(annotation, type) and dataclasses.is_dataclass(annotation)
    return annotation if is_dataclass or annotation is RuntimeTyped else None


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
        self.enclosing_names = _names_for_annotations(function)
        # The file may be edited or removed before the first call.
        self._lines = source.file_lines(function)

    @once
    def source(self) -> source.Source:
        parsed = source.parse(self.function, self._lines)
        if self.class_name and any("__" in line for line in parsed.lines):
            _mangle_private_names(parsed.tree, self.class_name)
        return parsed

    @once
    def _annotations(self) -> dict[str, Any]:
        return {
            name: self._evaluate(name, written)
            for name, written in self.function.__annotations__.items()
        }

    def _evaluate(self, name: str, annotation: Any) -> Any:
        # Postponing a quoted annotation quotes it twice.
        for _ in range(2):
            if isinstance(annotation, str):
                try:
                    annotation = eval(annotation, self.function.__globals__, self.enclosing_names)
                except Exception as error:
                    kind = (
                        LanewiseNameError if isinstance(error, NameError) else LanewiseSyntaxError
                    )
                    message = f"cannot evaluate the annotation of '{name}': {error}"
                    raise self._error(name, message, kind) from None
        return annotation

    def annotations(self) -> dict[str, Any]:
        """Return the annotations that mean something to a kernel, under the current defaults.

        That of "return" may be a tuple of types, or None.
        """
        resolved = {name: self._resolve(name, given) for name, given in self._annotations.items()}
        if self.is_method and self.first_parameter and resolved.get(self.first_parameter) is None:
            resolved[self.first_parameter] = Template()
        return resolved

    def _resolve(self, name: str, annotation: Any) -> Any:
        if name == "return" and typing.get_origin(annotation) is tuple:
            annotation = typing.get_args(annotation)
        if name == "return" and isinstance(annotation, (tuple, list)):
            return tuple(self._resolve(name, self._evaluate(name, item)) for item in annotation)
        return resolve_annotation(annotation)

    def kernel_parameters(self) -> tuple[Parameter, ...]:
        """Check the signature as a kernel's, and resolve it under the current defaults."""
        return self._typed_parameters("kernel")

    def check_as_real(self) -> None:
        """Check that the annotations fix every type, as a real_func's must."""
        self._typed_parameters("real_func")

    def _typed_parameters(self, noun: str) -> tuple[Parameter, ...]:
        annotations = self.annotations()
        parameters = []
        for name, given in inspect.signature(self.function).parameters.items():
            annotation = annotations.get(name)
            if given.kind in (given.VAR_POSITIONAL, given.VAR_KEYWORD):
                raise self._error(name, f"a {noun} cannot take *args or **kwargs")
            if annotation is None or (isinstance(annotation, Ref) and not self.is_real):
                fault = "an invalid annotation" if name in annotations else "no annotation"
                raise self._error(
                    name,
                    f"{noun} parameter '{name}' has {fault}",
                    advice="use a type such as lw.f32, or lw.types.ndarray(), or lw.template()",
                )
            if isinstance(annotation, MatrixType) and annotation.dtype is None:
                raise self._error(name, f"the type of {noun} parameter '{name}' needs a dtype")
            is_keyword_only = given.kind is given.KEYWORD_ONLY
            parameters.append(Parameter(name, is_keyword_only, given.default, annotation))
        if self._annotations.get("return") is not None:
            result = annotations["return"]
            items = result if isinstance(result, tuple) else (result,)
            if not all(isinstance(item, _VALUE_TYPES) for item in items):
                message = (
                    f"a {noun} returns a scalar, a vector, a matrix, a struct or a tuple of these"
                )
                raise self._error("return", message)
            if self.is_real and any(isinstance(t, MatrixType) and t.dtype is None for t in items):
                raise self._error("return", "the type that a real_func returns needs a dtype")
        return tuple(parameters)

    def _error(
        self, name: str, message: str, kind: type[Exception] = LanewiseSyntaxError, advice: str = ""
    ) -> Exception:
        """Return an error that points at a parameter, or at the result for "return"."""
        tree, path, first_line, lines, line_offset = self.source
        given = tree.args
        every = (*given.posonlyargs, *given.args, *given.kwonlyargs, given.vararg, given.kwarg)
        node = next((arg for arg in every if arg and arg.arg == name), tree.returns or tree)
        number = node.lineno + line_offset
        line = lines[number - first_line].encode()
        stop = node.end_col_offset if node.end_lineno == node.lineno else len(line)
        before, marked = line[: node.col_offset].decode(), line[node.col_offset : stop].decode()
        return kind(
            f"{path}:{number}:{len(before) + 1}: error: {message}\n"
            f"    {line.decode().lstrip()}\n"
            f"    {' ' * len(before.lstrip())}^{'~' * (len(marked) - 1)}"
            + (f"\nhelp: {advice}" if advice else "")
        )


def _mangle_private_names(tree: ast.FunctionDef, class_name: str) -> None:
    """Rename `__x` to `_Class__x`, as Python's compiler does in a method."""
    for node in ast.walk(tree):
        field = "attr" if isinstance(node, ast.Attribute) else "id"
        name = getattr(node, field, "")
        if name.startswith("__") and not name.endswith("__"):
            setattr(node, field, sys.intern(f"_{class_name.lstrip('_')}{name}"))


def _names_for_annotations(function: FunctionType) -> dict[str, Any]:
    """Return the enclosing functions' variables that annotations may name.

    Python makes no closure cell for a name that only a string annotation uses.
    """
    code = function.__code__
    written = " ".join(text for text in function.__annotations__.values() if isinstance(text, str))
    is_postponed = code.co_flags & __future__.annotations.compiler_flag
    if "." not in function.__qualname__ or not (written or is_postponed):
        return {}
    mentioned = set(re.findall(r"\w+", written))
    names: dict[str, Any] = {}
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        is_enclosing = any(constant is code for constant in frame.f_code.co_consts)
        if is_enclosing and frame.f_locals is not frame.f_globals:
            code = frame.f_code
            for name, value in frame.f_locals.items():
                # Annotations of locals are not known yet, so every type is kept.
                if name in mentioned or isinstance(value, (*_VALUE_TYPES, type, ModuleType)):
                    names.setdefault(name, value)
        frame = frame.f_back
    return names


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
