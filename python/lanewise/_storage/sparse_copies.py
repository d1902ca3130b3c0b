"""What Python does to sparse fields. Only a kernel can find their elements, so each step is one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from lanewise._kernel import kernel
from lanewise._lang.control import grouped, static
from lanewise._lang.host_matrix import wrap
from lanewise._lang.roles import library
from lanewise._lang.typed import NDArray, Template
from lanewise._storage.array import Array
from lanewise._storage.device import Mirror
from lanewise._storage.sparse import deactivate


@library
def _moved(index: Any, source: Any, target: Any) -> Any:
    """Return the index in `target` of the element that has `index` in `source`."""
    return [index[k] + (b - a) for k, (a, b) in enumerate(zip(source, target))]


def _origins(field: Any) -> tuple[tuple[int, ...], tuple[int, ...]]:
    return tuple(field._origin), (0,) * len(field.shape)


@kernel
def _read_one(field: Template, index: NDArray, cell: NDArray) -> None:
    cell[None] = field[[index[k] for k in range(len(field.shape))]]


@kernel
def _write_one(field: Template, index: NDArray, cell: NDArray) -> None:
    field[[index[k] for k in range(len(field.shape))]] = cell[None]


@kernel
def _fill(field: Template, cell: NDArray) -> None:
    for index in grouped(field):
        field[index] = cell[None]


@kernel
def _gather(field: Template, dense: NDArray, origin: Template, zero: Template) -> None:
    for index in grouped(field):
        dense[_moved(index, origin, zero)] = field[index]


@kernel
def _scatter(field: Template, dense: NDArray, origin: Template, zero: Template) -> None:
    for index in grouped(field):
        field[index] = dense[_moved(index, origin, zero)]
    for index in grouped(dense):
        if any(dense[index] != 0):
            field[_moved(index, zero, origin)] = dense[index]


@kernel
def _copy(target: Template, source: Template, to: Template, from_: Template) -> None:
    for index in grouped(target):
        target[index] = source[_moved(index, to, from_)]
    for index in grouped(source):
        target[_moved(index, from_, to)] = source[index]


def deactivator(node: Any, cells: Any) -> Callable[[], None]:
    """Return a kernel that empties a node at each active cell of `cells`: itself, or its parent.

    It holds on to every field below, so only the node can keep it without leaking them.
    """

    @kernel
    def deactivate_all() -> None:
        if static(cells.shape):
            for index in grouped(cells):
                deactivate(node, index)
        else:
            deactivate(node, [])

    return deactivate_all


def _zeros(field: Any, shape: tuple[int, ...]) -> Array:
    axes = range(len(shape + field._element_shape))
    return Array(field.dtype, field._element_shape, shape, axes, None)


def _cell(field: Any, value: Any) -> Array:
    cell = _zeros(field, ())
    cell[None] = value
    return cell


class _Element:
    """One element, in the form that a `Mirror` reads and writes."""

    def __init__(self, field: Any, index: tuple[int, ...]) -> None:
        self._field, self._index = field, index
        self._dtype, self._element_shape = field.dtype, field._element_shape

    def read(self) -> Array:
        cell = _zeros(self._field, ())
        _read_one(self._field, np.array(self._index, np.int64), cell)
        return cell

    def _download(self, out: Any, offset: int) -> None:
        self.read()._download(out)

    def _upload(self, values: Any, offset: int) -> None:
        set_element(self._field, self._index, values)


def get_element(field: Any, index: tuple[int, ...]) -> Any:
    element: Any = _Element(field, index)
    return wrap(Mirror.of(element, 0)) if field._element_shape else element.read()[None]


def set_element(field: Any, index: tuple[int, ...], value: Any) -> None:
    _write_one(field, np.array(index, np.int64), _cell(field, value))


def fill(field: Any, value: Any) -> None:
    cell = _zeros(field, ())
    cell.fill(value)
    _fill(field, cell)


def dense_copy(field: Any) -> Array:
    dense = _zeros(field, field.shape)
    _gather(field, dense, *_origins(field))
    return dense


def assign(field: Any, write: Callable[[Array], None]) -> None:
    """Assign what `write` puts in a dense array. A zero leaves an inactive cell as it is."""
    dense = _zeros(field, field.shape)
    write(dense)
    _scatter(field, dense, *_origins(field))


def copy(target: Any, source: Any) -> None:
    """Copy one sparse field to another of its shape and dtype, however large they are."""
    _copy(target, source, tuple(target._origin), tuple(source._origin))
