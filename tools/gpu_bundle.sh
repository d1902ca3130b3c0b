#!/usr/bin/env bash
# Puts into dist/gpu/ what tools/gpu_check.py needs on a machine with no network: the wheel in
# dist/, wheels of the test tools, and libdevice.
source "$(dirname "$0")/common.sh"

MAX_BYTES=$((64 << 20))
BUNDLE=dist/gpu

uv --version >/dev/null # Makes the environment whose pip is used below.
pip=("$CACHE/uv/bin/python" -m pip --python .venv/bin/python --quiet --disable-pip-version-check)

rm -rf $BUNDLE
mkdir -p $BUNDLE
cp dist/lanewise-*.whl $BUNDLE
"${pip[@]}" download --only-binary=:all: --dest $BUNDLE hypothesis pillow pytest pytest-xdist tqdm

say "Taking libdevice from the nvidia-nvvm package"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
uv pip install --quiet --python .venv --no-deps --target "$scratch" nvidia-nvvm
find "$scratch" -name libdevice.10.bc -exec cp {} $BUNDLE \;
[[ -f $BUNDLE/libdevice.10.bc ]] || die "nvidia-nvvm holds no libdevice.10.bc"

bytes=$({ git ls-files -z; find $BUNDLE -type f -print0; } | du -cb --files0-from=- | tail -n 1 | cut -f1)
((bytes <= MAX_BYTES)) || die "the checkout and $BUNDLE take $bytes bytes, more than $MAX_BYTES"
say "Copy the checkout with $BUNDLE ($((bytes >> 20)) MiB in all), and run: python3 tools/gpu_check.py"
