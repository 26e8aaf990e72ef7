"""Each flawed program draws its advice, and its repair does not. Those for a GPU come as traces from an H100."""

import tarfile

import pytest

from archives.samples import sample
from explain.reports import estimates, path, savings, total
from harness import SOURCE, Trace, built, open_mpi, pick, trace

MS = 1_000_000


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    with tarfile.open(SOURCE / "tests/explain/gpu-traces.tar.xz") as traces:
        traces.extractall(folder)
    return lambda name: Trace(folder / name)


def source_at(where):
    file, line = where.rstrip(")").rsplit("(", 1)[1].split(":")
    return (SOURCE / "tests/explain" / file).read_text().splitlines()[int(line) - 1]


def loop_ns(result):
    """From the first work on the GPU to MPI_Finalize."""
    return result.rows("efficiency", "span")["work"]["duration_ns"]


@pytest.mark.parametrize("rule, code", [
    ("staging", "cudaMemcpy("), ("pageable_copies", "cudaMemcpy("), ("small_copies", "cudaMemcpy("),
    ("blocking_copies", "cudaMemcpy("), ("needless_sync", "cudaDeviceSynchronize"), ("allocation_in_loop", "scratch"),
    ("migration", "cudaMallocManaged"), ("launch_bound", "scale<<<"), ("low_occupancy", "scale<<<"),
    ("partial_warps", "iterate<<<"), ("tail", "spin<<<"), ("gpu_turns", None), ("hot_cpu_loop", "for ("),
])
def test_a_flaw_on_the_gpu_comes_first_and_goes_with_its_repair(recorded, rule, code):
    flawed, repaired = recorded(rule), recorded(rule + "-repaired")
    assert flawed["advice"][0]["rule"] == rule and rule not in savings(repaired)
    assert not code or code in source_at(flawed["advice"][0]["where"])
    assert f"1. {rule}: saves at most" in flawed.text()
    assert 0.85 < savings(flawed)[rule] / (loop_ns(flawed) - loop_ns(repaired)) < 1.7


@pytest.mark.parametrize("name", ["blocking_copies", "needless_sync", "low_occupancy", "partial_warps", "hot_cpu_loop"])
def test_a_tuned_program_gets_no_advice(recorded, name):
    assert recorded(name + "-repaired")["advice"] == []


@pytest.mark.parametrize("rule, code", [("imbalance", "update_cells"), ("small_messages", "MPI_Sendrecv")])
def test_a_flaw_in_mpi_goes_with_its_repair(tmp_path, rule, code):
    program = built("tests/explain/mpi-flaws")
    flawed = trace(tmp_path / "flawed", program, rule, launcher=open_mpi(2))
    repaired = trace(tmp_path / "repaired", program, rule, "repaired", launcher=open_mpi(2))
    assert rule not in savings(repaired)
    advice = flawed.rows("advice", "rule")[rule]
    assert code in source_at(advice["where"])
    if rule == "imbalance":
        assert advice["saving_ns"] == pytest.approx(4 * 60 * MS, rel=0.1) and "for rank 1" in advice["text"]


@pytest.mark.parametrize("name, kind, call, cause", [
    ("stream_sync", "gpu_sync", "cudaStreamSynchronize", "slow_kernel()"),
    ("other_stream", "gpu_sync", "cudaStreamSynchronize", "slow_kernel()"),
    ("blocking_copy", "gpu_sync", "cudaMemcpy", "slow_kernel()"),
    ("polling", "gpu_sync", "cudaEventQuery", "slow_kernel()"),
    ("idle", "gpu_idle", "cudaLaunchKernel", "slow_function()"),
])
def test_a_delay_on_one_ranks_gpu_is_the_cause_on_both(recorded, name, kind, call, cause):
    result = recorded(name)
    planted = pytest.approx(200 * MS, rel=0.02)
    assert total(result["waits"], "wait_ns", kind=kind, rank=0, region=call, cause_rank=0, cause=cause) == planted
    assert total(result["waits"], "wait_ns", kind="late_sender", rank=1, cause_rank=0, cause=cause) == planted
    assert path(result)[0, cause, "gpu" if kind == "gpu_sync" else "cpu"] == planted
    assert result["run"]["duration_ns"] - estimates(result, cause[:-2] + "=4x")[0] == pytest.approx(150 * MS, rel=0.02)


def test_an_estimate_for_a_kernel_agrees_with_the_real_change(recorded):
    before, after = recorded("partial_warps"), recorded("partial_warps-repaired")
    speedup = before["kernels"][0]["total_ns"] / after["kernels"][0]["total_ns"]
    saving_ns = before["run"]["duration_ns"] - estimates(before, f"iterate={speedup}x")[0]
    assert saving_ns == pytest.approx(loop_ns(before) - loop_ns(after), rel=0.05)


def test_cloverleaf_is_bound_by_its_kernels():
    result = Trace(sample("cloverleaf-mpi-cuda"))
    assert sum(row["path_ns"] for row in result["critical_path"]) == result["run"]["duration_ns"]
    # The two GPUs work side by side, so the path holds about one's worth of each kernel.
    for kernel in result["kernels"][:5]:
        on_path = total(result["critical_path"], "path_ns", name=kernel["name"])
        assert on_path == pytest.approx(kernel["mean_ns"], rel=0.05)
    assert pick(result["wait_causes"][0], "kind", "cause") == ("gpu_sync", result["kernels"][0]["name"])
    assert result["efficiency"][1]["load_balance"] > 0.99 and result["advice"] == []


def test_jacobi_mostly_starts_cuda_and_then_copies():
    result = Trace(sample("jacobi-mpi-omp-cuda"))
    assert sum(row["path_ns"] for row in result["critical_path"]) == result["run"]["duration_ns"]
    assert result["path_names"][0]["name"] == "init_cuda"
    assert pick(result["wait_causes"][0], "kind", "cause") == ("gpu_sync", "[copy device to host]")
    assert not any("init_cuda" in row["text"] for row in result["advice"])
