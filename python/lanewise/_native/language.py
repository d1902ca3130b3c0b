"""Everything that the dialect asks of Python, by name."""

from __future__ import annotations

import enum
import functools
import gc
import inspect
import sys
import types
import warnings
from collections.abc import Hashable
from typing import Any

import numpy as np

from lanewise import _core, _errors
from lanewise._native import core, library, registry, ufuncs  # noqa: F401
from lanewise._native.core import compressed
from lanewise._native.core.creation import cast, to_array  # noqa: F401
from lanewise._native.core.indexing import assign_in_order, get_advanced, pack, set_advanced  # noqa: F401
from lanewise._native.core.operators import (  # noqa: F401
    call_ufunc,
    find_operator,
    update_in_place,
    updated_copy,
)
from lanewise._native.core.protocols import (  # noqa: F401
    as_sequence,
    compare_identities,
    compare_objects,
    get_item,
    set_array_attribute,
    truth_of_array,
    unpack,
    unrolled,
)
from lanewise._native.definition import Definition
from lanewise._native.dtypes import (  # noqa: F401
    bits_of,
    class_of,
    code_of_constant,
    code_of_dtype,
    conversion_error,
    dtype_of,
    is_large,
    join_codes,
    name_of,
)
from lanewise._native.registry import Action
from lanewise._native.ufuncs import find_loop  # noqa: F401

_CONTAINERS = (tuple, list, dict, str, slice, range)
_MUTATORS = {"append", "extend", "insert", "pop", "remove", "reverse", "sort", "clear", "update"}
_MUTATORS |= {"setdefault", "popitem"}
# Their functions are known by name or not at all.
_OPAQUE = {"numpy", "scipy", "torch", "cupy", "jax", "ml_dtypes", *sys.stdlib_module_names}
_COMPILE_ERRORS = (
    _errors.LanewiseCompilationError,
    _errors.LanewiseSyntaxError,
    _errors.LanewiseNameError,
    _errors.LanewiseTypeError,
    _errors.LanewiseIndexError,
)

Plan = tuple[Action, Any, tuple[Any, ...]]


def _package(thing: Any) -> str:
    return (getattr(thing, "__module__", None) or "").partition(".")[0]


@functools.lru_cache(maxsize=1024)
def _definition_of(function: types.FunctionType) -> Definition:
    return Definition(function)


def _walk(function: Any, *leading: Any) -> Plan:
    return Action.WALK, _definition_of(function), leading


def dispatch(callee: Any, is_static: bool) -> Plan:
    """Return what to do about a call: the action, its target, and arguments to put first."""
    if isinstance(callee, _core.NativeFunction):
        return Action.WALK, callee._definition, ()
    if isinstance(callee, types.FunctionType) and "_nested" in vars(callee):
        return Action.WALK, vars(callee)["_nested"], ()
    owner = getattr(callee, "__self__", None)
    name = getattr(callee, "__name__", None) or type(callee).__name__
    if isinstance(owner, _CONTAINERS):
        return Action.MUTATE if name in _MUTATORS else Action.RUN, callee, ()
    if isinstance(owner, np.ufunc) and owner in ufuncs.RULES and name in registry.UFUNC_METHODS:
        return _walk(registry.UFUNC_METHODS[name], owner)
    if not isinstance(callee, Hashable) or not callable(callee):
        raise TypeError(f"'{type(callee).__name__}' object is not callable")
    if action := registry.ACTIONS.get(callee):
        return action, name if action is Action.PRIMITIVE else callee, ()
    if is_static and callee in registry.FOLDED:
        return Action.RUN, callee, ()
    if callee in ufuncs.RULES:
        return _walk(call_ufunc, callee)
    if function := registry.implementation_of(callee):
        return _walk(function)
    if isinstance(callee, type) and issubclass(callee, np.generic):
        return _walk(cast, callee)
    if isinstance(callee, type) and issubclass(callee, tuple):
        return Action.RUN, callee, ()
    is_users = _package(callee) not in _OPAQUE or _package(callee) in ("__main__", "test")
    if isinstance(callee, types.FunctionType) and is_users:
        return _walk(callee)
    package = "numpy" if isinstance(callee, np.ufunc) else getattr(callee, "__module__", None)
    prefix = f"{package}." if package and package != "builtins" else ""
    return Action.REFUSE, f"calling {prefix}{getattr(callee, '__qualname__', name)}", ()


def find_array_attribute(name: str) -> Any:
    return registry.ARRAY_ATTRIBUTES.get(name)


def find_member(instance: Any, name: str) -> tuple[Any, bool] | None:
    """Return a method or a property's getter, and whether it is the latter; None for data."""
    if compressed.is_sparse(type(instance)) and name in compressed.PROPERTIES:
        return compressed.PROPERTIES[name], True
    found = inspect.getattr_static(type(instance), name, None)
    if isinstance(found, property):
        return found.fget, True
    is_method = isinstance(found, (types.FunctionType, _core.NativeFunction))
    return (found, False) if is_method and name not in getattr(instance, "__dict__", ()) else None


def check_assignable(instance: Any, name: str) -> None:
    """Raise unless setting the attribute after the call does what setting it at once would."""
    kind = type(instance)
    found = inspect.getattr_static(kind, name, None)
    if getattr(getattr(kind, "__dataclass_params__", None), "frozen", False):
        setattr(instance, name, None)  # It raises the dataclass's own error.
    if isinstance(found, property) or isinstance(kind.__setattr__, types.FunctionType):
        raise TypeError(f"assigning '{name}' runs a setter, which a native function cannot do")
    if not hasattr(instance, "__dict__") and not isinstance(found, types.MemberDescriptorType):
        raise AttributeError(f"'{kind.__name__}' object has no attribute '{name}'")


def check_element_value(ndim: int) -> None:
    """Raise if this version of NumPy refuses to store an array of this rank as one element."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        np.zeros(1)[0] = np.zeros((1,) * ndim)


def is_captured(value: Any) -> bool:
    """Return whether a global is an object whose attributes each call must read afresh."""
    if isinstance(value, types.SimpleNamespace):
        return True
    if isinstance(value, (type, enum.Enum, types.ModuleType, np.generic, *_CONTAINERS)):
        return False
    package = _package(type(value))
    return package in ("torch", "cupy", "__main__", "argparse") or package not in {
        *_OPAQUE,
        "lanewise",
    }


def holds(holder: Any, container: Any, depth: int = 4) -> bool:
    items = holder.values() if isinstance(holder, dict) else holder
    return any(
        item is container
        or (depth and isinstance(item, (tuple, list, dict)) and holds(item, container, depth - 1))
        for item in items
    )


def lists_in(holder: Any, depth: int = 4) -> list[list[Any]]:
    """Return the lists within a container. A dict's are found as its entries are read."""
    found = [item for item in holder if isinstance(item, list)]
    inner = [item for item in holder if isinstance(item, (tuple, list))] if depth else []
    return found + [own for item in inner for own in lists_in(item, depth - 1)]


def is_shared(container: Any, function: types.FunctionType, arguments: list[Any]) -> bool:
    """Return whether a list or dict is in an argument, a default, a global or a closure."""
    cells = inspect.getclosurevars(function)
    defaults = (function.__defaults__, function.__kwdefaults__)
    return holds((dict(cells.globals), dict(cells.nonlocals), defaults, arguments), container)


def watched_names(holder: Any, name: str) -> dict[str, Any] | None:
    """Return the dict in which a rebinding of a module's or a class's attribute would show."""
    if isinstance(holder, type) and _package(holder) not in _OPAQUE - {"__main__"}:
        names = gc.get_referents(vars(holder))[0]  # The dict behind the proxy.
        return names if name in names and names[name] is getattr(holder, name) else None
    is_users = isinstance(holder, types.ModuleType) and holder.__name__.split(".")[0] not in _OPAQUE
    return vars(holder) if is_users and name in vars(holder) else None


def sequence_like(model: Any, items: list[Any]) -> Any:
    if hasattr(model, "_fields"):
        return type(model)(*items)
    return items if isinstance(model, list) else tuple(items)


def is_returnable(value: Any) -> bool:
    constants = (int, float, complex, str, np.generic, np.ndarray, np.dtype, type, enum.Enum)
    return value is None or isinstance(value, constants)


@functools.cache
def _blend(kind: Any, cause: Any) -> Any:
    plain = {"__init__": Exception.__init__, "__str__": Exception.__str__}
    try:
        return type(kind.__name__, (kind, cause), {"__module__": kind.__module__, **plain})
    except TypeError:
        return kind


def compile_error(text: str, kind: int, cause: Any) -> Any:
    """Return a compile error that is also of the class that NumPy would raise."""
    chosen: Any = _COMPILE_ERRORS[kind]
    if cause is not None and issubclass(cause, TypeError):
        chosen = _errors.LanewiseTypeError
    elif cause is not None and not issubclass(chosen, cause):
        chosen = _blend(chosen, cause)
    return chosen(text)
