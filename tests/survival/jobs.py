"""Starts the programs of this folder, and watches and ends them while they run."""

import contextlib
import os
import signal
import time

import harness
from harness import Trace, built


def program(name):
    return built(f"tests/survival/{name}")


def library(name):
    return built(f"tests/survival/lib{name}.so")


def alone(**changes):
    """The environment of an MPI program that has no launcher, and starts no daemon either."""
    return harness.program_environment(OMPI_MCA_ess_singleton_isolated=1, **changes)


def endings(trace):
    return {row["rank"]: (row["ending"], row["status"]) for row in trace["ranks"] if row["rank"] is not None}


def kinds_of_loss(trace):
    return {kind for _, kind in trace.losses()}


class Job:
    """A traced job that is still running."""

    def __init__(self, folder, ranks, command, options):
        self.folder = folder
        self.ranks = ranks
        self.launcher = harness.start(
            *harness.traced_command(folder, command, harness.open_mpi(ranks), options),
            env=harness.program_environment(), cwd=folder.parent)

    def await_line(self, line):
        """Waits until every rank has printed it."""
        assert [self.launcher.stdout.readline() for _ in range(self.ranks)] == [line + "\n"] * self.ranks

    def release(self, line):
        (self.folder.parent / line).touch()

    def has_begun(self):
        return self.launcher.poll() is not None or any(self.folder.glob("processes/*/*.live"))

    def await_trace(self, condition):
        deadline = time.monotonic() + 30
        while not (self.has_begun() and condition(trace := Trace(self.folder))):
            assert time.monotonic() < deadline, Trace(self.folder).text()
            time.sleep(0.1)
        return trace

    def await_hang(self, ranks):
        """Waits until that many ranks have been seen in one call for too long to be just slow."""
        return self.await_trace(lambda trace: sum(row["waited_ns"] > 4e8 and "outside MPI" not in row["text"]
                                                  for row in trace["stuck"]) >= ranks)

    def await_end(self):
        self.await_trace(lambda trace: all(ending != "running" for ending, _ in endings(trace).values()))

    def signal_ranks(self, number):
        pids = [row["pid"] for row in Trace(self.folder)["ranks"] if row["rank"] is not None]
        # Else the launcher would answer the first death with signals of its own.
        self.launcher.send_signal(signal.SIGSTOP)
        for pid in pids:
            os.kill(pid, number)
        self.await_end()
        self.launcher.send_signal(signal.SIGCONT)
        return self.finish(status=None)

    def finish(self, status=0):
        return Trace(self.folder, harness.finish(self.launcher, status))


@contextlib.contextmanager
def running(folder, ranks, *command, options=()):
    job = Job(folder, ranks, command, options)
    try:
        yield job
    finally:
        if job.launcher.poll() is None:
            job.launcher.send_signal(signal.SIGCONT)
            job.launcher.terminate()
            job.finish(status=None)
