"""What the traces of the programs in gpu/ must say, whether they ran on a GPU or were replayed."""

import re
from collections import Counter

import pytest

from harness import installed, pick, run

MIB = 1 << 20
SPIN = "spin(unsigned long long)"
BRANCH = "branch(unsigned long long)"


def kernels(trace):
    return {row["name"]: row for row in trace["kernels"]}


def launches(trace):
    return {re.search(r"(\w+)(<.*)?(\(|$)", name)[1]: row["launches"] for name, row in kernels(trace).items()}


def printed(trace, *options):
    """otf2-print's lines, each with the line of attributes that follows it."""
    trace.export()
    return re.sub(r"\n +ADD", " ADD", run(installed("otf2-print"), *options, trace.anchor).stdout).splitlines()


def assert_counts(trace, done):
    assert trace["run"]["complete"] and trace["losses"] == []
    assert launches(trace) == {name: done[name] for name in ("tick", "spin", "branch", "tiled", "advance")}
    ways = [name.split()[1:] for name in done if name.startswith("copies ")]
    assert len(ways) == 5
    assert trace.flows() == {("copy", a, b): (done[f"copies {a} {b}"], done[f"bytes {a} {b}"]) for a, b in ways}
    calls = trace.calls()
    assert calls["cudaLaunchKernel"] == sum(launches(trace).values()) - done["branch"]
    assert calls["cudaMemcpy"] == sum(count for count, _ in trace.flows().values())
    assert calls["cudaMemset"] == calls["[CUDA memset]"] == done["memsets"]

    counted = trace.export()
    assert counted["kernel_visits"] == sum(launches(trace).values())
    assert counted["events"] == trace["run"]["events"]
    assert counted["rma_put_bytes"] == done["bytes device host"] + done["bytes device pinned"]
    assert counted["rma_gets"] + counted["rma_puts"] == calls["cudaMemcpy"]


def assert_times(trace):
    """The kernels spin on the GPU's own timer, and those of different streams and graph branches overlap."""
    for name, planted in ((SPIN, 20_000_000), (BRANCH, 2_000_000)):
        for figure in ("min_ns", "median_ns", "max_ns"):
            assert kernels(trace)[name][figure] == pytest.approx(planted, rel=0.015)
    assert 24_000_000 < trace["ranks"][0]["gpu_busy_ns"] < 30_000_000
    assert trace["gpus"][0]["busy_ns"] == trace["ranks"][0]["gpu_busy_ns"]
    tiled = kernels(trace)["tiled(float*)"]
    assert (tiled["block_threads"], tiled["shared_bytes"]) == (256, 1024 + 512)
    assert tiled["registers"] > 0
    assert pick(tiled, "blocks", "occupancy", "idle_lanes") == (6, 1, 0)
    assert pick(kernels(trace)["tick"], "occupancy", "limiter", "idle_lanes") == (0.5, "blocks", 31 / 32)


def assert_links(trace):
    """Each piece of GPU work carries the id of a call that could have caused it."""
    assert all(row["linked"] == row["launches"] for row in trace["kernels"])
    calls, work = {}, []
    for line in printed(trace):
        correlation = re.search(r'"Correlation id" <\d+>; UINT32; (\d+)', line)
        if correlation and not line.startswith("METRIC"):
            name = re.search(r'Region: "([^"]*)"', line)
            name = name[1] if name else "copy"
            if name.startswith("cu"):
                calls[correlation[1]] = name
            else:
                work.append((correlation[1], name if name in ("copy", "[CUDA memset]", BRANCH) else "kernel"))
    assert Counter((name, calls.get(correlation)) for correlation, name in work) == {
        ("kernel", "cudaLaunchKernel"): 262, (BRANCH, "cudaGraphLaunch"): 6,
        ("copy", "cudaMemcpy"): 19, ("[CUDA memset]", "cudaMemset"): 7}


def streams(trace):
    return [name for line in printed(trace, "-G") for name in re.findall(r'^LOCATION .*"(CUDA\[.*?)"', line)]


def assert_flows_add_up(trace):
    for finer in ("rank_flows", "flow_sizes"):
        sums = Counter()
        for row in trace[finer]:
            sums.update({(*pick(row, "via", "from", "to"), key): row[key] for key in ("count", "bytes", "total_ns")})
        assert sums == Counter({(*pick(row, "via", "from", "to"), key): row[key]
                                for row in trace["flows"] for key in ("count", "bytes", "total_ns")})


def assert_memory(trace, done):
    """For memory.cu."""
    assert trace["run"]["complete"] and trace["losses"] == []
    copies = {way[1:]: amounts for way, amounts in trace.flows().items() if way[0] == "copy"}
    assert copies == {("host", "device"): (1, 100 * 50), ("device", "pinned"): (1, 64 * 4 * 3),
                      ("device", "device"): (1, 77), ("pinned", "device"): (3, 60)}
    assert_flows_add_up(trace)

    made = Counter()
    for row in trace["allocations"]:
        made.update({(row["memory"], row["size"], "made"): row["allocations"],
                     (row["memory"], row["size"], "freed"): row["frees"]})
    wanted = {("device", done["pitched"]): (1, 0), ("device", 3 * MIB): (1, 1), ("pinned", MIB): (1, 1),
              ("pinned", 8192): (1, 1), ("device", 5 * MIB): (4, 4), ("device", 4 * MIB): (2, 2),
              ("managed", 4 * MIB): (1, 0), ("managed", 2 * MIB): (1, 0)}
    assert made == Counter({(*kind, what): count for kind, counts in wanted.items()
                            for what, count in zip(("made", "freed"), counts)})
    counters = {row["name"]: pick(row, "peak", "last") for row in trace["counters"] if row["name"].startswith("CUDA")}
    assert counters == {"CUDA Memory": (done["pitched"] + 8 * MIB, done["pitched"]),
                        "CUDA pinned memory": (MIB + 8192, 0), "CUDA managed memory": (6 * MIB, 6 * MIB),
                        "CUDA pool memory": (done["pool"], 0), "CUDA array memory": (64 * 64 * 4, 0)}
    traffic = {row["size"]: pick(row, "bytes_out", "bytes_in") for row in trace["allocation_flows"]}
    assert traffic == {done["pitched"]: (77, 5000), 3 * MIB: (768, 77), MIB: (0, 768),
                       4 * MIB: (4 * MIB, 4 * MIB), 2 * MIB: (10 * MIB, 10 * MIB)}

    assert [size for (via, _, _), (_, size) in trace.flows().items() if via == "migration"] == [14 * MIB] * 2
    paging = trace.rows("unified_memory", "size")
    assert pick(paging[4 * MIB], "max_moves", "bouncing_bytes", "bounced_bytes") == (2, 0, 0)
    assert pick(paging[2 * MIB], "max_moves", "bouncing_bytes", "bounced_bytes") == (10, 2 * MIB, 16 * MIB)
    assert paging[2 * MIB]["gpu_faults"] >= 5 and paging[2 * MIB]["cpu_faults"] >= 5
    assert trace.export()["rma_put_bytes"] == 768 + 14 * MIB
    values = [int(re.search(r"UINT64; (\d+)\)", line)[1]) for line in printed(trace)
              if line.startswith("METRIC") and '"CUDA managed memory"' in line]
    assert values == [4 * MIB, 6 * MIB]


def assert_launches(trace, done):
    """For launches.cu."""
    assert trace["run"]["complete"] and trace["losses"] == []
    calls = trace.calls()
    assert pick(calls, "cuLaunchKernel", "cuLaunchKernelEx", "cudaLaunchKernel") == (15, 15, 2)
    assert pick(kernels(trace)["loaded"], "launches", "linked") == (30, 30)
    assert calls["cudaEventQuery"] == done["polls"] > 2

    events = printed(trace)
    assert sum(line.startswith("ENTER") and "cudaEventQuery" in line for line in events) == 2
    marks = {re.search(r'Region: "(\w+)"', line)[1]: dict(re.findall(r'"(Stream|Event)" <\d+>; \w+; (\d+)', line))
             for line in events if line.startswith("LEAVE") and '"Stream"' in line}
    assert marks["cudaEventRecord"]["Event"] == marks["cudaStreamWaitEvent"]["Event"]
    assert marks["cudaStreamWaitEvent"]["Stream"] == marks["cudaStreamSynchronize"]["Stream"]
    for call in ("cudaEventRecord", "cudaStreamWaitEvent"):
        assert any(name.startswith(f"CUDA[0:{marks[call]['Stream']}]") for name in streams(trace))
    assert marks["cudaEventRecord"]["Stream"] != marks["cudaStreamWaitEvent"]["Stream"]
    assert sum("CUDA Context" in line and line.startswith("LOCATION_GROUP") for line in printed(trace, "-G")) == 2


def assert_nccl(trace, size):
    """For nccl_calls.c. Sizes count every pair of ranks, as those of MPI's collectives do."""
    half = size // 2
    rows = Counter()
    for row in trace["nccl"]:
        kind = "half" if row["communicator"] in ("NCCL 1", "NCCL 2") else row["communicator"]
        assert row["size"] == {"half": half, "NCCL 0": size, "": None}[kind]
        rows.update({(row["name"], kind, key): row[key] for key in ("calls", "bytes_sent", "bytes_received")})
    wanted = {("ncclAllReduce", "NCCL 0"): (5 * size, 5 * size * size * 4000, 5 * size * size * 4000),
              ("ncclBcast", "NCCL 0"): (size, size * 800, size * 800),
              ("ncclReduce", "NCCL 0"): (size, size * 20, size * 20),
              ("ncclSend", "NCCL 0"): (3 * size, 3 * size * 2048, 0),
              ("ncclRecv", "NCCL 0"): (3 * size, 0, 3 * size * 2048),
              ("ncclGroupEnd", ""): (3 * size, 0, 0),
              ("ncclAllReduce", "half"): (2 * size, 2 * size * half * 400, 2 * size * half * 400)}
    assert rows == Counter({(*kind, key): value for kind, values in wanted.items()
                            for key, value in zip(("calls", "bytes_sent", "bytes_received"), values)})
    launched = trace.rows("nccl", "name", "communicator")
    assert launched["ncclAllReduce", "NCCL 0"]["kernels"] == 5 * size
    assert launched["ncclGroupEnd", ""]["kernels"] == 3 * size
    assert sum(row["kernels"] for row in trace["nccl"]) == sum(row["launches"] for row in trace["kernels"])

    flow, = [row for row in trace["flows"] if row["via"] not in ("collective", "io")]
    assert pick(flow, "via", "from", "to") == ("nccl", "device", "device")
    assert flow["bytes"] == sum(sent for _, sent, _ in wanted.values())
    assert flow["total_ns"] == sum(row["gpu_ns"] for row in trace["nccl"]) > 0
    assert_flows_add_up(trace)
    assert trace.rows("collectives", "name", "communicator")["ncclBcast", "NCCL 0"]["bytes_sent"] == size * 800
    assert pick(trace.rows("regions", "name")["ncclBcast"], "paradigm", "calls") == ("nccl", 2 * size)
    assert "ncclBroadcast" not in trace.calls() and trace["messages"] == []
    assert trace["run"]["complete"] and trace["run"]["unmatched_collectives"] == 0

    # NCCL's ranks run against MPI's, so each arrow goes to the MPI rank before.
    arrows = [re.search(r"RMA_PUT +(\d+) .*Remote: \d+ \(.*? <(\d+)>", line).groups()
              for line in printed(trace) if line.startswith("RMA_PUT") and "NCCL_WINDOW" in line]
    assert Counter(arrows) == {(str(rank), str((rank - 1) % size)): 3 for rank in range(size)}


def assert_nccl_hang(trace):
    stuck = trace.rows("stuck", "rank")
    assert stuck[0]["region"] in ("ncclAllReduce", "cudaStreamSynchronize", "cudaDeviceSynchronize")
    assert "ncclAllReduce" in stuck[0]["text"] or "other ranks of NCCL 0" in stuck[0]["text"]
    assert pick(stuck[1], "region", "peer", "cycle") == ("MPI_Barrier", 0, None)
    trace.export()
