import pytest

from . import driver


@pytest.fixture(autouse=True)
def fresh_device():
    """Leave no queued work and no sticky error to the next test."""
    driver.primary_context()
    yield
    driver.clear_fault()
    driver.synchronize()
