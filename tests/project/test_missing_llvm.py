"""A build that cannot find LLVM says what to install, and nothing else."""

import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

FAKE_LLVM_CONFIGS = {
    "absent": None,
    "another version": "echo 14.0.6",
    "no development package": 'if [ "$1" = --version ]; then echo 22.1.0; else exit 1; fi',
}


@pytest.mark.parametrize("case", FAKE_LLVM_CONFIGS)
def test_build_names_the_package(case, tmp_path):
    llvm_config = tmp_path / "llvm-config"
    if script := FAKE_LLVM_CONFIGS[case]:
        llvm_config.write_text(f"#!/bin/sh\n{script}\n")
        llvm_config.chmod(0o755)

    command = ["cmake", "-S", ROOT, "-B", tmp_path / "build", f"-DLLVM_CONFIG={llvm_config}"]
    result = subprocess.run(command, capture_output=True, text=True)

    assert result.returncode != 0
    assert result.stderr.count("CMake Error") == 1
    message = result.stderr.split("Call Stack")[0].split("(message):")[1].strip()
    assert message == "LLVM 22 not found: install llvm-22-dev (apt) or llvmdev=22 (conda-forge)"
