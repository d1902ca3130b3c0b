"""New arrays, conversions, and questions about types."""

from __future__ import annotations

from typing import Any

import numpy as np

from lanewise._native import dtypes, registry
from lanewise._native.core.layout import axis_order, has_order
from lanewise._native.primitives import (
    allocate,
    assign,
    constant,
    convert,
    copy_as,
    count_up,
    greater_of,
    index,
    is_static,
    selection_parts,
    type_of,
)
from lanewise._native.registry import implements, static

promote = static(dtypes.promote)
registry.FOLDED.update((np.dtype, np.finfo, np.iinfo, np.issubdtype, np.can_cast, np.promote_types))


@static
def _constant_array(value: Any, dtype: Any) -> Any:
    array = np.array(value, dtype)
    dtypes.code_of_dtype(array.dtype)
    return array


def is_sequence(value: Any) -> Any:
    return isinstance(value, (tuple, list))


def is_python_number(value: Any) -> Any:
    return type_of(value) in (bool, int, float, complex)


def operand_type(value: Any) -> Any:
    """Return what `promote` takes for a value."""
    return type_of(value) if is_python_number(value) else value.dtype


def _shape_from(shape: Any) -> Any:
    if isinstance(shape, np.ndarray) and shape.ndim > 0:
        shape = list(shape)
    extents = tuple([index(extent) for extent in (shape if is_sequence(shape) else (shape,))])
    for extent in extents:
        if extent < 0:
            raise ValueError("negative dimensions are not allowed")
    return extents


def _leaves(value: Any) -> Any:
    return [leaf for item in value for leaf in _leaves(item)] if is_sequence(value) else [value]


def to_array(value: Any, dtype: Any = None) -> Any:
    """Return an array for something that is not one. Only reading it is safe."""
    if is_static(value):
        return _constant_array(value, dtype)
    if not is_sequence(value):
        return copy_as(value, (), value.dtype if dtype is None else dtype)
    if dtype is None:
        dtype = promote(*[leaf.dtype for leaf in _leaves(value)])
    items = [to_array(item, dtype) if is_sequence(item) else item for item in value]
    array = allocate((len(items), *items[0].shape), dtype)
    for position, item in enumerate(items):
        if item.shape != items[0].shape:
            raise ValueError("setting an array element with a sequence of an inhomogeneous shape")
        array[position] = item
    return array


def as_operand(value: Any) -> Any:
    """Return an array or a number, as cheaply as may be."""
    return to_array(value) if isinstance(value, (tuple, list, range)) else value


@implements(np.array)
def array(
    object: Any, dtype: Any = None, *, copy: Any = True, order: Any = "K", ndmin: Any = 0
) -> Any:
    if isinstance(object, np.ndarray):
        dtype = object.dtype if dtype is None else dtype
        if (
            copy is not None
            and not copy
            and (object.dtype != dtype or not has_order(object, order))
        ):
            raise ValueError("Unable to avoid copy while creating an array as requested.")
        result = astype(object, dtype, order, copy=copy)
    elif isinstance(object, (tuple, list, range)):
        result = to_array(object, dtype)
        result = copy_(result, order) if is_static(object) or order == "F" else result
    else:
        result = copy_as(object, (), object.dtype if dtype is None else dtype)
    return result[(None,) * (ndmin - result.ndim)] if ndmin > result.ndim else result


@implements(np.asarray, np.asanyarray)
def asarray(a: Any, dtype: Any = None, order: Any = None) -> Any:
    if isinstance(a, np.ndarray) and dtype is None and order is None:
        return a
    return array(a, dtype, copy=None, order=order)


@implements(np.ascontiguousarray)
def ascontiguousarray(a: Any, dtype: Any = None) -> Any:
    return array(a, dtype, copy=None, order="C", ndmin=1)


@implements(np.asfortranarray)
def asfortranarray(a: Any, dtype: Any = None) -> Any:
    return array(a, dtype, copy=None, order="F", ndmin=1)


@implements(np.astype if hasattr(np, "astype") else "numpy.astype", method="astype")
def astype(a: Any, dtype: Any, order: Any = "K", *, copy: Any = True) -> Any:
    if not copy and a.dtype == dtype and has_order(a, order):
        return a
    axes = axis_order(order, a.ndim, a)
    return convert(a, dtype) if a.ndim < 2 else copy_as(a, a.shape, dtype, axes)


@implements(np.copy)
def copy_(a: Any, order: Any = "K") -> Any:
    a = asarray(a)
    return astype(a, a.dtype, order)


@implements(method="copy")
def _copy_method(a: Any, order: Any = "C") -> Any:
    return astype(a, a.dtype, order)


def cast(kind: Any, value: Any = 0) -> Any:
    """Stand in for a call of a scalar type, such as ``np.float32(x)``."""
    if isinstance(value, (tuple, list, range)):
        return array(value, kind)
    if isinstance(value, np.ndarray) and value.ndim > 0:
        return asarray(value, kind)
    return convert(value[()] if isinstance(value, np.ndarray) else value, kind)


@implements(np.ndarray)
def ndarray(shape: Any, dtype: Any = float, *, strides: Any = None, order: Any = None) -> Any:
    if strides is None:
        return empty(shape, dtype, order)
    result = empty(shape, dtype, "F" if constant(strides[0] < strides[-1]) else "C")
    if result.size > 0 and result.strides != tuple(strides):
        raise ValueError("np.ndarray takes the strides of C or Fortran order in a native function")
    return result


@implements(np.empty)
def empty(shape: Any, dtype: Any = float, order: Any = "C") -> Any:
    shape = _shape_from(shape)
    return allocate(shape, np.dtype(dtype), axis_order(order, len(shape)))


def _filled(shape: Any, value: Any, dtype: Any, order: Any, model: Any = None) -> Any:
    shape = _shape_from(shape)
    # Unlike an assignment, this converts any float without complaint.
    value = convert(value, type(value)) if type(value) in (float, complex) else as_operand(value)
    dtype = value.dtype if dtype is None else dtype
    return copy_as(value, shape, dtype, axis_order(order, len(shape), model))


@implements(np.full)
def full(shape: Any, fill_value: Any, dtype: Any = None, order: Any = "C") -> Any:
    return _filled(shape, fill_value, dtype, order)


@implements(np.zeros)
def zeros(shape: Any, dtype: Any = float, order: Any = "C") -> Any:
    return full(shape, 0, np.dtype(dtype), order)


@implements(np.ones)
def ones(shape: Any, dtype: Any = float, order: Any = "C") -> Any:
    return full(shape, 1, np.dtype(dtype), order)


@implements(np.empty_like)
def empty_like(prototype: Any, dtype: Any = None, order: Any = "K", *, shape: Any = None) -> Any:
    a = as_operand(prototype)
    shape = _shape_from(a.shape if shape is None else shape)
    return allocate(shape, a.dtype if dtype is None else dtype, axis_order(order, len(shape), a))


@implements(np.full_like)
def full_like(
    a: Any, fill_value: Any, dtype: Any = None, order: Any = "K", *, shape: Any = None
) -> Any:
    a = as_operand(a)
    dtype = a.dtype if dtype is None else dtype
    return _filled(a.shape if shape is None else shape, fill_value, dtype, order, a)


@implements(np.zeros_like)
def zeros_like(a: Any, dtype: Any = None, order: Any = "K", *, shape: Any = None) -> Any:
    return full_like(a, 0, dtype, order, shape=shape)


@implements(np.ones_like)
def ones_like(a: Any, dtype: Any = None, order: Any = "K", *, shape: Any = None) -> Any:
    return full_like(a, 1, dtype, order, shape=shape)


@implements(np.arange)
def arange(start: Any = 0, stop: Any = None, step: Any = None, dtype: Any = None) -> Any:
    if stop is None:
        start, stop = 0, start
    if step is None:
        step = 1
    common = promote(np.dtype(int), start.dtype, stop.dtype, step.dtype)
    dtype = common if dtype is None else np.dtype(dtype)
    if step == 0:
        raise ZeroDivisionError("division by zero")
    if common.kind == "i":
        start, stop, step = index(start), index(stop), index(step)
        length = stop - start if is_static(step) and step == 1 else -((start - stop) // step)
        values = count_up(greater_of(length, 0))
        if not is_static((start, step)) or (start, step) != (0, 1):
            values = start + values * step
        return values if dtype == values.dtype else convert(values, dtype)
    length = greater_of(int(np.ceil((float(stop) - float(start)) / float(step))), 0)
    first = convert(start, dtype)
    return first + convert(count_up(length), dtype) * (convert(start + step, dtype) - first)


@implements(method="fill")
def fill(a: Any, value: Any) -> None:
    a[...] = value


@implements(np.copyto)
def copyto(dst: Any, src: Any) -> None:
    if not np.can_cast(result_type(dst, src), dst.dtype, "same_kind"):
        raise TypeError(f"Cannot cast to {dst.dtype} according to the rule 'same_kind'")
    assign(dst, src)


@implements(method="item")
def item(a: Any) -> Any:
    if a.size != 1:
        raise ValueError("can only convert an array of size 1 to a Python scalar")
    value = a[(0,) * a.ndim] if isinstance(a, np.ndarray) else a
    return {"b": bool, "i": int, "u": int, "c": complex}.get(a.dtype.kind, float)(value)


@implements(np.result_type)
def result_type(*arrays_and_dtypes: Any) -> Any:
    return promote(
        *[
            np.dtype(item)
            if isinstance(item, (np.dtype, type, str))
            else operand_type(as_operand(item))
            for item in arrays_and_dtypes
        ]
    )


@implements(np.ndim)
def ndim(a: Any) -> Any:
    return as_operand(a).ndim


@implements(np.shape)
def shape(a: Any) -> Any:
    return as_operand(a).shape


@implements(np.size, attribute="size")
def size(a: Any, axis: Any = None) -> Any:
    if axis is not None:
        return shape(a)[axis]
    if selection_parts(a) is not None:
        return greater_of(index(selection_parts(a)[0].sum()), 0)
    count = 1
    for extent in shape(a):
        count = count * extent
    return count


@implements(attribute="itemsize")
def itemsize(a: Any) -> Any:
    return a.dtype.itemsize


@implements(attribute="nbytes")
def nbytes(a: Any) -> Any:
    return a.size * a.dtype.itemsize


@implements(np.isscalar)
def isscalar(element: Any) -> Any:
    return isinstance(element, (int, float, complex, str, np.generic))


@implements(np.iscomplexobj)
def iscomplexobj(x: Any) -> Any:
    return as_operand(x).dtype.kind == "c"
