"""`!s`, `!r` and `!a` in a kernel's f-strings."""

import lanewise as lw


def test_static_values_convert_as_in_python(frontend, capsys):
    word = "café"

    @lw.kernel
    def kernel(n: int):
        print(f"{word!s} {word!r} {word!a} {n}")

    kernel(1)
    assert capsys.readouterr().out == f"{word!s} {word!r} {word!a} 1\n"
