"""Pickles kernels, funcs and native functions, so that other processes can run them.

One that its module exports goes by name. Any other goes as its plain function, which is left to the
pickler: `pickle` finds it again under `__main__`, and cloudpickle sends its code and what it uses.
"""

from __future__ import annotations

import ast
import copyreg
import functools
import re
import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any

from lanewise._once import once

# What a definition learns other than from its function.
_CARRIED = ("_lines", "is_method", "is_real", "requires_top_level")


class Shippable:
    """What the definitions of both dialects have."""

    function: Any
    owner_attribute = "_definition"
    """The attribute of the decorated object that holds this."""

    @once
    def twin(self) -> FunctionType:
        """A copy of the function, with a name that leads to it and not to the decorated object."""
        own = self.function
        twin = FunctionType(own.__code__, own.__globals__, None, own.__defaults__, own.__closure__)
        functools.update_wrapper(twin, own)
        vars(twin).pop("__wrapped__")
        twin.__kwdefaults__ = own.__kwdefaults__
        twin.__qualname__ += f".{self.owner_attribute}.twin"
        # The code does not mention what only annotations name, so cloudpickle would leave it out.
        tree = self.source.tree  # type: ignore[attr-defined]
        written = [getattr(n, f, None) for n in ast.walk(tree) for f in ("annotation", "returns")]
        words = re.findall(r"\w+", " ".join(map(ast.unparse, filter(None, written))))
        visible = own.__globals__ | self.enclosing_names
        vars(twin)["_enclosing_names"] = {word: visible[word] for word in words if word in visible}
        return twin

    @once
    def enclosing_names(self) -> dict[str, Any]:
        """Those that came with a twin. A recursive func is made before they have arrived."""
        return dict(vars(self.function)["_enclosing_names"])


def register(kind: type, decorator_of: Callable[[Any], Callable[..., Any]]) -> None:
    """Make a type picklable. `decorator_of` gives what makes such an object from a function."""

    def reduce(decorated: Any) -> Any:
        definition = _definition_of(decorated)
        module, name = definition.function.__module__, definition.function.__qualname__
        if module not in ("__main__", "__mp_main__") and _look_up(module, name) is decorated:
            return name
        carried = {key: value for key, value in vars(definition).items() if key in _CARRIED}
        return _restore, (decorator_of(decorated), definition.twin, module, name, carried)

    copyreg.pickle(kind, reduce)


def _restore(
    decorator: Any, function: FunctionType, module: str, name: str, carried: dict[str, Any]
) -> Any:
    known = _look_up(module, name)
    if vars(_definition_of(known) or Shippable()).get("twin") is function:
        return known
    function.__qualname__ = name
    decorated = decorator(function)
    vars(_definition_of(decorated)).update(carried)
    vars(_definition_of(decorated)).pop("enclosing_names", None)
    return decorated


def _definition_of(decorated: Any) -> Any:
    return getattr(decorated, "_func_definition", None) or getattr(decorated, "_definition", None)


def _look_up(module: str, name: str) -> Any:
    found = sys.modules.get(module)
    for part in name.split("."):
        found = getattr(found, part, None)
    return found
