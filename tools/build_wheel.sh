#!/usr/bin/env bash
# Builds the wheel into dist/. auditwheel tags it with the oldest glibc that it really runs on.
source "$(dirname "$0")/common.sh"
PATH=$PWD/.venv/bin:$PATH

# Building in .venv and in a fixed folder, unlike `pip wheel`, makes a rebuild incremental.
rm -rf build/untagged
CMAKE_BUILD_PARALLEL_LEVEL=$(nproc) uv build --wheel --no-build-isolation --python .venv \
  --config-setting build-dir=build/wheel --out-dir build/untagged

rm -f dist/lanewise-*.whl
auditwheel repair --only-plat --wheel-dir dist build/untagged/*.whl
