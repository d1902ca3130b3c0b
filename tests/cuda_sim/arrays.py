"""Arrays of a foreign GPU library, in place of CuPy's and PyTorch's.

An array does all its work on its own stream and never waits for another, so it reads stale data
from a partner that does not order its streams. Each class speaks one protocol.
"""

import ctypes
import types
import weakref
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint32, c_uint64, c_void_p, py_object

import numpy as np

from . import driver
from .driver import LEGACY_STREAM

DEVICE_TYPES = {"device": 2, "pinned": 3, "managed": 13}
TYPE_CODES = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}
READ_ONLY = 1
# A capsule keeps a pointer to its name, so these must live for ever.
NAMES = {False: b"dltensor", True: b"dltensor_versioned"}
USED_NAMES = {False: b"used_dltensor", True: b"used_dltensor_versioned"}


def _struct(**fields):
    return type("Struct", (ctypes.Structure,), {"_fields_": list(fields.items())})


def _python(name, result, *parameters):
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


Tensor = _struct(
    data=c_void_p,
    device_type=c_int32,
    device=c_int32,
    ndim=c_int32,
    code=ctypes.c_uint8,
    bits=ctypes.c_uint8,
    lanes=ctypes.c_uint16,
    shape=POINTER(c_int64),
    strides=POINTER(c_int64),
    byte_offset=c_uint64,
)
MANAGED = {
    False: _struct(tensor=Tensor, context=c_void_p, deleter=c_void_p),
    True: _struct(
        major=c_uint32,
        minor=c_uint32,
        context=c_void_p,
        deleter=c_void_p,
        flags=c_uint64,
        tensor=Tensor,
    ),
}
EXPORTS = {key: _struct(owner=c_void_p, managed=managed) for key, managed in MANAGED.items()}

_new_capsule = _python("PyCapsule_New", py_object, c_void_p, c_char_p, c_void_p)
_capsule_name = _python("PyCapsule_GetName", c_char_p, py_object)
_capsule_pointer = _python("PyCapsule_GetPointer", c_void_p, py_object, c_char_p)
_rename_capsule = _python("PyCapsule_SetName", ctypes.c_int, py_object, c_char_p)
_add_reference = _python("Py_IncRef", None, py_object)


class _Owner:
    """Calls a function when the last array that refers to it is gone."""

    def __init__(self, release, *arguments):
        weakref.finalize(self, release, *arguments).atexit = False


def _release(address, kind, device, stream):
    """Device memory goes back in stream order with no wait, as in a caching allocator."""
    with driver.context(device):
        if driver.last_fault():
            return
        if kind == "device":
            driver.call("cuMemFreeAsync", address, stream)
        else:
            driver.free(address, kind, device=device)


def _c_strides(shape, dtype):
    return tuple(int(np.prod(shape[axis + 1 :])) * dtype.itemsize for axis in range(len(shape)))


class Array:
    """A strided view of "device", "managed" or "pinned" memory. Strides are in bytes.

    It starts as a copy of `data`, which in device memory is queued on `stream` and not waited for.
    """

    def __init__(self, data, *, stream=LEGACY_STREAM, device=0, kind="device", readonly=False):
        data = np.asarray(data)
        self.shape, self.dtype = data.shape, data.dtype
        self.strides = _c_strides(data.shape, data.dtype)
        self.stream, self.device, self.kind, self.readonly = stream, device, kind, readonly
        self.address = driver.allocate(data.nbytes, kind, device=device) if data.size else 0
        self.owner = _Owner(_release, self.address, kind, device, stream)
        self.assign(data)

    @classmethod
    def _of(cls, **attributes):
        array = cls.__new__(cls)
        vars(array).update(attributes)
        return array

    def _view(self, select):
        # NumPy works out the view, on an array whose elements it never reads.
        interface = {"data": (self.address, True), "shape": self.shape, "strides": self.strides}
        interface |= {"typestr": self.dtype.str, "version": 3}
        view = select(np.asarray(types.SimpleNamespace(__array_interface__=interface)))
        changes = {"address": view.ctypes.data, "shape": view.shape, "strides": view.strides}
        return self._of(**vars(self) | changes)

    def __getitem__(self, key):
        """A view, by integers and slices."""
        key = key if isinstance(key, tuple) else (key,)
        if not all(isinstance(part, int | slice) for part in key):
            raise TypeError("only integers and slices make views")
        return self._view(lambda whole: whole[(*key, ...)])

    def transpose(self, *axes):
        return self._view(lambda whole: whole.transpose(*axes))

    def numpy(self):
        """A host copy, after this array's own stream has finished."""
        if 0 in self.shape:
            return np.empty(self.shape, self.dtype)
        reaches = [(n - 1) * stride for n, stride in zip(self.shape, self.strides)]
        before = -sum(reach for reach in reaches if reach < 0)
        size = sum(map(abs, reaches)) + self.dtype.itemsize
        span = driver.download(self.address - before, size, "u1", self.stream, device=self.device)
        return np.ndarray(self.shape, self.dtype, span, before, self.strides).copy()

    def assign(self, values):
        """Queue a write of `values`, which broadcast, on this array's stream."""
        values = np.broadcast_to(np.asarray(values, self.dtype), self.shape)
        dense = self.strides == _c_strides(self.shape, self.dtype)
        for index in [()] if dense else np.ndindex(self.shape):
            address = self.address + sum(i * stride for i, stride in zip(index, self.strides))
            driver.upload(address, values[index], self.stream, device=self.device)


class DlpackArray(Array):
    """Speaks DLPack 1.3. `requested_streams` lists what consumers have passed to `__dlpack__`."""

    requested_streams = ()

    def __dlpack_device__(self):
        return DEVICE_TYPES[self.kind], self.device

    def __dlpack__(self, *, stream=None, max_version=None, dl_device=None, copy=None):
        self.requested_streams = (*self.requested_streams, stream)
        versioned = max_version is not None and max_version[0] >= 1
        if stream == 0 or (self.kind == "pinned" and stream not in (None, -1)):
            raise ValueError(f"stream {stream} is not allowed for {self.kind} memory")
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("this array is only exported in place")
        if self.readonly and not versioned:
            raise BufferError("a legacy capsule cannot say that data is read-only")
        if stream != -1:
            driver.order(self.stream, stream or LEGACY_STREAM, device=self.device)
        return self._capsule(versioned)

    def _capsule(self, versioned):
        rank, itemsize = len(self.shape), self.dtype.itemsize
        export = EXPORTS[versioned]()
        managed = export.managed
        managed.tensor = Tensor(
            self.address,
            *self.__dlpack_device__(),
            rank,
            TYPE_CODES[self.dtype.kind],
            8 * itemsize,
            1,
            (c_int64 * rank)(*self.shape),
            (c_int64 * rank)(*(stride // itemsize for stride in self.strides)),
        )
        if versioned:
            managed.major, managed.minor, managed.flags = 1, 3, READ_ONLY * self.readonly
        library = driver.load()
        managed.deleter = ctypes.cast(library.cuSimDeleteTensor, c_void_p)
        # The deleter drops this reference.
        export.array, export.owner = self, id(export)
        _add_reference(export)
        destructor = ctypes.cast(library.cuSimDeleteCapsule, c_void_p)
        return _new_capsule(ctypes.addressof(managed), NAMES[versioned], destructor)

    @staticmethod
    def _request(source, stream):
        return source.__dlpack__(stream=stream, max_version=(1, 3))

    @classmethod
    def view_of(cls, source, stream=LEGACY_STREAM):
        """Import `source` for use on `stream`."""
        pinned = source.__dlpack_device__()[0] == DEVICE_TYPES["pinned"]
        capsule = cls._request(source, None if pinned else stream)
        versioned = _capsule_name(capsule) == NAMES[True]
        pointer = _capsule_pointer(capsule, NAMES[versioned])
        managed = MANAGED[versioned].from_address(pointer)
        tensor = managed.tensor
        kinds = {number: kind for kind, number in DEVICE_TYPES.items()}
        letters = {code: letter for letter, code in TYPE_CODES.items()}
        if tensor.device_type not in kinds or tensor.code not in letters or tensor.lanes != 1:
            raise BufferError("the tensor is not of plain numbers in CUDA memory")
        dtype = np.dtype(f"{letters[tensor.code]}{tensor.bits // 8}")
        shape = tuple(tensor.shape[: tensor.ndim])
        strides = _c_strides(shape, dtype)
        if tensor.strides:
            strides = tuple(step * dtype.itemsize for step in tensor.strides[: tensor.ndim])
        _rename_capsule(capsule, USED_NAMES[versioned])
        return cls._of(
            address=(tensor.data or 0) + tensor.byte_offset,
            shape=shape,
            dtype=dtype,
            strides=strides,
            stream=stream,
            device=tensor.device,
            kind=kinds[tensor.device_type],
            readonly=versioned and bool(managed.flags & READ_ONLY),
            owner=managed.deleter
            and _Owner(ctypes.CFUNCTYPE(None, c_void_p)(managed.deleter), pointer),
        )


class LegacyDlpackArray(DlpackArray):
    """Speaks DLPack as it was before versioned capsules."""

    def __dlpack__(self, stream=None):
        return super().__dlpack__(stream=stream)

    @staticmethod
    def _request(source, stream):
        return source.__dlpack__(stream=stream)


class InterfaceArray(Array):
    """Speaks version 3 of the CUDA Array Interface."""

    @property
    def __cuda_array_interface__(self):
        dense = self.strides == _c_strides(self.shape, self.dtype)
        return {
            "version": 3,
            "shape": self.shape,
            "typestr": self.dtype.str,
            "data": (self.address, self.readonly),
            "strides": None if dense else self.strides,
            "stream": self.stream,
        }

    @classmethod
    def view_of(cls, source, stream=LEGACY_STREAM):
        """Import `source` for use on `stream`."""
        interface = source.__cuda_array_interface__
        address, readonly = interface["data"]
        shape, dtype = tuple(interface["shape"]), np.dtype(interface["typestr"])
        kind, device = driver.locate(address) if address else ("device", 0)
        if interface.get("stream") == 0:
            raise ValueError("the interface does not allow stream 0")
        if interface.get("stream") is not None:
            driver.order(interface["stream"], stream, device=device)
        return cls._of(
            address=address,
            shape=shape,
            dtype=dtype,
            strides=tuple(interface.get("strides") or _c_strides(shape, dtype)),
            stream=stream,
            device=device,
            kind=kind,
            readonly=readonly,
            owner=source,
        )
