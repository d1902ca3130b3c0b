"""Boxes of an array as MPI messages. A derived datatype describes each where it lies."""

from __future__ import annotations

import functools
import types
from typing import Any, ClassVar, NamedTuple

import numpy as np

from lanewise import _runtime
from lanewise._storage import Field, from_dlpack
from lanewise.dist import _mpi
from lanewise.dist._boxes import Box, Numbers


class Piece(NamedTuple):
    """Strided memory, with its axes in the order in which they nest in the field."""

    owner: Any
    address: int
    shape: Numbers
    strides: Numbers
    scalar_size: int
    is_staged: bool

    @classmethod
    def of(cls, field: Field, box: Box, whole: np.ndarray[Any, Any] | None = None) -> Piece:
        """Return a box of the field, or the same box of a NumPy array of the whole grid."""
        address, strides, origin = field._address, field._strides, field._origin
        if whole is not None:
            address, strides, origin = whole.ctypes.data, list(whole.strides), [0] * len(box)
        shape = (*(end - begin for begin, end in box), *field._element_shape)
        return cls(
            owner=field if whole is None else whole,
            address=address + sum((at[0] - low) * s for at, low, s in zip(box, origin, strides)),
            shape=tuple(shape[axis] for axis in field._order),
            strides=tuple(strides[axis] for axis in field._order),
            scalar_size=field.dtype.numpy.itemsize,
            is_staged=whole is None and not field._is_on_host and not _mpi.takes_device_memory(),
        )

    def in_place(self) -> list[Any]:
        memory = _mpi.start().buffer.fromaddress(self.address, 0)
        return [memory, 1, _datatype(self.shape, self.strides, self.scalar_size)]

    def on_device(self) -> Any:
        """Return an ndarray of the piece's bits."""
        interface = {
            "version": 3,
            "shape": self.shape,
            "strides": self.strides,
            "typestr": f"<u{self.scalar_size}",
            "data": (self.address, False),
        }
        return from_dlpack(types.SimpleNamespace(__cuda_array_interface__=interface))


@functools.cache
def _datatype(shape: Numbers, strides: Numbers, run: int) -> Any:
    axes = [(extent, stride) for extent, stride in zip(shape, strides) if extent != 1]
    while axes and axes[-1][1] == run and run * axes[-1][0] < 2**31:
        run *= axes.pop()[0]
    kind = _mpi.start().BYTE.Create_contiguous(run)
    for extent, stride in reversed(axes):
        inner, kind = kind, kind.Create_hvector(extent, 1, stride)
        inner.Free()
    return kind.Commit()


class Transfer:
    """Messages that are under way together. Those with one rank and tag arrive in order."""

    # MPI may still be using their memory, so they keep it alive, even if their grid is dropped.
    _deferred: ClassVar[list[Transfer]] = []

    def __init__(self, comm: Any) -> None:
        self._comm: Any = comm
        for earlier in [transfer for transfer in self._deferred if transfer._comm is comm]:
            earlier.wait()
            self._deferred.remove(earlier)
        _runtime.sync()  # MPI knows nothing of streams.
        self._requests: list[Any] = []
        self._pieces: list[Piece] = []
        self._arrivals: list[tuple[Any, np.ndarray[Any, Any]]] = []

    def send(self, piece: Piece, rank: int, tag: int = 0) -> None:
        self._pieces.append(piece)
        if piece.is_staged:
            message = [piece.on_device().to_numpy(), _mpi.start().BYTE]
        else:
            message = piece.in_place()
        self._requests.append(self._comm.Isend(message, rank, tag))

    def receive(self, piece: Piece, rank: int, tag: int = 0) -> None:
        self._pieces.append(piece)
        if piece.is_staged:
            target = piece.on_device()
            landing = np.empty(target.shape, target.dtype.numpy)
            self._arrivals.append((target, landing))
            message = [landing, _mpi.start().BYTE]
        else:
            message = piece.in_place()
        self._requests.append(self._comm.Irecv(message, rank, tag))

    def defer(self) -> None:
        """Leave the wait to the next transfer on this communicator."""
        self._deferred.append(self)

    def wait(self) -> None:
        _mpi.start().Request.Waitall(self._requests)
        for target, landing in self._arrivals:
            target.from_numpy(landing)
