#!/usr/bin/env bash
# Usage: system_packages.sh build|test|lint|docc|ispc
# Installs what a group needs and the machine lacks: from apt if it has everything and we may use
# it, else from conda-forge into the user's cache. LANEWISE_PACKAGES=conda goes straight there.
source "$(dirname "$0")/common.sh"
group=$1

have_header() { c++ -E -x c++ - <<<"#include <$1>"; }
have_archive() { [[ -f $(c++ -print-file-name="$1") ]]; }
have_llvm() { # Without the development package, llvm-config may be there but not the libraries.
  llvm-config-22 --link-static --libs orcjit ||
    { [[ $(llvm-config --version) == 22.* ]] && llvm-config --link-static --libs orcjit; }
}

# need APT_PACKAGE PROBE...: notes the package as missing unless the probe succeeds.
missing=()
need() { "${@:2}" &>/dev/null || missing+=("$1"); }

# conda-forge's libraries go with its compiler, so they are installed as a set.
conda_build=(gxx=14 cmake ninja ccache llvmdev=22 fmt=9 zlib zstd-static)
case $group in
  build)
    need g++ have_header concepts
    need cmake have cmake
    need ninja-build have ninja
    need ccache have ccache
    need llvm-22-dev have_llvm
    need libfmt-dev have_header fmt/format.h
    need zlib1g-dev have_archive libz.a
    need libzstd-dev have_archive libzstd.a
    conda_packages=("${conda_build[@]}")
    if ! (find_python) &>/dev/null; then
      missing+=(python3-dev python3-venv)
      conda_packages+=(python=3.12)
    fi
    ;;
  test)
    need libgtest-dev have_header gtest/gtest.h
    need openmpi-bin have mpiexec
    conda_packages=("${conda_build[@]}" gtest openmpi)
    ;;
  lint)
    need clang-format-22 have clang-format-22
    need clang-tidy-22 have clang-tidy-22
    conda_packages=(clang-format=22 clang-tools=22 clang=22)
    ;;
  docc) # What this peer of the benchmarks compiles and links with.
    need clang-19 have clang++-19
    need libomp-19-dev clang++-19 -fopenmp -E -x c++ -include omp.h /dev/null
    need libopenblas-dev have_archive libopenblas.so
    ;;
  ispc) conda_packages=(ispc=1.17) ;;
  *) die "unknown group '$group'" ;;
esac

install_from_apt() {
  have apt-get || return
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  if ((EUID != 0)); then
    have sudo || return
    apt=(sudo "${apt[@]}")
  fi
  say "Installing from apt: ${missing[*]}"
  "${apt[@]}" update || true # One unreachable source need not be the one that matters.
  "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >/dev/null
}

install_from_conda() {
  local conda verb=create
  conda=$(type -P micromamba mamba conda | head -n 1) || true
  [[ -n $conda ]] || die "install ${missing[*]:-micromamba}, or put micromamba, mamba or conda on PATH"
  [[ ! -d $TOOLCHAIN/conda-meta ]] || verb=install
  say "Installing from conda-forge into $TOOLCHAIN: ${conda_packages[*]}"
  "$conda" "$verb" --yes --quiet --prefix "$TOOLCHAIN" --override-channels --channel conda-forge \
    "${conda_packages[@]}" || return
  echo "${conda_packages[*]}" >"$TOOLCHAIN/$group.installed"
}

if [[ $group == ispc ]]; then # It needs an old LLVM, so it gets a prefix of its own.
  TOOLCHAIN=$CACHE/ispc
  [[ -f $TOOLCHAIN/ispc.installed ]] || (install_from_conda) || say "Going on without conda-forge's ispc"
elif [[ $group == docc ]]; then # A second clang would displace the toolchain's own, so only apt will do.
  ((${#missing[@]} == 0)) || install_from_apt || say "Going on without ${missing[*]}"
elif [[ -f $TOOLCHAIN/build.installed || ${LANEWISE_PACKAGES:-} == conda ]]; then
  grep -qsF "${conda_packages[*]}" "$TOOLCHAIN/$group.installed" || install_from_conda
elif ((${#missing[@]})); then
  install_from_apt || install_from_conda
fi
