"""Runs the `.lw` files beside this one through `lanewise-opt`.

A file in `passes/` holds cases. Each starts with `// passes: a,b` and any flags, has its input, and
then `// expect:` and the whole output. `LANEWISE_BLESS=1` rewrites the expectations: read the diff.

A file in `verifier/` holds functions, separated by blank lines, that each mark one bad line with
`// error: message`.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
OPT = os.environ.get("LANEWISE_OPT", ROOT / "build/dev/lanewise-opt")
EXPECT = "// expect:\n"


def lanewise_opt(text, *flags):
    command = [OPT, *flags, "-"]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=False)


def output_of(text, *flags):
    done = lanewise_opt(text, *flags)
    assert done.returncode == 0, done.stderr
    return done.stdout


def without_comments(text):
    return re.sub(r"^//.*\n", "", text, flags=re.MULTILINE)


@pytest.mark.parametrize("path", sorted(HERE.glob("passes/*.lw")), ids=lambda path: path.stem)
def test_pass(path):
    cases = []
    for case in re.split(r"^(?=// passes: )", path.read_text(), flags=re.MULTILINE)[1:]:
        source = case.partition(EXPECT)[0]
        passes, *flags = source.splitlines()[0].removeprefix("// passes: ").split()
        output = output_of(source, f"--passes={passes}", *flags)
        assert output_of(output) == without_comments(output), "the output does not parse back"
        cases.append(source + EXPECT + output)
    assert cases
    if os.environ.get("LANEWISE_BLESS") == "1":
        path.write_text("\n".join(cases))
    assert "\n".join(cases) == path.read_text()


def test_every_pass_has_a_file():
    pipeline = (ROOT / "src/compiler/pipeline.cpp").read_text()
    passes = set(re.findall(r"^ +PASS(?:\(|_ON\(\w+, )(\w+)\)", pipeline, flags=re.MULTILINE))
    assert passes == {path.stem for path in HERE.glob("passes/*.lw")}


@pytest.mark.parametrize("path", sorted(HERE.glob("verifier/*.lw")), ids=lambda path: path.stem)
def test_verifier(path):
    for source in path.read_text().split("\n\n"):
        before, message = re.match(
            r"(.*)// error: (.*?)$", source, re.DOTALL | re.MULTILINE
        ).groups()
        done = lanewise_opt(source)
        line = before.count("\n") + 1
        assert (done.returncode, done.stderr) == (1, f"error: line {line}: {message}\n")


def test_every_dump_of_a_real_program_parses_back(tmp_path):
    command = [sys.executable, ROOT / "examples/fractal.py", "--output", tmp_path / "picture.png"]
    environment = {**os.environ, "LANEWISE_DUMP": "all"}
    dump = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    stages = re.findall(r"// ---- (\w+)\n(.*?)(?=// ---- |\Z)", dump.stderr, re.DOTALL)
    assert {"frontend", "vectorize", "llvm", "asm"} <= {name for name, _ in stages}
    for name, text in stages:
        if name not in ("llvm", "asm"):
            assert output_of(text) == text, name


def test_unknown_pass_is_named():
    done = lanewise_opt("func @f() {\n}\n", "--passes=polish")
    assert (done.returncode, done.stderr) == (1, "error: no pass is named 'polish'\n")
