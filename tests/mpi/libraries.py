"""The MPI libraries under test: how to compile for each, and how to start a job."""

import os
import tempfile
from functools import cache
from pathlib import Path

import pytest

from harness import SANITIZED, built, installed, open_mpi, program_environment, run

PROGRAMS = Path(__file__).parent
RANKS = 3

LIBRARIES = ["openmpi", "openmpi5", "mpich"]
WITH_LARGE_COUNTS = LIBRARIES + ["mpich-large"]
WITH_MPI_4 = WITH_LARGE_COUNTS[1:]

SCENARIO_SOURCES = ["collectives.c", "communicators.c", "failures.c", "files.c", "mpi_4.c", "one_sided.c",
                    "point_to_point.c", "requests.c", "scenario.c", "threads.c"]


@cache
def _scratch():
    return tempfile.TemporaryDirectory(prefix="reeftrace-mpi-")


def new_folder():
    """Lasts until the tests end, so that several can share what is in it."""
    return Path(tempfile.mkdtemp(dir=_scratch().name))


def tool(library, name):
    if library != "openmpi5":
        built(f"tests/mpi/scenarios-{library}")  # or else the tracer has no wrappers for it either
        return installed(f"{name}.{library.removesuffix('-large')}")
    prefix = os.environ.get("REEFTRACE_TEST_OPENMPI5")
    return Path(prefix, "bin", name) if prefix else pytest.skip("REEFTRACE_TEST_OPENMPI5 is not set")


def launcher(library):
    return open_mpi(RANKS) if library == "openmpi" else [tool(library, "mpirun"), "-n", RANKS]


def job_environment(**changes):
    """Keeps every library on shared memory."""
    return program_environment(UCX_TLS="self,sm", UCX_LOG_LEVEL="error", OMPI_MCA_osc="^ucx", **changes)


def compile_program(library, wrapper, *arguments):
    program = new_folder() / "program"
    # conda-forge's wrappers would look for conda-forge's compilers.
    compilers = program_environment(OMPI_CC="cc", OMPI_CXX="c++", OMPI_FC="gfortran")
    # A sanitized tracer needs its runtime to be loaded before the MPI library.
    options = ["-fsanitize=address"] if SANITIZED else []
    run(tool(library, wrapper), *options, *arguments, "-o", program, env=compilers, cwd=PROGRAMS)
    return program


@cache
def scenario_program(library):
    if library == "openmpi5":
        return compile_program(library, "mpicc", "-pthread", *SCENARIO_SOURCES)
    return built(f"tests/mpi/scenarios-{library}")
