"""Fortran, C++ and Python programs, with each of their calls counted once."""

import importlib.util
import sys
from functools import cache

import pytest

from harness import installed
from mpi.jobs import Job
from mpi.libraries import LIBRARIES, PROGRAMS, RANKS, compile_program, tool


def on_each_rank(**calls):
    return {"MPI_" + name: RANKS * count for name, count in calls.items()}


def around_the_ring(sizes_by_tag):
    return [(rank, (rank + 1) % RANKS, tag, size) for rank in range(RANKS) for tag, size in sizes_by_tag.items()]


def moving_collectives(job):
    return {row["name"]: (row["communicator"], row["bytes_sent"], row["bytes_received"])
            for row in job.trace["collectives"] if row["bytes_sent"]}


@pytest.mark.parametrize("binding", ["MPIF_H", "USE_MPI", "USE_MPI_F08"])
@pytest.mark.parametrize("library", LIBRARIES)
def test_fortran(library, binding):
    installed("gfortran")
    program = compile_program(library, "mpif90", "-D" + binding, "-fallow-argument-mismatch", "ring.F90")
    # ROMIO, which this picks, makes MPI calls of its own.
    job = Job(library, program, OMPI_MCA_io="^ompio")
    job.assert_sound()
    assert job.trace.calls() == on_each_rank(
        Init=1, Comm_dup=1, Comm_set_name=1, Irecv=2, Test=5, Iprobe=5, Barrier=1, Isend=2, Waitany=1, Waitall=1,
        Send_init=1, Start=1, Mprobe=1, Mrecv=1, Wait=1, Request_free=1, Send=1, Recv=1, Sendrecv_replace=1,
        Gatherv=1, Allreduce=1, Win_create=1, Win_fence=2, Put=1, Win_free=1, File_open=1, File_write_at_all=1,
        File_close=1, Comm_free=1, Finalize=1)
    job.assert_messages(around_the_ring({tag: 4 * tag for tag in range(1, 6)}))
    assert moving_collectives(job) == {"MPI_Gatherv": ("ring", 24, 24), "MPI_Allreduce": ("ring", 48, 48)}
    assert job.trace.flows()["rma", "host", "host"] == (RANKS, RANKS * 24)
    assert job.trace.flows()["io", "host", "file"] == (RANKS, RANKS * 28)


@cache
def cpp_program(library):
    installed("c++")
    return compile_program(library, "mpicxx", "ring.cpp")


@pytest.mark.parametrize("library", LIBRARIES)
def test_cpp_with_mpi_in_a_static_object(library):
    job = Job(library, cpp_program(library))
    job.assert_sound()
    assert job.trace.calls() == on_each_rank(Init=1, Sendrecv_replace=1, Barrier=1, Finalize=1)
    job.assert_messages(around_the_ring({0: 80}))


@pytest.mark.parametrize("library", LIBRARIES)
def test_tracing_goes_on_after_an_error_handler_throws(library):
    job = Job(library, cpp_program(library), "throw")
    job.assert_sound()
    assert job.trace.calls() == on_each_rank(Init=1, Send=1, Sendrecv_replace=1, Barrier=1, Finalize=1)
    job.assert_messages(around_the_ring({0: 80}))


@pytest.mark.parametrize("library", ["openmpi", "openmpi5"])
def test_mpi4py(library):
    if not importlib.util.find_spec("mpi4py"):
        pytest.skip("mpi4py is not installed")
    # Built for Open MPI 4, it also runs on 5.
    variables = {"LD_LIBRARY_PATH": tool(library, "../lib")} if library == "openmpi5" else {}
    job = Job(library, sys.executable, PROGRAMS / "ring.py", **variables)
    job.assert_sound()
    assert job.mpi_calls() == on_each_rank(Init_thread=1, Irecv=1, Send=1, Wait=2, Isend=1, Mprobe=1, Mrecv=1,
                                           Allreduce=1, Finalize=1)
    job.assert_messages(around_the_ring({1: 12, 2: int(job.trace.job.stdout)}))
    assert moving_collectives(job) == {"MPI_Allreduce": ("MPI_COMM_WORLD", 48, 48)}
