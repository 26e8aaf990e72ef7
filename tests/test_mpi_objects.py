"""Communicators, windows and files."""

from collections import defaultdict

import pytest

from mpi.jobs import scenario
from mpi.libraries import LIBRARIES, RANKS, WITH_LARGE_COUNTS

INT = 4

# The world ranks of each communicator's members, in its own order.
MEMBERS = {
    "dup": [[0, 1, 2]],
    "dup_with_info": [[0, 1, 2]],
    "dup_of_self": [[0], [1], [2]],
    "first_idup": [[0, 1, 2]],
    "second_idup": [[0, 1, 2]],
    "even": [[2, 0]],
    "odd": [[1]],
    "dup_of_even": [[2, 0]],
    "dup_of_odd": [[1]],
    "without_0": [[1, 2]],
    "node": [[2, 0, 1]],
    "first_group": [[2, 1]],
    "second_group": [[2, 1]],
    "created": [[2, 1]],
    "grid": [[0, 1]],
    "left_column": [[0]],
    "right_column": [[1]],
    "dist_graph": [[0, 1, 2]],
    "merged": [[1, 2, 0]],
}
SIDES = {
    "first_inter": ([2, 0], [1]),
    "second_inter": ([2, 0], [1]),
    "dup_of_inter": ([2, 0], [1]),
    "split_of_inter": ([0, 2], [1]),
}


@pytest.mark.parametrize("library", LIBRARIES)
def test_messages_on_every_kind_of_communicator(library):
    scenario(library, "communicators").assert_as_noted()


@pytest.mark.parametrize("library", LIBRARIES)
def test_communicators_have_their_names_and_members(library):
    job = scenario(library, "communicators")
    peers = defaultdict(list)
    for each in job.records("MPI_ISEND"):
        if each["Tag"] == 0:
            peers[each["Communicator"], each.rank].append(each.reference("Receiver"))
    expected = {(name, rank): group for name, groups in MEMBERS.items() for group in groups for rank in group}
    for name, (left, right) in SIDES.items():
        expected |= {(name, rank): right for rank in left} | {(name, rank): left for rank in right}
    assert peers == expected

    sizes = [(name, len(group)) for name, groups in MEMBERS.items() for group in groups]
    sizes += [(name, len(left + right)) for name, (left, right) in SIDES.items()]
    barriers = [row for row in job.trace["collectives"] if row["name"] == "MPI_Barrier"]
    assert sorted((row["communicator"], row["size"], row["calls"]) for row in barriers) == sorted(
        (name, size, size) for name, size in sizes)


@pytest.mark.parametrize("library", WITH_LARGE_COUNTS)
def test_one_sided_operations(library):
    job = scenario(library, "one_sided")
    job.assert_as_noted()
    puts, gets = [1, 6, 10, 11, 12], [2, 7]
    atomics = [("ACCUMULATE", 3, 0), ("FETCH_AND_ACCUMULATE", 4, 4), ("FETCH_AND_ACCUMULATE", 0, 5),
               ("FETCH_AND_ACCUMULATE", 1, 1), ("COMPARE_AND_SWAP", 2, 1), ("ACCUMULATE", 8, 0),
               ("FETCH_AND_ACCUMULATE", 9, 9)]
    for rank in range(RANKS):
        assert [each["Bytes"] / INT for each in job.records("RMA_PUT", rank=rank)] == puts
        assert [each["Bytes"] / INT for each in job.records("RMA_GET", rank=rank)] == gets
        assert [(each["Type"], each["Sent"] / INT, each["Received"] / INT)
                for each in job.records("RMA_ATOMIC", rank=rank)] == atomics
        accesses = job.records("RMA_PUT", "RMA_GET", "RMA_ATOMIC", rank=rank)
        assert {each.reference("Remote") for each in accesses} == {(rank + 1) % RANKS}
        assert [each.call for each in job.records("RMA_OP_COMPLETE_NON_BLOCKING", rank=rank)] == [
            "MPI_Win_fence", "MPI_Win_flush_local", "MPI_Win_unlock", *["MPI_Waitall"] * 4,
            "MPI_Win_flush_local_all", "MPI_Win_complete", "MPI_Win_complete"]
        assert [each["Type"] for each in job.records("RMA_REQUEST_LOCK", rank=rank)] == ["EXCLUSIVE", "SHARED"]
        assert len(job.records("RMA_GROUP_SYNC", rank=rank)) == 10
    ints = sum(puts + gets) + sum(sent + received for _, sent, received in atomics)
    assert job.trace.flows() == {("rma", "host", "host"): (RANKS * len(puts + gets + atomics), RANKS * ints * INT)}
    assert len({each.reference("Window") for each in job.records("RMA_WIN_CREATE")}) == 3 + RANKS


@pytest.mark.parametrize("library", WITH_LARGE_COUNTS)
def test_every_way_to_write_and_read(library):
    job = scenario(library, "files")
    job.assert_as_noted()
    sizes = [count * INT for count in range(1, 15)]
    for rank in range(RANKS):
        begun = job.records("IO_OPERATION_BEGIN", rank=rank)
        assert [(each["Mode"], each["Bytes Request"]) for each in begun] == [
            *[("WRITE", size) for size in sizes], *[("READ", size) for size in sizes],
            ("WRITE", 15 * INT), ("READ", 100 * INT)]
        assert [each["Bytes Result"] for each in job.records("IO_OPERATION_COMPLETE", rank=rank)] == [
            *sizes, *sizes, 15 * INT, 15 * INT]
        assert [each.attribute("Offset") for each in begun] == [
            *(64 * rank if "_at" in each.call else None for each in begun[:-1]), 0]
        for each in begun:
            assert ("COLLECTIVE" in each["Operation Flags"]) == ("_all" in each.call or "_ordered" in each.call)
            assert ("NON_BLOCKING" in each["Operation Flags"]) == ("_i" in each.call or "_begin" in each.call)
        assert [(each["Offset Request"], each["Offset Result"]) for each in job.records("IO_SEEK", rank=rank)] == [
            (10, 10), (-4, 6), (0, 0)]
    each_way = (RANKS * 15, RANKS * (sum(sizes) + 15 * INT))
    assert job.trace.flows() == {("io", "host", "file"): each_way, ("io", "file", "host"): each_way}
    opened = {each.reference("Handle"): each["Handle"] for each in job.records("IO_CREATE_HANDLE")}
    assert sorted(name.split("/")[-1] for name in opened.values()) == ["own.0", "own.1", "own.2", "shared"]
