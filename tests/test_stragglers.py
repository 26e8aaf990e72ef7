"""Slow nodes and GPUs are named, and nothing else is."""

import pytest

from generated import generate
from harness import built, pick, reeftrace, trace

MS = 1_000_000


def named(result):
    return [pick(row, "kind", "host", "device", "ranks") for row in result["stragglers"]]


@pytest.mark.parametrize("ranks, per_node, on_it", [(64, 8, "8-15"), (16, 8, "8-15"), (6, 1, "1"), (8, 2, "2-3")])
def test_a_slow_node(folder, ranks, per_node, on_it):
    result = generate(folder, ranks=ranks, per_node=per_node, steps=20, slow_node=1, slowdown=30)
    assert named(result) == [("node", "node1", None, on_it)]
    row, = result["stragglers"]
    assert row["slowdown"] == pytest.approx(0.3, abs=0.03) and row["compared"] == ranks // per_node
    assert pick(row, "typical_ns", "excess_ns") == pytest.approx((20.5 * MS, 6.2 * MS), rel=0.1)
    assert "Slower than their like" in result.text()
    assert len({reeftrace("analyze", folder, "--format", "json", "-j", threads).stdout for threads in (1, 3)}) == 1


def test_a_slow_node_among_uneven_ranks(folder):
    result = generate(folder, ranks=128, steps=10, imbalance=20, slow_node=5, slowdown=40)
    assert named(result) == [("node", "node5", None, "40-47")]


def test_a_slow_gpu_is_not_blamed_on_its_node(folder):
    result = generate(folder, ranks=16, per_node=4, steps=20, gpu=True, slow_rank=6, slowdown=50)
    assert named(result) == [("gpu", "node1", 2, "6")]
    assert result["stragglers"][0]["excess_ns"] == pytest.approx(10.2 * MS, rel=0.1)


@pytest.mark.parametrize("options", [
    {"slow_rank": 9, "slowdown": 300}, {"slow_rank": 1, "per_node": 2, "slowdown": 300},
    {"slow_node": 2, "slowdown": 5}, {"jitter": 100}, {"jitter": 50, "gpu": True}, {"imbalance": 60, "gpu": True},
    *({"imbalance": 80, "ranks": ranks, "seed": seed} for ranks in (16, 32, 256) for seed in (1, 2, 3)),
], ids=str)
def test_imbalance_and_noise_raise_no_alarm(folder, options):
    result = generate(folder, **{"ranks": 64, "steps": 10, **options})
    assert named(result) == [] and "Slower than" not in result.text()


@pytest.mark.parametrize("arguments, slow", [("work 4 6", [1]), ("work 6 4", [0]), ("work 4 4 100", []),
                                             ("ncclDevKernel_AllReduce 4 8", [])])
def test_two_gpus_of_one_process(folder, arguments, slow):
    result = trace(folder, built("tests/gpu/fake-stragglers"), *arguments.split(),
                   options=["--cupti", built("tests/gpu/libfake-cupti.so")])
    assert [row["device"] for row in result["stragglers"]] == slow
    assert all(row["slowdown"] == pytest.approx(0.5, abs=0.03) for row in result["stragglers"])
