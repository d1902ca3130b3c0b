"""A whole program: `warp_script.py warp CACHE` prints a result, and the time."""

import sys
import time

import warp as wp

wp.config.kernel_cache_dir = sys.argv[2]


@wp.kernel(enable_backward=False)
def escape_times(image: wp.array2d(dtype=wp.int32)):
    row, column = wp.tid()
    x = -2.0 + 3.0 * float(column) / float(image.shape[1])
    c = wp.vec2(x, -1.0 + 2.0 * float(row) / float(image.shape[0]))
    z = wp.vec2(0.0, 0.0)
    steps = wp.int32(0)
    while steps < 32 and wp.length_sq(z) <= 4.0:
        z = wp.vec2(z[0] * z[0] - z[1] * z[1], 2.0 * z[0] * z[1]) + c
        steps += 1
    image[row, column] = steps


image = wp.zeros((32, 64), wp.int32, device="cpu")
wp.launch(escape_times, image.shape, [image], device="cpu")
print("result", image.numpy().sum(), time.time(), flush=True)
