"""The user's names, strings and paths stay text: none becomes a format, code or a file's name."""

import os
import re
import runpy

import numpy as np
import pytest

import lanewise as lw

AWKWARD = [
    "%s %n %d %% % {} {0} {x!r} {{",
    '"; } .entry evil() { ret; } // \\ \\0A /* */',
    "two\nlines\r\t\x1b[0m and a \0 zero",
    "naïve 速度 🌊",
]

PROGRAM = """
@lw.dataclass
class Частица:
    质量: float

@lw.real_func
def ret(Δ: float) -> float:
    return Δ if Δ < 3 else ret(Δ / 2)

@lw.kernel
def шаг(速度: lw.types.ndarray(), entry: int):
    for ι in 速度:
        速度[ι] = ret(Частица(速度[ι + entry]).质量)
    print(Частица(1))

@lw.kernel
def ошибка():
    é = "%s{}" + ñ
"""


def test_strings_are_printed_as_they_are(cpu_and_cuda, capsys):
    @lw.kernel
    def show(n: int):
        for text in lw.static(AWKWARD):
            for i in range(1):
                print(text, n + i, f"{text}{n}", sep=text, end=text)

    show(7)
    lw.sync()
    assert capsys.readouterr().out == "".join(f"{t}{t}7{t}{t}7{t}" for t in AWKWARD)


@pytest.mark.parametrize("text", AWKWARD, ids=range(len(AWKWARD)))
def test_messages_are_raised_as_they_are(cpu_and_cuda, text):
    @lw.kernel
    def check(n: int):
        for i in range(2):
            assert i < n, f"{text}{n}"

    @lw.kernel
    def refuse():
        lw.static_assert(False, text)

    shown = re.escape(text.replace("\0", "\\0"))
    cpu_and_cuda.init(debug=True)
    with pytest.raises(lw.LanewiseAssertionError, match=shown + "1"):
        check(1)
    with pytest.raises(Exception, match=shown):
        refuse()


def test_a_native_function_raises_them_too():
    text = "".join(AWKWARD)

    @lw.native
    def complain(n):
        if n > 0:
            raise ValueError(f"{text}{n}")

    with pytest.raises(ValueError) as caught:
        complain(7)
    assert caught.value.args == (f"{text}7",)


@pytest.mark.parametrize(
    "name", ["my {0} %s é", os.fsdecode(b"latin-1 \xe9")], ids=["UTF-8", "not UTF-8"]
)
def test_names_and_paths(cpu_and_cuda, tmp_path, capsys, name):
    folder = tmp_path / name
    folder.mkdir()
    (folder / "a b.py").write_text(PROGRAM, encoding="utf-8")
    program = runpy.run_path(str(folder / "a b.py"), {"lw": lw})
    for origin in ("LLVM", "disk cache"):
        cpu_and_cuda.init(offline_cache=True, offline_cache_file_path=folder / "cache")
        x = lw.ndarray(float, 1)
        x[0] = 8
        program["шаг"](x, 0)
        assert x[0] == 2
        assert capsys.readouterr().out == "{'质量': 1.000000}\n"
        assert origin in program["шаг"].report()
    assert all(re.fullmatch(r"[a-z0-9.]+", file) for file in os.listdir(folder / "cache"))
    with pytest.warns(lw.OutOfBoundsWarning, match="for 速度,") as caught:
        program["шаг"](x, 1)
        lw.sync()
    assert caught[0].filename.encode() == str(folder / "a b.py").encode(errors="backslashreplace")
    with pytest.raises(lw.LanewiseNameError, match=r"a b\.py:\d+:18: error: name 'ñ'"):
        program["ошибка"]()


def test_a_function_may_have_any_name(cpu_and_cuda):
    def double(x: lw.types.ndarray()):
        for i in x:
            x[i] *= 2

    double.__name__ = double.__qualname__ = AWKWARD[0] + AWKWARD[1]
    x = lw.from_dlpack(np.ones(3, np.int32))
    lw.kernel(double)(x)
    assert x.to_numpy().tolist() == [2, 2, 2]
