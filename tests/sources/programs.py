"""Builds the programs of this folder as a user would, and picks rows out of their traces."""

import os
import signal
from pathlib import Path

import pytest

import harness
from harness import Trace, built, installed, program_environment

HERE = Path(__file__).resolve().parent
INCLUDE = harness.SOURCE / "include"
MS = 1_000_000


def play(folder, name, *arguments, **how):
    """Traces a scenario of one of the build's programs, which works beside the trace."""
    return harness.trace(folder, built(f"tests/sources/{name}"), *arguments, cwd=folder.parent, **how)


def kill_once_ready(folder, *command, env=None):
    job = harness.start(*harness.traced_command(folder, command), env=env or program_environment(),
                        cwd=folder.parent)
    try:
        assert job.stdout.readline() == "ready\n"
    finally:
        os.kill(job.pid, signal.SIGKILL)
    return Trace(folder, harness.finish(job, -signal.SIGKILL))


def compile_to(output, compiler, source, *flags):
    harness.run(installed(compiler), "-O2", "-g", "-Wall", "-Wextra", "-Werror", "-I", INCLUDE, HERE / source, "-o",
                output, *flags, cwd=output.parent)
    return output


def need_file(pattern, package):
    return next(Path("/usr").glob(pattern), None) or pytest.skip(f"{package} is not installed")


def regions(trace, paradigm):
    return {row["name"]: row for row in trace["regions"] if row["paradigm"] == paradigm}


def calls(trace, paradigm):
    return {name: row["calls"] for name, row in regions(trace, paradigm).items()}


def printed(trace, *options):
    """The export as libotf2's own tool shows it, once the strict checker has accepted it."""
    trace.export()
    return harness.run(installed("otf2-print"), *options, trace.anchor).stdout
