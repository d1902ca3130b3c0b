"""What the annotations of a kernel or func mean, and whether they are enough."""

from __future__ import annotations
import __future__

import dataclasses
import inspect
import re
import sys
import typing
from types import FrameType, FunctionType, ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from lanewise._errors import LanewiseNameError, LanewiseSyntaxError
from lanewise._lang import dtypes
from lanewise._lang.annotations import NdarrayType, Ref, RuntimeTyped, Template, TensorType
from lanewise._lang.dtypes import DType
from lanewise._lang.matrix import MatrixType
from lanewise._lang.struct import StructType

if TYPE_CHECKING:
    from lanewise._lang.definition import Definition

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


def names_for_annotations(function: FunctionType) -> dict[str, Any]:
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


def evaluate(definition: Definition, name: str, annotation: Any) -> Any:
    """Return an annotation as an object, even if it is written as a string."""
    # Postponing a quoted annotation quotes it twice.
    for _ in range(2):
        if isinstance(annotation, str):
            try:
                annotation = eval(
                    annotation, definition.function.__globals__, definition.enclosing_names
                )
            except Exception as error:
                kind = LanewiseNameError if isinstance(error, NameError) else LanewiseSyntaxError
                message = f"cannot evaluate the annotation of '{name}': {error}"
                raise _error(definition, name, message, kind) from None
    return annotation


def resolve_annotations(definition: Definition) -> dict[str, Any]:
    """Return what each of a function's annotations means. A method's `self` is a template."""
    written, first = definition.written_annotations, definition.first_parameter
    resolved = {name: _resolve(definition, name, given) for name, given in written.items()}
    if definition.is_method and first and resolved.get(first) is None:
        resolved[first] = Template()
    return resolved


def _resolve(definition: Definition, name: str, annotation: Any) -> Any:
    if name == "return" and typing.get_origin(annotation) is tuple:
        annotation = typing.get_args(annotation)
    if name == "return" and isinstance(annotation, (tuple, list)):
        return tuple(
            _resolve(definition, name, evaluate(definition, name, item)) for item in annotation
        )
    return resolve_annotation(annotation)


def typed_parameters(definition: Definition, noun: str) -> tuple[Parameter, ...]:
    """Check that the annotations fix every type. `noun` is what errors call the function."""
    annotations = resolve_annotations(definition)
    parameters = []
    for name, given in inspect.signature(definition.function).parameters.items():
        annotation = annotations.get(name)
        if given.kind in (given.VAR_POSITIONAL, given.VAR_KEYWORD):
            raise _error(definition, name, f"a {noun} cannot take *args or **kwargs")
        if annotation is None or (isinstance(annotation, Ref) and not definition.is_real):
            fault = "an invalid annotation" if name in annotations else "no annotation"
            raise _error(
                definition,
                name,
                f"{noun} parameter '{name}' has {fault}",
                advice="use a type such as lw.f32, or lw.types.ndarray(), or lw.template()",
            )
        if isinstance(annotation, MatrixType) and annotation.dtype is None:
            raise _error(definition, name, f"the type of {noun} parameter '{name}' needs a dtype")
        is_keyword_only = given.kind is given.KEYWORD_ONLY
        parameters.append(Parameter(name, is_keyword_only, given.default, annotation))
    if definition.written_annotations.get("return") is not None:
        result = annotations["return"]
        items = result if isinstance(result, tuple) else (result,)
        if not all(isinstance(item, _VALUE_TYPES) for item in items):
            message = f"a {noun} returns a scalar, a vector, a matrix, a struct or a tuple of these"
            raise _error(definition, "return", message)
        if definition.is_real and any(isinstance(t, MatrixType) and t.dtype is None for t in items):
            raise _error(definition, "return", "the type that a real_func returns needs a dtype")
    return tuple(parameters)


def _error(
    definition: Definition,
    name: str,
    message: str,
    kind: type[Exception] = LanewiseSyntaxError,
    advice: str = "",
) -> Exception:
    """Return an error that points at a parameter, or at the result for "return"."""
    tree, path, first_line, lines, line_offset = definition.source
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
