"""The bytes of every collective on every rank, against a table of who sends how much to whom."""

import re
from collections import defaultdict

import pytest

from mpi.jobs import scenario
from mpi.libraries import RANKS, WITH_LARGE_COUNTS

WORLD = range(RANKS)
INT = 4
BLOCK = 5 * INT
ROOT = 1
ROOTED = {"Bcast", "Gather", "Gatherv", "Scatter", "Scatterv", "Reduce"}


def transfers(comm):
    """For each collective, the bytes from world rank i to world rank j."""
    def items(i, j):
        return 1 + i + (1 if comm == "in_place" else 2) * j

    def side_size(rank):
        return RANKS if comm != "between" else 1 if rank == 2 else 2

    table = {
        "Barrier": lambda i, j: 0,
        "Bcast": lambda i, j: BLOCK * (i == ROOT),
        "Scatter": lambda i, j: BLOCK * (i == ROOT),
        "Scatterv": lambda i, j: (j + 1) * INT * (i == ROOT),
        "Gather": lambda i, j: BLOCK * (j == ROOT),
        "Gatherv": lambda i, j: (i + 1) * INT * (j == ROOT),
        "Reduce": lambda i, j: BLOCK * (j == ROOT),
        "Allreduce": lambda i, j: BLOCK,
        "Allgather": lambda i, j: BLOCK,
        "Allgatherv": lambda i, j: (i + 1) * INT,
        "Alltoall": lambda i, j: BLOCK,
        "Alltoallv": lambda i, j: items(i, j) * INT,
        "Alltoallw": lambda i, j: items(i, j) * (8 if comm == "in_place" or (i + j) % 2 else 2),
        "Reduce_scatter": lambda i, j: (j + 1) * INT,
        "Reduce_scatter_block": lambda i, j: 6 // side_size(j) * INT,
        "Scan": lambda i, j: BLOCK * (i <= j),
        "Exscan": lambda i, j: BLOCK * (i < j),
    }
    impossible = {"plain": [], "in_place": ["Bcast"], "between": ["Scan", "Exscan"]}[comm]
    return {name: size for name, size in table.items() if name not in impossible}


def expected_collectives():
    for comm in "plain", "in_place", "between":
        for rank in WORLD:
            peers = {"plain": WORLD, "in_place": set(WORLD) - {rank}, "between": [0, 1] if rank == 2 else [2]}
            root = ["THIS_GROUP", "SELF", ROOT][rank] if comm == "between" else ROOT
            for name, size in transfers(comm).items():
                yield (comm, name, rank), (name.upper(), root if name in ROOTED else "NONE",
                                           sum(size(rank, peer) for peer in peers[comm]),
                                           sum(size(peer, rank) for peer in peers[comm]))


def expected_neighbourhoods():
    edges = {
        "ring": [(i, j) for i in WORLD for j in WORLD if i != j],
        # The degree in a grid is twice its dimensions, so the blocks at an open end count as well.
        "line": [(0, 0), (0, 1), (1, 0), (1, 2), (2, 1), (2, 2)],
        "star": [(0, 1), (1, 0), (0, 2), (2, 0)],
        "uphill": [(0, 1), (0, 2), (1, 2)],
    }
    blocks = {
        "allgather": lambda sender: BLOCK,
        "alltoall": lambda sender: BLOCK,
        "allgatherv": lambda sender: (sender + 1) * INT,
        "alltoallv": lambda sender: (sender + 1) * INT,
        "alltoallw": lambda sender: (sender + 1) * 8,
    }
    for comm, pairs in edges.items():
        for name, block in blocks.items():
            for rank in WORLD:
                yield (comm, "Neighbor_" + name, rank), (name.upper(), "NONE",
                                                         sum(block(i) for i, _ in pairs if i == rank),
                                                         sum(block(i) for i, j in pairs if j == rank))


def assert_collectives(job, library, expected):
    """Each is made blocking, then non-blocking, and under MPI 4 as a persistent one."""
    persistent_starts = {"openmpi": 0, "openmpi5": 2}.get(library, 1)
    found = defaultdict(list)
    latest = {}
    for each in job.records("MPI_COLLECTIVE_END", "NON_BLOCKING_COLLECTIVE_COMPLETE"):
        if each["Operation"].endswith("_HANDLE"):
            continue
        if each.kind == "MPI_COLLECTIVE_END":
            latest[each.rank] = re.sub("^MPI_|_c$", "", each.call)
        found[each["Communicator"], latest[each.rank], each.rank].append(
            (each["Operation"], each["Root"], each["Sent"], each["Received"]))
    assert found == {key: [record] * (2 + persistent_starts) for key, record in expected.items()}

    totals = defaultdict(lambda: (0, 0, 0))
    for (comm, name, _), (*_, sent, received) in expected.items():
        for call in [name, "I" + name.lower()] + ["Start"] * persistent_starts:
            totals[comm, call] = tuple(map(sum, zip(totals[comm, call], (1, sent, received))))
    rows = [row for row in job.trace["collectives"]
            if row["communicator"] in {comm for comm, _ in totals} and row["name"] != "MPI_Comm_free"]
    assert {(row["communicator"], re.sub("^MPI_|_c$", "", row["name"])):
            (row["calls"], row["bytes_sent"], row["bytes_received"]) for row in rows} == totals
    assert {row["size"] for row in rows} == {RANKS}

    moving = [sent for operation, _, sent, _ in expected.values() if operation != "BARRIER"]
    moving *= 2 + persistent_starts
    assert job.trace.flows() == {("collective", "host", "host"): (len(moving), sum(moving))}


@pytest.mark.parametrize("library", WITH_LARGE_COUNTS)
def test_collectives_plain_in_place_and_between_groups(library):
    job = scenario(library, "collectives")
    job.assert_as_noted()
    assert_collectives(job, library, dict(expected_collectives()))


@pytest.mark.parametrize("library", WITH_LARGE_COUNTS)
def test_neighbourhood_collectives(library):
    job = scenario(library, "neighbours")
    job.assert_as_noted()
    assert_collectives(job, library, dict(expected_neighbourhoods()))
