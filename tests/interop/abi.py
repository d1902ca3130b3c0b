"""DLPack through ctypes, for looking inside capsules and for making ones that no library would."""

import ctypes as c

import numpy as np

READ_ONLY, IS_COPIED = 1, 2
Deleter = c.CFUNCTYPE(None, c.c_void_p)


class Tensor(c.Structure):
    _fields_ = (
        ("data", c.c_void_p),
        ("device_type", c.c_int32),
        ("device_id", c.c_int32),
        ("ndim", c.c_int32),
        ("code", c.c_uint8),
        ("bits", c.c_uint8),
        ("lanes", c.c_uint16),
        ("shape", c.POINTER(c.c_int64)),
        ("strides", c.POINTER(c.c_int64)),
        ("byte_offset", c.c_uint64),
    )


class Legacy(c.Structure):
    _fields_ = (("tensor", Tensor), ("context", c.c_void_p), ("deleter", Deleter))


class Versioned(c.Structure):
    _fields_ = (
        ("major", c.c_uint32),
        ("minor", c.c_uint32),
        ("context", c.c_void_p),
        ("deleter", Deleter),
        ("flags", c.c_uint64),
        ("tensor", Tensor),
    )


SetError = c.CFUNCTYPE(None, c.c_void_p, c.c_char_p, c.c_char_p)
_Out = c.POINTER(c.POINTER(Versioned))


class ExchangeApi(c.Structure):
    _fields_ = (
        ("major", c.c_uint32),
        ("minor", c.c_uint32),
        ("previous", c.c_void_p),
        ("allocate", c.CFUNCTYPE(c.c_int, c.POINTER(Tensor), _Out, c.c_void_p, SetError)),
        ("lend", c.PYFUNCTYPE(c.c_int, c.py_object, _Out)),
        ("adopt", c.PYFUNCTYPE(c.c_int, c.POINTER(Versioned), c.POINTER(c.py_object))),
        ("describe", c.PYFUNCTYPE(c.c_int, c.py_object, c.POINTER(Tensor))),
        ("stream", c.PYFUNCTYPE(c.c_int, c.c_int32, c.c_int32, c.POINTER(c.c_void_p))),
    )


def _python_function(name, *types):
    return c.PYFUNCTYPE(*types)((name, c.pythonapi))


_new_capsule = _python_function("PyCapsule_New", c.py_object, c.c_void_p, c.c_char_p, c.c_void_p)
_pointer = _python_function("PyCapsule_GetPointer", c.c_void_p, c.py_object, c.c_char_p)
name_of = _python_function("PyCapsule_GetName", c.c_char_p, c.py_object)
_KINDS = {b"dltensor": Legacy, b"dltensor_versioned": Versioned}
_KINDS[b"dlpack_exchange_api"] = ExchangeApi


def inside(capsule):
    name = name_of(capsule)
    contents = _KINDS[name].from_address(_pointer(capsule, name))
    contents.capsule = capsule
    return contents


class Producer:
    """Twelve floats, 0 to 11, described as the arguments say. It counts its deleter's calls."""

    # An import may outlive the test's last reference to its producer.
    immortal = []  # noqa: RUF012

    def __init__(self, shape=(12,), strides=None, *, versioned=True, major=1, flags=0, **members):
        self.immortal.append(self)
        self.memory = np.arange(12, dtype=np.float32)
        self.deletions = 0
        self.managed = Versioned(major=major, flags=flags) if versioned else Legacy()
        self.managed.deleter = Deleter(self._delete)
        usual = {"data": self.memory.ctypes.data, "device_type": 1, "ndim": len(shape)}
        usual |= {"code": 2, "bits": 32, "lanes": 1, "shape": (c.c_int64 * len(shape))(*shape)}
        if strides is not None:
            usual["strides"] = (c.c_int64 * len(strides))(*strides)
        self.managed.tensor = Tensor(**usual | members)
        self.name = b"dltensor_versioned" if versioned else b"dltensor"

    def _delete(self, _managed):
        self.deletions += 1

    def __dlpack__(self, **options):
        self.options = options
        return _new_capsule(c.addressof(self.managed), self.name, None)

    def __dlpack_device__(self):
        return self.managed.tensor.device_type, 0
