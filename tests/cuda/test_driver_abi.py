"""What we declare of CUDA's driver is what the toolkit declares."""

import os
import re
import subprocess
from pathlib import Path

import pytest

SRC = Path(__file__).parents[2] / "src"

# Each line of driver.def becomes a static_assert. cuda.h turns a call's name into the symbol of its
# current version by a macro, and we spell its enums as int.
CHECKS = r"""
#include <cuda.h>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>
#include "runtime/cuda/driver_abi.h"
using namespace lanewise::runtime::cuda;

template <class T> struct Ours { using type = T; };
template <class T> using ours = typename Ours<T>::type;
template <class T> requires std::is_enum_v<T> struct Ours<T> {
  static_assert(sizeof(T) == sizeof(int));
  using type = int;
};
template <class T> struct Ours<T*> { using type = ours<T>*; };
template <class R, class... A> struct Ours<R(A...)> { using type = ours<R>(ours<A>...); };
template <> struct Ours<const CUmemPoolProps> { using type = const PoolProperties; };

#define TEXT(name) #name
#define CALL(name, symbol, ...) \
  static_assert(std::string_view(TEXT(name)) == #symbol, #name " has another symbol"); \
  static_assert(std::is_same_v<ours<decltype(name)>, int(__VA_ARGS__)>, #name " has another type");
#include "driver.def"

static_assert(sizeof(PoolProperties) == sizeof(CUmemPoolProps));
static_assert(offsetof(PoolProperties, allocation_type) == offsetof(CUmemPoolProps, allocType));
static_assert(offsetof(PoolProperties, handle_types) == offsetof(CUmemPoolProps, handleTypes));
static_assert(offsetof(PoolProperties, location_type) == offsetof(CUmemPoolProps, location.type));
static_assert(offsetof(PoolProperties, location_id) == offsetof(CUmemPoolProps, location.id));

#include <cstdio>
int main() {
#define CONSTANT(name, official, value) \
  if ((std::intptr_t)(official) != (value)) std::puts(#name " has another value");
#include "driver.def"
}
"""


def toolkit_file(name):
    homes = [os.environ.get("CUDA_HOME"), *sorted(Path("/usr/local").glob("cuda*"))]
    found = [Path(home, name) for home in homes if home and Path(home, name).exists()]
    if not found:
        pytest.skip("it needs the CUDA toolkit")
    return found[0]


def disagreements(table, folder):
    (folder / "driver.def").write_text(table)
    (folder / "checks.cpp").write_text(CHECKS)
    include = toolkit_file("include/cuda.h").parent
    command = ["c++", "-std=c++20", f"-I{include}", f"-I{SRC}", "checks.cpp", "-o", "checks"]
    built = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if built.returncode != 0:
        return re.findall(r"error: (.*)", built.stderr) or [built.stderr]
    return subprocess.check_output([folder / "checks"], text=True).splitlines()


@pytest.fixture
def table():
    return (SRC / "runtime/cuda/driver.def").read_text()


def test_every_call_symbol_and_constant_matches_cuda_h(table, tmp_path):
    assert disagreements(table, tmp_path) == []


def test_the_check_notices_an_old_symbol_and_a_wrong_parameter(table, tmp_path):
    table = table.replace("cuMemFree_v2", "cuMemFree").replace("cuInit, unsigned", "cuInit, long")
    found = "\n".join(disagreements(table, tmp_path))
    assert "cuMemFree has another symbol" in found
    assert "cuInit has another type" in found


def test_the_copy_kernel_assembles(tmp_path):
    ptx = re.search(r'R"\((.*)\)"', (SRC / "runtime/cuda/copy_kernel.h").read_text(), re.DOTALL)
    (tmp_path / "copy.ptx").write_text(ptx[1])
    command = [toolkit_file("bin/ptxas"), "-arch=sm_75", "-v", "copy.ptx"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "0 bytes stack frame" in done.stderr
