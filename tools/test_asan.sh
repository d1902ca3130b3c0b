#!/usr/bin/env bash
# Builds the extension with AddressSanitizer in build/asan, and runs the test of lifetimes on it.
source "$(dirname "$0")/common.sh"

build=build/asan
cmake -S . -B $build -G Ninja --log-level=WARNING -DLANEWISE_ASAN=ON \
  -DPython_EXECUTABLE="$PWD/.venv/bin/python"
ninja -C $build -j "$(nproc)" _core

# A copy of the package, so that the everyday extension stays as it is.
rm -rf $build/package
mkdir $build/package
cp -r python/lanewise $build/package
cp $build/_core.*.so $build/package/lanewise

# LLVM's allocator poisons memory only where it is instrumented, and the sanitiser must find
# libstdc++ when it starts. NumPy leaks, so the test counts our own buffers instead.
preload="$(c++ -print-file-name=libasan.so) $(c++ -print-file-name=libstdc++.so)"
for arguments in "1 4000" "2 4000" "3 2000 torch" "4 2000 torch jax"; do
  say "stress.py $arguments"
  # shellcheck disable=SC2086
  output=$(LD_PRELOAD=$preload ASAN_OPTIONS=allow_user_poisoning=0:detect_leaks=0 \
    PYTHONMALLOC=malloc PYTHONPATH=$build/package \
    .venv/bin/python tests/interop/stress.py $arguments)
  [[ $output == "live buffers: 0" ]] || die "$output"
done
say "Clean, and no buffer was left alive"
