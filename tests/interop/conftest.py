"""These tests start and check Lanewise as those of the runtime do."""

from runtime.conftest import new_buffers, run_script, session

__all__ = ["new_buffers", "run_script", "session"]
