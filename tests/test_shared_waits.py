"""Under mpirun, the waits of a long trace are explained period by period, each by one process."""

import json
import re

import pytest

from crew.launch import launcher, shared
from explain import script
from explain.reference import Reference
from explain.reports import path, total, waits
from explain.simulation import Simulation
from generated import generate
from harness import REEFTRACE, Trace, environment, reeftrace, run

US = 1000


def analyze_together(processes, trace, *options):
    job = shared(processes, "analyze", trace.path, "--format", "json", *options)
    return Trace(trace.path, job, json.loads(job.stdout))


@pytest.mark.parametrize("processes", [2, 7])
def test_random_traces_agree_with_the_plain_analysis(folder, processes):
    simulation = Simulation(processes, ranks=3, length=6000)
    trace, reference = analyze_together(processes, simulation.write(folder), "-j", 2), Reference(simulation)
    assert waits(trace) == reference.root_causes()
    assert path(trace) == reference.critical_path()


def test_a_cause_is_found_many_periods_before_its_wait(folder):
    """Rank 1 falls behind early on. Rank 0 waits for its GPU thousands of times until it waits for rank 1."""
    job, steps = script.Job(2, US), 12000
    job.collective(0, "MPI_Barrier", 500, 1000)
    job.collective(1, "MPI_Barrier", 990, 1000)
    job.region((1, 0), "early", 1000, 1700)
    for rank, start in (0, 1000), (1, 1700):
        for begin in range(start, start + 100 * steps, 100):
            launch = job.call_cuda(rank, "cudaLaunchKernel", begin, begin + 10)
            job.kernel((rank, 1), "step", begin + 12, begin + 95, launch)
            job.call_cuda(rank, "cudaDeviceSynchronize", begin + 20, begin + 100)
        job.collective(rank, "MPI_Allreduce", start + 100 * steps, 1710 + 100 * steps)
    trace = analyze_together(4, job.write(folder, [1720 + 100 * steps] * 2))
    assert total(trace["waits"], "wait_ns", region="MPI_Allreduce") == 700 * US
    assert waits(trace)["collective", 0, "MPI_Allreduce", 1, "early"] == 700 * US


def test_a_pipeline_is_cut_short_alike_by_any_number_of_processes(folder):
    """Each rank hands a token on, so its chain of waits passes all the others."""
    ranks, rounds = 200, 600
    job = script.Job(ranks, US)
    for rank in range(ranks):
        free = 0
        for turn in range(10 * rank + 10, 10 * ranks * rounds + 10, 10 * ranks):
            if turn > 10:
                job.region((rank, 0), "MPI_Recv", free, turn,
                           [(turn, script.RECV, ((rank - 1) % ranks, 0, 7, 8), None)])
            if turn < 10 * ranks * rounds:
                job.region((rank, 0), "MPI_Send", turn + 8, turn + 9,
                           [(turn + 8, script.SEND, ((rank + 1) % ranks, 0, 7, 8), None)])
            free = turn + 9
    trace = job.write(folder, [10 * ranks * rounds + 10] * ranks)
    alone = trace["wait_causes"]
    assert 0 < total(alone, "wait_ns", cause="(further back)") < total(alone, "wait_ns")
    assert analyze_together(3, trace)["wait_causes"] == alone


@pytest.fixture(scope="module")
def long_trace(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("long") / "trace", ranks=32, steps=2500, gpu=True, slow_rank=5, slowdown=1)


@pytest.mark.parametrize("processes, options", [
    (3, ""), (4, "--from 1s --until 2s --ranks 3-20"), (3, "--from 1s --until 1.3s"), (2, "--table advice")])
def test_the_report_is_that_of_one_process(long_trace, processes, options):
    arguments = ["analyze", long_trace.path, "--format", "json", *options.split()]
    assert shared(processes, *arguments).stdout == reeftrace(*arguments).stdout


def most_bytes_written(tmp_path, processes, trace, table):
    script = f'"$@" > /dev/null && cat /proc/$$/io > "{tmp_path}/io.$PMI_RANK"'
    run(*launcher("mpich", processes), "sh", "-c", script, "sh", REEFTRACE, "analyze", trace.path, "-j", 1,
        "--table", table, env=environment(REEFTRACE_MPI="mpich"))
    return max(int(re.search(r"wchar: (\d+)", (tmp_path / f"io.{member}").read_text())[1])
               for member in range(processes))


def test_temporary_files_fall_with_the_processes(long_trace, tmp_path):
    """One that fetched all logs of waits would write half of what one writes alone. MPI's own files do not count."""
    alone, together = (most_bytes_written(tmp_path, processes, long_trace, "waits,advice")
                       - most_bytes_written(tmp_path, processes, long_trace, "regions") for processes in (1, 8))
    assert 0 < together < alone / 3
