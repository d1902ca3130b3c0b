"""A whole program that prints a result, and the time. NUMBA_CACHE_DIR names its cache."""

import time

import numba
import numpy as np


@numba.njit(parallel=True, fastmath=True, cache=True)
def escape_times(image):
    for row in numba.prange(image.shape[0]):
        for column in range(image.shape[1]):
            c = complex(-2 + 3 * column / image.shape[1], -1 + 2 * row / image.shape[0])
            z, steps = 0j, 0
            while steps < 32 and z.real**2 + z.imag**2 <= 4:
                z = z * z + c
                steps += 1
            image[row, column] = steps


image = np.zeros((32, 64), np.int32)
escape_times(image)
print("result", image.sum(), time.time(), flush=True)
