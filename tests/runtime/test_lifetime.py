"""Memory goes when its last reference does, and nothing stale can be used."""

import gc
import weakref

import numpy as np
import pytest

import lanewise as lw


@lw.kernel
def touch_field(x: lw.template()):
    x[0] += 1


@lw.kernel
def touch_array(x: lw.types.ndarray()):
    x[0] += 1


def test_kernels_do_not_keep_their_arguments(new_buffers):
    class Owner:
        pass

    @lw.kernel
    def touch_member(owner: lw.template(), pair: lw.template()):
        owner.x[0] = pair[0][0]

    owner, x, y, z = Owner(), lw.field(int, 1), lw.ndarray(int, 1), np.zeros(1, np.int32)
    owner.x = lw.field(int, 1)
    touch_field(x), touch_field(y), touch_array(y), touch_array(z), touch_member(owner, (x, 1))
    assert (x[0], y[0], z[0], owner.x[0], new_buffers()) == (1, 2, 1, 1, 3)
    references = list(map(weakref.ref, (owner, x, y, z)))
    del owner, x, y, z
    gc.collect()
    assert [reference() for reference in references] == [None] * 4
    assert new_buffers() == 0


def test_a_captured_field_lives_as_long_as_its_kernel(new_buffers):
    def make():
        x = lw.field(int, ())

        @lw.kernel
        def count() -> int:
            x[None] += 1
            return x[None]

        x.kernel = count
        return count

    count = make()
    gc.collect()
    assert (count(), count(), new_buffers()) == (1, 2, 1)
    reference = weakref.ref(count)
    del count
    gc.collect()
    assert (reference(), new_buffers()) == (None, 0)


def test_reset_frees_memory_and_stale_arrays_say_so(new_buffers):
    x, y = lw.field(int, 4), lw.ndarray(int, 4)

    @lw.kernel
    def captures():
        x[0] = 1

    uses = [captures, lambda: touch_field(x), lambda: touch_array(y), lambda: x[0], y.to_numpy]
    uses += [lambda: x.fill(1), lambda: y.__setitem__(0, 1), lambda: x.copy_from(y)]
    for use in uses:
        use()
    lw.init()
    assert new_buffers() == 0
    for use in uses:
        with pytest.raises(RuntimeError, match=r"lw\.reset"):
            use()
    assert x.shape == (4,)


def test_an_element_view_outlives_its_field(new_buffers):
    x = lw.Vector.field(2, int, 2**20)
    x[5] = [1, 2]
    element = x[5]
    lw.reset()
    del x
    assert (element.to_list(), new_buffers()) == ([1, 2], 1)
    del element
    assert new_buffers() == 0


def test_a_reset_while_arguments_are_read_is_survived():
    class Resetting:
        def __index__(self):
            lw.reset()
            return 1

    @lw.kernel
    def store(x: lw.types.ndarray(), n: int) -> int:
        x[n] = 7
        return x[n]

    assert store(lw.ndarray(int, 2**22), Resetting()) == 7
    with pytest.raises(RuntimeError, match=r"lw\.reset"):
        lw.field(int, 2**22)[0] = Resetting()


def test_five_thousand_fields(new_buffers):
    fields = [lw.field(int, 2) for _ in range(5000)]
    for k, x in enumerate(fields):
        x[1] = k
    assert sum(x[1] for x in fields) == sum(range(5000))
    del fields[::2], x
    assert new_buffers() == 2500
    lw.reset()
    assert new_buffers() == 0
