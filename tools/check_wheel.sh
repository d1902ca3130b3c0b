#!/usr/bin/env bash
# Usage: check_wheel.sh WHEEL
# Installs the wheel outside the checkout, inspects its extension, and runs the first examples.
source "$(dirname "$0")/common.sh"

MAX_BYTES=30000000
MAX_GLIBC=2.34
SYSTEM_LIBRARIES='^(lib(c|m|dl|rt|pthread|gcc_s)\.so|ld-linux)'

wheel=$(realpath "$1")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r examples "$scratch"
for page in README.md docs/tutorial.md; do
  sed -n '/^```python$/,/^```$/{/^```/!p}' $page >"$scratch/$(basename $page .md).py"
done
uv venv --quiet --python .venv/bin/python "$scratch/env"
cd "$scratch"
uv pip install --quiet --python env "$wheel"
extension=$(echo env/lib/python*/site-packages/lanewise/_core.*.so)

bytes=$(stat --format=%s "$wheel")
say "Size: $bytes bytes"
((bytes < MAX_BYTES)) || die "the wheel must be under $MAX_BYTES bytes"

packages=$(uv pip list --quiet --python env --format=freeze | cut -d= -f1 | xargs)
say "Installed packages: $packages"
[[ $packages == "lanewise numpy" ]] || die "the wheel may depend only on NumPy"

glibc=$(objdump --dynamic-syms "$extension" | grep -oP 'GLIBC_\K[0-9.]+' | sort -V | tail -n 1)
say "Newest glibc symbol: $glibc"
printf '%s\n' "$glibc" "$MAX_GLIBC" | sort -V -C || die "the wheel may need at most glibc $MAX_GLIBC"
tag=$(grep -oP 'manylinux_\K[0-9]+_[0-9]+' <<<"$wheel" | head -n 1 | tr _ .)
printf '%s\n' "$tag" "$MAX_GLIBC" | sort -V -C || die "another library's symbols raise the tag to $tag"

libraries=$(objdump --private-headers "$extension" | awk '$1 == "NEEDED" { print $2 }')
say "Needed libraries:" $libraries
if grep -qvE "$SYSTEM_LIBRARIES" <<<"$libraries"; then
  die "the wheel may need only glibc and libgcc"
fi

symbols=$(nm --dynamic --defined-only --format=just-symbols "$extension")
say "Exported symbols:" $symbols
[[ $symbols == PyInit__core ]] || die "the extension may export only its entry point"

# An empty PATH shows that no compiler or linker is called.
for script in README.py tutorial.py examples/fractal.py; do
  say "Running $script"
  env -i PATH=/nonexistent HOME="$scratch" env/bin/python $script
done
say "$(basename "$wheel") is good"
