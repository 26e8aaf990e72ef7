"""CPU time, memory, context switches and page faults over time, and the counters of perf_event."""

import mmap
import re

import pytest

import harness
from harness import SANITIZED
from sources.programs import MS, play, printed

PAGES = 20_000


def counters(trace):
    return {row["name"]: row for row in trace["counters"]}


def with_perf(folder, scenario, names):
    trace = play(folder, "usage", scenario, options=["--counters", names])
    if re.search("task-clock is not counted: (the kernel forbids|this kernel has no)", trace.job.stderr):
        pytest.skip("perf_event is not available")
    return trace


def test_plain_program_is_measured_and_stays_as_it_was(folder):
    trace = play(folder, "usage", "alone")
    assert trace.job.stdout == "1 threads, descriptor 3\n"
    measured = counters(trace)
    assert 300 * MS <= measured["CPU time"]["last"] <= trace["ranks"][0]["cpu_ns"]
    assert 0 < measured["CPU time"]["rate"] < 1e9
    assert measured["Resident memory"]["peak"] >= PAGES * mmap.PAGESIZE + measured["Resident memory"]["last"] / 2
    assert measured["Voluntary context switches"]["last"] >= 25
    assert PAGES <= measured["Minor page faults"]["last"] < (2 if SANITIZED else 1.1) * PAGES
    assert printed(trace).count("\nMETRIC ") == sum(row["values"] for row in trace["counters"])


def test_memory_that_came_and_went_is_seen(folder):
    script = ("import mmap, time; from mpi4py import MPI; memory = mmap.mmap(-1, 200_000_000);"
              "memory[::4096] = bytes(len(range(0, len(memory), 4096))); time.sleep(1); memory.close()")
    pytest.importorskip("mpi4py")
    trace = harness.trace(folder, "/usr/bin/python3", "-c", script,
                          env=harness.program_environment(OMPI_MCA_ess_singleton_isolated=1))
    resident = counters(trace)["Resident memory"]
    assert resident["peak"] - resident["last"] == pytest.approx(200e6, rel=0.1)
    assert 5 <= resident["values"] <= 2 + trace["run"]["duration_ns"] / (100 * MS)
    assert resident["rate"] is None


def test_perf_events_count_all_threads(folder):
    trace = with_perf(folder, "on_thread", "task-clock, PAGE-FAULTS,page-faults")
    measured = counters(trace)
    assert PAGES <= measured["page-faults"]["last"] <= measured["Minor page faults"]["last"] + 100
    assert measured["task-clock"]["last"] >= 290 * MS and measured["task-clock"]["unit"] == "ns"
    assert (len(trace["counters"]), trace["losses"], trace.job.stderr) == (8, [], "")
    trace.export()


def test_counter_that_cannot_be_had_is_named(folder):
    trace = harness.trace(folder, "true", options=["--counters", "cylces,cycles"])
    assert "reeftrace: --counters: cylces is not counted: the name is unknown; did you mean cycles?" in trace.job.stderr
    assert ("cycles" in counters(trace)) != ("cycles is not counted: " in trace.job.stderr)
    assert {row["kind"] for row in trace["losses"]} == {"counter_unavailable"}
    assert sorted(f"reeftrace: {row['text']}" for row in trace["losses"]) == sorted(trace.job.stderr.splitlines())
    assert trace["run"]["complete"]


def test_descriptors_that_the_program_took_over_are_left_alone(folder):
    trace = with_perf(folder, "replace_descriptors", "task-clock")
    assert trace.job.stdout == "at 0\n"
    assert trace.losses() == {(0, "counter_closed"): 1}
    assert counters(trace)["Resident memory"]["last"] > 100 * mmap.PAGESIZE


def test_small_size_limit_goes_to_the_events(folder):
    trace = harness.trace(folder, "true", options=["--max-size", "1M"])
    assert (trace["counters"], trace.losses()) == ([], {(0, "counters_off"): 1})
