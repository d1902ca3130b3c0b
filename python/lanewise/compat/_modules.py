"""Where the modules of Taichi and Quadrants find their names in Lanewise."""

from __future__ import annotations

import importlib
from types import ModuleType
from typing import Any

from lanewise.compat import _missing

_PUBLIC = "lanewise"
_EXCEPTIONS = "lanewise.compat._exceptions"
_INERT = "lanewise.compat._inert"
_LAUNCHES = "lanewise.compat._launches"
_PRIVATE = "lanewise.compat._private"

# Each module's path below the package, and the modules in which its names are sought.
SOURCES: dict[str, tuple[str, ...]] = {
    "": (_EXCEPTIONS, "lanewise.compat._utilities"),
    "_kernels": ("lanewise.compat._copies",),
    "_lib": (),
    "_lib.core": (_PRIVATE,),
    "_logging": ("lanewise.compat._log",),
    "graph": ("lanewise.compat._graphs",),
    "lang": (_PUBLIC, _EXCEPTIONS),
    "lang._fast_caching": (),
    "lang._fast_caching.src_hasher": (_INERT,),
    "lang._kernel_specialization_mapper_hotpath": (),
    "lang._ndarray": (_PUBLIC,),
    "lang._perf_dispatch": ("lanewise._perf_dispatch",),
    "lang._quadrants_callable": (_LAUNCHES,),
    "lang._template_mapper": (),
    "lang.exception": (_EXCEPTIONS,),
    "lang.expr": (_PRIVATE,),
    "lang.field": (_PUBLIC,),
    "lang.impl": (_PRIVATE, _LAUNCHES, _PUBLIC),
    "lang.kernel": (_LAUNCHES, _INERT),
    "lang.kernel_impl": (_PUBLIC, _INERT),
    "lang.matrix": (_PUBLIC, _PRIVATE),
    "lang.misc": (_PUBLIC,),
    "lang.ops": (_PUBLIC,),
    "lang.runtime_ops": (_PUBLIC,),
    "lang.simt": ("lanewise.simt",),
    "lang.snode": (_PUBLIC,),
    "lang.struct": (_PUBLIC,),
    "lang.util": (_PRIVATE,),
    "types": ("lanewise.compat._predicates",),
    "types.annotations": ("lanewise._lang.annotations",),
    "types.compound_types": ("lanewise.types",),
    "types.enums": (_INERT, _PUBLIC),
    "types.ndarray_type": ("lanewise.types", "lanewise._lang.annotations"),
    "types.primitive_types": ("lanewise.types", "lanewise.compat._predicates"),
    "types.utils": ("lanewise.compat._predicates",),
}

# The module in which each name was found. Some programs ask for one at every step.
_homes: dict[tuple[str, str], ModuleType] = {}


def look_up(module: str, name: str) -> Any:
    """Return an attribute that one of Lanewise's modules does not define itself.

    Raises:
        AttributeError: If there is none. The message names the feature, if it is a missing one.
    """
    if (module, name) in _homes:
        return getattr(_homes[module, name], name)
    path = module.partition(".")[2]
    if f"{path}.{name}".lstrip(".") in SOURCES:
        return importlib.import_module(f"{module}.{name}")
    if not name.startswith("__"):
        for source in map(importlib.import_module, SOURCES.get(path, ())):
            if name in _names_of(source):
                _homes[module, name] = source
                return getattr(source, name)
    fault = f"module {module!r} has no attribute {name!r}"
    raise AttributeError(_missing.explain(f"{module}.{name}") or fault)


def _names_of(module: Any) -> Any:
    return vars(module).get("__all__", vars(module))
