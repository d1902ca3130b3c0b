"""Creates, exports, imports, drops and resets in a seeded order, on several threads.

Usage: stress.py SEED STEPS LIBRARY...

Every block of memory is filled with a number of its own, which each handle must go on showing.
The program ends with views alive, and with threads that are still dropping them. `make sanitize`
runs it under AddressSanitizer.
"""

import atexit
import gc
import importlib
import pickle
import random
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import lanewise as lw
from lanewise import _core

SEED, STEPS = int(sys.argv[1]), int(sys.argv[2])
LIBRARIES = {name: importlib.import_module(name) for name in sys.argv[3:]}
SHAPE = (4, 6)
THREADS = 3

pool = []  # Pairs of a handle and the number that it holds. Each is used by one thread at a time.


@lw.kernel
def rewrite_corner(x: lw.Tensor, expected: lw.f32) -> lw.f32:
    found = x[3, 5]
    x[0, 0] = expected
    return found


CREATORS = [
    lambda: lw.field(lw.f32, SHAPE, order="ji"),
    lambda: lw.ndarray(lw.f32, SHAPE, needs_grad=True).grad,
    lambda: lw.tensor(lw.f32, SHAPE, layout=(1, 0)),
    lambda: lw.types.struct(a=lw.u8, b=lw.f32).field(shape=SHAPE).b,
    lambda: lw.from_dlpack(np.zeros(SHAPE, np.float32)[::-1]),
    lambda: lw.from_dlpack(memoryview(bytearray(96)).cast("f", SHAPE)),
]
EXPORTS = [
    lambda x: x.to_numpy(copy=False),
    lambda x: x.__dlpack__(),
    lambda x: x.__dlpack__(max_version=(1, 0)),
    lambda x: pickle.loads(pickle.dumps(lw.wrap(x))),
    np.from_dlpack,
    lw.from_dlpack,
    lw.wrap,
]
if torch := LIBRARIES.get("torch"):
    CREATORS.append(lambda: lw.from_dlpack(torch.zeros(SHAPE)))
    EXPORTS += [lambda x: x.to_torch(copy=None), torch.from_dlpack]
if jax := LIBRARIES.get("jax"):
    jax.config.update("jax_platforms", "cpu")
    # The product is computed on one of JAX's threads, which then calls our deleter.
    EXPORTS.append(lambda x: jax.dlpack.from_dlpack(lw.from_dlpack(x.__dlpack__(copy=True))) * 1)


def is_ours(handle):
    return isinstance(handle, _core.Array)


def use(rng, handle, number):
    """Check the handle, and return the handles that replace it."""
    x = handle if is_ours(handle) else lw.from_dlpack(handle)
    assert (x.to_numpy() == number).all()
    if rng.random() < 0.1 and not x._is_read_only:
        assert rewrite_corner(x, number) == number
    is_spent = type(handle).__name__ == "PyCapsule"
    candidates = [x if is_spent else handle, x, rng.choice(EXPORTS)(x)]
    return [candidate for candidate in candidates if rng.random() < 0.3]


def step(rng):
    choice = rng.random()
    if choice < 0.004:
        rng.choice([lw.reset, lw.init])()
        return
    try:
        if choice < 0.25:
            x, number = rng.choice(CREATORS)(), rng.randrange(1, 10**6)
            x.fill(number)
            pool.append((rng.choice(EXPORTS)(x), number))
            pool.append((x, number))
        else:
            handle, number = pool.pop(rng.randrange(len(pool) + 1) - 1)
            pool.extend((kept, number) for kept in use(rng, handle, number))
    except lw.LanewiseRuntimeError as error:  # Only our own handles may die, and only in this way.
        assert "freed by lw.reset()" in str(error), error
    except IndexError as error:
        assert "pop" in str(error), error


def run(seed):
    rng = random.Random(seed)
    for _ in range(STEPS):
        step(rng)


def live_buffers():
    """The count, once other libraries' threads have let go."""
    deadline = time.monotonic() + 20
    while _core.live_buffers() and time.monotonic() < deadline:
        gc.collect()
    return _core.live_buffers()


def drop_for_ever():
    x = np.zeros(3)
    while True:
        lw.from_dlpack(lw.from_dlpack(x).to_dlpack())


def main():
    sys.setswitchinterval(1e-4)
    run(SEED)
    with ThreadPoolExecutor(THREADS) as threads:
        list(threads.map(run, range(1000 * SEED + 1, 1000 * SEED + 1 + THREADS)))
    pool.clear()
    print("live buffers:", live_buffers())

    survivors = sys.survivors = []
    for create in CREATORS:
        x = create()
        survivors += [x, *(export(x) for export in EXPORTS)]
    survivors.append(survivors)
    random.Random(SEED).shuffle(survivors)
    if SEED % 2:
        atexit.register(lw.reset)
    threading.Thread(target=drop_for_ever, daemon=True).start()


if __name__ == "__main__":
    main()
