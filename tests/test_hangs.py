"""The report names a hang's ranks, calls and causes, while the job runs and after it was killed."""

import signal

import pytest

from survival.jobs import endings, program, running

RECV = "MPI_Recv"

# Scenario: ranks, {rank: (call, peer, deadlock)}, and words of the text report.
HANGS = {
    "receive_cycle": (3, {0: (RECV, 1, 1), 1: (RECV, 2, 1), 2: (RECV, 0, 1)},
                      ["Deadlock: ranks 0-2 wait for each other",
                       "waiting for a message from rank 1 (tag 42 on MPI_COMM_WORLD)"]),
    "ssend_cycle": (2, {0: ("MPI_Ssend", 1, 1), 1: ("MPI_Ssend", 0, 1)}, ["waiting for rank 1 to receive"]),
    "large_send_cycle": (2, {0: ("MPI_Send", 1, 1), 1: ("MPI_Send", 0, 1)}, ["Deadlock"]),
    "waitall_cycle": (3, {0: ("MPI_Waitall", 1, 1), 1: ("MPI_Waitall", 0, 1)}, ["Deadlock"]),
    "waitany_with_hope": (3, {0: ("MPI_Waitany", 1, None), 1: ("MPI_Waitany", 0, None)},
                          [", or for 1 other request\n", "in MPI themselves:\n  rank 2 on"]),
    "polling_cycle 0": (2, {0: ("MPI_Test", 1, 1), 1: ("MPI_Iprobe", 0, 1)}, ["polling with MPI_Test"]),
    "polling_cycle 50": (2, {0: ("MPI_Test", 1, 1), 1: ("MPI_Iprobe", 0, 1)}, ["polling with MPI_Iprobe"]),
    "probe_cycle": (2, {0: ("MPI_Probe", 1, 1), 1: ("MPI_Probe", 0, 1)}, ["Deadlock"]),
    "wildcards": (2, {0: (RECV, None, 1), 1: (RECV, None, 1)}, ["a message from any rank"]),
    "wildcard_with_hope": (3, {0: (RECV, None, None), 1: (RECV, 0, None)}, ["a message from any rank"]),
    "two_deadlocks_and_a_bystander": (
        5, {0: (RECV, 1, 1), 1: (RECV, 0, 1), 2: (RECV, 3, 2), 3: (RECV, 2, 2), 4: (RECV, 0, None)},
        ["not part of a deadlock:\n  rank 4 on"]),
    "absent_from_collective": (3, {0: ("MPI_Allreduce", 2, None), 1: ("MPI_Allreduce", 2, None)},
                               ["rank 2 never entered this collective", "the last MPI call was MPI_Bcast"]),
    "collective_against_receive": (
        3, {0: ("MPI_Barrier", 2, 1), 1: ("MPI_Barrier", 2, None), 2: (RECV, 0, 1)},
        ["rank 2 never entered this collective"]),
    "mismatched_collectives": (2, {0: ("MPI_Bcast", 1, 1), 1: ("MPI_Barrier", 0, 1)},
                               ["rank 1 never entered this collective"]),
    "early_finalize": (2, {0: (RECV, 1, 1), 1: ("MPI_Finalize", 0, 1)}, ["Deadlock"]),
    "wrong_tag": (2, {0: (RECV, 1, 1), 1: (RECV, 0, 1)}, ["tag 42"]),
    "testall_against_ibarrier": (3, {1: ("MPI_Wait", 2, 1), 2: ("MPI_Testall", 1, 1)},
                                 ["rank 2 never entered this collective"]),
    "main_thread_gone": (2, {0: (RECV, 1, 1), 1: (RECV, 0, 1)}, ["Deadlock"]),
}


def waits(trace):
    return {row["rank"]: (row["region"], row["peer"], row["cycle"]) for row in trace["stuck"]
            if "outside MPI" not in row["text"]}


@pytest.mark.parametrize("scenario", HANGS)
def test_hang_is_explained(folder, scenario):
    ranks, expected, phrases = HANGS[scenario]
    with running(folder, ranks, program("hangs"), *scenario.split()) as job:
        job.await_line("ready")
        live = job.await_hang(len(expected))
        assert waits(live) == expected
        assert endings(live) == dict.fromkeys(range(ranks), ("running", None))
        live.export()
        killed = job.signal_ranks(signal.SIGKILL)
    assert waits(killed) == expected
    text = killed.text()
    assert text.startswith("Deadlock") == any(cycle for _, _, cycle in expected.values())
    assert [phrase for phrase in phrases if phrase not in text] == [], text
    killed.export()


@pytest.mark.parametrize("scenario", ["receive_cycle", "polling_cycle 0"])
def test_hang_shows_with_buffers_on_node(folder, tmp_path, scenario):
    ranks, expected, _ = HANGS[scenario]
    options = ["--buffer-dir", tmp_path / "node"]
    with running(folder, ranks, program("hangs"), *scenario.split(), options=options) as job:
        job.await_line("ready")
        assert waits(job.await_hang(ranks)) == expected
        assert waits(job.signal_ranks(signal.SIGTERM)) == expected


def test_slow_polling_stays_a_hang(folder):
    """A run of polls is cut every few seconds, and the next one begins with a single call."""
    with running(folder, 2, program("hangs"), "polling_cycle", 500) as job:
        job.await_line("ready")
        job.await_hang(2)
        job.await_trace(lambda trace: len(trace["stuck"]) < 2 or trace.calls()["MPI_Test"] > 18)
        trace = job.signal_ranks(signal.SIGKILL)
    assert trace.calls()["MPI_Test"] > 18
    assert [row["waited_ns"] > 8e9 for row in trace["stuck"]] == [True, True]


def test_waiting_thread_beside_a_working_one_is_no_deadlock(folder):
    with running(folder, 2, program("hangs"), "listeners") as job:
        job.await_line("ready")
        trace = job.await_hang(2)
    assert [row["cycle"] for row in trace["stuck"] if row["region"] == RECV] == [None, None]


def test_rank_that_never_starts_mpi(folder):
    script = '[ $OMPI_COMM_WORLD_RANK = 1 ] && exec sleep 100; exec "$0" healthy'
    with running(folder, 2, "sh", "-c", script, program("hangs")) as job:
        job.await_trace(lambda trace: [row["program"] for row in trace["ranks"]][1:2] == ["sleep"])
        job.await_hang(1)
        trace = job.signal_ranks(signal.SIGKILL)
    assert waits(trace) == {0: ("MPI_Init_thread", 1, None)}
    assert "rank 1 never called MPI_Init" in trace.text()
    assert trace.export()["regions"] == {"MPI_Init_thread": 1}


@pytest.mark.parametrize("on_node", [False, True])
def test_healthy_job_shows_no_deadlock(folder, tmp_path, on_node):
    options = ["--buffer-dir", tmp_path / "node"] if on_node else []
    with running(folder, 3, program("hangs"), "healthy", options=options) as job:
        job.await_line("ready")
        views = [job.await_trace(lambda trace: "MPI_Barrier" in trace.calls()) for _ in range(5)]
        views.append(job.signal_ranks(signal.SIGKILL))
    for view in views:
        assert [row for row in view["stuck"] if row["cycle"] is not None] == []
        assert "damaged_frames" not in {kind for _, kind in view.losses()}
