"""Limits on a trace's size, and choosing what to record. Whatever is left out shows in `losses`."""

import collections
import signal

import pytest

import harness
from harness import open_mpi
from survival.jobs import alone, endings, kinds_of_loss, library, program, running

LIMIT = 256000
ROUNDS = 200000  # at least 375,000 bytes
FRAME = {"MPI_Init_thread": 2, "MPI_Finalize": 2}


def trace_pair(folder, *scenario, options=()):
    return harness.trace(folder, program("long_runs"), *scenario, launcher=open_mpi(2), options=options)


def sizes_by_process(folder):
    sizes = collections.Counter()
    for path in folder.glob("processes/*/*"):
        sizes[path.stem] += path.stat().st_size
    return list(sizes.values())


def without_pcontrol(calls):
    return {name: count for name, count in calls.items() if name != "MPI_Pcontrol"}


@pytest.mark.parametrize("keep, kept, lost, loss", [("first", "MPI_Bcast", "MPI_Allreduce", "size_limit"),
                                                    ("last", "MPI_Allreduce", "MPI_Bcast", "overwritten")])
def test_max_size(folder, keep, kept, lost, loss):
    options = ["--max-size", LIMIT, "--keep", keep]
    with running(folder, 2, program("long_runs"), "phases_with_stops", ROUNDS, options=options) as job:
        for stop in ["one", "two", "three", "four"]:
            job.await_line(stop)
            assert max(sizes_by_process(folder)) <= LIMIT
            job.release(stop)
        trace = job.finish()
    assert [LIMIT / 2 < size <= LIMIT for size in sizes_by_process(folder)] == [True, True]
    assert trace.calls()[kept] == {"MPI_Bcast": 6, "MPI_Allreduce": 10}[kept]
    assert lost not in trace.calls()
    assert kinds_of_loss(trace) - {"unpaired", "samples_dropped", "counters_off"} == {loss}
    assert endings(trace) == {0: ("exit", 0), 1: ("exit", 0)}
    assert not trace["run"]["complete"]
    assert trace["stuck"] == []
    assert trace.export()["regions"] == trace.calls()


def test_max_size_holds_with_many_threads(folder):
    options = ["--max-size", LIMIT]
    trace = harness.trace(folder, program("plain"), "crowd", options=options)
    assert sizes_by_process(folder)[0] <= LIMIT
    assert len(trace["threads"]) == 101
    assert kinds_of_loss(trace) == {"buffer_in_memory", "counters_off"}
    assert trace.export()["locations"] == 101


def test_flight_recorder_makes_room_for_definitions(folder):
    trace = harness.trace(folder, program("long_runs"), "many_communicators", 1500, env=alone(),
                          options=["--max-size", LIMIT, "--keep", "last"])
    assert sizes_by_process(folder)[0] <= LIMIT
    assert kinds_of_loss(trace) - {"unpaired", "counters_off"} == {"overwritten"}
    assert trace.calls()["MPI_Allreduce"] == 5
    assert trace.export()["communicators"] == 2 + 1500


@pytest.mark.parametrize("keep", ["first", "last"])
def test_definitions_past_the_limit_are_a_stated_loss(folder, keep):
    trace = harness.trace(folder, program("long_runs"), "many_communicators", 40000, env=alone(),
                          options=["--max-size", LIMIT, "--keep", keep])
    assert sizes_by_process(folder)[0] <= LIMIT
    assert endings(trace) == {0: ("exit", 0)}
    assert "definitions_dropped" in kinds_of_loss(trace)
    assert ("MPI_Allreduce" in trace.export()["regions"]) == (keep == "last")


def waits(trace):
    return [(row["rank"], row["region"], row["peer"], row["cycle"]) for row in trace["stuck"]]


def test_polling_hang_keeps_the_flight_recorders_history(folder):
    options = ["--max-size", LIMIT, "--keep", "last"]
    with running(folder, 2, program("long_runs"), "phases_then_hang", ROUNDS, options=options) as job:
        job.await_line("ready")
        early = job.await_hang(2)
        # As single events, so many polls would fill the recorder twice over.
        job.await_trace(lambda trace: trace.calls()["MPI_Test"] > early.calls()["MPI_Test"] + 2 * LIMIT)
        trace = job.signal_ranks(signal.SIGKILL)
    # Samples may take a quarter of the limit.
    assert trace.calls()["MPI_Sendrecv"] > 0.5 * early.calls()["MPI_Sendrecv"] > 1000
    assert trace.calls()["MPI_Allreduce"] == 10
    assert waits(trace) == [(0, "MPI_Test", 1, 1), (1, "MPI_Test", 0, 1)]
    trace.export()


@pytest.mark.parametrize("keep", ["first", "last"])
def test_collective_hang_past_the_limit(folder, keep):
    options = ["--max-size", LIMIT, "--keep", keep]
    with running(folder, 2, program("long_runs"), "hang_in_barrier", ROUNDS, options=options) as job:
        job.await_line("ready")
        job.await_hang(2)
        trace = job.signal_ranks(signal.SIGKILL)
    assert kinds_of_loss(trace) & {"size_limit", "overwritten"}
    assert waits(trace) == [(0, "MPI_Barrier", 1, 1), (1, "MPI_Recv", 0, 1)]
    trace.export()


@pytest.mark.parametrize("keep", ["first", "last"])
def test_busy_job_killed_past_the_limit_is_no_deadlock(folder, keep):
    env = alone(LD_PRELOAD=library("mpi_tool"), FATAL_CALL=2 * ROUNDS)
    trace = harness.trace(folder, program("long_runs"), "phases", 2 * ROUNDS, env=env, status=-signal.SIGKILL,
                          options=["--max-size", LIMIT, "--keep", keep])
    assert kinds_of_loss(trace) & {"size_limit", "overwritten"}
    assert waits(trace) == [(0, "MPI_Sendrecv", 0, None)]
    assert trace.text().count("sends and receives") == 1
    trace.export()


def test_running_flight_recorder_is_not_damaged(folder):
    options = ["--max-size", LIMIT, "--keep", "last"]
    with running(folder, 1, program("long_runs"), "phases", 10**9, options=options) as job:
        job.await_trace(lambda trace: "overwritten" in kinds_of_loss(trace))
        for _ in range(10):
            assert kinds_of_loss(harness.Trace(folder)) <= {"running", "overwritten", "unpaired", "counters_off"}
            assert sizes_by_process(folder)[0] <= LIMIT
        harness.Trace(folder).export()


def test_delay_not_yet_over(folder):
    trace = trace_pair(folder, "phases", 100, options=["--delay", "1h"])
    assert trace.calls() == FRAME
    assert trace.losses() == {(0, "paused"): 108, (1, "paused"): 108}
    assert trace.export()["regions"] == FRAME


@pytest.mark.parametrize("option, call, count, left_out", [("--delay", "MPI_Allreduce", 10, 3),
                                                           ("--duration", "MPI_Bcast", 6, 5)])
def test_window_turns_in_mid_run(folder, option, call, count, left_out):
    with running(folder, 2, program("long_runs"), "early_and_late", options=[option, "3s"]) as job:
        job.await_line("early")
        if max(row["duration_ns"] for row in harness.Trace(folder)["ranks"]) > 2.4e9:
            pytest.skip("the machine is too busy to start a job before the window turns")
        # The heartbeat that shows this age comes from the thread that turns the window.
        job.await_trace(lambda trace: min(row["duration_ns"] for row in trace["ranks"]) > 3.3e9)
        job.release("early")
        trace = job.finish()
    assert trace.calls() == {**FRAME, call: count}
    assert trace.losses() == {(0, "paused"): left_out, (1, "paused"): left_out}
    assert trace.export()["regions"] == trace.calls()


def test_paused_until_pcontrol(folder):
    trace = trace_pair(folder, "resume_for_last_phase", 100, options=["--paused"])
    assert without_pcontrol(trace.calls()) == {**FRAME, "MPI_Allreduce": 10, "MPI_Sendrecv": 20}
    assert trace.messages() == {(0, 1): (10, 40), (1, 0): (10, 40)}
    assert trace["run"]["unmatched_messages"] == 0
    assert kinds_of_loss(trace) == {"paused"}
    assert trace.export()["sends"] == 20


def test_messages_cross_the_windows_edges(folder):
    trace = trace_pair(folder, "cross_window")
    assert without_pcontrol(trace.calls()) == {**FRAME, "MPI_Send": 3, "MPI_Recv": 3, "MPI_Allreduce": 10}
    assert trace.messages() == {(0, 1): (3, 4 * (2 + 4 + 8))}
    # One receive lacks its send, and one send its receive. Pairing them in order would hide both.
    assert trace["run"]["unmatched_messages"] == 2
    assert "paused" in kinds_of_loss(trace)
    assert trace.export()["receives"] == 3


def test_requests_cross_the_windows_edges(folder):
    trace = trace_pair(folder, "requests_cross_window")
    assert trace.calls()["MPI_Isend"] == trace.calls()["MPI_Waitall"] == 4
    assert trace.messages() == {(0, 1): (12, 48), (1, 0): (12, 48)}
    assert trace["stuck"] == []
    assert trace.export()["sends"] == 24


def test_skip(folder):
    trace = trace_pair(folder, "phases", 100, options=["--skip", "MPI_Bc*,MPI_Sendrecv"])
    assert trace.calls() == {**FRAME, "MPI_Allreduce": 10}
    assert trace.losses()[0, "skipped"] == trace.losses()[1, "skipped"] == 103
    assert trace.messages() == {}
    assert trace.export()["regions"] == trace.calls()


def test_skipping_everything_still_knows_the_ranks(folder):
    trace = trace_pair(folder, "phases", 100, options=["--skip", "MPI_*"])
    assert trace.calls() == {}
    assert endings(trace) == {0: ("exit", 0), 1: ("exit", 0)}
    assert trace.losses()[0, "skipped"] == 110
    assert trace.export()["enters"] == 0


def test_chosen_ranks(folder):
    trace = harness.trace(folder, program("long_runs"), "phases", 100, launcher=open_mpi(4),
                          options=["--ranks", "1-2"])
    assert [row["rank"] for row in trace["ranks"]] == [1, 2]
    assert trace["run"]["ranks"] == 4
    assert trace.messages() == {(1, 2): (100, 400), (2, 3): (100, 400)}
    assert trace.losses()[None, "missing_ranks"] == 2
    assert "no trace from rank 0,3" in trace.text()
    assert trace.export()["sends"] == 200


def test_our_pauses_are_marked_and_our_cost_is_told(folder):
    trace = harness.trace(folder, program("long_runs"), "phases", 10000, env=alone())
    trace.export()
    records = harness.run(harness.installed("otf2-print"), trace.anchor).stdout
    # A round takes between 20 and 200 bytes of a block's 32 KiB.
    assert 6 <= records.count("\nBUFFER_FLUSH ") <= 62
    assert 0 < trace["run"]["tracing_ns"] < trace["run"]["duration_ns"]
    assert trace["run"]["trace_bytes"] == sum(sizes_by_process(folder))
    assert "Tracing took at least" in trace.text()


@pytest.mark.parametrize("options, words", [
    (["--max-size", "1K"], "at least 256K"),
    (["--keep", "last"], "needs --max-size"),
    (["--delay", "soon"], "--delay soon"),
    (["--ranks", "3-"], "--ranks 3-"),
])
def test_bad_option_is_refused_before_the_job_starts(folder, options, words):
    job = harness.trace(folder, "echo", "started", options=options, status=2).job
    assert words in job.stderr
    assert job.stdout == ""
