"""On a real GPU. Without one these skip, and test_gpu_replay.py covers the translation."""

import json
import signal

import pytest

from gpu_answers import SPIN, assert_counts, assert_links, assert_times, kernels, launches
from harness import built, open_mpi, program_environment, run, trace


@pytest.fixture(scope="module")
def workload():
    program = built("tests/gpu/workload")
    if run(program, "reset", status=None, env=program_environment()).returncode != 0:
        pytest.skip("there is no GPU")
    return program


def test_known_work_is_reported(workload, folder):
    result = trace(folder, workload)
    assert_counts(result, json.loads(result.job.stdout))
    assert_times(result)
    assert_links(result)


def test_jacobi_on_four_ranks_equals_its_own_counts(workload, folder):
    command = [built("examples/jacobi/jacobi-cuda"), 512, 100]
    result = trace(folder, *command, launcher=open_mpi(4))
    assert result.job.stdout == run(*open_mpi(4), *command, env=program_environment()).stdout
    own = dict(line.split() for line in result.job.stdout.splitlines())
    on_cpu = run(*open_mpi(4), built("examples/jacobi/jacobi-cpu"), 512, 100, env=program_environment()).stdout
    assert f"checksum {own['checksum']}" in on_cpu

    copies = [amounts for (via, _, _), amounts in result.flows().items() if via == "copy"]
    assert result["run"]["complete"] and result["run"]["unmatched_messages"] == 0
    assert sum(launches(result).values()) == result.export()["kernel_visits"] == int(own["launches"]) > 0
    assert [sum(column) for column in zip(*copies)] == [int(own["copies"]), int(own["copy_bytes"])]
    assert result.flows()["mpi", "host", "host"] == (int(own["messages"]), int(own["message_bytes"]))
    assert result.calls()["[CUDA memset]"] == int(own["memsets"])


def test_many_buffers_lose_nothing(workload, folder):
    result = trace(folder, workload, "many")
    assert launches(result) == {"tick": 500_000}
    assert result.calls()["cudaLaunchKernel"] == result.export()["kernel_visits"] == 500_000
    assert result["losses"] == []


def test_work_before_and_after_a_device_reset(workload, folder):
    result = trace(folder, workload, "reset")
    assert launches(result) == {"tick": 30}
    assert result["run"]["complete"]


def test_profiler_calls_choose_the_window(workload, folder):
    result = trace(folder, workload, "window", options=["--paused"])
    assert launches(result) == {"spin": 20}
    assert (0, "paused") in result.losses()
    result.export()


def test_kernel_longer_than_one_time_difference(workload, folder):
    assert kernels(trace(folder, workload, "long"))[SPIN]["total_ns"] == pytest.approx(9e9, rel=0.001)


def test_exit_with_work_in_flight_says_so(workload, folder):
    result = trace(folder, workload, "unfinished")
    assert launches(result)["tick"] == 10
    assert launches(result).get("spin", 0) + result.losses().get((0, "gpu_untimed"), 0) == 1


def test_killed_process_keeps_its_earlier_work(workload, folder):
    result = trace(folder, workload, "killed", status=-signal.SIGKILL)
    assert launches(result) == {"tick": 10}
    assert set(result.losses()) == {(0, "killed"), (0, "gpu_unflushed")}
    result.export()
