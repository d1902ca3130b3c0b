"""These tests start and check Lanewise as those of the runtime do."""

import sys

from runtime.conftest import new_buffers, run_script, session

__all__ = ["new_buffers", "run_script", "session"]

# Without bytecode, PyTorch and JAX take several times as long to import, in every process.
sys.dont_write_bytecode = False
