"""Messages and collectives in awkward orders. A message's time in `flows` shows which receive it was paired with."""

import random

import pytest

from explain import script
from explain.reports import total
from harness import pick


def send(job, time, tag, request=None):
    kind, more = (script.SEND, ()) if request is None else (script.ISEND, (request,))
    job.region((0, 0), "MPI_Send" if request is None else "MPI_Isend", time, time + 1,
               [(time, kind, (1, 0, tag, 1 << tag % 40, *more), None)])


def receive(job, begin, end, tag):
    job.region((1, 0), "MPI_Recv", begin, end, [(end, script.RECV, (0, 0, tag, 1 << tag % 40), None)])


def times_by_size(trace):
    return {row["min_bytes"]: row["total_ns"] for row in trace["flow_sizes"] if row["via"] == "mpi"}


@pytest.mark.parametrize("seed, count, tags, lost", [(0, 3000, 3, 0), (1, 3000, 3000, 0), (2, 9000, 500, 300)])
def test_any_order_of_tags_is_paired_first_come_first_served(folder, seed, count, tags, lost):
    chance, job = random.Random(seed), script.Job(2)
    sent = [chance.randrange(tags) for _ in range(count)]
    received = chance.sample(sent, count - lost)
    waiting, expected = {}, {}
    for index, tag in enumerate(sent):
        send(job, 10 * index + 1, tag)
        waiting.setdefault(tag, []).append(10 * index + 1)
        expected[1 << tag % 40] = 0
    for index, tag in enumerate(received, count):
        receive(job, 10 * index, 10 * index + 5, tag)
        expected[1 << tag % 40] += 10 * index + 5 - waiting[tag].pop(0)
    trace = job.write(folder, [20 * count] * 2)
    assert trace["run"]["unmatched_messages"] == lost
    assert times_by_size(trace) == expected


def test_a_send_that_is_never_received_hides_no_later_wait(folder):
    job, turns = script.Job(2), 10000
    send(job, 1, 9)
    for turn in range(1, turns + 1):
        send(job, 100 * turn + 30, 1)
        receive(job, 100 * turn, 100 * turn + 40, 1)
    trace = job.write(folder, [100 * turns + 50] * 2)
    assert trace["run"]["unmatched_messages"] == 1
    assert total(trace["waits"], "wait_ns", kind="late_sender") == 30 * turns


@pytest.mark.parametrize("completes", [True, False])
def test_sends_count_in_the_order_of_their_posting(folder, completes):
    """They complete in reverse, or never, and have more request ids than fit the quick table."""
    job, count = script.Job(2), 5000 - 4000 * completes
    for index in range(count):
        send(job, 100 * index + 30, 1, request=index)
        receive(job, 100 * index, 100 * index + 40, 1)
    end = 100 * count
    if completes:
        job.region((0, 0), "MPI_Waitall", end, end + 1,
                   [(end + 1, script.ISEND_COMPLETE, (index,), None) for index in reversed(range(count))])
    trace = job.write(folder, [end + 5] * 2)
    assert times_by_size(trace) == {2: 10 * count}
    assert total(trace["waits"], "wait_ns", kind="late_sender") == 30 * count


def test_a_long_series_of_collectives_keeps_its_order(folder):
    job, turns = script.Job(3), 1300
    for turn in range(turns):
        for rank in range(3 - (turn == turns - 1)):
            job.collective(rank, "MPI_Barrier", 100 * turn + 1 + (turn % 7) * (rank == 1), 100 * turn + 50)
    trace = job.write(folder, [100 * turns] * 3)
    assert pick(trace["run"], "unmatched_collectives", "waits_complete") == (1, False)
    assert total(trace["waits"], "wait_ns", rank=0) == sum(turn % 7 for turn in range(turns))
