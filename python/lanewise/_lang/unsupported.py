"""Parts of the Taichi language that Lanewise lacks, so that using one says so."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn


def _missing(feature: str, advice: str) -> Callable[..., NoReturn]:
    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(f"{feature} is not supported yet; {advice}")

    refuse.__doc__ = f"Raise `NotImplementedError`: {feature} is not supported yet."
    return refuse


real_func = _missing("lw.real_func", "use lw.func, which may return anywhere")
