"""Starts reeftrace as several MPI processes."""

from harness import REEFTRACE, built, installed, open_mpi, run


def launcher(library, processes):
    built(f"cli/libreeftrace-{library}.so")
    return open_mpi(processes) if library == "openmpi" else [installed("mpirun.mpich"), "-n", processes]


def shared(processes, *arguments, library="mpich", **how):
    return run(*launcher(library, processes), REEFTRACE, *arguments, **how)
