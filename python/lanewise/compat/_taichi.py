"""Where Taichi disagrees with Quadrants, which Lanewise follows."""

from __future__ import annotations

from typing import Any

from lanewise._lang import decompositions
from lanewise._lang.control import static
from lanewise._lang.matrix import Matrix
from lanewise._lang.roles import library


@library
def sym_eig(A: Any, dt: Any = None) -> Any:
    """Like `lanewise.sym_eig`, except that the eigenvalues of a 2 by 2 matrix descend."""
    values, vectors = decompositions.sym_eig(A, dt)
    if static(A.n == 2):
        return values.yx, Matrix.cols([vectors[:, 1], vectors[:, 0]])
    return values, vectors
