#!/usr/bin/env bash
# Runs the pool and the caches under ThreadSanitizer. Then builds all our C++ in build/asan with
# AddressSanitizer and UndefinedBehaviorSanitizer, and runs both suites. Arguments go to pytest.
source "$(dirname "$0")/common.sh"

say "The pool and the caches, under TSan"
ninja -C build/dev -j "$(nproc)" lanewise-tsan-tests
TSAN_OPTIONS=halt_on_error=1:die_after_fork=0:suppressions=tools/tsan.supp \
  build/dev/lanewise-tsan-tests --gtest_brief=1

build=$PWD/build/asan
cmake -S . -B "$build" -G Ninja --log-level=WARNING -DPython_EXECUTABLE="$PWD/.venv/bin/python" \
  -DLANEWISE_SANITIZE=address,undefined,float-cast-overflow
ninja -C "$build" -j "$(nproc)"

# A copy of the package, so that the everyday extension stays as it is.
rm -rf "$build/package" "$build/reports"
mkdir "$build/package" "$build/reports"
cp -r python/lanewise "$build/package"
cp "$build"/_core.*.so "$build/package/lanewise"

# ASan's reports go to files, since a test may expect its child process to fail, and hide its output.
trap 'find "$build/reports" -type f -exec cat {} +' EXIT
export UBSAN_OPTIONS=print_stacktrace=1
# LLVM's allocator poisons memory only where it is instrumented.
export ASAN_OPTIONS=allow_user_poisoning=0:allocator_may_return_null=1:log_path=$build/reports/report

say "The C++ suite, under ASan and UBSan"
"$build/lanewise-tests" --gtest_brief=1

# The sanitiser must find libstdc++ when it starts. NumPy leaks, so tests count our buffers instead.
python() {
  LD_PRELOAD="$(c++ -print-file-name=libasan.so) $(c++ -print-file-name=libstdc++.so)" \
    ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 PYTHONMALLOC=malloc PYTHONPATH=$build/package \
    CUDA_SIM_LIBRARY=$build/cuda_sim/libcuda.so.1 LANEWISE_OPT=$build/lanewise-opt \
    .venv/bin/python "$@"
}

say "The Python suite, under ASan and UBSan"
# UBSan reports to stderr and ends the process, which would lose what pytest had captured.
python -m pytest --numprocesses=auto --capture=sys -m "not unsanitized" "$@"
for arguments in "1 4000" "2 4000" "3 2000 torch" "4 2000 torch jax"; do
  say "stress.py $arguments"
  # shellcheck disable=SC2086
  output=$(python tests/interop/stress.py $arguments)
  [[ $output == "live buffers: 0" ]] || die "$output"
done
! grep -rq ERROR "$build/reports" || die "a sanitiser reported a fault"
say "Clean, and no buffer was left alive"
