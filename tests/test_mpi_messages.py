"""Point-to-point messages and their requests, under each MPI library."""

from collections import Counter

import pytest

from mpi.jobs import RECEIVES, SENDS, Job, scenario, untraced_account
from mpi.libraries import LIBRARIES, RANKS, WITH_LARGE_COUNTS, WITH_MPI_4, scenario_program
from mpi.pauses import assert_true_to_time_around_pauses

each_library = pytest.mark.parametrize("library", LIBRARIES)


@pytest.mark.parametrize("library", WITH_LARGE_COUNTS)
def test_every_way_to_send_and_receive(library):
    scenario(library, "point_to_point").assert_as_noted()


@each_library
def test_flows_hold_each_message_from_its_send_to_its_receive(library):
    job = scenario(library, "point_to_point")
    sizes = [size for *_, size in job.noted("message")]
    under_way = sum(each.time for each in job.records(*RECEIVES)) - sum(each.time for each in job.records(*SENDS))
    assert [(row["via"], row["count"], row["bytes"], row["total_ns"]) for row in job.trace["flows"]] == [
        ("mpi", len(sizes), sum(sizes), under_way)]


@each_library
def test_every_way_for_a_request_to_end(library):
    job = scenario(library, "requests")
    job.assert_as_noted()
    assert len(job.records("MPI_REQUEST_CANCELLED")) == len(job.noted("cancelled")) == 3 * RANKS


@each_library
def test_a_message_is_received_in_the_call_that_completes_it(library):
    calls = ["Wait", "Waitany", "Waitall", "Waitsome", "Test", "Testany", "Testall", "Testsome"]
    receives = scenario(library, "requests").records("MPI_IRECV")
    assert {(each["Tag"], each.call) for each in receives if each["Tag"] < 2 * len(calls)} == {
        (tag, "MPI_" + calls[tag // 2]) for tag in range(2 * len(calls))}


@each_library
def test_requests_completed_out_of_order_keep_their_identity(library):
    job = scenario(library, "request_order")
    job.assert_as_noted()
    for rank in range(RANKS):
        def ids(kind):
            return [each["Request"] for each in job.records(kind, rank=rank)]

        assert ids("MPI_ISEND_COMPLETE") == ids("MPI_ISEND")[::-1]
        assert ids("MPI_IRECV") == ids("MPI_IRECV_REQUEST")[::-1]
        assert [each["Length"] for each in job.records("MPI_IRECV", rank=rank)] == [4, 3, 2, 1]


@each_library
def test_a_receive_freed_before_its_message_is_a_stated_loss(library):
    job = scenario(library, "freed_receive")
    assert job.trace.losses() == {(1, "receive_freed"): 1, (None, "unpaired"): 1}
    assert job.trace.messages() == {(0, 1): (1, 1)}
    assert job.trace["run"]["unmatched_messages"] == job.exported["unmatched"] == 1


@each_library
def test_polls_collapse_and_are_counted_exactly(library):
    job = scenario(library, "polls")
    job.assert_as_noted()
    assert job.trace.calls()["MPI_Iprobe"] == 2000 * RANKS
    assert job.exported["regions"]["MPI_Iprobe"] < 20 * RANKS


def test_polls_that_meet_a_full_block_keep_their_times():
    job = scenario("openmpi", "slow_polls")
    job.assert_as_noted()
    assert_true_to_time_around_pauses(job.trace.anchor, "MPI_Testany", least_ns=1000)


@each_library
def test_threads_communicate_at_once_and_complete_each_others_requests(library):
    job = scenario(library, "threads")
    job.assert_as_noted()
    rows = [row for row in job.trace["collectives"] if row["bytes_sent"]]
    assert {row["name"] for row in rows} == {"MPI_Iallreduce"}
    assert sorted((row["calls"], row["bytes_sent"]) for row in rows) == [(3, 36), (3, 36), (6, 72)]


@pytest.mark.parametrize("library", WITH_MPI_4)
def test_exchanges_and_partitioned_messages_of_mpi_4(library):
    scenario(library, "mpi_4").assert_as_noted()


def test_an_exchange_with_wildcards():
    scenario("openmpi5", "wildcard_exchange").assert_as_noted()


def test_no_sender_is_made_up_where_the_library_names_none():
    job = scenario("mpich", "wildcard_exchange")
    assert job.sent() == Counter(job.noted("message"))
    assert job.received() == Counter()
    assert job.trace.losses() == {(None, "unpaired"): RANKS,
                                  **{(rank, "unrecorded_messages"): 1 for rank in range(RANKS)}}


@each_library
def test_failing_calls_return_what_they_do_untraced(library):
    untraced = [tuple(line[1:]) for line in untraced_account(library, "failures") if line[0] == "failure"]
    assert scenario(library, "failures").noted("failure") == untraced


@each_library
def test_failing_calls_count_as_calls_and_move_nothing(library):
    job = scenario(library, "failures")
    job.assert_sound()
    assert job.trace.calls() == job.noted_calls()
    assert job.sent() == Counter(job.noted("message"))
    assert set(job.trace.flows()) == {("mpi", "host", "host")}
    assert {row["name"] for row in job.trace["collectives"]} == {"MPI_Init", "MPI_Finalize"}
    with_error = [each.call for each in job.records("LEAVE") if each.attribute("Error code")]
    assert Counter(with_error) == Counter(name for name, *_ in job.noted("failure"))


@each_library
def test_an_abort_from_an_error_handler_is_seen(library):
    job = Job(library, scenario_program(library), "aborting_handler", status=None)
    assert [row["text"] for row in job.trace["losses"] if row["rank"] == 1] == [
        "called MPI_Abort with error code 42"]
    assert job.exported["regions"]["MPI_Abort"] == 1
