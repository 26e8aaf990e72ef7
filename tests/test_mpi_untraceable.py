"""What cannot be traced runs unharmed, and the report says what it lacks."""

import pytest

from harness import built, trace
from mpi.jobs import Job, scenario
from mpi.libraries import LIBRARIES, RANKS, scenario_program


def kinds_of_loss(traced):
    return {kind for _, kind in traced.losses()}


@pytest.mark.parametrize("library", ["openmpi5", "mpich"])
def test_a_program_that_starts_with_a_session(library):
    job = scenario(library, "session")
    assert kinds_of_loss(job.trace) == {"mpi_session", "foreign_communicator"}
    assert {rank for rank, kind in job.trace.losses() if kind == "mpi_session"} == set(range(RANKS))
    assert job.trace.calls() == job.exported["regions"] == job.noted_calls()
    assert job.trace.messages() == {}
    assert job.trace["run"]["ranks"] == RANKS


def test_messages_through_a_port_count_and_those_to_a_spawned_child_are_a_loss():
    job = Job("openmpi", built("tests/mpi/joining"), OMPI_MCA_btl="self,vader,tcp",
              OMPI_MCA_btl_tcp_if_include="lo")
    assert job.trace.job.stdout == "4\n"
    assert kinds_of_loss(job.trace) == {"foreign_communicator"}
    assert job.trace["run"]["unmatched_messages"] == job.trace["run"]["unmatched_collectives"] == 0
    job.assert_messages([(0, 1, 0, 4), (1, 0, 0, 4)])


def test_calls_from_a_callback_are_counted_as_a_loss():
    job = Job("openmpi", built("tests/mpi/callback"))
    assert job.trace.losses() == {(rank, "calls_in_callbacks"): 3 for rank in range(RANKS)}
    assert job.trace.calls() == {"MPI_Init": RANKS, "MPI_Finalize": RANKS}


def test_an_mpi_without_wrappers_runs_untraced(folder):
    traced = trace(folder, built("tests/mpi/other-mpi-user"))
    assert traced.job.stdout == f"1 2 3 4 5 6 7 8 {2 ** 40}\n11 12 13\n"
    assert traced.job.stderr.count("no wrappers for") == 1
    assert "libother-mpi.so" in traced.job.stderr
    assert kinds_of_loss(traced) == {"mpi_unsupported"}
    assert traced.calls() == traced.export()["regions"] == {}


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_library_that_is_loaded_and_never_called(library, folder):
    traced = trace(folder, scenario_program(library), "no such scenario", status=1)
    assert kinds_of_loss(traced) == {"mpi_unseen"}
    assert "none of its calls reached" in " ".join(traced.text().split())
    assert traced.export()["regions"] == {}
