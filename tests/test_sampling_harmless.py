"""Sampling changes nothing that a program can see, and no stack or lock trips it."""

import platform
import re
import signal

import pytest

from cpu.profiles import MS, about, compiled, folded, hotspots, line_of, program
from harness import SANITIZED, program_environment, run, trace
from survival.jobs import running

x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="written in x86-64 assembly")
unsanitized = pytest.mark.skipif(SANITIZED, reason="AddressSanitizer lays out stacks in its own way")


@pytest.mark.parametrize("scenario, output, function, losses", [
    ("own_profiler", "about one signal in 10 ms: 1\n", "work", []),
    ("sleeps", "errno is kept: 1\ninterrupted 0 times\n", "work", []),
    ("escapes_samples", "done\n", "work", []),
    ("resets_signals", "ignored before: 0, 1\nstill ignored: 1\n", "work", []),
    ("blocks_signals", f"pending: -1\nits own: {signal.SIGURG:d}\n", "work", ["sampling_blocked"]),
    ("takes_the_signal", "default before: 1\ncaught 1\n", "work", ["sampling_ended"]),
    ("execs", "survived\n", "work", ["killed"]),
    pytest.param("own_signal_stack", f"none before: 1\ncaught {signal.SIGUSR1:d}\n", "own_signal_stack", [],
                 marks=unsanitized),
    pytest.param("full_stack", "started: 1\n", "fill_stack", [], marks=unsanitized),
    pytest.param("generated_code", "done\n", "(unknown)", [], marks=x86_only),
])
def test_program_is_sampled_unharmed(folder, scenario, output, function, losses):
    result = trace(folder, program("hostile"), scenario)
    assert (result.job.stdout, result.job.stderr) == (output, "")
    assert hotspots(result)[function]["total_ns"] == pytest.approx(150 * MS, rel=0.2)
    assert [kind for _, kind in result.losses()] == losses
    if scenario == "blocks_signals":
        assert hotspots(result)["(not sampled)"]["self_ns"] == about(300)


@x86_only
def test_bad_stacks_end_the_walk(folder):
    result = trace(folder, program("hostile"), "bad_stacks")
    assert result.job.stdout == "found the way back\n"
    assert folded(result)["(unknown callers)", "spin_lost"] > 100 * MS


def test_unwinder_agrees_with_backtrace():
    output = run(program("unwinder"), 150, env=program_environment()).stdout
    lines = re.findall(r"(\w+) (\d+) cut (\d+) wrong (\d+)", output)
    counts = {kind: tuple(map(int, numbers)) for kind, *numbers in lines}
    assert counts["calls"][0] > 50 and counts["calls"][1:] == (0, 0)
    assert counts["samples"][0] >= 150 and counts["samples"][1] <= 5 and counts["samples"][2] == 0


def test_locks_of_loader_allocator_and_exceptions(folder, tmp_path):
    plugins = [compiled(tmp_path / f"lib{name}.so", "plugin.c", "-shared", "-fPIC", f"-DNAME={name}")
               for name in ("apple", "melon")]
    stress = compiled(tmp_path / "stress", "stress.cpp", "-O1", "-pthread", "-ldl", compiler="g++")
    result = trace(folder, stress, 2000, *plugins, options=["--sample-rate", 10000])
    assert (result.job.stdout, result.job.stderr) == ("0 mistakes\n", "")
    assert result["run"]["complete"]
    assert {"load(char const*)", "allocate()", "throw_and_catch()"} <= set(hotspots(result))
    assert {(row["module"], row["function"]) for row in result["hotspots"] if row["function"] in ("apple", "melon")
            } <= {("libapple.so", "apple"), ("libmelon.so", "melon")}


def test_hangs_outside_mpi_are_explained(folder):
    def outside(trace):
        return [(row["rank"], row["text"]) for row in trace["stuck"] if row["region"] != "MPI_Barrier"]

    def place(function, remark):
        return rf"{function} \(.*/standstill.c:{line_of('standstill.c', remark)}\)"

    with running(folder, 4, program("standstill"), "hang") as job:
        assert sorted(job.launcher.stdout.readline() for _ in range(5)) == ["go on\n"] + ["ready\n"] * 4
        job.await_trace(lambda trace: [rank for rank, _ in outside(trace)] == [1, 1, 2, 3])
        job.release("go on")
        job.await_trace(lambda trace: [row["region"] for row in trace["stuck"] if row["rank"] == 3] == ["MPI_Barrier"])
        killed = job.signal_ranks(signal.SIGKILL)
    assert [row["rank"] for row in killed["stuck"]] == [0, 1, 1, 2, 3]
    pipe, mutex, loop = killed["stuck"][1:4]
    assert re.fullmatch("blocked outside MPI, called from " + place("wait_for_input", "the pipe"), pipe["text"])
    assert re.fullmatch("blocked outside MPI, called from " + place("wait_for_mutex", "the mutex"), mutex["text"])
    assert re.fullmatch("busy outside MPI, at " + place("spin", "the loop"), loop["text"])
    assert pipe["region"].endswith("poll") and mutex["region"].endswith("pthread_mutex_lock")
    assert pipe["waited_ns"] > 5e8 and pipe["text"] in killed.text()
