"""Fields and ndarrays."""

from lanewise._storage.fields import Field, Layout, MatrixField, ScalarField, field
from lanewise._storage.importing import from_dlpack
from lanewise._storage.ndarrays import (
    MatrixNdarray,
    Ndarray,
    ScalarNdarray,
    VectorNdarray,
    ndarray,
)
from lanewise._storage.pickling import unpickle
from lanewise._storage.structs import StructField, StructNdarray
from lanewise._storage.tensors import Backend, MatrixTensor, Tensor, VectorTensor, tensor, wrap

__all__ = [
    "Backend",
    "Field",
    "Layout",
    "MatrixField",
    "MatrixNdarray",
    "MatrixTensor",
    "Ndarray",
    "ScalarField",
    "ScalarNdarray",
    "StructField",
    "StructNdarray",
    "Tensor",
    "VectorNdarray",
    "VectorTensor",
    "field",
    "from_dlpack",
    "ndarray",
    "tensor",
    "unpickle",
    "wrap",
]
