"""Python's and NumPy's basic functions, written in the supported subset over the primitives."""

from lanewise._native.core import (  # noqa: F401
    creation,
    elementwise,
    indexing,
    math_functions,
    operators,
    printing,
    products,
    protocols,
    python_builtins,
    reductions,
    shapes,
)
