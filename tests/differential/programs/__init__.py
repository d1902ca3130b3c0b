"""The programs, a module for each part of the language, and what they have in common.

A program takes no arguments, and returns numbers, strings, arrays and containers of these.
"""

import contextlib
import ctypes
import os
import tempfile

import numpy as np
import quadrants as qd

# More than one group of SIMD lanes, and not a whole number of them.
N = 11

Array = qd.types.ndarray()


def options(**given):
    """Give a program options for `qd.init`."""

    def decorate(program):
        program.options = given
        return program

    return decorate


def reals(*shape, low=-2.0, high=2.0, seed=0):
    """Return f32 values that look random, whatever the version of NumPy."""
    index = np.arange(1, np.prod(shape, dtype=int) + 1) + 101 * seed
    share = (index * index * 7919 + index * 104729) % 1009 / 1009
    return (low + (high - low) * share).reshape(shape).astype(np.float32)


def integers(*shape, low=-20, high=20, seed=0):
    return np.floor(reals(*shape, low=low, high=high, seed=seed)).astype(np.int32)


def filled(array, values):
    array.from_numpy(values)
    return array


def mapped(function, *inputs, dtype=np.float32):
    """Return a func's value at each index of one or two arrays of scalars."""

    @qd.kernel
    def apply(a: Array, b: Array, out: qd.template()):
        for i in a:
            if qd.static(len(inputs) == 1):
                out[i] = function(a[i])
            else:
                out[i] = function(a[i], b[i])

    out = qd.field(getattr(qd, np.dtype(dtype).name), len(inputs[0]))
    apply(inputs[0], inputs[-1], out)
    return out


def raises(kind, function, *args, **kwargs):
    """Return whether a call raises `kind`. Any other exception fails the program."""
    try:
        function(*args, **kwargs)
        qd.sync()
    except kind:
        return True
    return False


def printed(function, *args):
    """Return what a call prints, through Python or through the C library."""
    saved = os.dup(1)
    with tempfile.TemporaryFile("w+", buffering=1) as text, contextlib.redirect_stdout(text):
        os.dup2(text.fileno(), 1)
        try:
            function(*args)
            qd.sync()
        finally:
            ctypes.CDLL(None).fflush(None)
            os.dup2(saved, 1)
            os.close(saved)
        text.seek(0)
        return text.read()
