"""Pointer, bitmasked and dynamic nodes in kernels, against dense NumPy models."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw

from .support import Array, Template, integers

# Each gives the shape (12, 20). The last item is the block of cells that are active together.
TREES = {
    "pointer, dense": (("pointer", (3, 4)), ("dense", (4, 5)), (4, 5)),
    "pointer": (("dense", (2, 1)), ("pointer", (6, 20)), (1, 1)),
    "bitmasked, dense": (("bitmasked", (6, 5)), ("dense", (2, 4)), (2, 4)),
    "all kinds": (
        ("bitmasked", (3, 1)),
        ("pointer", (1, 5)),
        ("pointer", (2, 1)),
        ("bitmasked", (2, 2)),
        ("dense", (1, 2)),
        (1, 2),
    ),
}
SHAPE = (12, 20)


def grow(levels):
    """Return the nodes of a new tree, outermost first."""
    nodes = [lw.root]
    for kind, extents in levels:
        nodes.append(getattr(nodes[-1], kind)(lw.ij, extents))
    return nodes[1:]


def blocks_of(touched, block):
    """Return a mask of the cells that share a block with one that was touched."""
    rows, cols = touched.shape
    tiles = touched.reshape(rows // block[0], block[0], cols // block[1], block[1]).any((1, 3))
    return np.kron(tiles, np.ones(block, int))


def line(node, dtype=lw.i32, **options):
    x = lw.field(dtype)
    node.place(x, **options)
    return x


@lw.kernel
def visit(over: Template, seen: Array, low: Template):
    for I in lw.grouped(over):
        seen[I - low] += 1


def visited(over, low=0):
    seen = np.zeros(over.shape, np.int32)
    visit(over, seen, low)
    return seen


@lw.kernel
def add_at(x: Template, points: Array, low: Template):
    for p in range(points.shape[0]):
        x[points[p, 0] + low, points[p, 1] + low] += p + 1


@pytest.mark.parametrize("name", TREES)
def test_writes_activate_and_loops_visit(cpu_and_cuda, name):
    *levels, block = TREES[name]
    leaf = grow(levels)[-1]
    x, v = lw.field(lw.i32), lw.Vector.field(3, lw.f64)
    leaf.place(x, v, offset=(-3, -3))
    other = line(grow(TREES["pointer, dense"][:-1])[-1], lw.i16, offset=(-3, -3))
    points = integers((9, 2), 0, 12).repeat(5, axis=0)

    @lw.kernel
    def stencil():
        for i, j in x:
            left = x[i, j - 1] if j > -3 else 0
            v[i, j] += [x[i, j], left, i * 100 + j]
            other[i, j] = lw.i16(left)

    add_at(x, points, -3)
    stencil()
    model = np.zeros(SHAPE, int)
    np.add.at(model, tuple(points.T), np.arange(1, len(points) + 1))
    active = blocks_of(model != 0, block)
    left = np.pad(model, ((0, 0), (1, 0)))[:, :-1]
    i, j = np.indices(SHAPE) - 3
    assert_array_equal(visited(x, -3), active)
    assert_array_equal(v.to_numpy(), np.dstack([model, left, i * 100 + j]) * active[..., None])
    assert_array_equal(other.to_numpy(), left * active)


@pytest.mark.parametrize("name", ["pointer", "all kinds"])
def test_deactivation_clears_everything_below(cpu_and_cuda, name):
    *levels, block = TREES[name]
    nodes = grow(levels)
    x = line(nodes[-1])
    points = integers((60, 2), 0, 12, seed=1)

    @lw.kernel
    def drop_odd(node: Template, active: Array):
        for i, j in node:
            if (i + j) % 2:
                lw.deactivate(node, [i, j])
        for i, j in active:
            active[i, j] = lw.is_active(node, [i, j])

    model = np.zeros(SHAPE, int)
    for node, (kind, _) in zip(nodes, levels):
        if kind == "dense":
            continue
        add_at(x, points, 0)
        np.add.at(model, tuple(points.T), np.arange(1, len(points) + 1))
        active = np.zeros(node.shape, np.int32)
        drop_odd(node, active)
        cell = np.ones(np.floor_divide(SHAPE, node.shape), int)
        model *= np.kron(1 - np.indices(node.shape).sum(axis=0) % 2, cell)
        assert_array_equal(np.kron(active, cell), blocks_of(model != 0, cell.shape))
        assert_array_equal(x.to_numpy(), model)
    assert_array_equal(visited(x), blocks_of(model != 0, block))


def test_contended_activation_loses_nothing(compiled):
    x = line(lw.root.pointer(lw.i, 16).pointer(lw.i, 8).dense(lw.i, 2))
    n = 2**10 if compiled.is_gpu else 2**18

    @lw.kernel
    def count():
        for k in range(n):
            x[k % 256] += 1

    for _ in range(2 if compiled.is_gpu else 20):
        count()
        assert_array_equal(x.to_numpy(), np.full(256, n // 256))
        lw.deactivate_all_snodes()
    assert not visited(x).any()


@lw.kernel
def splat(x: Template, count: Template, points: Array, reach: Template):
    for p in range(points.shape[0]):
        row, column = points[p, 0], points[p, 1]
        for i, j in lw.static(lw.ndrange((-1, 2), (-1, reach))):
            x[row + i, column + j] += [p + 1, 10 * i + j]
            count[row + i, column + j] += 1


@lw.kernel
def sample(x: Template, points: Array, reach: Template, out: Array):
    for p in range(points.shape[0]):
        row, column = points[p, 0], points[p, 1]
        for i, j in lw.static(lw.ndrange((-1, 2), (-1, reach))):
            out[p, i + 1, j + 1] = x[row + i, column + j].yx.dot(lw.Vector([1000, 1]))


@pytest.mark.parametrize(("name", "reach"), [("pointer, dense", 5), ("bitmasked, dense", 2)])
def test_stencils_that_cross_blocks_and_edges(cpu_and_cuda, name, reach):
    *levels, block = TREES[name]
    x, count = lw.field(lw.math.ivec2), lw.field(lw.i32)
    grow(levels)[-1].place(x, count)
    points = np.array(
        [(-1, 0), (0, -1), (4, 19), (11, 3), (12, 17), (3, 2), (3, 2), (7, 9), (7, 8)]
    )
    probes = np.argwhere(np.ones((14, 22))).astype(np.int32) - 1
    seen = np.zeros((len(probes), 3, reach + 1), np.int32)
    with pytest.warns(lw.OutOfBoundsWarning):
        splat(x, count, points.astype(np.int32), reach)
        sample(x, probes, reach, seen)
        lw.sync()

    model = np.zeros((30, 40, 3), int)  # Negative indices wrap into the margin.
    offsets = np.argwhere(np.ones(seen.shape[1:])) - 1
    for p, point in enumerate(points):
        for i, j in offsets:
            model[tuple(point + (i, j))] += [p + 1, 10 * i + j, 1]
    model[12:], model[:, 20:] = 0, 0
    assert_array_equal(np.dstack([x.to_numpy(), count.to_numpy()]), model[:12, :20])
    assert_array_equal(visited(x), blocks_of(model[:12, :20, 2] != 0, block))
    around = model[tuple((probes[:, None] + offsets).T)] @ [1, 1000, 0]
    assert_array_equal(seen.reshape(len(probes), -1).T, around)


def test_fields_that_number_a_nodes_axis_differently(frontend):
    node = lw.root.pointer(lw.j, 4)
    wide, tall = line(node.dense(lw.i, 4)), line(node.dense(lw.k, 4))

    @lw.kernel
    def mark(i: int, j: int):
        wide[i, j] = 1
        tall[i, j] = 1

    mark(1, 2)
    assert (
        np.argwhere(wide.to_numpy()).tolist() == np.argwhere(tall.to_numpy()).tolist() == [[1, 2]]
    )


def test_a_stencil_sees_what_becomes_active_partway(cpu_and_cuda):
    node = lw.root.pointer(lw.i, 4)
    x = line(node.dense(lw.i, 4))

    @lw.kernel
    def run(i: int) -> tuple[int, int, int]:
        before = x[i] + x[i + 1]
        x[i] = 1
        x[i + 1] = 2
        is_early = lw.is_active(node, 1)
        x[i + 2] = 3
        return before, is_early, x[i + 2] + x[i + 1]

    assert run(2) == (0, 0, 5)


@pytest.mark.parametrize("dtype", [lw.f32, lw.i16, lw.u64])
def test_threads_add_to_copies_of_a_pool_that_is_growing(dtype):
    lw.init(arch=lw.cpu, cpu_max_num_threads=4, simd_width=8)
    x, kept = lw.field(dtype), lw.field(lw.f32)
    lw.root.pointer(lw.i, 2**12).pointer(lw.i, 64).dense(lw.i, 4).place(kept, x)
    kept[40] = -0.0

    @lw.kernel
    def spread(cells: Array):
        for p in cells:
            first = cells[p]
            for k in lw.static(range(5)):
                x[first + k] += dtype(1)

    model = np.zeros(x.shape, int)
    for reach in (100, 30_000, 2**20 - 5):  # The last leaves too few additions for each cell.
        for count in (2**16, 2**12):
            cells = integers(count, 0, reach)
            spread(cells)
            np.add.at(model, cells[:, None] + np.arange(5), 1)
    assert_array_equal(x.to_numpy(), model)
    assert np.signbit(kept[40])


def test_a_loop_does_not_visit_the_blocks_that_it_activates(cpu_and_cuda):
    block = lw.root.pointer(lw.i, 32)
    x = line(block.dense(lw.i, 2))

    @lw.kernel
    def spread():
        for i in x:
            x[i + 2] = 1

    x.from_numpy(np.ones(64))
    block.deactivate_all()  # The free slots lie on both sides of the one in use.
    x[0] = 1
    for _ in range(3):
        spread()
    assert visited(block).tolist() == [1] * 4 + [0] * 28


def test_a_cell_can_be_written_again_in_the_loop_that_deactivates_it(cpu_and_cuda):
    node = lw.root.pointer(lw.i, 40)
    x = line(node, lw.math.ivec2)

    @lw.kernel
    def renew() -> int:
        for i in x:
            lw.deactivate(node, i)
            x[i].y += i
        lw.deactivate(node, 7)
        return x[7].y + x[9].y

    x.from_numpy(np.ones((40, 2)))
    assert renew() == 9
    assert x.to_numpy().tolist() == [[0, i * (i != 7)] for i in range(40)]


def test_deactivated_memory_is_used_again(cpu_and_cuda):
    top = lw.root.pointer(lw.ijk, 64)
    x = line(top.pointer(lw.ijk, 8).dense(lw.ijk, 8), lw.f32)

    @lw.kernel
    def touch(shift: int, addresses: Array):
        for k in addresses:
            x[k * 500 + shift, 4000 - shift, shift] += 1
            addresses[k] = lw.get_addr(x, [k * 500 + shift, 4000 - shift, shift]) // 4
            assert x[k * 500 + shift, 4000 - shift, shift] == 1

    addresses = np.zeros((4, 5), np.uint64)
    for step, row in enumerate(addresses):
        touch(step * 400, row)
        top.deactivate_all()
    assert x.shape == (4096,) * 3
    assert np.ptp(addresses) < 5 * 8**3
    assert len(set(addresses[0])) == 5


def test_a_full_pool_is_an_error_and_recovers(cpu_and_cuda):
    node = lw.root.pointer(lw.i, 1)
    x = line(node.dense(lw.i, 2**12))

    @lw.kernel
    def churn(times: int):
        lw.loop_config(serialize=True)
        for k in range(times):
            lw.deactivate(node, 0)
            x[5] += k

    with pytest.raises(Exception, match="no memory is left to activate"):
        churn(10**6)
        lw.sync()
    assert not visited(node).any()
    node.deactivate_all()
    churn(10)
    assert (x[5], x[6]) == (9, 0)


def test_activate_and_no_activate(frontend):
    top = lw.root.pointer(lw.i, 4)
    flags = top.bitmasked(lw.i, 2)
    x = line(flags.dense(lw.i, 2))

    @lw.kernel
    def prepare():
        lw.activate(top, 0)
        lw.activate(flags, lw.rescale_index(x, flags, [14]))

    @lw.kernel
    def write_all():
        lw.no_activate(top)
        for i in range(16):
            x[i] = 1

    prepare()
    assert visited(top).tolist() == [1, 0, 0, 1]
    assert visited(x).tolist() == [0] * 14 + [1, 1]
    write_all()
    assert x.to_numpy().tolist() == [1] * 4 + [0] * 8 + [1] * 4


def test_lists(cpu_and_cuda):
    lists = lw.root.pointer(lw.i, 6).dynamic(lw.j, 100, chunk_size=8)
    pair = lw.types.struct(key=lw.i32, value=lw.math.vec2)
    x = pair.field()
    lists.place(x, offset=(-1, 0))
    keys = integers(200, 0, 4)

    @lw.kernel
    def sort(keys: Array, positions: Array):
        for k in keys:
            positions[k] = x[keys[k] - 1].append(pair(k, [k, 0.5]))

    @lw.kernel
    def measure(lengths: Array):
        x[0].deactivate()
        x[4, 70].key = 1
        lw.append(lists, 5, pair(2, 0))
        for i in lengths:
            lengths[i] = x[i - 1].length() + 1000 * lw.length(lists, i)

    positions, lengths = np.zeros_like(keys), np.zeros(6, np.int32)
    sort(keys, positions)
    assert_array_equal(x.key.to_numpy()[keys, positions], np.arange(200))
    assert_array_equal(x.value.to_numpy()[keys, positions, 0], np.arange(200))
    measure(lengths)
    expected = np.bincount(keys, minlength=6) * [1, 0, 1, 1, 1, 1] + [0, 0, 0, 0, 0, 72]
    assert_array_equal(lengths, expected * 1001)
    assert_array_equal(visited(lists), np.arange(100) < expected[:, None])
    assert not x.key.to_numpy()[1].any()


def test_a_full_list_drops_what_is_appended(cpu_and_cuda):
    node = lw.root.dynamic(lw.i, 37)
    x = line(node)

    @lw.kernel
    def overfill() -> int:
        for _ in range(100):
            lw.append(node, [], 1)
        return lw.length(node, [])

    with pytest.warns(lw.OutOfBoundsWarning):
        assert overfill() == 37
    assert visited(x).tolist() == x.to_numpy().tolist() == [1] * 37
    node.deactivate_all()
    assert not visited(x).any()


def test_the_guard_holds(cpu_and_cuda):
    node = lw.root.pointer(lw.i, 4)
    x = line(node.dense(lw.i, 4))

    @lw.kernel
    def stray(out: Array):
        for i in out:
            x[i * 3 - 20] = i
        for i in out:
            out[i] = x[i * 3 - 20]

    out = np.ones(21, np.int32)
    with pytest.warns(lw.OutOfBoundsWarning, match=r"for x, of shape \(16,\)") as caught:
        stray(out)
        lw.sync()
    assert [w.category for w in caught].count(lw.OutOfBoundsWarning) == 2
    assert out.tolist() == [i * (7 <= i < 12) for i in range(21)]
    assert x.to_numpy().sum() == out.sum()

    cpu_and_cuda.init(debug=True)
    x = line(lw.root.bitmasked(lw.i, 4))
    with pytest.raises(Exception, match="out of bounds"):
        stray(out)


def test_funcs_and_serial_loops(cpu_and_cuda):
    node = lw.root.pointer(lw.i, 50)
    x = line(node.dense(lw.i, 2))

    @lw.func
    def bump(element: Template):
        element += 1

    @lw.real_func
    def mark_down(i: int):
        if i > 0:
            x[i] = i
            lw.deactivate(node, i // 2 + 1)
            mark_down(i // 3)

    @lw.kernel
    def run() -> int:
        bump(x[92])
        bump(x[80])
        mark_down(90)
        digits = 0
        lw.loop_config(serialize=True)
        for i in x:
            if x[i] != 0:
                digits = digits * 100 + i
            if i == 80:
                break
        return digits

    assert run() == 1_10_30_80


def test_lanes_run_inside_blocks():
    lw.init(arch=lw.cpu, simd_width=8)
    v = line(lw.root.pointer(lw.ijk, 8).dense(lw.ijk, 4), lw.f32)

    @lw.kernel
    def fall():
        for I in lw.grouped(v):
            v[I] += 0.5 * I.y

    fall()
    assert "8 lanes" in fall.report()
    assert "one lane at a time" not in fall.report()


def test_addresses(cpu_and_cuda):
    plain, blocked, sparse = lw.field(lw.i16, (4, 6), offset=(1, 0)), *map(lw.field, [lw.f64] * 2)
    lw.root.dense(lw.ij, 2).dense(lw.ij, (2, 3)).place(blocked)
    lw.root.pointer(lw.i, 2).dense(lw.ij, (2, 6)).place(sparse)

    @lw.kernel
    def distance(x: Template, i: int, j: int) -> lw.i64:
        x[1, 0] = 1
        x[i, j] = 1
        return lw.i64(lw.get_addr(x, [i, j]) - lw.get_addr(x.snode, [1, 0]))

    assert distance(plain, 3, 4) == 2 * (2 * 6 + 4)
    assert distance(blocked, 3, 4) == 8 * (3 * 6 + 1)
    assert distance(sparse, 3, 4) == 8 * (12 + 4)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: (lw.is_active, x), "takes a node"),
        (lambda x: (lw.deactivate, x.parent()), "pointer or bitmasked or dynamic"),
        (lambda x: (lw.length, x.parent(2)), "takes a dynamic node"),
    ],
)
def test_the_wrong_node_is_refused(frontend, call, message):
    function, node = call(line(lw.root.pointer(lw.i, 2).dense(lw.i, 2)))

    @lw.kernel
    def misuse():
        function(node, 0)

    with pytest.raises(lw.LanewiseTypeError, match=message):
        misuse()
    with pytest.raises(lw.LanewiseSyntaxError, match="only inside a kernel"):
        function(node, 0)


def test_a_field_with_one_dynamic_axis_is_a_list(cpu_and_cuda):
    numbers, pairs = lw.field(int), lw.types.struct(a=int, b=float).field()
    lw.root.dynamic(lw.i, 16).place(numbers)
    lw.root.dynamic(lw.j, 16).place(pairs)

    @lw.kernel
    def refill(n: int) -> tuple[int, int, int]:
        numbers.deactivate()
        pairs.deactivate()
        for k in range(n):
            numbers.append(k)
            pairs.append(pairs.dtype(k, 0.5))
        return numbers.length(), pairs.length(), lw.length(pairs.parent(), [])

    assert [refill(9), refill(4)] == [(9, 9, 9), (4, 4, 4)]
    assert numbers.to_numpy().sum() == pairs.a.to_numpy().sum() == 6


def test_no_activate_takes_a_field(frontend):
    x = lw.field(int)
    lw.root.pointer(lw.i, 2).dense(lw.i, 2).place(x)

    @lw.kernel
    def write():
        lw.activate(x.snode.parent(2), 1)

    @lw.kernel
    def overwrite():
        lw.no_activate(x)
        for i in range(4):
            x[i] = 1

    write()
    overwrite()
    assert x.to_numpy().tolist() == [0, 0, 1, 1]


def test_a_write_activates_a_cell_that_a_volatile_load_found_inactive(cpu_and_cuda):
    x = line(lw.root.pointer(lw.i, 2).dense(lw.i, 2))

    @lw.kernel
    def increment(i: lw.i32):
        x[i] = lw.volatile_load(x[i]) + 1

    increment(2)
    assert x.to_numpy().tolist() == [0, 0, 1, 0]
