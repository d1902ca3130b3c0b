"""A grid whose cells are shared out among MPI ranks."""

from __future__ import annotations

import contextlib
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from lanewise._storage import Field, Layout, StructField, field
from lanewise._storage.array import Shape, integers, read_shape
from lanewise.dist import _boxes, _mpi
from lanewise.dist._boxes import Box, Numbers
from lanewise.dist._messages import Piece, Transfer

_OPERATIONS = {"sum": "SUM", "product": "PROD", "min": "MIN", "max": "MAX"}


class Grid:
    """An N-d grid, of which each MPI rank owns a box. Every rank calls each method, in one order.

    Kernels use global coordinates. A box is a ``(begin, end)`` pair for each axis, which is what
    `lw.ndrange` takes.

    Args:
        shape: The cells along each axis of the whole grid.
        ghost: The depth of the cells around its box that a rank keeps copies of; one number, or
            one for each axis.
        periodic: Whether the grid wraps around; one flag, or one for each axis.
        ranks: How many ranks lie along each axis. By default, the split with the least surface.
        comm: An mpi4py communicator; ``COMM_WORLD`` by default.

    Raises:
        ImportError: If mpi4py or MPI is missing.
        ValueError: If a rank's box would be empty, or thinner than `ghost`.
    """

    shape: Numbers
    """The cells along each axis of the whole grid."""
    ranks: Numbers
    """How many ranks lie along each axis."""
    rank: int
    """This process's number."""
    owned: Box
    """The cells that this rank computes."""
    interior: Box
    """The owned cells that are at least `ghost` from each face that has a neighbour."""
    border: tuple[Box, ...]
    """The other owned cells, as boxes that do not overlap."""

    def __init__(
        self,
        shape: Shape,
        *,
        ghost: Shape = 1,
        periodic: bool | Sequence[bool] = False,
        ranks: Sequence[int] | None = None,
        comm: Any = None,
    ) -> None:
        world = _mpi.start().COMM_WORLD
        comm = world if comm is None else comm
        self.shape = read_shape(shape)
        if not self.shape:
            raise ValueError("a grid needs at least one axis")
        self.ghost = self._for_each_axis("ghost", ghost)
        self.periodic = tuple(map(bool, self._for_each_axis("periodic", periodic)))
        wanted = None if ranks is None else self._for_each_axis("ranks", ranks)
        self.ranks = _boxes.split(self.shape, self.ghost, comm.size, wanted)
        self._comm = comm.Create_cart(self.ranks, self.periodic, reorder=False)
        self.rank = self._comm.rank
        self.owned = self.owned_by(self.rank)
        self._neighbours = dict(self._find_neighbours())
        # A slab across the last axis is slow to compute, so a face with no neighbour gets none.
        faces = {face for direction in self._neighbours for face in enumerate(direction)}
        depths = [
            (depth * ((axis, -1) in faces), depth * ((axis, 1) in faces))
            for axis, depth in enumerate(self.ghost)
        ]
        self.interior, self.border = _boxes.peel(self.owned, depths)
        self._origin = tuple(begin - depth for (begin, _), depth in zip(self.owned, self.ghost))
        self._extents = tuple(
            end - low + g for (_, end), low, g in zip(self.owned, self._origin, self.ghost)
        )

    def owned_by(self, rank: int) -> Box:
        """Return the cells that a rank computes."""
        if not 0 <= rank < math.prod(self.ranks):
            raise ValueError(f"the grid has ranks 0 to {math.prod(self.ranks) - 1}, not {rank}")
        return _boxes.part(self.shape, self.ranks, tuple(self._comm.Get_coords(rank)))

    def field(self, dtype: Any, *, order: str | None = None, layout: Layout = Layout.AOS) -> Any:
        """Return a field of zeros over this rank's box and its ghosts. See `lw.field`."""
        return field(dtype, self._extents, order, offset=self._origin, layout=layout)

    def exchange(self, *fields: Any) -> None:
        """Copy into the fields' ghosts, corners included, from the ranks that own those cells.

        Ghosts beyond an edge that is not periodic are left alone, and can hold boundary values.
        """
        with self.exchanging(*fields):
            pass

    @contextlib.contextmanager
    def exchanging(self, *fields: Any) -> Iterator[None]:
        """Run `exchange` while the ``with`` block does other work.

        The block must not touch these fields' ghosts, nor write their `border`. A stencil that
        reads them over `interior`, and writes other fields, does neither.
        """
        members = [member for given in fields for member in self._members(given)]
        transfer = Transfer(self._comm)
        for member, (direction, rank) in itertools.product(members, self._neighbours.items()):
            opposite = tuple(-step for step in direction)
            ghosts = _boxes.ghosts(self.owned, self.ghost, direction)
            transfer.receive(Piece.of(member, ghosts), rank, _tag(opposite))
            edge = _boxes.edge(self.owned, self.ghost, direction)
            transfer.send(Piece.of(member, edge), rank, _tag(direction))
        try:
            yield
        except BaseException:
            transfer.defer()  # Another rank may have failed too, so a wait could be for ever.
            raise
        transfer.wait()

    def all_reduce(self, value: Any, op: str = "sum") -> Any:
        """Combine each rank's number, or array of numbers, and return the result on every rank.

        Args:
            value: A number gives a Python number, and anything else a NumPy array.
            op: ``"sum"``, ``"product"``, ``"min"`` or ``"max"``.
        """
        if op not in _OPERATIONS:
            raise ValueError(f"op is one of {', '.join(_OPERATIONS)}, not {op!r}")
        mpi, own = _mpi.start(), np.asarray(value)
        if own.dtype.kind not in "iuf":
            raise TypeError(f"all_reduce takes integers and floats, not {own.dtype}")
        # Ranks with unlike types, such as 0 and 0.5, would misread each other's bits.
        kinds = self._comm.allgather((own.shape, own.dtype.char))
        if len(shapes := {shape for shape, _ in kinds}) > 1:
            raise ValueError(f"all_reduce needs one shape on every rank, not {sorted(shapes)}")
        dtype = np.result_type(*(char for _, char in kinds))
        # MPI has no half-precision type.
        result = np.array(own, np.float32 if dtype == np.float16 else dtype, order="C")
        self._comm.Allreduce(mpi.IN_PLACE, result, getattr(mpi, _OPERATIONS[op]))
        return result if result.ndim else result.item()

    def scatter(self, values: Any, field: Any, root: int = 0) -> None:
        """Fill each rank's owned cells from the root's array of the whole grid.

        Args:
            values: A NumPy array whose last axes are the element's. Other ranks may pass None.
            field: A field of this grid, or one member of a field of structs.
            root: The rank that has the values.
        """
        shape, whole, problem = self._whole_shape(field, root), None, None
        if self.rank == root:
            try:
                whole = np.asarray(values, field.dtype.numpy)
                if whole.shape != shape:
                    raise ValueError(f"scatter needs values of shape {shape}, not {whole.shape}")
            except Exception as error:
                problem = error
        if problem := self._comm.bcast(problem, root):
            raise problem
        transfer = Transfer(self._comm)
        transfer.receive(Piece.of(field, self.owned), root)
        for rank in range(self._comm.size if self.rank == root else 0):
            transfer.send(Piece.of(field, self.owned_by(rank), whole), rank)
        transfer.wait()

    def gather(self, field: Any, root: int = 0) -> np.ndarray[Any, Any] | None:
        """Return the whole grid as a NumPy array on the root, and None on the other ranks."""
        shape = self._whole_shape(field, root)
        whole = np.empty(shape, field.dtype.numpy) if self.rank == root else None
        transfer = Transfer(self._comm)
        for rank in range(self._comm.size if self.rank == root else 0):
            transfer.receive(Piece.of(field, self.owned_by(rank), whole), rank)
        transfer.send(Piece.of(field, self.owned), root)
        transfer.wait()
        return whole

    def __repr__(self) -> str:
        return f"<grid {self.shape} over ranks {self.ranks}; rank {self.rank} owns {self.owned}>"

    def _for_each_axis(self, name: str, given: Any) -> Numbers:
        numbers = integers(name, given)
        if np.ndim(given) == 0:
            numbers *= len(self.shape)
        if len(numbers) != len(self.shape) or min(numbers) < 0:
            raise ValueError(f"{name}={given!r} does not suit a grid of shape {self.shape}")
        return numbers

    def _find_neighbours(self) -> Iterator[tuple[Numbers, int]]:
        here = self._comm.Get_coords(self.rank)
        steps = [(-1, 0, 1) if depth else (0,) for depth in self.ghost]
        for direction in filter(any, itertools.product(*steps)):
            there = [at + step for at, step in zip(here, direction)]
            if all(0 <= at < n or wraps for at, n, wraps in zip(there, self.ranks, self.periodic)):
                yield direction, self._comm.Get_cart_rank(there)

    def _members(self, given: Any) -> list[Field]:
        members = list(given._leaves()) if isinstance(given, StructField) else [given]
        for member in members:
            if not isinstance(member, Field):
                raise TypeError(f"expected a field from Grid.field, not {type(given).__name__}")
            fits = member.shape == self._extents and tuple(member._origin) == self._origin
            if not fits or member._is_blocked:
                raise ValueError(f"{given!r} is not a field of {self!r}")
        return members

    def _whole_shape(self, field: Any, root: int) -> Numbers:
        if isinstance(field, StructField):
            raise TypeError("scatter and gather take one member of a field of structs at a time")
        self.owned_by(root)
        return (*self.shape, *self._members(field)[0]._element_shape)


def _tag(direction: Numbers) -> int:
    """On a periodic axis, one rank may be the neighbour in several directions."""
    return sum((step + 1) * 3**axis for axis, step in enumerate(direction))
