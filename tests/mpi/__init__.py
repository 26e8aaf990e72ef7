import pytest

pytest.register_assert_rewrite("mpi.jobs", "mpi.pauses")
