import pytest

from harness import built


@pytest.fixture(scope="session")
def otf2check():
    return built("tests/otf2check/otf2check")


@pytest.fixture
def folder(tmp_path):
    """Where a test's trace goes."""
    return tmp_path / "trace"
