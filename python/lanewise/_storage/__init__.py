"""Fields and ndarrays."""

from lanewise._storage.fields import Field, Layout, MatrixField, ScalarField, field
from lanewise._storage.ndarrays import (
    MatrixNdarray,
    Ndarray,
    ScalarNdarray,
    VectorNdarray,
    ndarray,
)

__all__ = [
    "Field",
    "Layout",
    "MatrixField",
    "MatrixNdarray",
    "Ndarray",
    "ScalarField",
    "ScalarNdarray",
    "VectorNdarray",
    "field",
    "ndarray",
]
