"""Kernels and a foreign library that the CUDA tests share."""

import ctypes
import os
import subprocess
import sys
import textwrap
from ctypes import POINTER, PYFUNCTYPE, c_int, c_int32, c_uint32, c_void_p, py_object
from pathlib import Path

import numpy as np
from cuda_sim import arrays, driver

import lanewise as lw

Array = lw.types.ndarray()
VALUES = np.arange(1, 13, dtype=np.int32)


@lw.kernel
def double(x: Array):
    for i in lw.grouped(x):
        x[i] *= 2


@lw.kernel
def add_to(out: Array, x: Array):
    for i in lw.grouped(out):
        out[i] += x[i]


def ndarray_of(values):
    array = lw.ndarray(getattr(lw, values.dtype.name), values.shape)
    array.from_numpy(values)
    return array


@PYFUNCTYPE(c_int, py_object, POINTER(c_void_p))
def _lend(array, out):
    capsule = array._capsule(versioned=True)
    out[0] = arrays._capsule_pointer(capsule, arrays.NAMES[True])
    return arrays._rename_capsule(capsule, arrays.USED_NAMES[True])


@PYFUNCTYPE(c_int, c_int32, c_int32, POINTER(c_void_p))
def _current_work_stream(device_type, device, out):
    out[0] = TorchLike.current_stream
    return 0


class _ExchangeApi(ctypes.Structure):
    _fields_ = (("version", c_uint32 * 2), ("previous", c_void_p), ("functions", c_void_p * 5))


_TABLE = _ExchangeApi((1, 3))
_TABLE.functions[1] = ctypes.cast(_lend, c_void_p)
_TABLE.functions[4] = ctypes.cast(_current_work_stream, c_void_p)
_TABLE_NAME = b"dlpack_exchange_api"


class TorchLike(arrays.DlpackArray):
    """Speaks DLPack's exchange API, which orders nothing but reveals the current stream."""

    current_stream = 0
    __dlpack_c_exchange_api__ = arrays._new_capsule(ctypes.addressof(_TABLE), _TABLE_NAME, None)

    def __init__(self, data, *, stream=driver.LEGACY_STREAM, **options):
        super().__init__(data, stream=stream, **options)
        TorchLike.current_stream = 0 if stream == driver.LEGACY_STREAM else stream


def run_program(source, folder, *, simulated=True, **variables):
    """Run a program in a new process, with `np`, `lw` and this module's names imported."""
    here = Path(__file__).parent
    head = f"import sys\nsys.path += {[str(here), str(here.parent)]}\nfrom cuda_support import *\n"
    script = folder / "program.py"
    script.write_text(head + "driver.load()\n" * simulated + textwrap.dedent(source))
    return subprocess.run(
        [sys.executable, script],
        capture_output=True,
        text=True,
        timeout=120,
        env=os.environ | variables,
    )
