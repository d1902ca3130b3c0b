"""Run the tests and then the benchmarks on this machine's GPU, within eight minutes.

It needs Python with NumPy, PyTorch, JAX and CuPy, and the folder that `make gpu-bundle` fills. It
installs nothing, and needs no network, compiler or pip.
"""

import argparse
import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
STAND_IN = ROOT / "build/dev/cuda_sim"
MAX_WORKERS = 16
PROBE_SECONDS = 30
TEST_SECONDS = 270
# The benchmarks get what the other parts leave of this.
TOTAL_SECONDS = 460
# For a part that has been interrupted to write what it has.
GRACE_SECONDS = 8
# These need the development build or its tools.
LEFT_OUT = [
    "tests/cuda/test_driver_abi.py",  # A compiler.
    "tests/cuda_sim",
    "tests/fuzz",
    "tests/scaling",
    "tests/interop/test_abi.py",  # A compiler.
    "tests/interop/test_warp.py",
    "tests/ir",
    "tests/project/test_docs.py",
    "tests/project/test_docs_commands.py",
    "tests/project/test_linking.py",  # binutils.
    "tests/project/test_missing_llvm.py",
    "tests/pictures",  # pygame.
    "tests/project/test_typing.py",
    "tests/runtime/test_stubs.py",
]

PROBE = """
import sys
import lanewise as lw
print("Python", sys.version.split()[0], "with", lw.__file__)
assert lw.__file__.startswith(sys.argv[1]), "that is not the bundle's Lanewise"
lw.init(arch=lw.cuda, enable_fallback=False)
x = lw.field(lw.i32, 3)
x.fill(7)
assert x.to_numpy().tolist() == [7, 7, 7]
"""


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("tests", nargs="*", metavar="ARG", help="arguments for pytest, after a --")
    add("--bundle", type=Path, default=ROOT / "dist/gpu", metavar="FOLDER")
    add("--output", type=Path, default=ROOT / "out/gpu", metavar="FOLDER", help="for the logs")
    add("--simulated", action="store_true", help="use the stand-in driver, and time nothing")
    return parser.parse_args()


def unpack(bundle, site):
    if not any(bundle.glob("lanewise-*.whl")) or not (bundle / "libdevice.10.bc").is_file():
        sys.exit(f"error: {bundle} holds no bundle; `make gpu-bundle` makes one")
    for wheel in bundle.glob("*.whl"):
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(site)
    # Lanewise looks here, where NVIDIA's own wheel puts it, if the machine has no toolkit.
    folder = site / "nvidia/cu13/nvvm/libdevice"
    folder.mkdir(parents=True)
    shutil.copy(bundle / "libdevice.10.bc", folder)


def searching_first(folder, variable):
    return os.pathsep.join(filter(None, [str(folder), os.environ.get(variable)]))


def environment(site, simulated):
    return os.environ | {
        "PYTHONPATH": searching_first(site, "PYTHONPATH"),
        "PYTHONUNBUFFERED": "1",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",  # The machine may have any plugins.
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",  # Or each process would take most of the card.
        "LANEWISE_TEST_GPU": "0" if simulated else "1",
    }


def run_python(arguments, log, seconds, variables):
    """Return the exit status, or None if the time ran out. Nothing that it starts outlives it."""
    with log.open("w") as output:
        process = subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            cwd=ROOT,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    try:
        return process.wait(seconds)
    except subprocess.TimeoutExpired:
        process.send_signal(signal.SIGINT)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(GRACE_SECONDS)
        return None
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


class Parts:
    """Runs each part with a log of its own, and keeps summary.txt up to date."""

    def __init__(self, folder, variables):
        self.folder = folder
        self.variables = variables
        self.lines = []

    def run(self, name, seconds, *arguments, shown_lines, **variables):
        log = self.folder / f"{name}.log"
        print(f"==> {name}: writing {log}", flush=True)
        status = run_python(arguments, log, seconds, self.variables | variables)
        print("\n".join(log.read_text(errors="replace").splitlines()[-shown_lines:]), flush=True)
        outcomes = {0: "passed", None: f"stopped at its time limit of {seconds:.0f} s"}
        self.note(f"{name}: {outcomes.get(status, f'failed with status {status}')}")
        return status == 0

    def note(self, line):
        self.lines.append(line)
        (self.folder / "summary.txt").write_text("\n".join(self.lines) + "\n")


def pytest_arguments(chosen):
    workers = min(MAX_WORKERS, len(os.sched_getaffinity(0)))
    ignored = [f"--ignore={path}" for path in LEFT_OUT]
    ignored.append("--deselect=tests/runtime/test_source.py::test_ipython_cells")
    plugins = ["-p", "xdist.plugin", "-p", "no:cacheprovider"]
    return ["-m", "pytest", *plugins, f"--numprocesses={workers}", "--tb=short", *ignored, *chosen]


def main():
    options = parse_arguments()
    deadline = time.monotonic() + TOTAL_SECONDS
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("terminated"))
    if options.simulated and not (STAND_IN / "libcuda.so.1").exists():
        sys.exit("error: --simulated needs the stand-in driver, which `make build` makes")
    output = options.output.resolve()
    with tempfile.TemporaryDirectory(prefix="lanewise-") as site:
        unpack(options.bundle, Path(site))
        output.mkdir(parents=True, exist_ok=True)
        for stale in ("tests.log", "benchmarks.log", "benchmarks.md"):
            (output / stale).unlink(missing_ok=True)
        parts = Parts(output, environment(site, options.simulated))
        driver = {}  # The tests load the stand-in themselves.
        if options.simulated:
            driver["LD_LIBRARY_PATH"] = searching_first(STAND_IN, "LD_LIBRARY_PATH")
            parts.note("Simulated: no GPU was used.")
        passed = parts.run("probe", PROBE_SECONDS, "-c", PROBE, site, shown_lines=10, **driver)
        if passed:
            passed = parts.run(
                "tests", TEST_SECONDS, *pytest_arguments(options.tests), shown_lines=40
            )
            flags = ["--output", output / "benchmarks.md", *["--simulated"] * options.simulated]
            left = deadline - time.monotonic()
            passed &= parts.run(
                "benchmarks", left, "benchmarks/run_gpu.py", *flags, shown_lines=50, **driver
            )
    print("", *parts.lines, sep="\n")
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
