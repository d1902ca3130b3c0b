"""A whole program: `lanewise_script.py PACKAGE CACHE` prints a result, and the time."""

import importlib
import sys
import time

import numpy as np

lw = importlib.import_module(sys.argv[1])
lw.init(arch=lw.cpu, offline_cache_file_path=sys.argv[2])


@lw.kernel
def escape_times(image: lw.types.ndarray(lw.i32, 2)):
    for row, column in image:
        c = lw.Vector([-2 + 3 * column / image.shape[1], -1 + 2 * row / image.shape[0]])
        z, steps = lw.Vector([0.0, 0.0]), 0
        while steps < 32 and z.norm_sqr() <= 4:
            z = lw.Vector([z.x * z.x - z.y * z.y, 2 * z.x * z.y]) + c
            steps += 1
        image[row, column] = steps


image = np.zeros((32, 64), np.int32)
escape_times(image)
print("result", image.sum(), time.time(), flush=True)
