"""Jobs under a real Slurm: each step and each attempt gets a trace of its own, however it ends."""

import sys

import pytest

from generated import generate
from harness import LIBRARY, REEFTRACE, Trace
from mpi.libraries import compile_program
from slurm.jobs import Job, running_cluster
from survival.jobs import endings, program

RUN = "reeftrace run -o trace-%j --"
SRUN = "srun --mpi=pmix"


def ring(rounds, ending="finalize"):
    return f"{program('endings')} {ending} {rounds}"


def assert_ring(trace, ranks, rounds, allowed_endings=(("exit", 0),)):
    assert trace.messages() == {(rank, (rank + 1) % ranks): (rounds, 4 * rounds) for rank in range(ranks)}
    assert list(endings(trace)) == list(range(ranks)) and set(endings(trace).values()) <= set(allowed_endings)
    assert trace["run"]["complete"] == (("exit", 0) in allowed_endings)
    assert trace["run"]["unmatched_messages"] == 0


def assert_ring_was_stopped(trace, rounds):
    # Slurm's PMIx may answer the first death with SIGKILL for the rest.
    assert_ring(trace, 2, rounds, [("signal", 15), ("killed", None)])
    assert "ended by signal 15 (Terminated)" in trace.text()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("slurm")) as started:
        yield started


@pytest.fixture(scope="module", autouse=True)
def overdue_job(cluster, tmp_path_factory):
    """Slurm looks at time limits every 30 seconds, so this job starts first and is looked at last."""
    job = Job(cluster, tmp_path_factory.mktemp("overdue"), f"{SRUN} -n 2 {RUN} {ring(3000, 'sleep')}", "--time=5")
    job.await_lines("done", 2)
    job.update("EndTime=now+2")
    return job


@pytest.fixture
def complete(cluster, tmp_path):
    def traces_of(script, *options, **how):
        job = Job(cluster, tmp_path, script, *options, **how)
        job.await_state("COMPLETED")
        return job.traces()
    return traces_of


def test_each_step_has_its_own_trace(complete):
    traces = complete(f"""
        {SRUN} -n 2 {RUN} {ring(10)}
        {RUN} {SRUN} -n 3 {ring(20)}
        {SRUN} -n 1 {RUN} {ring(30)}
        mpirun.openmpi -n 2 {RUN} {ring(40)}
        {SRUN} -n 2 --export=ALL,LD_PRELOAD={LIBRARY},REEFTRACE_DIR=trace-%j {ring(50)}""")
    expected = {"": (2, 10), ".1": (3, 20), ".2": (1, 30), ".3": (2, 40), ".4": (2, 50)}
    assert set(traces) == {"trace-JOB" + suffix for suffix in expected}
    for suffix, (ranks, rounds) in expected.items():
        assert_ring(traces["trace-JOB" + suffix], ranks, rounds)


def test_steps_side_by_side_do_not_mix(complete):
    traces = complete(f"for n in 2 3; do {SRUN} --overlap -n $n {RUN} {ring('$n')} & done; wait")
    assert sorted(trace["run"]["ranks"] for trace in traces.values()) == [2, 3]
    for trace in traces.values():
        assert_ring(trace, trace["run"]["ranks"], trace["run"]["ranks"])


def test_mpich_under_srun_and_its_own_launcher(complete):
    mpich_ring = compile_program("mpich", "mpicc", "../survival/endings.c", "../survival/scenario.c")
    traces = complete(f"""
        srun --mpi=pmi2 -n 2 {RUN} {mpich_ring} finalize 10
        mpirun.mpich -n 3 {RUN} {mpich_ring} finalize 20""")
    assert_ring(traces["trace-JOB"], 2, 10)
    assert_ring(traces["trace-JOB.1"], 3, 20)


@pytest.mark.parametrize("plugin", ["none", "pmi2", "pmix"])
def test_ranks_without_mpi_are_the_tasks(complete, tmp_path, plugin):
    traces = complete(f"srun --mpi={plugin} reeftrace run -o trace --ranks 0,1 -- sh -c 'echo $$ >pid$SLURM_PROCID'")
    assert {row["rank"]: row["pid"] for row in traces["trace"]["ranks"]} == {
        rank: int((tmp_path / f"pid{rank}").read_text()) for rank in (0, 1)}
    assert traces["trace"]["run"]["ranks"] == 3


def test_run_around_sbatch_follows_each_job_of_an_array(cluster, tmp_path):
    job = Job(cluster, tmp_path, f"{SRUN} -n 2 {ring('$SLURM_ARRAY_TASK_ID')}; echo over", "--array=5,6",
              before=[REEFTRACE, "run", "-o", "trace-%j", "--"])
    job.await_lines("over", 2)
    # The last job of an array keeps the array's id.
    assert_ring(Trace(tmp_path / f"trace-{int(job.id) + 1}"), 2, 5)
    assert_ring(Trace(tmp_path / f"trace-{job.id}"), 2, 6)


@pytest.mark.parametrize("opening", ["srun --mpi=pmix -n 1 --pty ./shell", "srun --mpi=pmix -n 2 --pty ./shell",
                                     "salloc -n 2"])
def test_each_command_of_an_interactive_shell_is_a_job(cluster, tmp_path, opening):
    (tmp_path / "typed").write_text('for n in 1 2; do reeftrace run -o trace -- sh -c "exit $n"; done; true\n')
    (tmp_path / "shell").write_text("#!/bin/sh\n[ ! -t 0 ] || exec bash --norc -i typed\n")
    (tmp_path / "shell").chmod(0o755)
    cluster.run("env", f"SHELL={tmp_path}/shell", sys.executable, "-c", "import pty, sys; pty.spawn(sys.argv[1:])",
                *opening.split(), cwd=tmp_path)
    for name, status in (("trace", 1), ("trace.1", 2)):
        trace = Trace(tmp_path / name)
        assert endings(trace) == {0: ("exit", status)} and trace["run"]["complete"]


def test_scancel(cluster, tmp_path):
    job = Job(cluster, tmp_path, f"{SRUN} -n 2 {RUN} {ring(2000, 'sleep')}")
    job.await_lines("done", 2)
    cluster.run("scancel", job.id)
    job.await_state("CANCELLED")
    assert_ring_was_stopped(job.traces()["trace-JOB"], 2000)


def test_requeued_job_keeps_both_attempts(cluster, tmp_path):
    job = Job(cluster, tmp_path, f"""
        [ "$SLURM_RESTART_COUNT" ] || {SRUN} -n 2 {RUN} {ring(100, 'sleep')}
        {SRUN} -n 2 {RUN} {ring(200)}""", "--requeue")
    job.await_lines("done", 2)
    cluster.run("scontrol", "requeue", job.id)
    job.await_state("PENDING")
    job.await_state("COMPLETED")
    traces = job.traces()
    assert set(traces) == {"trace-JOB", "trace-JOB.1"}
    assert_ring_was_stopped(traces["trace-JOB"], 100)
    assert_ring(traces["trace-JOB.1"], 2, 200)


def test_time_limit(overdue_job):
    overdue_job.await_state("TIMEOUT")
    assert "DUE TO TIME LIMIT" in overdue_job.log()
    assert_ring_was_stopped(overdue_job.traces()["trace-JOB"], 3000)


def test_srun_shares_an_export_and_a_batch_script_does_not(cluster, tmp_path):
    source = generate(tmp_path / "generated", ranks=4, per_node=2, steps=5, offset="1s").path
    export = f"reeftrace export {source} --no-markers --to perfetto -o {tmp_path}"
    plugins = ["pmix", "pmi2", "none"]
    lines = [f"srun --mpi={plugin} -n 2 {export}/{plugin} 2>{tmp_path}/{plugin}.said" for plugin in plugins]
    Job(cluster, tmp_path, "\n".join(["set -e", *lines, f"{export}/alone"])).await_state("COMPLETED")
    for plugin in plugins:
        assert (tmp_path / plugin).read_bytes() == (tmp_path / "alone").read_bytes()
        said = (tmp_path / f"{plugin}.said").read_text()
        assert (said.count("Wrote"), said.count("works alone")) == (1, plugin == "none")
