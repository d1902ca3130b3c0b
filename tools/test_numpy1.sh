#!/usr/bin/env bash
# Runs the tests that need only NumPy in .venv-numpy1, on the extension built against NumPy 2.
source "$(dirname "$0")/common.sh"

[[ -x .venv-numpy1/bin/python ]] || uv venv --quiet --clear --python .venv/bin/python .venv-numpy1
uv pip install --quiet --python .venv-numpy1 --group numpy1
.venv-numpy1/bin/python -c 'import numpy; print("NumPy", numpy.__version__)'
PYTHONPATH=$PWD/python .venv-numpy1/bin/python -m pytest --quiet \
  tests/interop/test_{numpy,protocol,tensor,pickle}.py tests/runtime/test_{arguments,storage}.py
