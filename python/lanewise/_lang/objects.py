"""Python objects that hold a kernel's data: dataclasses, and `data_oriented` classes."""

from __future__ import annotations

import dataclasses
import sys
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, overload

from lanewise._errors import LanewiseNameError
from lanewise._lang import helpers
from lanewise._lang.annotations import NdarrayType, RuntimeTyped, Template, TensorType
from lanewise._lang.signature import resolve_annotation
from lanewise._lang.struct import Record, StructType

C = TypeVar("C", bound=type)


@overload
def data_oriented(cls: C, /) -> C: ...
@overload
def data_oriented(*, template_primitives: bool = True) -> Callable[[C], C]: ...
def data_oriented(cls: Any = None, /, *, template_primitives: bool = True) -> Any:
    """Mark a class whose methods are kernels and funcs, with `self` as a template.

    Attributes are read when a kernel is compiled for an instance, except for ndarrays, which are
    read at each call. Instances whose attributes have the same types and values share machine code.

    Args:
        cls: The class.
        template_primitives: If false, `int`, `float` and `bool` attributes are read at each call
            too, so they are not static.

    Example:
        >>> @lw.data_oriented
        ... class Counter:
        ...     def __init__(self):
        ...         self.count = lw.field(int, shape=())
        ...
        ...     @lw.kernel
        ...     def tick(self) -> int:
        ...         self.count[None] += 1
        ...         return self.count[None]
        >>> Counter().tick()
        1
    """

    def mark(marked: Any) -> Any:
        if not isinstance(marked, type):
            raise TypeError(f"lw.data_oriented decorates a class, not {marked!r}")
        marked._data_oriented = True  # type: ignore[attr-defined]
        marked._template_primitives = template_primitives  # type: ignore[attr-defined]
        return marked

    return mark if cls is None else mark(cls)


class Argument:
    """What a kernel holds in place of a dataclass, whose members only the front end may read."""

    __slots__ = ("__weakref__", "_path")

    def __init__(self, path: str) -> None:
        self._path = path

    __getattr__ = helpers.get_attribute

    def __repr__(self) -> str:
        return f"<the argument {self._path}>"


def member_annotation(holder: Any, annotation: Any, name: str) -> Any:
    """Return the annotation of a member of an argument, or None if it has no such member."""
    if isinstance(annotation, StructType):
        if name not in (holder._members if isinstance(holder, Record) else holder):
            raise TypeError(f"an argument of type {annotation!r} lacks the member '{name}'")
        return resolve_annotation(annotation.members[name])
    if isinstance(holder, Record):
        if isinstance(annotation, TensorType):
            return annotation
        if not isinstance(annotation, NdarrayType):
            return NdarrayType()
        annotation._check_structs(holder._type)
        return NdarrayType(ndim=annotation.ndim, boundary=annotation.boundary)
    declared = type(holder).__dataclass_fields__.get(name)
    if declared is None:
        return None
    written = declared.type
    if annotation is RuntimeTyped:
        return annotation_from(getattr(holder, name), resolve_annotation(written))
    if isinstance(written, str):
        owner = next(
            c for c in type(holder).__mro__ if name in vars(c).get("__annotations__", [name])
        )
        # A postponed annotation may name a class that is local to a function, such as its value's.
        kind = type(getattr(holder, name))
        module = getattr(sys.modules.get(owner.__module__), "__dict__", {})
        try:
            written = eval(written, module, {kind.__name__: kind})
        except NameError as error:
            raise LanewiseNameError(
                f"cannot evaluate the annotation of {owner.__name__}.{name}: {error}"
            ) from None
    return resolve_annotation(written) or Template()


def annotation_from(value: Any, declared: Any) -> Any:
    """Return the annotation of a member of a `RuntimeTyped` argument."""
    if _is_holder(value) and not hasattr(value, "_data_oriented"):
        return RuntimeTyped
    if declared is not None:
        return declared
    if hasattr(value, "__dlpack__"):
        return TensorType()
    return resolve_annotation(type(value)) if type(value) in (bool, int, float) else Template()


def _is_ndarray(value: Any) -> bool:
    from lanewise._storage import Ndarray, StructNdarray, Tensor

    storage = value._unwrap() if isinstance(value, Tensor) else value
    return isinstance(storage, (Ndarray, StructNdarray))


def _is_holder(value: Any) -> bool:
    return any(hasattr(type(value), k) for k in ("_data_oriented", "__dataclass_fields__"))


def attribute_annotation(holder: Any, value: Any) -> Any:
    """Return how each call passes an attribute of a template, or None if it is frozen."""
    if _is_ndarray(value):
        return NdarrayType()
    if isinstance(value, (bool, int, float)):
        is_frozen = getattr(type(holder), "_template_primitives", True)
        return None if is_frozen else resolve_annotation(type(value))
    return Template() if _is_holder(value) else None


def _ndarrays_in(value: Any, path: tuple[Any, ...], seen: set[int]) -> Iterator[Any]:
    """Yield the path to each ndarray in containers and in objects that hold data, and the array."""
    if isinstance(value, (int, float, str)) or id(value) in seen:
        return
    if _is_ndarray(value):
        yield from (path, value)
        return
    seen.add(id(value))
    items: Any = ()
    if isinstance(value, (list, tuple)):
        items = enumerate(value)
    elif isinstance(value, dict):
        items = value.items()
    elif _is_holder(value):
        items = getattr(value, "__dict__", {}).items()
    for key, item in items:
        yield from _ndarrays_in(item, (*path, key), seen)


@dataclasses.dataclass(frozen=True)
class Watch:
    """Finds the ndarrays under an attribute, which a kernel captures and each call looks for.

    Attributes:
        name: The attribute.
        identity: That of `holder`, which may have its own idea of equality.
        holder: The object that has the attribute, or None if each call brings it.
    """

    name: str
    identity: int
    holder: Any = dataclasses.field(compare=False)

    def __call__(self, given: Any) -> tuple[Any, ...]:
        holder = given if self.holder is None else self.holder
        return tuple(_ndarrays_in(getattr(holder, self.name), (), {id(holder)}))


def watch_for(holder: Any, name: str, is_given: bool, watched: set[Any]) -> Watch | None:
    """Return a watch on an attribute, unless it has no ndarray or `watched` covers it already."""
    place = (id(holder), name)
    value = getattr(holder, "__dict__", {}).get(name, getattr(type(holder), name, None))
    if id(holder) in watched or place in watched or _is_holder(value):
        return None
    watched.add(place)
    seen = {id(holder)}
    if not list(_ndarrays_in(value, (), seen)):
        return None
    watched |= seen - {id(holder)}
    return Watch(name, 0, None) if is_given else Watch(name, id(holder), holder)
