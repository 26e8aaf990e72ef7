"""However a job ends, its finished calls are in the trace, and the report says who ended how."""

import itertools
import signal

import pytest

import harness
from survival.jobs import alone, endings, kinds_of_loss, library, program, running

ROUNDS = 3000  # enough for several frames, and a block that is partly full


def assert_all_rounds_kept(trace):
    assert trace.calls()["MPI_Sendrecv"] == 2 * ROUNDS
    assert trace.messages() == {(0, 1): (ROUNDS, 4 * ROUNDS), (1, 0): (ROUNDS, 4 * ROUNDS)}
    assert trace["run"]["unmatched_messages"] == 0
    assert not trace["run"]["complete"]
    # Until a copy of its buffers is due, a rank may sleep for long enough to be noted.
    assert [row for row in trace["stuck"] if "outside MPI" not in row["text"]] == []
    assert trace.export()["sends"] == 2 * ROUNDS


def end_rank_1(folder, how, options=()):
    with running(folder, 2, program("endings"), how, ROUNDS, options=options) as job:
        job.await_line("done")
        job.await_trace(lambda trace: trace.calls().get("MPI_Sendrecv") == 2 * ROUNDS)
        job.release("done")
        trace = job.finish(status=None)
        job.await_end()
    return trace


@pytest.mark.parametrize("how, status, ending, words", [
    ("mpi_abort", 7, ("aborted", 7), "called MPI_Abort with error code 7"),
    ("segfault", 139, ("signal", 11), "ended by signal 11 (Segmentation fault)"),
    ("abort", 134, ("signal", 6), "ended by signal 6 (Aborted)"),
    ("_exit", 5, ("no_finalize", 5), "exited with status 5, without MPI_Finalize"),
    ("exit", 6, ("no_finalize", 6), "exited with status 6, without MPI_Finalize"),
    ("sigkill", 137, ("killed", None), "ended without warning"),
    ("exec", 1, ("exec", None), "replaced itself with another program"),
])
def test_one_rank_ends_badly(folder, how, status, ending, words):
    trace = end_rank_1(folder, how)
    assert trace.job.returncode == status
    assert endings(trace)[1] == ending
    assert endings(trace)[0] in [("signal", 15), ("killed", None)]  # by the launcher
    assert trace.losses()[1, ending[0]] == 1
    assert any("1: " + words in line for line in trace.text().splitlines())
    assert_all_rounds_kept(trace)


@pytest.mark.parametrize("number, ending", [(signal.SIGKILL, ("killed", None)),
                                            (signal.SIGTERM, ("signal", 15))])
@pytest.mark.parametrize("on_node", [False, True])
def test_scheduler_ends_all_ranks(folder, tmp_path, number, ending, on_node):
    options = ["--buffer-dir", tmp_path / "node"] if on_node else []
    with running(folder, 2, program("endings"), "sleep", ROUNDS, options=options) as job:
        job.await_line("done")
        if on_node and number == signal.SIGKILL:
            job.await_trace(lambda trace: trace.calls().get("MPI_Sendrecv") == 2 * ROUNDS)
        trace = job.signal_ranks(number)
    assert endings(trace) == {0: ending, 1: ending}
    assert kinds_of_loss(trace) == {ending[0]} | ({"buffers_on_node"} if on_node else set())
    assert_all_rounds_kept(trace)


@pytest.mark.parametrize("how, ending", [("mpi_abort", ("aborted", 7)), ("segfault", ("signal", 11)),
                                         ("_exit", ("no_finalize", 5))])
def test_rank_with_buffers_on_node_ends_badly(folder, tmp_path, how, ending):
    trace = end_rank_1(folder, how, ["--buffer-dir", tmp_path / "node"])
    assert endings(trace)[1] == ending
    assert trace.losses()[0, "buffers_on_node"] == 1
    assert_all_rounds_kept(trace)


def test_buffers_on_node_leave_nothing_behind(folder, tmp_path):
    node = tmp_path / "node"
    # One shell leaves through _exit, and the other through exec, after long enough to be sampled.
    wrapper = 'i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done; exec "$@"'
    trace = harness.trace(folder, "sh", "-c", '"$@"; true', "sh", "sh", "-c", wrapper, "sh", program("endings"),
                          "finalize", ROUNDS, options=["--buffer-dir", node], env=alone())
    assert trace["run"]["complete"]
    assert trace["losses"] == []
    assert trace.calls()["MPI_Sendrecv"] == ROUNDS
    assert list(node.iterdir()) == []


def test_kill_at_each_step_of_our_shutdown(tmp_path):
    for step in itertools.count(1):
        folder = tmp_path / f"trace-{step}"
        env = alone(LD_PRELOAD=library("faulty_disk"), FAULTY_FOLDER=folder, KILL_AT=step)
        trace = harness.trace(folder, program("endings"), "finalize", ROUNDS, env=env, status=None)
        assert trace.calls() == {"MPI_Init_thread": 1, "MPI_Sendrecv": ROUNDS, "MPI_Finalize": 1}
        assert kinds_of_loss(trace) <= {"killed", "damaged_definitions"}
        assert trace.export()["receives"] == ROUNDS
        if trace.job.returncode == 0:
            break
        assert trace.job.returncode == -signal.SIGKILL
    assert step > 3  # at least the events, the status and the deletion of the live file were hit
