"""Lanewise's exceptions under the prefixes `Taichi` and `Quadrants`, and under their own."""

from lanewise import _errors

_ALIASES = {
    name.replace("Lanewise", prefix): kind
    for name, kind in vars(_errors).items()
    if name.startswith("Lanewise") and name.endswith("Error")
    for prefix in ("Lanewise", "Quadrants", "Taichi")
}
globals().update(_ALIASES)
__all__ = list(_ALIASES)
