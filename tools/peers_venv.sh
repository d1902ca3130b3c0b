#!/usr/bin/env bash
# Makes .venv-peers from benchmarks/requirements.txt. Each line is installed on its own, so a peer
# with no wheel for this machine does not keep the others out; the benchmark shows it as missing.
source "$(dirname "$0")/common.sh"

[[ -x .venv-peers/bin/python ]] || uv venv --quiet --clear --python .venv/bin/python .venv-peers

mapfile -t requirements < <(sed -E 's/(^|\s+)#.*//; /^\s*$/d' benchmarks/requirements.txt)
for requirement in "${requirements[@]}"; do
  say "Installing $requirement into .venv-peers"
  uv pip install --quiet --python .venv-peers "$requirement" || say "Going on without $requirement"
done
