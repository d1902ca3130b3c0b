"""Time the first call of a generated simulator-sized kernel, and check its result.

The first run with a given --folder is cold, and the next ones find the disk cache warm. The last
line printed is JSON.
"""

import argparse
import contextlib
import dataclasses
import importlib
import itertools
import json
import sys
import tempfile
import time
import types
from pathlib import Path

import numpy as np
from simulator_source import INFO, STATE, generate
from worker import peak_memory
from workloads import Tolerance

LINKS, ENVS, DT = 4, 3, 0.25
TOLERANCE = Tolerance(1e-4)
ELEMENT_SHAPES = {"f32": (), "i32": (), "vec3": (3,), "mat3": (3, 3)}


def make_world(module, make_array):
    """Return a `module.World` with fixed contents, from `make_array(element type, values)`."""
    rng = np.random.default_rng(0)

    def arrays(members, shape):
        for kind in members.values():
            values = rng.uniform(-1, 1, shape + ELEMENT_SHAPES[kind]).astype(np.float32)
            if kind == "i32":
                values = (np.arange(LINKS, dtype=np.int32) - 1) // 2
            yield make_array(getattr(module, kind), values, shape)

    def group():
        state = module.State(*arrays(STATE, (LINKS, ENVS)))
        return module.Group(state, module.Info(*arrays(INFO, (LINKS,))))

    return module.World(*(group() for _ in dataclasses.fields(module.World)))


def make_ndarray(lw):
    def make(dtype, values, shape):
        array = lw.ndarray(dtype, shape)
        array.from_numpy(values)
        return array

    return make


def state_of(world):
    states = [getattr(world, group.name).state for group in dataclasses.fields(world)]
    return np.concatenate([getattr(s, name).to_numpy().ravel() for s in states for name in STATE])


class PlainArray:
    """A NumPy array whose elements are read by value, as a kernel's are."""

    def __init__(self, dtype, values, shape):
        self.values = values if values.dtype.kind == "i" else values.astype(np.float64)
        self.shape = shape

    def __getitem__(self, index):
        return self.values[index].copy()

    def __setitem__(self, index, value):
        self.values[index] = value

    def to_numpy(self):
        return self.values


def numpy_state(tenths):
    """Run the program as plain Python on NumPy, and return the state that it leaves."""

    def same(thing):
        return thing

    def vector(*_):
        return lambda *components: np.array(components)

    def ndrange(*extents):
        return itertools.product(*map(range, extents))

    space = types.SimpleNamespace
    lw = space(kernel=same, func=same, static=same, ndrange=ndrange, min=min, max=max)
    vars(lw).update(f32=float, i32=int, sin=np.sin, cos=np.cos, sqrt=np.sqrt, tanh=np.tanh)
    lw.math = space(dot=np.dot, cross=np.cross)
    lw.types = space(vector=vector, matrix=vector, ndarray=vector)
    names = {"lw": lw}
    exec(generate(tenths).replace("import lanewise as lw", ""), names)
    world = make_world(space(**names), PlainArray)
    names["step"](world, DT)
    return state_of(world)


def first_call(package, tenths, fastcache, folder, threads=None, report=False):
    lw = importlib.import_module(package)
    source, path = generate(tenths, package, fastcache), Path(folder, "generated_simulator.py")
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists() or path.read_text() != source:
        path.write_text(source)
    sys.path.insert(0, str(folder))
    options = {"cpu_max_num_threads": threads} if threads else {}
    lw.init(arch=lw.cpu, offline_cache_file_path=str(Path(folder, "cache")), **options)
    module = importlib.import_module(path.stem)
    world = make_world(module, make_ndarray(lw))
    lw.sync()

    begin = time.perf_counter()
    module.step(world, DT)
    lw.sync()
    seconds = time.perf_counter() - begin
    megabytes = peak_memory() / 2**20
    if report:
        print(module.step.report())
    state = state_of(world)
    lw.reset()  # Quadrants writes its cache now, while the folder is still there.
    return {
        "lines": source.count("\n"),
        "seconds": seconds,
        "megabytes": megabytes,
        "complaint": TOLERANCE.complaint(state, numpy_state(tenths)),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--tenths", type=int, default=10, metavar="N", help="the size; 10 is 5,000 lines")
    add("--package", default="lanewise", choices=["lanewise", "quadrants"])
    add("--fastcache", action="store_true", help="decorate the kernel with fastcache=True")
    add("--folder", type=Path, help="where the source and the cache are kept")
    add("--threads", type=int, metavar="N")
    add("--report", action="store_true", help="print Lanewise's report on the kernel")
    options = parser.parse_args()
    if options.tenths < 1:
        parser.error("--tenths must be at least 1")
    with contextlib.ExitStack() as stack:
        options.folder = options.folder or stack.enter_context(tempfile.TemporaryDirectory())
        result = first_call(**vars(options))
    print(json.dumps(result))
    return int(result["complaint"] is not None)


if __name__ == "__main__":
    sys.exit(main())
