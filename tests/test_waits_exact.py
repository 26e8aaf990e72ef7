"""Made-up traces, whose waits, critical paths and estimates are known to the nanosecond."""

import random
from collections import Counter

import pytest

from explain import script
from explain.reference import Reference
from explain.reports import analyze, estimates, path, savings, total, waits
from explain.simulation import TICK_NS, Simulation
from harness import pick

US = 1000


@pytest.mark.parametrize("seed", range(40))
def test_random_traces_agree_with_the_plain_analysis(folder, seed):
    simulation = Simulation(seed)
    trace, reference = simulation.write(folder), Reference(simulation)
    assert trace["run"]["waits_complete"]
    assert path(trace) == reference.critical_path()
    assert waits(trace) == reference.root_causes()

    duration = max(simulation.ends) * TICK_NS
    useful = [reference.outside_mpi(rank) for rank in range(simulation.ranks)]
    run = trace.rows("efficiency", "span")["run"]
    assert run["load_balance"] == pytest.approx(sum(useful) / len(useful) / max(useful), rel=1e-9)
    assert run["communication"] == pytest.approx(max(useful) / duration, rel=1e-9)
    assert estimates(trace, "solve=1x") == [duration]


@pytest.mark.parametrize("seed", range(3))
def test_waits_for_dozens_of_ranks_agree_with_the_plain_analysis(folder, seed):
    simulation = Simulation(seed, ranks=24, length=600)
    found = waits(simulation.write(folder))
    assert found == Reference(simulation).root_causes()
    causes_of_a_call = Counter(call[:3] for call in {key[:4] for key in found})
    assert max(causes_of_a_call.values()) > 10


@pytest.mark.parametrize("seed", range(10))
def test_estimates_agree_with_playing_the_changed_program(folder, seed):
    trace = Simulation(seed, eager=True).write(folder)
    changes = [{"solve": 4}, {"stencil": 0.25}, {"solve": 4, "stencil": 0.25}]
    played = [max(Simulation(seed, faster, eager=True).ends) * TICK_NS for faster in changes]
    assert estimates(trace, "solve=4x", "stencil=0.25x") == pytest.approx(played, rel=0.02)


def job_in_microseconds(ranks):
    return script.Job(ranks, US)


@pytest.mark.parametrize("threads", [1, 3])
def test_threads_that_share_a_large_communicator_find_its_latest_and_its_root(folder, threads):
    """Rank 7 comes to the broadcast after the others have left it, and rank 9 misses the last collective."""
    ranks, late, root = 4200, 4100, 2000
    job = job_in_microseconds(ranks)
    for rank in range(ranks):
        job.collective(rank, "MPI_Allreduce", 500 if rank == late else 100, 510)
        begin, end = {root: (800, 810), 7: (2000, 2010)}.get(rank, (600, 810))
        job.collective(rank, "MPI_Bcast", begin, end, root)
        if rank != 9:
            job.collective(rank, "MPI_Barrier", 3000, 3010)
    report = analyze(job.write(folder, [3020] * ranks), "-j", threads)
    assert report["run"]["unmatched_collectives"] == 1
    assert total(report["waits"], "wait_ns", region="MPI_Allreduce", cause_rank=late) == (ranks - 1) * 400 * US
    assert total(report["waits"], "wait_ns", region="MPI_Bcast", cause_rank=root) == (ranks - 2) * 200 * US


def test_a_wait_in_mpi_goes_back_to_the_kernel_behind_an_event(folder):
    job = job_in_microseconds(2)
    job.kernel((0, 1), "slow", 15, 1000, job.call_cuda(0, "cudaLaunchKernel", 1, 10))
    job.call_cuda(0, "cudaEventRecord", 20, 21, stream=1, event=5)
    job.call_cuda(0, "cudaStreamWaitEvent", 22, 23, stream=2, event=5)
    job.kernel((0, 2), "quick", 1003, 1050, job.call_cuda(0, "cudaLaunchKernel", 24, 30))
    job.kernel((0, 3), "unrelated", 45, 1052, job.call_cuda(0, "cudaLaunchKernel", 32, 40))
    job.call_cuda(0, "cudaStreamSynchronize", 50, 1055, stream=2)
    job.collective(0, "MPI_Allreduce", 1055, 1060)
    job.collective(1, "MPI_Allreduce", 55, 1060)
    trace = job.write(folder, [1060, 1061])
    assert path(trace) == {
        (0, "(CPU code)", "cpu"): 1 * US, (0, "cudaLaunchKernel", "cpu"): 9 * US, (0, "(launch delay)", "gpu"): 8 * US,
        (0, "slow", "gpu"): 985 * US, (0, "quick", "gpu"): 47 * US, (0, "cudaStreamSynchronize", "cpu"): 5 * US,
        (1, "MPI_Allreduce", "network"): 5 * US, (1, "(CPU code)", "cpu"): 1 * US}
    assert waits(trace)["gpu_sync", 0, "cudaStreamSynchronize", 0, "slow"] == 950 * US
    assert waits(trace)["collective", 1, "MPI_Allreduce", 0, "slow"] == pytest.approx(1000 * US * 985 / 1054, abs=1)
    assert total(trace["waits"], "wait_ns", cause="unrelated") == total(trace["waits"], "wait_ns", kind="gpu_idle") == 0
    assert estimates(trace, "slow=5x", "unrelated=5x") == [(1061 - 788) * US, 1061 * US, (1061 - 788) * US]


def test_clocks_that_make_host_and_gpu_wait_for_each_other_do_no_harm(folder):
    """The first kernel outlasts the call that awaits it, and the second starts before its launch."""
    job = job_in_microseconds(1)
    job.kernel((0, 1), "first", 12, 503, job.call_cuda(0, "cudaLaunchKernel", 1, 10))
    job.call_cuda(0, "cudaDeviceSynchronize", 20, 500)
    job.region((0, 0), "think", 500, 900)
    job.kernel((0, 1), "second", 898, 990, job.call_cuda(0, "cudaLaunchKernel", 900, 910))
    job.call_cuda(0, "cudaDeviceSynchronize", 910, 1000)
    trace = job.write(folder, [1000])
    assert waits(trace) == {("gpu_sync", 0, "cudaDeviceSynchronize", 0, "first"): 480 * US,
                            ("gpu_sync", 0, "cudaDeviceSynchronize", 0, "second"): 80 * US,
                            ("gpu_idle", 0, "", 0, "think"): 395 * US}
    assert sum(path(trace).values()) == 1000 * US


def test_a_link_adds_round_trips_and_the_time_of_the_bytes(folder):
    job = job_in_microseconds(1)
    for step in range(10):
        start = 1000 * step
        job.copy((0, 1), "pinned", "device", 10**6, start + 10, start + 110,
                 job.call_cuda(0, "cudaMemcpyAsync", start + 1, start + 5))
        job.kernel((0, 1), "solve", start + 111, start + 900,
                   job.call_cuda(0, "cudaLaunchKernel", start + 6, start + 9))
        job.call_cuda(0, "cudaStreamSynchronize", start + 20, start + 905, stream=1)
    trace = job.write(folder, [10000])
    assert estimates(trace, "gpu-link=50us,1GB/s")[0] == (10000 + 10 * (2 * 50 + 1000 - 100)) * US
    assert estimates(trace, "gpu-link=50 us, 800Gbit/s")[0] == (10000 + 10 * 2 * 50) * US


def test_an_ideal_network_leaves_the_waits_for_work(folder):
    job = job_in_microseconds(2)
    for rank, work in enumerate([300, 500]):
        job.region((rank, 0), "solve", 0, work)
        job.collective(rank, "MPI_Allreduce", work, 800)
    assert estimates(job.write(folder, [800, 800]), "ideal-network") == [500 * US]


@pytest.mark.parametrize("devices, node_gpus, advice",
                         [([0, 0], 2, {"shared_gpu"}), ([0, 1], 2, set()), ([0, 0], 1, set())])
def test_ranks_that_share_a_gpu_beside_an_idle_one(folder, devices, node_gpus, advice):
    job = job_in_microseconds(2)
    job.devices, job.node_gpus = devices, node_gpus
    shared = devices[0] == devices[1]
    for rank in 0, 1:
        start = 20 + rank * shared * 50001
        job.kernel((rank, 1), "solve", start, start + 50000, job.call_cuda(rank, "cudaLaunchKernel", 1, 15))
        job.call_cuda(rank, "cudaDeviceSynchronize", 16, start + 50005)
        job.collective(rank, "MPI_Barrier", start + 50005, 50030 + shared * 50001)
    trace = job.write(folder, [50030 + shared * 50001] * 2)
    assert set(savings(trace)) == advice
    assert total(trace["critical_path"], "path_ns", name="solve") == (1 + shared) * 50000 * US
    if advice:
        assert savings(trace)["shared_gpu"] == pytest.approx(50000 * US, rel=0.01)


@pytest.mark.parametrize("tags, collectives, unmatched", [
    ((7, 7), ["MPI_Barrier", "MPI_Allreduce"], (0, 0)), ((7, 8), ["MPI_Barrier", "MPI_Allreduce"], (2, 0)),
    ((7, 7), ["MPI_Allreduce", "MPI_Barrier"], (0, 2)), ((7, 7), ["MPI_Barrier"], (0, 1)), ((7, 7), [], (0, 2))])
def test_the_sums_alone_know_what_is_unmatched(folder, tags, collectives, unmatched):
    job = job_in_microseconds(2)
    job.region((0, 0), "MPI_Send", 1, 2, [(1, script.SEND, (1, 0, tags[0], 8), None)])
    job.region((1, 0), "MPI_Recv", 1, 3, [(3, script.RECV, (0, 0, tags[1], 8), None)])
    for rank, names in enumerate([["MPI_Barrier", "MPI_Allreduce"], collectives]):
        for index, name in enumerate(names):
            job.collective(rank, name, 10 + 10 * index, 15 + 10 * index)
    trace = job.write(folder, [50, 50])
    assert pick(trace["run"], "unmatched_messages", "unmatched_collectives") == unmatched
    assert analyze(trace, "-j2", "--table", "regions")["run"] == trace["run"]


def test_one_wait_is_followed_through_a_long_exchange(folder):
    job, turns = job_in_microseconds(3), 10000
    for turn in range(turns):
        now, rank = 10 * turn, turn % 2
        job.region((rank, 0), "think", now + 1, now + 8)
        job.region((rank, 0), "MPI_Send", now + 8, now + 9, [(now + 8, script.SEND, (1 - rank, 0, 0, 8), None)])
        job.region((1 - rank, 0), "MPI_Recv", now + 1, now + 10, [(now + 10, script.RECV, (rank, 0, 0, 8), None)])
    for rank, entry in enumerate([10 * turns + 1, 10 * turns, 1]):
        job.collective(rank, "MPI_Barrier", entry, 10 * turns + 5)
    trace = job.write(folder, [10 * turns + 5] * 3)
    assert total(trace["waits"], "wait_ns", rank=2, cause="think") == pytest.approx(7 * turns * US, abs=2)


@pytest.mark.parametrize("window", [(), ("--from", "123457us", "--until", "700001us")])
def test_efficiency_over_time_is_exact_in_a_long_run(folder, window):
    """Each slice spans several blocks of the log of a thread's calls."""
    job, dice, calls, now = job_in_microseconds(1), random.Random(1), {"MPI_Wtime": [], "cudaFree": []}, 10
    job.kernel((0, 1), "once", 3, 5, job.call_cuda(0, "cudaLaunchKernel", 1, 2))
    for _ in range(40000):
        name, begin = dice.choice(list(calls)), now + dice.randrange(20)
        now = begin + dice.randrange(1, 30)
        job.region((0, 0), name, begin, now)
        calls[name].append((begin * US, now * US))
    calls["cudaFree"].append((1 * US, 2 * US))

    slices = analyze(job.write(folder, [now + 1]), *window)["efficiency_over_time"]
    assert len(slices) == 20
    for row in slices:
        first, last = row["begin_ns"], row["begin_ns"] + row["duration_ns"]
        in_mpi, in_cuda = (sum(max(min(end, last) - max(begin, first), 0) for begin, end in stretches)
                           for stretches in calls.values())
        assert row["parallel"] == pytest.approx(1 - in_mpi / (last - first), rel=1e-9)
        assert row["gpu_offload"] == pytest.approx(1 - in_cuda / (last - first - in_mpi), rel=1e-9)


@pytest.mark.parametrize("threads", [1, 7])
def test_of_equally_busy_ranks_the_first_is_named(folder, threads):
    ranks = 300
    job = job_in_microseconds(ranks)
    for rank in range(ranks):
        job.collective(rank, "MPI_Barrier", 900 if rank >= 41 else 100, 1000)
    run = analyze(job.write(folder, [1000] * ranks), "-j", str(threads))["efficiency"][0]
    assert (run["span"], run["busiest_rank"]) == ("run", 41)
