"""Parts of the Taichi language that Lanewise lacks, so that using one says so."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn


def _missing(feature: str, advice: str) -> Callable[..., NoReturn]:
    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(f"{feature} is not supported yet; {advice}")

    refuse.__doc__ = f"Raise `NotImplementedError`: {feature} is not supported yet."
    return refuse


data_oriented = _missing("lw.data_oriented", "pass the object to a kernel as a lw.template()")
dataclass = _missing("lw.dataclass (a struct type)", "use a field for each member")
struct = _missing("lw.types.struct", "use a field for each member")
Struct = _missing("lw.Struct", "use a field for each member")
Struct.field = Struct  # type: ignore[attr-defined]
real_func = _missing("lw.real_func", "use lw.func, which may return anywhere")
pyfunc = _missing("lw.pyfunc", "use lw.func")
