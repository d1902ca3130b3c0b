"""`print` in kernels, which writes to `sys.stdout`."""

import lanewise as lw

from .support import Array, N, integers


def test_scalars(backend, capsys):
    @lw.kernel
    def kernel(a: lw.i8, b: lw.u8, c: lw.i64, d: lw.u64, x: lw.f32, y: lw.f64):
        print(a, b, c, d)
        print(x, y, x > 0, x < 0)
        print(x * lw.math.inf, -x * lw.math.inf)

    kernel(-128, 255, -(2**63), 2**64 - 1, 1.5, 0.1)
    assert capsys.readouterr().out.splitlines() == [
        f"-128 255 {-(2**63)} {2**64 - 1}",
        "1.500000 0.100000000000 1 0",
        "inf -inf",
    ]


def test_containers_and_separators(frontend, capsys):
    @lw.kernel
    def kernel(n: int):
        print(lw.Vector([n, 0.5]), lw.Matrix([[n, 2], [3, 4]]))
        print([n, lw.Vector([n, n])])
        print("a", n, "100%d {} é", sep="|", end="")
        print()
        print(n, n, sep="", end="!\n")

    kernel(1)
    assert capsys.readouterr().out.splitlines() == [
        "[1.000000, 0.500000] [[1, 2], [3, 4]]",
        "[1, [1, 1]]",
        "a|1|100%d {} é",
        "11!",
    ]


def test_formats(frontend, capsys):
    label = "step"

    @lw.kernel
    def kernel(n: int, x: float):
        print(f"{label} {n}: {x:.3f} {x:.1e} {n:5d} {n:04d} {{}} %")
        print(f"{lw.Vector([x, -x]):.1f}")
        print("{} {:.2f}".format(n, x), "{1} {0} {k}".format(n, n + 1, k=n + 2))  # noqa: UP032

    kernel(26, 12.25)
    assert capsys.readouterr().out.splitlines() == [
        "step 26: 12.250 1.2e+01    26 0026 {} %",
        "[12.2, -12.2]",
        "26 12.25 27 26 28",
    ]


def test_only_active_iterations_print_whole_lines(backend, capsys):
    @lw.kernel
    def kernel(x: Array):
        print("begin")
        for i in x:
            if x[i] > 9:
                print("hit", i, x[i])
            for _ in range(x[i] // 18):
                print("same")
        print("end")

    for x in (integers(N), integers(20000)):
        kernel(x)
        first, *lines, last = capsys.readouterr().out.splitlines()
        hits = [f"hit {i} {v}" for i, v in enumerate(x) if v > 9]
        assert (first, last) == ("begin", "end")
        assert sorted(lines) == sorted(hits + ["same"] * int(sum(x // 18)))


def test_one_thread_prints_in_order(cpu_backend, capsys):
    @lw.kernel
    def kernel(n: int):
        for i in range(n):
            print(i, end=":")
            print(-i)

    cpu_backend.init(cpu_max_num_threads=1)
    capsys.readouterr()
    kernel(N)
    assert capsys.readouterr().out == "".join(f"{i}:{-i}\n" for i in range(N))


def test_text_conversions_keep_their_width_and_quotes(backend, capfd):
    @lw.kernel
    def show(x: int):
        print("[%5s] [%-4s] [%4s] [%r]" % ("ab", x, x, "c"))  # noqa: UP031
        print("[{!r}] {}".format("ab", x))

    capfd.readouterr()
    show(3)
    lw.sync()
    assert capfd.readouterr().out == "[   ab] [3   ] [   3] ['c']\n['ab'] 3\n"
