"""Assemble with ptxas all the PTX that the tests load on the stand-in, for each architecture.

The stand-in accepts what it can run, so only NVIDIA's assembler shows that a card would accept it.
"""

import argparse
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CAPABILITIES = (75, 90)
TESTS = ["tests/language", "tests/interop", "tests/cuda", "-k", "cuda"]

# The stand-in is set up first, because Lanewise asks only once what the card is.
RUN_TESTS = """
import sys
sys.path.insert(0, "tests")
import pytest
from cuda_sim import driver
driver.configure(compute_capability=int(sys.argv[1]))
driver.keep_ptx(sys.argv[2])
sys.exit(pytest.main(["-q", "-p", "no:cacheprovider", *sys.argv[3:]]))
"""


def check(capability, tests):
    """Return whether all is well, and a report."""
    name = f"sm_{capability}"
    folder = ROOT / "build/ptx" / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    command = [sys.executable, "-c", RUN_TESTS, str(capability), folder, *tests]
    tested = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    output = (tested.stdout + tested.stderr).splitlines()
    lines = output[-30:] if tested.returncode else output[-1:]

    files = sorted(folder.glob("*.ptx"))
    refused = 0
    for file in files:
        command = ["ptxas", f"--gpu-name={name}", "--output-file", os.devnull, file]
        assembled = subprocess.run(command, capture_output=True, text=True)
        refused += assembled.returncode != 0
        lines += assembled.stderr.splitlines()
    targeted = sum(f".target {name}" in file.read_text() for file in files)
    lines.append(f"{len(files) - refused} of {len(files)} modules assemble; {targeted} target it")
    is_well = tested.returncode == 0 and refused == 0 and targeted > 0
    return is_well, "\n".join(f"{name}: {line}" for line in lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", nargs="*", metavar="ARG", help="arguments for pytest, after a --")
    tests = parser.parse_args().tests or TESTS
    if not shutil.which("ptxas"):
        sys.exit("error: ptxas, from the CUDA toolkit, is not on the PATH")
    os.environ.pop("LANEWISE_TEST_GPU", None)
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda capability: check(capability, tests), CAPABILITIES))
    print(*(report for _, report in results), sep="\n")
    return int(not all(is_well for is_well, _ in results))


if __name__ == "__main__":
    sys.exit(main())
