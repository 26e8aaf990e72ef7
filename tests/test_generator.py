"""The generator's traces are sound, or the benchmarks and the tests that use them mean nothing."""

import pytest

from generated import generate


@pytest.mark.parametrize("ranks, neighbours", [(1, 0), (7, 2), (10, 4), (24, 6)])
@pytest.mark.parametrize("gpu", [{}, {"gpu": True}])
def test_trace_is_whole_and_causal(folder, ranks, neighbours, gpu):
    trace = generate(folder, ranks=ranks, per_node=ranks, steps=400, **gpu)
    assert trace["run"]["complete"] and trace["losses"] == []
    assert trace["run"]["unmatched_messages"] == trace["run"]["unmatched_collectives"] == 0
    assert (trace.calls()["MPI_Allreduce"], trace.calls()["MPI_Bcast"]) == (ranks * 500, ranks * 40)
    counted = trace.export()
    assert (counted["sends"], counted["kernel_visits"]) == (ranks * 400 * neighbours, ranks * 800 * len(gpu))
    assert counted["received_before_sent"] == 0


def test_slow_node_waits_least(folder):
    trace = generate(folder, ranks=16, per_node=4, steps=20, slow_node=2, slowdown=50, jitter=0, imbalance=0)
    in_mpi = [row["mpi_ns"] for row in trace["ranks"]]
    others = in_mpi[:8] + in_mpi[12:]
    assert sum(others) / 12 - sum(in_mpi[8:12]) / 4 == pytest.approx(20 * 500_000, rel=0.1)
