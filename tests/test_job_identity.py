"""Which folder a job records into, and which process is which rank, under torchrun and in containers."""

import re
import sys

import pytest

from harness import LIBRARY, REEFTRACE, Trace, open_mpi, program_environment, run, trace
from survival.jobs import endings, program, running

# Sets what torchrun sets, and starts the workers last rank first.
TORCHRUN = """
import os, subprocess, sys, tempfile
first, local, world, attempts = map(int, sys.argv[1:5])
logs = tempfile.mkdtemp(dir=".")
subprocess.run("/bin/true")
for attempt in range(attempts):
    for rank in reversed(range(first, first + local)):
        subprocess.run(sys.argv[5:], env=dict(
            os.environ, RANK=str(rank), WORLD_SIZE=str(world), LOCAL_WORLD_SIZE=str(local), MASTER_ADDR="127.0.0.1",
            MASTER_PORT="29500", TORCHELASTIC_RUN_ID="none",
            TORCHELASTIC_ERROR_FILE=f"{logs}/attempt_{attempt}/{rank - first}/error.json"))
"""
WORKER = ["sh", "-c", "exit $RANK"]


@pytest.fixture
def torchrun(tmp_path):
    (tmp_path / "torchrun").write_text(TORCHRUN)
    return [sys.executable, tmp_path / "torchrun"]


def assert_workers_are_the_ranks(folder, count):
    assert endings(Trace(folder)) == {rank: ("exit", rank) for rank in range(count)}


def without_scheduler(**changes):
    return program_environment(**{"SLURM_JOB_ID": "", "LSB_JOBID": "", "PBS_JOBID": "", **changes})


@pytest.mark.parametrize("variable", ["SLURM_JOB_ID", "LSB_JOBID", "PBS_JOBID"])
@pytest.mark.parametrize("by_hand", [False, True])
def test_job_id_goes_into_the_folders_name(tmp_path, variable, by_hand):
    here = tmp_path / "100%job%%"
    here.mkdir()
    pattern = "%j/t-%j-%%j-5%x%"
    start = ["env", f"LD_PRELOAD={LIBRARY}", f"REEFTRACE_DIR={pattern}"] if by_hand else [
        REEFTRACE, "run", "-o", pattern, "--"]
    run(*start, "sh", "-c", "cd /; /bin/true; :", cwd=here, env=without_scheduler(**{variable: 42}))
    assert list(tmp_path.iterdir()) == [here]
    assert [row["program"] for row in Trace(here / "42" / "t-42-%j-5%x%")["ranks"]] == ["sh", "/bin/true"]


def test_job_without_a_scheduler_gets_an_id_that_its_ranks_share(tmp_path):
    for _ in range(2):
        trace(tmp_path / "t-%j", "true", launcher=open_mpi(2), env=without_scheduler())
    folders = list(tmp_path.iterdir())
    assert len(folders) == 2
    for each in folders:
        assert re.fullmatch(r"t-[0-9a-f]{16}", each.name) and list(endings(Trace(each))) == [0, 1]


def test_torchruns_workers_have_its_ranks_and_each_attempt_a_trace(folder, torchrun):
    trace(folder, *torchrun, 0, 3, 3, 2, *WORKER, cwd=folder.parent)
    for each in (folder, folder.with_suffix(".1")):
        assert_workers_are_the_ranks(each, 3)
    assert not any("python" in row["program"] for row in Trace(folder)["ranks"])


def test_run_under_torchrun_tells_two_jobs_apart(folder, torchrun):
    for count in (2, 3):
        run(*torchrun, 0, count, count, 1, REEFTRACE, "run", "-o", folder, "--", *WORKER, cwd=folder.parent,
            env=program_environment())
    assert_workers_are_the_ranks(folder, 2)
    assert_workers_are_the_ranks(folder.with_suffix(".1"), 3)


def test_torchrun_on_each_node_makes_one_trace(folder, torchrun):
    node = '"$1" "$2" $((2 * OMPI_COMM_WORLD_RANK)) 2 4 1 "$3" "$4" "$5"; :'
    trace(folder, "sh", "-c", node, "sh", *torchrun, *WORKER, launcher=open_mpi(2), cwd=folder.parent)
    assert_workers_are_the_ranks(folder, 4)


def test_ranks_that_each_have_the_same_pid_in_a_container(folder):
    container = ["unshare", "--pid", "--fork", "--mount-proc", "--kill-child"]
    if run(*container, "true", status=None).returncode != 0:
        pytest.skip("this user may not make namespaces")
    # Open MPI's shared memory needs pids that differ.
    script = 'OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo "$@"; :'
    with running(folder, 2, *container, "sh", "-c", script, "sh", program("endings"), "sleep", 100) as job:
        job.await_line("done")
        seen = job.await_trace(lambda so_far: so_far.calls().get("MPI_Sendrecv") == 200)
        assert len({row["pid"] for row in seen["ranks"] if row["rank"] is not None}) == 1
        assert endings(seen) == {0: ("running", None), 1: ("running", None)}
