"""What test_mpi.py runs under mpiexec. Every check is against NumPy on the whole grid."""

import gc
import sys
import weakref

import heat
import numpy as np
import pytest
import shear_layer
from cuda_sim import driver
from mpi4py import MPI
from numpy.testing import assert_allclose, assert_array_equal

import lanewise as lw

RANKS = MPI.COMM_WORLD.size


def check_ghosts(shape, dtype, element, ghost, periodic, **layout):
    grid = lw.dist.Grid(shape, ghost=ghost, periodic=periodic)
    whole = np.arange(1, np.prod(shape + element) + 1).reshape(shape + element)
    field = grid.field(dtype, **layout)
    grid.scatter(whole if grid.rank == RANKS - 1 else None, field, root=RANKS - 1)
    grid.exchange(field)

    padded = whole
    for axis, (depth, wraps) in enumerate(zip(grid.ghost, grid.periodic)):
        widths = [(depth, depth) if k == axis else (0, 0) for k in range(whole.ndim)]
        padded = np.pad(padded, widths, "wrap" if wraps else "constant")
    own = tuple(slice(begin, end + 2 * g) for (begin, end), g in zip(grid.owned, grid.ghost))
    assert_array_equal(field.to_numpy(), padded[own])
    assert_array_equal(grid.gather(field), whole if grid.rank == 0 else None)

    cover = np.zeros(shape, int)
    for box in (grid.interior, *grid.border):
        cover[tuple(slice(*span) for span in box)] += 1
    assert (grid.all_reduce(cover) == 1).all()
    for axis, (depth, wraps) in enumerate(zip(grid.ghost, grid.periodic)):
        (begin, end), (low, high) = grid.owned[axis], grid.interior[axis]
        begin += depth if wraps or begin > 0 else 0
        end -= depth if wraps or end < shape[axis] else 0
        assert range(low, high) == range(begin, end)


def check_exchanges():
    check_ghosts((13,), lw.i16, (), 3, True)
    check_ghosts((7, 9), lw.f64, (), 1, False, order="ji")
    check_ghosts((9, 8), lw.math.vec3, (3,), (2, 1), (True, False), layout=lw.Layout.SOA)
    check_ghosts((5, 7, 6), lw.math.mat2, (2, 2), (1, 0, 1), True)


def check_structs():
    grid = lw.dist.Grid((RANKS * 2,), periodic=True)
    field = grid.field(lw.types.struct(a=lw.u8, b=lw.f64))
    field.fill(grid.rank + 1)
    grid.exchange(field)
    before, after = (grid.rank - 1) % RANKS + 1, (grid.rank + 1) % RANKS + 1
    for member in field.to_numpy().values():
        assert member.tolist() == [before, grid.rank + 1, grid.rank + 1, after]


def check_exception_during_an_exchange():
    grid = lw.dist.Grid((RANKS * 2, 50_000), ghost=(1, 0), periodic=True, ranks=(RANKS, 1))
    dropped, kept = grid.field(lw.f64), grid.field(lw.f64)
    alive = weakref.ref(dropped)
    with pytest.raises(ZeroDivisionError), grid.exchanging(dropped):
        print(1 / 0)
    del dropped
    gc.collect()
    assert alive() is not None, "MPI may still write into it"
    kept.fill(grid.rank)
    grid.exchange(kept)
    assert_array_equal(kept.to_numpy()[-1], (grid.rank + 1) % RANKS)
    assert alive() is None


def check_reductions_and_refusals():
    grid = lw.dist.Grid((8, 8), ranks=np.array([1, RANKS]))
    assert grid.all_reduce(np.float16(0.5)) == RANKS / 2
    with pytest.raises(OverflowError):
        grid.scatter([[2**70] * 8] * 8, grid.field(lw.i32))
    assert grid.all_reduce(0.5 if grid.rank == RANKS - 1 else 1) == RANKS - 0.5
    assert grid.all_reduce([grid.rank, -grid.rank], "max").tolist() == [RANKS - 1, 0]
    with pytest.raises(ValueError, match=r"needs values of shape \(8, 8\), not \(8,\)"):
        grid.scatter(np.zeros(8), grid.field(lw.f32))
    with pytest.raises(ValueError, match="is not a field of"):
        grid.exchange(lw.field(lw.f32, (8, 8)))
    with pytest.raises(ValueError, match="too small"):
        lw.dist.Grid((2, 2), ghost=3)
    with pytest.raises(ValueError, match="does not multiply"):
        lw.dist.Grid((9, 9), ranks=(5, 1))


def check_heat(shape=(11, 7, 10), steps=6):
    block = heat.Block(shape)
    u = block.grid.gather(block.u)
    for step in range(steps):
        block.step(overlap=step % 2 == 1)
    result, peak = block.grid.gather(block.u), block.peak()
    if block.grid.rank == 0:
        for _ in range(steps):
            cold = np.pad(u, 1)
            around = sum(np.roll(cold, way, axis) for way in (-1, 1) for axis in range(3))
            u = u + heat.DIFFUSION * (around[1:-1, 1:-1, 1:-1] - 6 * u)
        assert_allclose(result, u, atol=1e-6)
        assert peak == result.max() > 0.05
    return result


def main(output):
    lw.init(arch=lw.cpu)
    check_exchanges()
    check_structs()
    check_exception_during_an_exchange()
    check_reductions_and_refusals()
    results = {"heat": check_heat(), "shear": shear_layer.simulate((19, 14), 20)}
    if MPI.COMM_WORLD.rank == 0:
        np.savez(output, threads=lw.cfg.cpu_max_num_threads, **results)

    if RANKS == 2:
        driver.load()
        lw.init(arch=lw.cuda, enable_fallback=False)
        check_exchanges()
        check_structs()


if __name__ == "__main__":
    main(sys.argv[1])
