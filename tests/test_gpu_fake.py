"""Real MPI jobs on made-up GPUs: several devices, shared devices, hangs, and the buffers behind messages."""

import re

import pytest

from gpu_answers import assert_flows_add_up, assert_nccl, assert_nccl_hang, kernels, launches, printed, streams
from harness import built, open_mpi, pick, program_environment, reeftrace, trace
from mpi.pauses import assert_true_to_time_around_pauses

MS = 1_000_000


def job(folder, name, *options, program="fake-job", ranks=2, status=0, **variables):
    return trace(folder, built(f"tests/gpu/{program}"), *name.split(), launcher=open_mpi(ranks), status=status,
                 options=["--cupti", built("tests/gpu/libfake-cupti.so"), *options],
                 env=program_environment(**variables))


def test_only_whole_chains_count_as_staging(folder):
    result = job(folder, "staged")
    chains = result.rows("staging", "via", "from", "to")
    assert {route: pick(row, "count", "bytes") for route, row in chains.items()} == {
        ("mpi", 0, 1): (20, 40000), ("mpi", 1, 0): (20, 40000),
        ("collective", 0, 0): (1, 8), ("collective", 1, 1): (1, 8)}
    # Each copy takes a millisecond, and two messages share one download and one upload.
    assert chains["mpi", 0, 1]["copy_ns"] == pytest.approx(20 * MS, rel=0.02)
    assert chains["collective", 1, 1]["copy_ns"] == pytest.approx(2 * MS, rel=0.02)
    assert 0 < sum(row["mpi_ns"] for row in chains.values() if row["via"] == "mpi") < result.rows(
        "flows", "via", "from", "to")["mpi", "pinned", "host"]["total_ns"]
    assert "Staged through the host" in result.text()

    traffic = {pick(row, "memory", "via"): pick(row, "count", "bytes_out", "bytes_in")
               for row in result["allocation_flows"] if row["rank"] == 1}
    assert traffic == {("device", "copy"): (25, 40096, 40184), ("pinned", "copy"): (11, 0, 40088),
                       ("pinned", "mpi"): (23, 40264, 0)}
    sizes = {pick(row, "min_bytes", "max_bytes"): row["count"] for row in result["flow_sizes"] if row["via"] == "mpi"}
    assert sizes == {(64, 127): 6, (512, 1023): 20, (2048, 4095): 20}
    downloads = result.rows("flows", "via", "from", "to")["copy", "device", "pinned"]
    assert downloads["bytes_per_s"] == pytest.approx(40088 / 0.011, rel=0.02)
    assert_flows_add_up(result)
    assert len({reeftrace("analyze", folder, "--format", "json", "-j", threads).stdout for threads in (1, 2, 3)}) == 1


@pytest.mark.parametrize("detail", ["full", "light"])
def test_messages_know_the_memory_at_both_ends(folder, detail):
    result = job(folder, "buffers", "--gpu", detail)
    assert {way: amounts for way, amounts in result.flows().items() if way[0] != "io"} == {
        ("mpi", "device", "device"): (1, 1), ("mpi", "pinned", "managed"): (1, 1), ("mpi", "device", "host"): (2, 40),
        ("mpi", "managed", "pinned"): (4, 1200), ("mpi", "host", "device"): (2, 8000),
        ("mpi", "host", "host"): (2, 100000), ("collective", "device", "device"): (2, 16),
        ("collective", "pinned", "managed"): (1, 50), ("collective", "pinned", "pinned"): (1, 50),
        ("rma", "device", "host"): (2, 120)}
    on_device = {pick(row, "via", "from", "to"): row["bytes"] for row in result["device_flows"]}
    assert on_device == {way: amounts[1] for way, amounts in result.flows().items() if "device" in way}
    assert_flows_add_up(result)

    # The copies that MPI made count for no flow, but Vampir still draws them.
    events = printed(result)
    made = [line for line in events if line.startswith("RMA_PUT") and "CUDA_WINDOW" in line]
    assert made and all(re.search(r'"Made by" <\d+>; STRING; "MPI"', line) for line in made)
    assert sum(line.startswith("MPI_SEND") and '"device"' in line for line in events) == 3
    assert "cudaStreamSynchronize" not in result.calls() and result["run"]["complete"]


def test_staging_goes_by_the_last_256_receives(folder):
    chains = job(folder, "staged_late").rows("staging", "via", "from", "to")
    assert {route: pick(row, "count", "bytes") for route, row in chains.items()} == {
        ("mpi", 0, 1): (2, 4020), ("mpi", 1, 0): (2, 4020)}


def test_ranks_that_share_a_device_under_different_numbers(folder):
    result = job(folder, "shared")
    gpus = result.rows("gpus", "ranks")
    shared = gpus[2]
    assert shared["uuid"].startswith("GPU-00") and gpus[1]["uuid"].startswith("GPU-01")
    # The kernels of 600 and 200 ms run together, with one copy beside them and one after.
    assert shared["kernel_ns"] == pytest.approx(600 * MS, rel=0.1)
    assert pick(shared, "copy_ns", "copy_overlap_ns") == pytest.approx((2 * MS, MS), rel=0.02)
    assert shared["busy_ns"] == shared["kernel_ns"] + shared["copy_ns"] - shared["copy_overlap_ns"]
    assert 150 * MS < shared["mpi_overlap_ns"] < 400 * MS and shared["mpi_overlap_ns"] <= shared["mpi_ns"]
    assert shared["busy_ns"] + shared["idle_ns"] == pytest.approx(result["run"]["duration_ns"], rel=0.01)
    assert pick(gpus[1], "kernel_ns", "gaps_ns") == (0, 0)

    peer_copy, = [row for row in result["device_flows"] if pick(row, "from", "to") == ("device", "device")]
    assert pick(peer_copy, "uuid", "bytes") == (gpus[1]["uuid"], 1234)
    near = next(row for row in result["allocations"] if row["size"] == 2048)
    assert near["device"] == shared["device"] != gpus[1]["device"]
    result.export()


def test_links_ranges_polls_and_geometry(folder):
    result = job(folder, "launches", ranks=1)
    found = kernels(result)
    assert pick(found["ahead"], "linked", "early", "delay_ns") == (1, 1, 0) and result["run"]["early_gpu_work"] == 1
    assert pick(found["held_up"], "linked", "early", "range") == (1, 0, "outer")
    assert 295 * MS < found["held_up"]["delay_ns"] < 400 * MS
    assert {pick(row, "range", "name", "launches") for row in result["kernel_ranges"]} == {
        ("outer", "held_up", 1), ("outer", "brief", 1), ("inner", "brief", 5000)}
    # 250 blocks of 4 warps, 64 registers each: 8 fit on each of the 10 multiprocessors.
    assert pick(found["brief"], "range", "occupancy", "limiter", "idle_lanes", "waves", "tail") == (
        "inner", 0.5, "registers", 28 / 128, 250 / 80, 70 / 320)
    csv = reeftrace("analyze", folder, "--format", "csv", "--table", "kernels").stdout
    assert ",inner,64,0,100,250,0.5,registers,0.21875,3.125,0.21875\n" in csv

    assert result.calls()["cudaStreamQuery"] == int(result.job.stdout)
    assert sum("cudaStreamQuery" in line for line in printed(result)) <= 4
    assert "CUDA[0:7] (solver's)" in streams(result)


def test_polls_that_meet_a_full_block_keep_their_times(folder):
    result = job(folder, "slow_polls", ranks=1)
    result.export()
    assert_true_to_time_around_pauses(result.anchor, "cudaStreamQuery", least_ns=19_000)


@pytest.mark.parametrize("name, call", [("blocking", "cudaStreamSynchronize"), ("polling", "cudaStreamQuery"),
                                        ("killed", "cudaStreamSynchronize")])
def test_endless_kernel_is_named_and_other_work_is_kept(folder, name, call):
    result = job(folder, name, status=None)
    stuck = result.rows("stuck", "rank")
    assert pick(stuck[0], "region", "polling", "cycle") == (call, name == "polling", None)
    assert re.fullmatch(r"the GPU has not finished endless, launched .* into the run in step", stuck[0]["text"])
    assert pick(stuck[1], "region", "peer") == ("MPI_Barrier", 0)
    # Only a last flush gets at what was launched later, and SIGKILL leaves no time for one.
    assert launches(result) == ({"before": 1} if name == "killed" else {"before": 1, "beside": 1})
    assert "last second" in result.rows("losses", "rank", "kind")[0, "gpu_unflushed"]["text"]
    result.export()


def test_cuda_calls_do_not_become_cancellation_points(folder):
    result = job(folder, "cancelled", ranks=1)
    assert result.job.stdout == "finished, cancelled\n"
    assert launches(result) == {"last": 1}


def test_nccl_calls_bytes_communicators_and_kernels(folder):
    result = job(folder, "", program="fake-nccl-calls", ranks=4)
    assert_nccl(result, 4)
    assert result.rows("nccl", "name", "communicator")["ncclAllReduce", "NCCL 1"]["gpu_ns"] == pytest.approx(
        4 * MS, rel=0.02)


def test_nccl_kernel_that_never_ends(folder):
    assert_nccl_hang(job(folder, "hang", program="fake-nccl-calls", status=None, FAKE_NCCL_HANGS=1))
