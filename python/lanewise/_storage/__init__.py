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
from lanewise._storage.tensors import Backend, MatrixTensor, Tensor, VectorTensor, tensor, wrap

__all__ = [
    "Backend",
    "MatrixTensor",
    "Tensor",
    "VectorTensor",
    "from_dlpack",
    "tensor",
    "unpickle",
    "wrap",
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
