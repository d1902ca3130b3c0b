"""Resident memory stays flat, and an array may pass 2^32 bytes."""

import pytest

PRELUDE = """
    import gc, resource
    import numpy as np
    import lanewise as lw

    def resident_kibibytes():
        gc.collect()
        return int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize() >> 10

    def measure(action, count):
        for k in range(count // 10):
            action(k)
        before = resident_kibibytes()
        for k in range(count):
            action(k)
        print(before, resident_kibibytes())

    @lw.kernel
    def add(x: lw.types.ndarray(), step: int) -> int:
        for i in x:
            x[i] += step
        return x[0]

    @lw.kernel
    def fill(x: lw.template(), value: int):
        for i in x:
            x[i] = value

    @lw.native
    def doubled(x):
        return x * 2

    small = np.zeros(8, np.int32)
"""

REPEATED = {
    "10^7 kernel calls": "measure(lambda k: add(small, k), 10**7)",
    "10^7 native calls": "measure(lambda k: doubled(small), 10**7)",
    "10^4 fields": """
        def use_a_field(k):
            x = lw.field(int, 10_000)
            fill(x, k)
            assert x[9_999] == k

        kept = lw.field(int, 10_000)  # Its machine code serves the others.
        fill(kept, 0)
        measure(use_a_field, 10**4)
    """,
    "10^3 cycles of init, compile and reset": """
        def cycle(k):
            lw.init()
            x = lw.ndarray(int, 100_000)
            assert add(x, k) == k and lw._core.compile_count() == 1
            lw.reset()

        measure(cycle, 10**3)
    """,
}


@pytest.mark.parametrize("name", REPEATED)
def test_resident_memory_is_flat(run, show, name):
    before, after = map(int, run(PRELUDE, REPEATED[name]).split())
    show(f"{name}: {before} KiB resident before, {after - before:+} KiB after")
    assert after - before < 2048  # The allocator settles in steps of about a megabyte.


def test_arrays_past_four_gibibytes(run, show):
    output = run(
        PRELUDE,
        """
        @lw.kernel
        def number(x: lw.template()):
            for i, j in x:
                x[i, j] = lw.u8(i * 3 + j % 251)

        @lw.kernel
        def total(x: lw.types.ndarray()) -> lw.i64:
            result = lw.i64(0)
            for index in lw.grouped(x):
                result += x[index]
            return result

        @lw.native
        def flip(x):
            x ^= 1
            return x.sum()

        field = lw.field(lw.u8, (5, 2**30))
        number(field)
        x = field.to_numpy(copy=False)
        period = np.arange(251, dtype=np.uint8)
        for i, row in enumerate(x):
            for piece in np.split(row, range(251 << 16, row.size, 251 << 16)):
                assert (piece == np.resize(period + np.uint8(3 * i), piece.size)).all()
        assert field[4, 2**30 - 1] == x[4, -1]
        expected = int(x.sum(dtype=np.uint64))
        assert total(x) == total(x[::-1]) == expected
        assert total(x[:, ::2**20].T) == x[:, ::2**20].sum()
        try:
            total(x.ravel())
        except ValueError as error:
            assert "default_ip" in str(error)
        else:
            raise AssertionError("an extent past 2^31 was accepted for i32 indices")
        lw.init(default_ip=lw.i64)
        assert total(x.ravel()) == expected
        last = x[4, -1]
        assert flip(x.ravel()) == x.sum(dtype=np.uint64) and x[4, -1] == last ^ 1
        print(x.nbytes)
        """,
    )
    show(f"an array of {int(output):,} bytes matches NumPy")
    assert int(output) > 2**32
