"""On a real GPU. Without one these skip, and test_gpu_replay.py and test_gpu_fake.py stand in."""

import importlib.util
import json
import math
import os
import re
import signal
import sys
from collections import Counter

import pytest

from gpu_answers import (MIB, SPIN, assert_counts, assert_launches, assert_links, assert_memory, assert_nccl,
                         assert_nccl_hang, assert_times, kernels, launches, printed, streams)
from harness import SOURCE, built, installed, open_mpi, pick, program_environment, run, trace


@pytest.fixture(scope="module", autouse=True)
def endings():
    program = built("tests/gpu/endings")
    if run(program, "reset", status=None, env=program_environment()).returncode != 0:
        pytest.skip("there is no GPU")
    return program


def test_known_work_is_reported(folder):
    result = trace(folder, built("tests/gpu/workload"))
    assert_counts(result, json.loads(result.job.stdout))
    assert_times(result)
    assert_links(result)


def test_calls_are_told_apart_by_line(folder):
    source = (SOURCE / "tests/gpu/workload.cu").read_text().splitlines()
    sites = trace(folder, built("tests/gpu/workload"))["call_sites"]
    found = Counter()
    for row in sites:
        if row["name"] in ("cudaLaunchKernel", "cudaMalloc", "cudaMemcpy", "cudaGraphLaunch"):
            assert row["file"].endswith("workload.cu"), row
            found[re.search(r"\w+<<<|cuda\w+\(&?\w+", source[row["line"] - 1])[0]] += row["calls"]
    assert found == {"tick<<<": 250, "tiled<<<": 9, "spin<<<": 2, "advance<<<": 1, "cudaMalloc(&device": 1,
                     "cudaMalloc(&other": 1, "cudaMemcpy(to": 19, "cudaGraphLaunch(executable": 2}


def test_light_with_whole_graphs(folder):
    result = trace(folder, built("tests/gpu/workload"), options=["--gpu", "light", "--gpu-graphs", "whole"])
    assert launches(result) == {"tick": 250, "spin": 2, "tiled": 9, "advance": 1}
    assert {name: calls for name, calls in result.calls().items() if name.startswith(("cu", "["))} == {
        "[CUDA graph]": 2, "[CUDA memset]": 7}
    result.export()


def test_allocations_shapes_and_migrations(folder):
    result = trace(folder, built("tests/gpu/memory"))
    assert_memory(result, json.loads(result.job.stdout))


def test_launches_are_tied_to_their_calls_and_ranges(folder):
    result = trace(folder, built("tests/gpu/launches"))
    assert_launches(result, json.loads(result.job.stdout))
    assert {pick(row, "range", "name", "launches") for row in result["kernel_ranges"]} == {
        ("driver", "loaded", 20), ("runtime", SPIN, 1)}
    assert kernels(result)[SPIN]["delay_p99_ns"] == pytest.approx(30_000_000, rel=0.05)
    assert sum(name.endswith("(follower)") for name in streams(result)) == 1


def test_device_is_known_by_its_uuid(folder):
    uuid = run(installed("nvidia-smi"), "--query-gpu=uuid", "--format=csv,noheader").stdout.split()[-1]
    result = trace(folder, built("tests/gpu/workload"), env=program_environment(CUDA_VISIBLE_DEVICES=uuid))
    assert [row["uuid"] for row in result["gpus"]] == [uuid]


def test_occupancy_equals_the_drivers_over_a_sweep(folder):
    result = trace(folder, built("tests/gpu/launches"), "occupancy")
    own = json.loads(result.job.stdout)
    factors = ["warps", "registers", "shared_memory", "blocks"]
    seen = set()
    assert len(result["kernels"]) == sum(key.startswith("resident") for key in own) > 100
    for row in result["kernels"]:
        case = re.search("<(.*)>", row["name"])[1]
        warps = math.ceil(row["block_threads"] / 32)
        waves = 1000 / (own[f"resident {case}"] * own["multiprocessors"])
        assert row["occupancy"] == pytest.approx(own[f"resident {case}"] * warps / own["warps"]), row
        assert row["limiter"].split("+") == [
            name for bit, name in enumerate(factors) if own[f"factors {case}"] >> bit & 1]
        assert pick(row, "waves", "tail") == pytest.approx((waves, 1 - waves / math.ceil(waves)))
        seen |= set(row["limiter"].split("+"))
    assert seen == set(factors)


def test_stalls_name_the_planted_reasons(folder):
    result = trace(folder, built("tests/gpu/launches"), "stalls", options=["--gpu-stalls"])
    if (0, "stalls_unavailable") in result.losses():
        pytest.skip(result["losses"][0]["text"])
    shares = {(row["name"].split("(")[0], row["reason"]): row["share"] for row in result["stalls"]}
    assert shares["chase", "long_scoreboard"] > 0.8 and shares["straggle", "barrier"] > 0.8
    assert launches(result) == {"chase": 5, "straggle": 5} and result["losses"] == []
    assert "waiting at __syncthreads" in result.text()
    assert any("straggle" in line and "Warp states: barrier" in line for line in printed(result, "-G"))


def test_jacobi_on_four_ranks_equals_its_own_counts(folder):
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
    messages = int(own["messages"]), int(own["message_bytes"])
    assert [amounts for (via, _, _), amounts in result.flows().items() if via == "mpi"] == [messages]
    staged = [pick(row, "count", "bytes") for row in result["staging"] if row["via"] == "mpi"]
    assert tuple(sum(column) for column in zip(*staged)) == messages
    assert result["gpus"][0]["ranks"] == 4
    assert result.calls()["[CUDA memset]"] == int(own["memsets"])


def test_cuda_aware_mpi_counts_each_byte_once(folder):
    prefix = os.environ.get("REEFTRACE_TEST_OPENMPI5") or pytest.skip("REEFTRACE_TEST_OPENMPI5 is not set")
    env = program_environment(LD_LIBRARY_PATH=f"{prefix}/lib:{os.environ.get('LD_LIBRARY_PATH', '')}",
                              OMPI_MCA_opal_cuda_support=1)
    result = trace(folder, built("tests/gpu/aware"), launcher=[f"{prefix}/bin/mpirun", "-n", 2], env=env)
    assert re.findall(r"\d+", result.job.stdout) == ["6", "6"]
    assert {way: amounts for way, amounts in result.flows().items() if way[0] != "io"} == {
        ("copy", "host", "device"): (2, 2 * MIB), ("mpi", "device", "device"): (20, 20 * MIB),
        ("mpi", "device", "host"): (2, 2 * MIB), ("collective", "device", "device"): (2, 2 * MIB)}
    assert result["staging"] == [] and result["run"]["unmatched_messages"] == 0
    assert result.export()["rma_gets"] >= 22


def trace_nccl(folder, *arguments, status=0):
    env = program_environment(NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE=1)
    return trace(folder, built("tests/gpu/nccl-calls"), *arguments, launcher=open_mpi(2), env=env, status=status)


def test_nccl_between_two_ranks(folder):
    assert_nccl(trace_nccl(folder), 2)


def test_nccl_call_that_a_rank_never_joins(folder):
    assert_nccl_hang(trace_nccl(folder, "hang", status=None))


def test_pytorch_kernels_equal_its_own_profilers(folder):
    if not importlib.util.find_spec("triton"):
        pytest.skip("PyTorch and Triton are not installed")
    command = [sys.executable, SOURCE / "bench/torch_loop.py"]
    theirs = json.loads(run(*command, "--profile", env=program_environment()).stdout)
    result = trace(folder, *command)
    # The two demanglers differ in their spaces and casts, so go by the name before any template or parameter.
    counts = [Counter(), Counter()]
    for side, pairs in zip(counts, (theirs.items(), [pick(row, "name", "launches") for row in result["kernels"]])):
        for name, count in pairs:
            side[re.match(r"[^<(]*", name.replace("(anonymous namespace)", ""))[0]] += count
    assert counts[0] == counts[1] and sorted(theirs.values()) == sorted(row["launches"] for row in result["kernels"])
    assert all(row["linked"] == row["launches"] for row in result["kernels"])
    assert kernels(result)["halve"]["launches"] == result.calls()["forward"] == 220
    assert result["run"]["complete"] and result.export()["kernel_visits"] == sum(theirs.values())


def test_many_buffers_lose_nothing(endings, folder):
    result = trace(folder, endings, "many", env=program_environment(KERNELS=1_000_000))
    assert pick(kernels(result)["tick"], "launches", "linked") == (1_000_000, 1_000_000)
    assert result.export()["kernel_visits"] == 1_000_000
    assert result["losses"] == []


def test_work_before_and_after_a_device_reset(endings, folder):
    result = trace(folder, endings, "reset")
    assert launches(result) == {"tick": 30}
    assert pick(result.rows("counters", "name")["CUDA Memory"], "values", "peak", "last") == (4, MIB, 0)
    assert result["run"]["complete"]


def test_forked_child_exits_as_it_would(endings, folder):
    result = trace(folder, endings, "forked")
    assert json.loads(result.job.stdout) == {"child": 7}
    assert launches(result) == {"tick": 30} and result["losses"] == []


def test_profiler_calls_choose_the_window(endings, folder):
    result = trace(folder, endings, "window", options=["--paused"])
    assert launches(result) == {"spin": 20}
    assert (0, "paused") in result.losses()
    result.export()


def test_long_kernel_outlasts_flushes_and_nothing_counts_twice(endings, folder):
    result = trace(folder, endings, "lengthy")
    assert kernels(result)[SPIN]["total_ns"] == pytest.approx(5e9, rel=0.001)
    assert launches(result) == {"tick": 30, "spin": 1} and result["losses"] == []


def test_exit_without_handlers_loses_nothing(endings, folder):
    result = trace(folder, endings, "abrupt")
    assert launches(result) == {"tick": 10} and result["losses"] == []


def test_exit_with_work_in_flight_says_so(endings, folder):
    result = trace(folder, endings, "unfinished")
    assert launches(result)["tick"] == 10
    assert launches(result).get("spin", 0) + result.losses().get((0, "gpu_untimed"), 0) == 1


def test_kill_of_a_busy_gpu_loses_at_most_a_second(endings, folder):
    result = trace(folder, endings, "killed", status=-signal.SIGKILL)
    assert result.calls()["cudaLaunchKernel"] == 300 and 200 <= launches(result)["spin"] < 300
    assert set(result.losses()) == {(0, "killed"), (0, "gpu_unflushed")}
    result.export()


@pytest.mark.parametrize("scenario, call", [("hang", "cudaDeviceSynchronize"), ("hang_polling", "cudaEventQuery")])
def test_hang_names_the_call_and_keeps_all_other_work(endings, folder, scenario, call):
    result = trace(folder, endings, scenario, status=-signal.SIGALRM)
    stuck, = result["stuck"]
    assert stuck["region"] == call and stuck["waited_ns"] > 2e9 and f"has not finished {SPIN}" in stuck["text"]
    assert launches(result) == {"tick": 30}
    assert result.export()["events"] < 2000


@pytest.mark.parametrize("scenario, death, call", [("hang_until_killed", signal.SIGKILL, "cudaDeviceSynchronize"),
                                                   ("hang_in_copy", signal.SIGALRM, "cudaMemcpy")])
def test_hang_without_a_last_flush_keeps_the_work_before_it(endings, folder, scenario, death, call):
    result = trace(folder, endings, scenario, status=-death)
    stuck, = result["stuck"]
    assert stuck["region"] == call and SPIN in stuck["text"] and launches(result)["tick"] >= 10
