#!/usr/bin/env bash
# Usage: venv.sh GROUP
# Makes .venv if it is missing, and installs one of pyproject.toml's dependency groups into it.
source "$(dirname "$0")/common.sh"

if [[ ! -x .venv/bin/python ]]; then
  python=$(find_python)
  say "Making .venv with $python"
  uv venv --quiet --clear --python "$python" .venv
fi

# A relative path keeps working when the checkout is moved.
site_packages=$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
realpath --canonicalize-missing --relative-to="$site_packages" python >"$site_packages/lanewise.pth"

say "Installing the Python packages of the '$1' group into .venv"
uv pip install --quiet --python .venv --group "$1"
