# Sourced by the other scripts, which then run from the root of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Whatever clones can share lives here.
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/lanewise-dev
TOOLCHAIN=$CACHE/toolchain # Exists only where packages come from conda-forge.
PATH=$TOOLCHAIN/bin:$PATH

say() { echo "==> $*" >&2; }
die() { echo "error: $*" >&2; exit 1; }
have() { command -v "$1" >/dev/null; }

# Prints a Python that can build the extension: $PYTHON, else 3.12 (for which every benchmark peer
# has wheels), else any from 3.10. Candidates are run, since a pyenv shim may exist and yet fail.
find_python() {
  local versions=${PYENV_ROOT:-$HOME/.pyenv}/versions candidate
  local candidates=(python3.12 "$versions"/3.12*/bin/python python3 python3.{13,11,10} /usr/bin/python3)
  [[ -z ${PYTHON:-} ]] || candidates=("$PYTHON")
  for candidate in "${candidates[@]}"; do
    "$candidate" 2>/dev/null -c '
import ensurepip, os, sys, sysconfig
assert sys.version_info >= (3, 10)
assert os.path.exists(os.path.join(sysconfig.get_path("include"), "Python.h"))
print(os.path.realpath(sys.executable))' && return
  done
  die "found no Python 3.10 or later with headers and venv (tried ${candidates[*]})"
}

# uv links packages from its cache, so a second clone's environment takes about a second.
uv() {
  if [[ ! -x $CACHE/uv/bin/uv ]]; then
    local python
    python=$(find_python)
    say "Installing uv into $CACHE/uv"
    "$python" -m venv --clear "$CACHE/uv"
    "$CACHE/uv/bin/python" -m pip install --quiet --disable-pip-version-check 'uv>=0.8'
  fi
  "$CACHE/uv/bin/uv" "$@"
}
