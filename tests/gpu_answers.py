"""What a trace of gpu/workload.cu must say, whether it ran on a GPU or was replayed."""

import re
from collections import Counter

import pytest

from harness import installed, run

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
    tiled = kernels(trace)["tiled(float*)"]
    assert (tiled["block_threads"], tiled["shared_bytes"]) == (256, 1024 + 512)
    assert tiled["registers"] > 0


def assert_links(trace):
    """Each piece of GPU work carries the id of a call that could have caused it."""
    calls, work = {}, []
    for line in printed(trace):
        correlation = re.search(r'"Correlation id" <\d+>; UINT32; (\d+)', line)
        if correlation:
            name = re.search(r'Region: "([^"]*)"', line)
            name = name[1] if name else "copy"
            if name.startswith("cuda"):
                calls[correlation[1]] = name
            else:
                work.append((correlation[1], name if name in ("copy", "[CUDA memset]", BRANCH) else "kernel"))
    assert Counter((name, calls.get(correlation)) for correlation, name in work) == {
        ("kernel", "cudaLaunchKernel"): 262, (BRANCH, "cudaGraphLaunch"): 6,
        ("copy", "cudaMemcpy"): 19, ("[CUDA memset]", "cudaMemset"): 7}
